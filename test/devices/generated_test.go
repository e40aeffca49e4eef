// Package devices_test holds plans for pods that claim devices to kube-scheduler's own allocator, which the verifier runs.
package devices_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/generate"
	"github.com/stowage-project/stowage/test/internal/promise"
	"github.com/stowage-project/stowage/test/internal/workload"
)

var cases = flag.Uint64("cases", 60, "how many clusters each test draws")

func inputOf(c generate.DeviceCase) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true})
	in.AddObjects(engine.Source{}, c.Objects...)
	in.AddInstanceTypes(engine.Source{}, c.Types...)
	for _, pod := range c.Pending {
		in.AddObjects(engine.Source{}, pod)
	}
	return in
}

// olderSchedulers is in the one warning that tells of no fault in the plan or its input.
const olderSchedulers = "kube-scheduler up to 1.36"

func solve(t testing.TB, in *engine.Input, opts engine.Options) (*engine.Plan, error) {
	plan, err := engine.Solve(t.Context(), in, opts)
	if err != nil {
		return nil, err
	}
	isFault := func(w engine.Warning) bool {
		return w.Code == "DEVICES" && !strings.Contains(w.Message, olderSchedulers)
	}
	if i := slices.IndexFunc(plan.Warnings, isFault); i >= 0 {
		return plan, errors.New(plan.Warnings[i].Message)
	}
	return plan, errors.Join(promise.Valid(engine.Verify(t.Context(), in, plan, opts)), promise.Consistent(plan))
}

func TestPlansHold(t *testing.T) {
	t.Parallel()
	var placed, evicted int
	for seed := range *cases {
		c := generate.Devices(seed, int(seed%5), int(seed%4), 14)
		opts := engine.Options{Preempt: seed%3 == 0}
		if seed%5 > 1 && seed%2 == 1 {
			opts.Drain = []string{fmt.Sprintf("s%d-node-0", seed)}
		}
		plan, err := solve(t, inputOf(c), opts)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		placed, evicted = placed+plan.Summary.PodsNominated+plan.Summary.PodsOnMachines, evicted+len(plan.Evictions)
		if at := slices.IndexFunc(plan.Errors, func(e engine.PodError) bool { return e.Reason == engine.ReasonUnsupported }); at >= 0 {
			t.Fatalf("seed %d: %v", seed, plan.Errors[at])
		}
	}
	if t.Logf("%d pods are placed, and %d evicted", placed, evicted); placed == 0 || evicted == 0 {
		t.Error("the inputs try too little")
	}
}

// fits asks the verifier whether one pod alone gets its devices on a node.
func fits(t *testing.T, in *engine.Input, pod, node string) bool {
	found, err := engine.Verify(t.Context(), in, &engine.Plan{Nominations: []engine.Nomination{{Node: node, Pods: []string{pod}}}}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return found.Misfits[pod] == ""
}

func TestVerdictsAreTheAllocators(t *testing.T) {
	t.Parallel()
	agreed := map[bool]int{}
	for seed := range *cases / 4 {
		c := generate.Devices(seed, 6, 0, 10)
		in := inputOf(c)
		for _, pod := range c.Pending {
			e, err := engine.Explain(t.Context(), in, engine.ExplainOptions{Options: engine.Options{Effort: engine.EffortFast}, Pod: pod.Namespace + "/" + pod.Name})
			if err != nil {
				t.Fatal(err)
			}
			for _, v := range e.Nodes {
				for _, node := range v.Nodes {
					if agreed[v.Reason == ""]++; fits(t, in, e.Pod, node) != (v.Reason == "") {
						t.Fatalf("%s on %s: only the engine says %q", e.Pod, node, v.Message)
					}
				}
			}
		}
	}
	if t.Logf("both accept %d, and both refuse %d", agreed[true], agreed[false]); agreed[true] == 0 || agreed[false] == 0 {
		t.Error("the inputs try too little")
	}
}

func TestPartitionedPricesEqualTheBruteForce(t *testing.T) {
	t.Parallel()
	for seed := range *cases {
		r := rand.New(rand.NewPCG(seed, 2))
		c := generate.Devices(seed, 0, 0, 0)
		quarters, prices := make([]int, 2+r.IntN(6)), make([]float64, 3)
		for i := range prices {
			spec := resourcev1.ResourceSliceSpec{Driver: "gpu.example.com"}
			for gpu := range i + 1 {
				generate.AddPartitions(&spec, gpu)
			}
			prices[i] = float64((i+1)*(6+r.IntN(5))) / 8
			c.Types = append(c.Types, engine.InstanceType{
				Name: fmt.Sprint("gpus-", i+1), Capacity: corev1.ResourceList{"pods": resource.MustParse("4")},
				ResourceSlices: []resourcev1.ResourceSliceSpec{spec}, Offerings: []engine.Offering{{Zone: "a", Price: prices[i]}},
			})
		}
		for i := range quarters {
			quarters[i] = 1 << r.IntN(3)
			name := fmt.Sprint("p", i)
			c.Objects = append(c.Objects, template(name, "gpu.example.com", 1, fmt.Sprintf(`device.attributes["gpu.example.com"].quarters == %d`, quarters[i])))
			c.Pending = append(c.Pending, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "app"}}, ResourceClaims: []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: &name}},
			}})
		}
		plan, err := solve(t, inputOf(c), engine.Options{})
		if want := cheapest(quarters, nil, prices); err != nil || len(plan.Errors) > 0 || plan.Summary.PricePerHour != want {
			t.Fatalf("seed %d: quarters %v at %v: %+v, %v; want %v", seed, quarters, prices, plan.Summary, err, want)
		}
	}
}

