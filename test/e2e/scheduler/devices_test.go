//go:build e2e

package scheduler

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/generate"
)

const (
	deviceVerdicts = 5000
	deviceFeatures = "--feature-gates=DRAPartitionableDevices=true,DRAConsumableCapacity=true,DRADeviceTaints=true,DRAExtendedResource=true"
)

func TestDeviceVerdicts(t *testing.T) {
	t.Parallel()
	r := startReferee(t, controlplane.SchedulerOptions{Flags: []string{deviceFeatures}}, deviceFeatures, "--runtime-config=resource.k8s.io/v1alpha3=true")
	agreed := map[bool]int{}
	for seed := *firstSeed; agreed[true]+agreed[false] < scaled(deviceVerdicts); seed++ {
		c, s := generate.Devices(seed, 25, 0, 25), &stage{waiting: map[string]*corev1.Pod{}}
		objects := slices.Clone(c.Objects)
		var pods []string
		for _, pod := range c.Pending {
			key := pod.Namespace + "/" + pod.Name
			objects, pods, s.waiting[key] = append(objects, pod), append(pods, key), pod
		}
		check(t, r.Load(t.Context(), c.Objects...))
		check(t, r.awaitDevices(t.Context(), fmt.Sprint("marker-", seed)))
		theirs, err := r.feasibleNodes(t.Context(), s, pods)
		check(t, err)
		in, leaky := inputOf(objects), leaksCounters(c)
		for i, pod := range pods {
			e, err := engine.Explain(t.Context(), in, engine.ExplainOptions{Options: engine.Options{Effort: engine.EffortFast}, Pod: pod})
			check(t, err)
			for _, v := range e.Nodes {
				for _, node := range v.Nodes {
					if leaky(c.Pending[i], node) {
						continue
					}
					if agreed[v.Reason == ""]++; slices.Contains(theirs[i].feasible, node) != (v.Reason == "") {
						t.Fatalf("%s on %s: the engine says %q, and the scheduler %q", pod, node, v.Message, theirs[i].refusal)
					}
				}
			}
		}
		check(t, r.Clear(t.Context()))
	}
	if t.Logf("both accept %d, and both refuse %d", agreed[true], agreed[false]); agreed[true] == 0 || agreed[false] == 0 {
		t.Error("the inputs try too little")
	}
}

// leaksCounters tells the pairs of a claim with a constraint and a node with partitions. Up to 1.36 the scheduler does not give back
// the counters of a device that a constraint rules out, so test/devices judges those with the newer allocator.
func leaksCounters(c generate.DeviceCase) func(pod *corev1.Pod, node string) bool {
	constrained, partitioned := map[string]bool{}, map[string]bool{}
	for _, o := range c.Objects {
		if claim, is := o.(*resourcev1.ResourceClaim); is {
			constrained[claim.Name] = len(claim.Spec.Devices.Constraints) > 0
		} else if slice, is := o.(*resourcev1.ResourceSlice); is && len(slice.Spec.SharedCounters) > 0 {
			partitioned[*slice.Spec.NodeName] = true
		}
	}
	return func(pod *corev1.Pod, node string) bool {
		return partitioned[node] && len(pod.Spec.ResourceClaims) > 0 && constrained[*pod.Spec.ResourceClaims[0].ResourceClaimName]
	}
}

// awaitDevices returns once the scheduler has seen a node, a class, a slice and a claim that come after all others.
func (r *referee) awaitDevices(ctx context.Context, name string) error {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: "resource.k8s.io/v1", Kind: kind}
	}
	meta, driver := metav1.ObjectMeta{Name: name}, "marker.example.com"
	inNamespace := metav1.ObjectMeta{Namespace: generate.DeviceNamespace, Name: name}
	node := generate.Devices(0, 1, 0, 0).Objects[4].(*corev1.Node)
	node.ObjectMeta = meta
	claim := &resourcev1.ResourceClaim{TypeMeta: kind("ResourceClaim"), ObjectMeta: inNamespace}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "marker", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: name}}}
	if err := r.Load(ctx, []runtime.Object{
		node, claim, &resourcev1.DeviceClass{TypeMeta: kind("DeviceClass"), ObjectMeta: meta},
		&resourcev1.ResourceSlice{TypeMeta: kind("ResourceSlice"), ObjectMeta: meta, Spec: resourcev1.ResourceSliceSpec{
			Driver: driver, NodeName: &name, Pool: resourcev1.ResourcePool{Name: name, ResourceSliceCount: 1}, Devices: []resourcev1.Device{{Name: "marker"}},
		}},
	}...); err != nil {
		return err
	}
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: generate.DeviceNamespace, GenerateName: name},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}, ResourceClaims: []corev1.PodResourceClaim{{Name: "marker", ResourceClaimName: &name}}},
	}
	return r.awaitProbe(ctx, probe{pod: pod, seen: func(a attempt) bool { return slices.Contains(a.feasible, name) }})
}
