package main

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/promise"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// These tests hold the engine to its promises at sizes that scenarios and random clusters do not reach.

func validPlan(t *testing.T, in *engine.Input, effort engine.Effort) *engine.Plan {
	t.Helper()
	opts := engine.Options{Effort: effort}
	plan, err := engine.Solve(t.Context(), in, opts)
	if err != nil {
		t.Fatal(err)
	}
	if err := promise.Valid(engine.Verify(t.Context(), in, plan, opts)); err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestLargePlansAreValidAndNearTheirBound(t *testing.T) {
	gaps := map[string]float64{"services-3k": 0.07, "plain-3k": 0.02, "unique-2k": 0.05, "gpu-1k": 0.05, "stuck-1k": 0.2, "busy-300": 0.1}
	for name, gap := range gaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := generate(t, name).Input(engine.InputOptions{Verifiable: true})
			fast, better := validPlan(t, in, engine.EffortFast).Summary, validPlan(t, in, engine.EffortDefault).Summary
			if better.PricePerHour > fast.PricePerHour || better.PricePerHour > (1+gap)*better.LowerBoundPerHour {
				t.Errorf("fast costs %v, default %v, and the bound is %v", fast.PricePerHour, better.PricePerHour, better.LowerBoundPerHour)
			}
			if want := map[string]int{"stuck-1k": 500}[name]; better.PodsUnplaced != want {
				t.Errorf("%d pods have no place, want %d", better.PodsUnplaced, want)
			}
		})
	}
}

// With the nominated pods bound to their nodes, each half of a busy cluster's plan has a test of its own:
// no other pod fits a node, and the machines are near their own bound.
func TestBusyNodesAreFilledAndTheRestIsNearItsBound(t *testing.T) {
	const gap = 0.07 // as for services on no nodes
	w := generate(t, "busy-300")
	solve := func() *engine.Plan {
		return validPlan(t, w.Input(engine.InputOptions{Verifiable: true}), engine.EffortDefault)
	}
	plan := solve()
	bind(w, plan.Nominations)
	if more := solve().Summary.PodsNominated; more > 0 {
		t.Errorf("the nodes have room for %d more pods", more)
	}
	for _, o := range w.Objects {
		if node, ok := o.(*corev1.Node); ok {
			node.Spec.Unschedulable = true
		}
	}
	rest := solve().Summary
	if rest.PodsOnMachines != plan.Summary.PodsOnMachines || plan.Summary.PricePerHour > (1+gap)*rest.LowerBoundPerHour {
		t.Errorf("the plan is %+v, and the pods of its machines alone give %+v", plan.Summary, rest)
	}
}

func bind(w *workload.Workload, nominations []engine.Nomination) {
	nodeOf := map[string]string{}
	for _, n := range nominations {
		for _, pod := range n.Pods {
			nodeOf[pod] = n.Node
		}
	}
	for _, o := range w.Objects {
		if pod, ok := o.(*corev1.Pod); ok && pod.Spec.NodeName == "" {
			pod.Spec.NodeName = nodeOf[pod.Namespace+"/"+pod.Name]
		}
	}
}

func TestCoresDoNotChangeThePlan(t *testing.T) {
	w := generate(t, "services-5k")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var plans []*engine.Plan
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		plan, err := engine.Solve(t.Context(), w.Input(engine.InputOptions{}), engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		plans = append(plans, plan)
	}
	if !reflect.DeepEqual(plans[0], plans[1]) {
		t.Errorf("one core gives %+v, four give %+v", plans[0].Summary, plans[1].Summary)
	}
}

// A countdown is a context whose deadline passes after it has been asked so many times.
type countdown struct {
	context.Context
	left chan struct{}
}

func (c countdown) Err() error {
	select {
	case <-c.left:
		return nil
	default:
		return context.DeadlineExceeded
	}
}

func TestADeadlineAtAnyPointLeavesAValidPlan(t *testing.T) {
	in := generate(t, "services-300").Input(engine.InputOptions{Verifiable: true})
	for _, checks := range []int{0, 3, 6, 10, 20, 40, 80, 200} {
		ctx := countdown{t.Context(), make(chan struct{}, checks)}
		for range checks {
			ctx.left <- struct{}{}
		}
		plan, err := engine.Solve(ctx, in, engine.Options{Effort: engine.EffortThorough})
		if err != nil {
			t.Fatal(err)
		}
		if err := promise.Valid(engine.Verify(t.Context(), in, plan, engine.Options{})); err != nil || !plan.Summary.CutShort {
			t.Errorf("after %d checks: cut short is %v, %v", checks, plan.Summary.CutShort, err)
		}
		for _, e := range plan.Errors {
			if e.Reason != engine.ReasonDeadline {
				t.Fatalf("after %d checks: %+v", checks, e)
			}
		}
	}
}

func TestCancellingGivesNoPlan(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	_, err := engine.Solve(ctx, generate(t, "plain-100").Input(engine.InputOptions{}), engine.Options{OnPhase: func(engine.Phase) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSparseNodesAreRepackedInOneCall(t *testing.T) {
	in := generate(t, "sparse-200").Input(engine.InputOptions{Verifiable: true})
	c, err := engine.Consolidate(t.Context(), in, engine.ConsolidateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if err := promise.Valid(engine.VerifyConsolidation(t.Context(), in, c, engine.ConsolidateOptions{})); err != nil {
		t.Fatal(err)
	}
	if ideal := 175 * c.Removals[0].PricePerHour; c.SavingPerHour < 0.99*ideal {
		t.Errorf("it saves %v, and keeping the fewest nodes would save %v", c.SavingPerHour, ideal)
	}
}

func TestReplacingAFleetComesInSteps(t *testing.T) {
	w := generate(t, "sparse-400")
	for _, o := range w.Objects {
		if node, ok := o.(*corev1.Node); ok { // no pod may move there, so every node needs new machines
			node.Spec.Taints = []corev1.Taint{{Key: "example.com/old", Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	c, err := engine.Consolidate(t.Context(), w.Input(engine.InputOptions{}), engine.ConsolidateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Removals) != 400 {
		t.Fatalf("%d nodes go", len(c.Removals))
	}
	for i, step := range c.Steps {
		if len(step.Removals) > 100 {
			t.Errorf("step %d drains %d nodes", i+1, len(step.Removals))
		}
	}
}

func TestPodsThatMustShareHostsStillPackWell(t *testing.T) {
	w := generate(t, "plain-2k")
	var apps []string
	for i, o := range w.Objects {
		pod, ok := o.(*corev1.Pod)
		if !ok {
			continue
		}
		if app := pod.Labels["app"]; len(apps) == 0 || apps[len(apps)-1] != app {
			apps = append(apps, app)
		}
		if len(apps)%2 == 0 {
			pod = pod.DeepCopy()
			pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": apps[len(apps)-2]}},
			}}}}
			w.Objects[i] = pod
		}
	}
	in := w.Input(engine.InputOptions{Verifiable: true})
	plan, err := engine.Solve(t.Context(), in, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := promise.Valid(engine.Verify(t.Context(), in, plan, engine.Options{})); err != nil {
		t.Fatal(err)
	}
	if s := plan.Summary; s.PricePerHour > 1.12*s.LowerBoundPerHour {
		t.Errorf("it costs %v, and the bound is %v", s.PricePerHour, s.LowerBoundPerHour)
	}
}
