//go:build e2e

package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/generate"
)

const comparedVerdicts = 20_000

// beyondTheScheduler are the rules that the engine keeps and kube-scheduler does not know, and
// gates, which keep a pod from it.
var beyondTheScheduler = []generate.Feature{generate.Gangs, generate.Policies, generate.Pressure, generate.Gates}

// A tally counts verdicts on a pod against a node.
type tally struct {
	accepted int
	refused  map[engine.Reason]int
	// stricter counts refusals that the scheduler does not share, for a spread over domains that
	// have no node yet.
	stricter int
	// forStorage counts the shared refusals that would not be, if no driver reported its capacity.
	forStorage int
}

func (t *tally) total() int {
	n := t.accepted + t.stricter
	for _, count := range t.refused {
		n += count
	}
	return n
}

// verdictCase draws a cluster with one pod of each workload to place, so no verdict repeats another.
// Only with odd seeds can machines be launched; with even ones, spread must agree exactly too.
func verdictCase(seed uint64) (c generate.Case, launches bool) {
	config := generate.Config{MinNodes: 20, MaxNodes: 30, MaxWorkloads: 30, MaxReplicas: 1, Without: beyondTheScheduler}
	if launches = seed%2 == 1; !launches {
		config.Without = slices.Concat(config.Without, []generate.Feature{generate.Catalogue, generate.Provisioners})
	}
	c = generate.Cluster(generate.Seed(seed), config)
	c.Options.Effort, c.Options.Preempt = engine.EffortFast, false
	c.Options.Outage, c.Options.OutageSelectors = nil, nil // the scheduler would bind a tolerant pod to a dead node; test/e2e/whatif compares outages
	return c, launches
}

// compareVerdicts asks the engine and kube-scheduler which nodes would take each pod, were it the first.
func (r *referee) compareVerdicts(ctx context.Context, in *engine.Input, c generate.Case, launches bool, t *tally) error {
	plan, err := engine.Solve(ctx, in, c.Options)
	if err != nil {
		return err
	}
	s, err := newStage(c.Objects, c.Options, &engine.Plan{Injections: plan.Injections})
	if err != nil {
		return err
	}
	pods := slices.Collect(maps.Keys((&script{plan: plan}).hosts()))
	for _, e := range plan.Errors {
		pods = append(pods, e.Pod)
	}
	slices.Sort(pods)
	ours, unreported := map[string]map[string]engine.NodeVerdict{}, map[string]map[string]engine.NodeVerdict{}
	withoutDrivers := inputOf(slices.DeleteFunc(slices.Clone(c.Objects), isDriver))
	for _, pod := range pods {
		if ours[pod], err = explain(ctx, in, c.Options, pod, s); err != nil {
			return err
		}
		if s.has("CSIDriver") {
			if unreported[pod], err = explain(ctx, withoutDrivers, c.Options, pod, s); err != nil {
				return err
			}
		}
	}

	return r.judge(ctx, s, func() error {
		theirs, err := r.feasibleNodes(ctx, s, pods)
		if err != nil {
			return err
		}
		var faults []error
		for i, pod := range pods {
			for _, node := range slices.Sorted(maps.Keys(s.nodes)) {
				switch v, feasible := ours[pod][node], slices.Contains(theirs[i].feasible, node); {
				case v.Reason == "" && feasible:
					t.accepted++
				case v.Reason == "":
					faults = append(faults, fmt.Errorf("only the engine accepts %s on %s: %s", pod, node, theirs[i].refusal))
				case !feasible:
					t.refused[v.Reason]++
					if otherwise, asked := unreported[pod][node]; asked && otherwise.Reason == "" {
						t.forStorage++
					}
				case launches && v.Reason == engine.ReasonTopologySpread:
					t.stricter++
				default:
					faults = append(faults, fmt.Errorf("only the engine refuses %s on %s: %s: %s", pod, node, v.Reason, v.Message))
				}
			}
		}
		return errors.Join(faults[:min(len(faults), 5)]...)
	})
}