// cheapest tries every division of some pods among machines of four pods. Parts whose sizes are powers of two fill GPUs without a gap.
func cheapest(quarters []int, machines [][2]int, prices []float64) (best float64) {
	if len(quarters) == 0 {
		for _, m := range machines {
			best += slices.Min(prices[(m[0]-1)/4:])
		}
		return best
	}
	best = math.Inf(1)
	for i, m := range append(slices.Clone(machines), [2]int{}) {
		if m[0], m[1] = m[0]+quarters[0], m[1]+1; m[0] <= 4*len(prices) && m[1] <= 4 {
			best = min(best, cheapest(quarters[1:], slices.Concat(machines[:i], [][2]int{m}, machines[min(i+1, len(machines)):]), prices))
		}
	}
	return best
}

func template(name, class string, count int64, selector string) *resourcev1.ResourceClaimTemplate {
	t := &resourcev1.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}}
	t.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: class, Count: count, Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: selector}}},
	}}}
	return t
}

// withClaims returns a workload in which the types have their GPUs as devices, and the pods claim them.
func withClaims(plain *workload.Workload) (c generate.DeviceCase) {
	const gpu = "nvidia.com/gpu"
	c.Objects = []runtime.Object{&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}}}
	for _, t := range plain.InstanceTypes {
		spec := resourcev1.ResourceSliceSpec{Driver: "gpu.nvidia.com"}
		for i := range new(t.Capacity[gpu]).Value() {
			spec.Devices = append(spec.Devices, resourcev1.Device{Name: fmt.Sprint("gpu-", i)})
		}
		t.Capacity, t.Allocatable, t.ResourceSlices = t.Capacity.DeepCopy(), t.Allocatable.DeepCopy(), []resourcev1.ResourceSliceSpec{spec}
		delete(t.Capacity, gpu)
		delete(t.Allocatable, gpu)
		c.Types = append(c.Types, t)
	}
	for count := range int64(8) {
		c.Objects = append(c.Objects, template(fmt.Sprint("gpus-", count+1), "gpu", count+1, `device.driver == "gpu.nvidia.com"`))
	}
	for _, o := range plain.Objects {
		if pod, is := o.(*corev1.Pod); is && len(pod.Spec.Containers[0].Resources.Limits) > 0 {
			pod = pod.DeepCopy()
			size := &pod.Spec.Containers[0].Resources
			pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new(fmt.Sprint("gpus-", new(size.Limits[gpu]).Value()))}}
			size.Limits, o = nil, pod
			delete(size.Requests, gpu)
		}
		c.Objects = append(c.Objects, o)
	}
	return c
}

func bothForms(t testing.TB, name string) (plain, claims *engine.Input) {
	w, err := workload.Generate(name, 1)
	if err != nil {
		t.Fatal(err)
	}
	return inputOf(generate.DeviceCase{Objects: w.Objects, Types: w.InstanceTypes}), inputOf(withClaims(w))
}

func TestClaimsCostWhatResourcesDo(t *testing.T) {
	t.Parallel()
	plain, claims := bothForms(t, "gpu-300")
	want, err := engine.Solve(t.Context(), plain, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := solve(t, claims, engine.Options{})
	if err != nil || len(got.Errors) != len(want.Errors) || math.Abs(got.Summary.PricePerHour/want.Summary.PricePerHour-1) > 0.005 {
		t.Errorf("%+v, %v; want %+v", got.Summary, err, want.Summary)
	}
}

func BenchmarkClaims(b *testing.B) {
	plain, claims := bothForms(b, "gpu-10k")
	for i, in := range []*engine.Input{plain, claims} {
		b.Run(strings.Fields("resources claims")[i], func(b *testing.B) {
			for b.Loop() {
				plan, err := engine.Solve(b.Context(), in, engine.Options{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(plan.Summary.PricePerHour, "$/h")
			}
		})
	}
}
