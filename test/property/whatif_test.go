package property_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/generate"
	"github.com/stowage-project/stowage/test/internal/promise"
	"github.com/stowage-project/stowage/test/internal/workload"
)

var (
	changes = flag.Int("changes", 6, "how many changes TestNoiseDoesNotShow makes")
	asItIs  = generate.Config{Without: []generate.Feature{generate.Drain, generate.Preemption}}
)

func TestEqualSidesDoNotDiffer(t *testing.T)  { check(t, asItIs, equalSidesDoNotDiffer) }
func TestDiffsAddUpAndRepeat(t *testing.T)    { check(t, asItIs, diffAddsUpAndRepeats) }
func TestNoNodeSurvivesUnproven(t *testing.T) { check(t, asItIs, noNodeSurvivesUnproven) }

func sides(common, before, after []runtime.Object) *engine.Input {
	in := inputOf(common)
	in.AddObjects(engine.Source{Name: "before", Side: engine.Before}, before...)
	in.AddObjects(engine.Source{Name: "after", Side: engine.After}, after...)
	return in
}

func equalSidesDoNotDiffer(ctx context.Context, w *world) error {
	report, err := engine.Diff(ctx, sides(nil, w.Objects, w.Objects), w.Options)
	if err == nil && (report.DeltaPerHour != 0 || len(report.Workloads)+len(report.Rollouts) > 0) {
		return fmt.Errorf("they differ: %+v", report)
	}
	return err
}

// diffAddsUpAndRepeats gives every controller a new image, and every other one more to ask for.
func diffAddsUpAndRepeats(ctx context.Context, w *world) error {
	var before, after []runtime.Object
	for _, o := range w.Objects {
		var spec *corev1.PodSpec
		next := o.DeepCopyObject()
		switch next := next.(type) {
		case *appsv1.Deployment:
			spec = &next.Spec.Template.Spec
		case *appsv1.StatefulSet:
			spec = &next.Spec.Template.Spec
		case *appsv1.DaemonSet:
			spec = &next.Spec.Template.Spec
		default:
			continue
		}
		if spec.Containers[0].Image += "-2"; len(after)%2 == 0 {
			spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("300m")}
		}
		before, after = append(before, o), append(after, next)
	}
	diff := func(in *engine.Input) (*engine.DiffReport, error) { return engine.Diff(ctx, in, w.Options) }
	report, err := diff(sides(w.Objects, before, after))
	if err != nil {
		return err
	}
	reversed := slices.Clone(w.Objects)
	slices.Reverse(reversed)
	return errors.Join(addsUp(report), promise.Repeatable(report, sides(reversed, before, after), diff))
}

func addsUp(r *engine.DiffReport) error {
	for _, parts := range [][]engine.Change{r.Workloads, r.Namespaces, {{DeltaPerHour: r.AfterPerHour - r.BeforePerHour - r.OtherDeltaPerHour}}} {
		sum := r.OtherDeltaPerHour
		for _, part := range parts {
			sum += part.DeltaPerHour
		}
		if !(math.Abs(sum-r.DeltaPerHour) < 1e-10) {
			return fmt.Errorf("the parts do not add up: they come to %v of %v", sum, r.DeltaPerHour)
		}
	}
	return nil
}

// noNodeSurvivesUnproven holds what survive says of a node to a verified plan for that outage.
func noNodeSurvivesUnproven(ctx context.Context, w *world) error {
	running, err := newWorld(generate.Case{Options: w.Options, Objects: slices.DeleteFunc(slices.Clone(w.Objects), func(o runtime.Object) bool {
		pod, isPod := o.(*corev1.Pod)
		return isPod && pod.Spec.NodeName == ""
	})})
	if err != nil {
		return err
	}
	running.Options.Injection, running.Options.Effort = engine.InjectionOptions{Disabled: true}, engine.EffortDefault
	if plan, err := running.solve(ctx); err != nil || len(plan.Nominations)+len(plan.Machines)+len(plan.Errors) > 0 {
		return err // a node is going, so the cluster that fails is another
	}
	report, err := engine.Survive(ctx, running.in, running.Options)
	if err != nil {
		return err
	}
	for _, f := range report.Failures {
		if f.Kind != engine.FailureNode {
			continue
		}
		running.Options.Outage = []string{f.Name}
		plan, err := running.solve(ctx)
		if err != nil {
			return err
		}
		if s := plan.Summary; f.PodsLost != s.PodsNominated+s.PodsOnMachines+s.PodsUnplaced || (f.PodsDown == 0) != (s.PodsUnplaced == 0) {
			return fmt.Errorf("the two differ: %+v, and the plan is\n%s", f, promise.Describe(plan))
		}
	}
	return nil
}

// TestNoiseDoesNotShow adds or removes a few pods of a workload that is too large for an exact plan.
func TestNoiseDoesNotShow(t *testing.T) {
	w, err := workload.Generate("services-1k", 1)
	if err != nil {
		t.Fatal(err)
	}
	firstPod := slices.IndexFunc(w.Objects, func(o runtime.Object) bool { _, isPod := o.(*corev1.Pod); return isPod })
	fixed, pods := &workload.Workload{InstanceTypes: w.InstanceTypes, Objects: w.Objects[:firstPod]}, w.Objects[firstPod:]
	diff := func(before, after []runtime.Object) *engine.DiffReport {
		in := fixed.Input(engine.InputOptions{})
		in.AddObjects(engine.Source{Name: "before", Side: engine.Before}, before...)
		in.AddObjects(engine.Source{Name: "after", Side: engine.After}, after...)
		report, err := engine.Diff(t.Context(), in, engine.Options{})
		if err = errors.Join(err, addsUp(report)); err != nil {
			t.Fatal(err)
		}
		return report
	}
	random, naiveSavings := rand.New(rand.NewPCG(1, 1)), 0
	for i := range *changes {
		at := random.IntN(len(pods) - 5)
		fewer := slices.Delete(slices.Clone(pods), at, at+1+random.IntN(5))
		if r := diff(fewer, fewer); r.DeltaPerHour != 0 || len(r.Workloads) > 0 {
			t.Errorf("change %d: equal sides differ by %v", i, r.DeltaPerHour)
		}
		added, removed := diff(fewer, pods), diff(pods, fewer)
		if added.DeltaPerHour < 0 || removed.DeltaPerHour > 0 || len(added.Workloads) == 0 || len(added.Workloads) > len(pods)-len(fewer) {
			t.Errorf("change %d: adding the pods costs %v in %d workloads, and removing them %v", i, added.DeltaPerHour, len(added.Workloads), removed.DeltaPerHour)
		}
		if removed.BeforePerHour < added.BeforePerHour {
			naiveSavings++
		}
		t.Logf("%d pods: %.4f, where the two plans differ by %.4f", len(pods)-len(fewer), added.DeltaPerHour, removed.BeforePerHour-added.BeforePerHour)
	}
	t.Logf("in %d of %d changes the plan for more pods is the cheaper", naiveSavings, *changes)
}