func isDriver(o runtime.Object) bool { return o.GetObjectKind().GroupVersionKind().Kind == "CSIDriver" }

// explain returns the engine's verdict on a pod for each of the stage's nodes.
func explain(ctx context.Context, in *engine.Input, opts engine.Options, pod string, s *stage) (map[string]engine.NodeVerdict, error) {
	e, err := engine.Explain(ctx, in, engine.ExplainOptions{Options: opts, Pod: pod})
	if err != nil {
		return nil, err
	}
	verdicts := map[string]engine.NodeVerdict{}
	for _, v := range e.Nodes {
		for _, node := range v.Nodes {
			verdicts[s.nodeName(node)] = v
		}
	}
	for node := range s.nodes {
		if _, ok := verdicts[node]; !ok {
			return nil, fmt.Errorf("the explanation of %s has no verdict of %s", pod, node)
		}
	}
	return verdicts, nil
}

// feasibleNodes shows the scheduler some pods and lets none of them be placed.
func (r *referee) feasibleNodes(ctx context.Context, s *stage, pods []string) ([]attempt, error) {
	attempts := make([]*attempt, len(pods))
	ends := make([]attempt, len(pods))
	var err error
	for i, pod := range pods {
		if attempts[i], err = r.submit(ctx, s.waiting[pod], ""); err != nil {
			return nil, err
		}
	}
	for i, a := range attempts {
		if ends[i], err = r.await(ctx, a, func(a attempt) bool { return a.refusal != "" }); err != nil {
			return nil, err
		}
	}
	return ends, nil
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	r, count, clusters, failures := startReferee(t, controlplane.SchedulerOptions{}), &tally{refused: map[engine.Reason]int{}}, 0, 0
	for seed := *firstSeed; count.total() < scaled(comparedVerdicts); seed++ {
		c, launches := verdictCase(seed)
		if err := r.compareVerdicts(t.Context(), inputOf(c.Objects), c, launches, count); err != nil {
			failCase(t, &failures, seed, c, err)
		}
		clusters++
	}
	t.Logf("%d verdicts in %d clusters: both accept %d, both refuse %v, and only the engine refuses %d, for spread over empty domains",
		count.total(), clusters, count.accepted, count.refused, count.stricter)
	t.Logf("storage capacity decided %d", count.forStorage)
	if count.forStorage == 0 && *scale >= 1 {
		t.Error("storage capacity decided no verdict")
	}
	for _, reason := range []engine.Reason{
		engine.ReasonInsufficientResources, engine.ReasonNodeAffinity, engine.ReasonTaint, engine.ReasonHostPort,
		engine.ReasonVolume, engine.ReasonPodAffinity, engine.ReasonPodAntiAffinity, engine.ReasonTopologySpread,
	} {
		if count.refused[reason] == 0 && *scale >= 1 {
			t.Errorf("no verdict was %s", reason)
		}
	}
	t.Run("a wrong verdict is caught", r.testWrongVerdicts)
}

// testWrongVerdicts shows the engine and the scheduler clusters that differ in a cordon.
func (r *referee) testWrongVerdicts(t *testing.T) {
	plain := generate.Config{MinNodes: 3, Without: slices.DeleteFunc(generate.Features(), func(f generate.Feature) bool { return f == generate.Nodes })}
	open, cordoned := generate.Cluster(generate.Seed(1), plain), generate.Cluster(generate.Seed(1), plain)
	for _, o := range cordoned.Objects {
		if node, ok := o.(*corev1.Node); ok {
			node.Spec.Unschedulable = true
		}
	}
	for want, c := range map[string]struct{ ours, theirs generate.Case }{
		"only the engine accepts": {open, cordoned},
		"only the engine refuses": {cordoned, open},
	} {
		err := r.compareVerdicts(t.Context(), inputOf(c.ours.Objects), c.theirs, false, &tally{refused: map[engine.Reason]int{}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
