//go:build e2e

// Package scheduler holds the engine's answers to those of a real kube-scheduler.
package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

// ticketAnnotation tells apart pods of one name in successive cases.
const ticketAnnotation = "e2e.stowage.dev/ticket"

// A referee puts pods to a real kube-scheduler and reports what it made of them.
type referee struct {
	*controlplane.Cluster
	preempts bool
	marks    int

	mu       sync.Mutex
	attempts map[string]*attempt // by ticket
	changed  chan struct{}
}

// An attempt is what has become of one pod so far.
type attempt struct {
	target    string                             // the only node that the referee's extender lets it have
	feasible  []string                           // the nodes that first passed the scheduler's own filters
	refusal   string                             // why the scheduler first found no node
	victims   map[string]*extenderv1.MetaVictims // that preemption weighed, by node
	nominated string                             // the node that preemption chose
	node      string
}

// startReferee starts a scheduler that shows, through an extender, which nodes it would accept and
// which victims it would take.
func startReferee(t *testing.T, options controlplane.SchedulerOptions, serverFlags ...string) *referee {
	r, verbs := watchPods(t, serverFlags...), http.NewServeMux()
	verbs.Handle("POST /filter", verb(r.filter))
	verbs.Handle("POST /preempt", verb(r.weighVictims))
	extender := httptest.NewServer(verbs)
	t.Cleanup(extender.Close)
	options.Extenders = []schedulerv1.Extender{{
		URLPrefix: extender.URL, FilterVerb: "filter", PreemptVerb: "preempt", NodeCacheCapable: true,
		HTTPTimeout: metav1.Duration{Duration: controlplane.Patience},
	}}
	r.preempts = options.Preemption
	r.StartScheduler(t, options)
	return r
}

func watchPods(t *testing.T, flags ...string) *referee {
	r := &referee{Cluster: controlplane.StartWith(t, flags), attempts: map[string]*attempt{}, changed: make(chan struct{})}
	r.OnChange(t.Context(), "pods", &corev1.Pod{}, func(o runtime.Object) {
		pod := o.(*corev1.Pod)
		r.update(pod, func(a *attempt) {
			a.node, a.nominated = pod.Spec.NodeName, cmp.Or(a.nominated, pod.Status.NominatedNodeName)
			for _, c := range pod.Status.Conditions {
				if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
					a.refusal = cmp.Or(a.refusal, c.Message)
				}
			}
		})
	})
	return r
}

func verb[Args, Result any](answer func(Args) Result) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var args Args
		if err := json.NewDecoder(request.Body).Decode(&args); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(answer(args)) // a lost reply shows as a refusal
	}
}

// untried reports whether the scheduler's first try is yet to end. Later ones get nothing.
func (a attempt) untried() bool { return a.feasible == nil && a.victims == nil && a.refusal == "" }

func (r *referee) filter(args extenderv1.ExtenderArgs) extenderv1.ExtenderFilterResult {
	accepted, nodes := []string{}, *args.NodeNames
	if args.Pod.Namespace != probeNamespace {
		nodes = slices.DeleteFunc(nodes, func(node string) bool { return strings.HasPrefix(node, markPrefix) })
	}
	r.update(args.Pod, func(a *attempt) {
		if a.untried() && len(nodes) > 0 {
			a.feasible = nodes
			if slices.Contains(a.feasible, a.target) {
				accepted = append(accepted, a.target)
			}
		}
	})
	return extenderv1.ExtenderFilterResult{NodeNames: &accepted}
}

func (r *referee) weighVictims(args extenderv1.ExtenderPreemptionArgs) (result extenderv1.ExtenderPreemptionResult) {
	r.update(args.Pod, func(a *attempt) {
		if a.untried() {
			a.victims = args.NodeNameToMetaVictims
			if args.Pod.Namespace != probeNamespace {
				result.NodeNameToMetaVictims = a.victims
			}
		}
	})
	return result
}

func (r *referee) update(pod *corev1.Pod, change func(*attempt)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.attempts[pod.Annotations[ticketAnnotation]]; a != nil {
		change(a)
		close(r.changed)
		r.changed = make(chan struct{})
	}
}

// submit creates a pod, which may go to the target and nowhere else.
func (r *referee) submit(ctx context.Context, pod *corev1.Pod, target string) (*attempt, error) {
	a := &attempt{target: target}
	r.mu.Lock()
	ticket := strconv.Itoa(len(r.attempts))
	r.attempts[ticket] = a
	r.mu.Unlock()

	pod = pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, ticketAnnotation, ticket)
	return a, r.Load(ctx, pod)
}

// await returns the attempt as it stands once it has come far enough.
func (r *referee) await(ctx context.Context, a *attempt, enough func(attempt) bool) (attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, controlplane.Patience)
	defer cancel()
	for {
		r.mu.Lock()
		now, changed := *a, r.changed
		r.mu.Unlock()
		if enough(now) {
			return now, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return now, fmt.Errorf("kube-scheduler got no further than %+v: %w", now, ctx.Err())
		}
	}
}

// judge sets a stage, runs a comparison on it once, and clears it away.
func (r *referee) judge(ctx context.Context, s *stage, compare func() error) error {
	verdict := r.set(ctx, s)
	if verdict == nil {
		verdict = compare()
	}
	if err := r.Clear(ctx); err != nil {
		return fmt.Errorf("clearing the cluster: %w", err)
	}
	return verdict
}

func (r *referee) set(ctx context.Context, s *stage) error {
	if err := r.Load(ctx, s.standing()...); err != nil {
		return fmt.Errorf("the API server refuses the input: %w", err)
	}
	if err := r.Load(ctx, s.arriving...); err != nil {
		return fmt.Errorf("the API server refuses what controllers would make: %w", err)
	}
	return r.catchUp(ctx, s)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
