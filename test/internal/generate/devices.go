package generate

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apitypes "k8s.io/apimachinery/pkg/types"

	"github.com/stowage-project/stowage/engine"
)

// DeviceNamespace allows admin access.
const DeviceNamespace = "devices"

// A DeviceCase is a cluster whose pods claim devices.
type DeviceCase struct {
	Objects []runtime.Object // but the pending pods
	Pending []*corev1.Pod
	Types   []engine.InstanceType
}

type deviceDraw struct {
	*rand.Rand
	DeviceCase
	prefix string
}

// The drivers: of GPUs, whole or partitioned; of adapters whose bandwidth claims share; of links that a zone's nodes share.
const gpuDriver, nicDriver, linkDriver = "gpu.example.com", "nic.example.com", "link.example.com"

// Devices draws so many nodes, instance types and pending pods. The names of all but the classes begin with the seed.
func Devices(seed uint64, nodes, types, pods int) DeviceCase {
	d := &deviceDraw{Rand: rand.New(rand.NewPCG(seed, 16)), prefix: fmt.Sprintf("s%d-", seed)}
	d.Objects = append(d.Objects, &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: DeviceNamespace, Labels: map[string]string{resourcev1.DRAAdminNamespaceLabelKey: "true"}},
	})
	for _, driver := range []string{gpuDriver, nicDriver, linkDriver} {
		class := &resourcev1.DeviceClass{TypeMeta: deviceKind("DeviceClass"), ObjectMeta: metav1.ObjectMeta{Name: driver}}
		if class.Spec.Selectors = byCEL(fmt.Sprintf("device.driver == %q", driver)); driver == gpuDriver {
			class.Spec.ExtendedResourceName = new("example.com/gpu")
		}
		d.Objects = append(d.Objects, class)
	}
	for i := range nodes {
		d.node(fmt.Sprint(d.prefix, "node-", i))
	}
	links := resourcev1.ResourceSliceSpec{Driver: linkDriver, NodeSelector: nodesWhere(corev1.LabelTopologyZone, "a")}
	for i := range d.IntN(4) {
		links.Devices = append(links.Devices, resourcev1.Device{Name: fmt.Sprint("link-", i)})
	}
	d.publish(d.prefix+"links", links)
	for i := range types {
		d.Types = append(d.Types, engine.InstanceType{
			Name: fmt.Sprint("type-", i), Capacity: deviceNodeSize, ResourceSlices: d.hardware(),
			Offerings: []engine.Offering{{Zone: "a", Price: float64(2+d.IntN(20)) / 4}},
		})
	}
	specs := make([]resourcev1.DeviceClaim, 1+pods/2)
	for i := range specs {
		specs[i] = d.claimSpec()
	}
	for i := range pods {
		pod := d.pod(fmt.Sprint(d.prefix, "pod-", i))
		switch last := len(d.Pending) - 1; {
		case d.IntN(12) == 0:
			one := corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
			pod.Spec.ResourceClaims, pod.Spec.Containers[0].Resources = nil, corev1.ResourceRequirements{Requests: one, Limits: one}
		case last >= 0 && d.IntN(8) == 0 && d.shareable(d.Pending[last]):
			pod.Spec.ResourceClaims = d.Pending[last].Spec.ResourceClaims
		default:
			d.claim(pod.Name, specs[d.IntN(len(specs))])
		}
		d.Pending = append(d.Pending, pod)
	}
	return d.DeviceCase
}

func (d *deviceDraw) shareable(pod *corev1.Pod) bool {
	claim, is := d.Objects[len(d.Objects)-1].(*resourcev1.ResourceClaim)
	return is && claim.Name == pod.Name && claim.Spec.Devices.Requests[len(claim.Spec.Devices.Requests)-1].Name != "link"
}

var deviceNodeSize = corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110")}

func deviceKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "resource.k8s.io/v1", Kind: kind}
}

func byCEL(expression string) []resourcev1.DeviceSelector {
	return []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
}

func nodesWhere(key, value string) *corev1.NodeSelector {
	requirement := []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}}
	if key == metav1.ObjectNameField {
		return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: requirement}}}
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirement}}}
}

func (d *deviceDraw) publish(pool string, spec resourcev1.ResourceSliceSpec) {
	spec.Pool = resourcev1.ResourcePool{Name: pool, Generation: 1, ResourceSliceCount: 1}
	d.Objects = append(d.Objects, &resourcev1.ResourceSlice{TypeMeta: deviceKind("ResourceSlice"), ObjectMeta: metav1.ObjectMeta{Name: pool + "." + spec.Driver}, Spec: spec})
}

func (d *deviceDraw) pod(name string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: DeviceNamespace, Name: name},
		Spec: corev1.PodSpec{
			Containers:     []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}}}},
			ResourceClaims: []corev1.PodResourceClaim{{Name: "own", ResourceClaimName: &name}},
		},
	}
}

func (d *deviceDraw) claim(name string, spec resourcev1.DeviceClaim) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{TypeMeta: deviceKind("ResourceClaim"), ObjectMeta: metav1.ObjectMeta{Namespace: DeviceNamespace, Name: name}}
	claim.Spec.Devices, d.Objects = spec, append(d.Objects, claim)
	return claim
}

// node has, for some of its drivers, a running pod with one of the devices.
func (d *deviceDraw) node(name string) {
	d.Objects = append(d.Objects, &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: []string{"a", "b"}[d.IntN(2)],
		}},
		Status: corev1.NodeStatus{Capacity: deviceNodeSize, Allocatable: deviceNodeSize},
	})
	for i, spec := range d.hardware() {
		spec.NodeName = &name
		if d.publish(name, spec); d.IntN(2) == 0 {
			continue
		}
		pod, device := d.pod(fmt.Sprint(name, "-old-", i)), &spec.Devices[d.IntN(len(spec.Devices))]
		pod.Spec.NodeName, pod.Spec.Priority = name, new(int32(-1))
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Run", Name: "old", UID: "old"}}
		request := &resourcev1.ExactDeviceRequest{DeviceClassName: spec.Driver}
		result := resourcev1.DeviceRequestAllocationResult{Request: "old", Driver: spec.Driver, Pool: name, Device: device.Name}
		if spec.Driver == nicDriver {
			result.ShareID, result.ConsumedCapacity = new(shareID), map[resourcev1.QualifiedName]resource.Quantity{"bandwidth": resource.MustParse("4G")}
		}
		d.claim(pod.Name, resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "old", Exactly: request}}}).Status = resourcev1.ResourceClaimStatus{
			ReservedFor: []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: "old"}},
			Allocation: &resourcev1.AllocationResult{
				NodeSelector: nodesWhere(metav1.ObjectNameField, name), Devices: resourcev1.DeviceAllocationResult{Results: []resourcev1.DeviceRequestAllocationResult{result}},
			},
		}
		d.Objects = append(d.Objects, pod)
	}
}

const shareID apitypes.UID = "6f1c2a94-3b7d-4e58-9a10-c2d4e6f8a0b1"

func (d *deviceDraw) hardware() (specs []resourcev1.ResourceSliceSpec) {
	gpus, partitioned := resourcev1.ResourceSliceSpec{Driver: gpuDriver}, d.IntN(3) == 0
	for i, count := 0, d.IntN(5); i < count && (!partitioned || i < 2); i++ {
		if partitioned {
			AddPartitions(&gpus, i)
			continue
		}
		gpu := gpuPart(fmt.Sprint("gpu-", i), i, []int{4, 4, 8}[d.IntN(3)])
		if d.IntN(8) == 0 {
			gpu.Taints = []resourcev1.DeviceTaint{{Key: "worn", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
		}
		gpus.Devices = append(gpus.Devices, gpu)
	}
	if gpus.Devices != nil {
		specs = append(specs, gpus)
	}
	if d.IntN(2) == 0 {
		return specs
	}
	step := resource.MustParse("2G")
	policy := []*resourcev1.CapacityRequestPolicy{
		nil,
		{Default: &step, ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: &step, Step: &step, Max: new(resource.MustParse("8G"))}},
		{Default: &step, ValidValues: []resource.Quantity{step, resource.MustParse("5G")}},
	}[d.IntN(3)]
	return append(specs, resourcev1.ResourceSliceSpec{Driver: nicDriver, Devices: []resourcev1.Device{{
		Name: "nic-0", AllowMultipleAllocations: new(true), Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"example.com/numa": {IntValue: new(int64(d.IntN(2)))}},
		Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"bandwidth": {Value: resource.MustParse("10G"), RequestPolicy: policy}},
	}}})
}

func gpuPart(name string, gpu, quarters int) resourcev1.Device {
	return resourcev1.Device{
		Name: name, Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: *resource.NewQuantity(int64(quarters)*10<<30, resource.BinarySI)}},
		Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			"quarters": {IntValue: new(int64(quarters))}, "board": {IntValue: new(int64(gpu))}, "example.com/numa": {IntValue: new(int64(gpu % 2))},
		},
	}
}

// AddPartitions adds a GPU of four slots, which can be had as quarters, as halves or whole.
func AddPartitions(spec *resourcev1.ResourceSliceSpec, gpu int) {
	slots := func(from, count int) map[string]resourcev1.Counter {
		counters := map[string]resourcev1.Counter{"memory": {Value: *resource.NewQuantity(int64(count)*10<<30, resource.BinarySI)}}
		for slot := from; slot < from+count; slot++ {
			counters[fmt.Sprint("slot-", slot)] = resourcev1.Counter{Value: resource.MustParse("1")}
		}
		return counters
	}
	set := fmt.Sprint("gpu-", gpu)
	spec.SharedCounters = append(spec.SharedCounters, resourcev1.CounterSet{Name: set, Counters: slots(0, 4)})
	for _, quarters := range []int{1, 2, 4} {
		for from := 0; from < 4; from += quarters {
			part := gpuPart(fmt.Sprintf("%s-%dq-%d", set, quarters, from), gpu, quarters)
			part.ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: set, Counters: slots(from, quarters)}}
			spec.Devices = append(spec.Devices, part)
		}
	}
}

func (d *deviceDraw) gpuRequest(name string) resourcev1.DeviceSubRequest {
	r := resourcev1.DeviceSubRequest{Name: name, DeviceClassName: gpuDriver, Count: int64(1 + d.IntN(5)/3 + d.IntN(8)/7)}
	switch d.IntN(4) {
	case 0:
		r.Selectors = byCEL(fmt.Sprintf(`device.attributes[%q].quarters == %d`, gpuDriver, 1<<d.IntN(3)))
	case 1:
		r.Selectors = byCEL(fmt.Sprintf(`device.capacity[%q].memory.compareTo(quantity("%dGi")) >= 0`, gpuDriver, 20<<d.IntN(3)))
	case 2:
		r.Selectors = byCEL(fmt.Sprintf(`cel.bind(a, device.attributes[%q], a.board == %d || a.quarters == 2)`, gpuDriver, d.IntN(2)))
	}
	if d.IntN(4) == 0 {
		r.Tolerations = []resourcev1.DeviceToleration{{Key: "worn", Operator: resourcev1.DeviceTolerationOpExists}}
	}
	return r
}

func (d *deviceDraw) claimSpec() (spec resourcev1.DeviceClaim) {
	exactly := func(r resourcev1.DeviceSubRequest) *resourcev1.ExactDeviceRequest {
		e := &resourcev1.ExactDeviceRequest{DeviceClassName: r.DeviceClassName, Selectors: r.Selectors, Count: r.Count, Tolerations: r.Tolerations}
		spec.Requests = append(spec.Requests, resourcev1.DeviceRequest{Name: r.Name, Exactly: e})
		return e
	}
	switch d.IntN(10) {
	case 0:
		all := exactly(d.gpuRequest("gpu"))
		all.AllocationMode, all.Count, all.AdminAccess = resourcev1.DeviceAllocationModeAll, 0, new(d.IntN(2) == 0)
		return spec
	case 1, 2:
		spec.Requests = []resourcev1.DeviceRequest{{Name: "gpu", FirstAvailable: []resourcev1.DeviceSubRequest{d.gpuRequest("best"), d.gpuRequest("next")}}}
	case 3:
		exactly(d.gpuRequest("gpu"))
		exactly(d.gpuRequest("other"))
	default:
		exactly(d.gpuRequest("gpu"))
	}
	if d.IntN(4) == 0 {
		nic := exactly(resourcev1.DeviceSubRequest{Name: "nic", DeviceClassName: nicDriver})
		if share := d.IntN(10); share > 0 {
			nic.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"bandwidth": resource.MustParse(fmt.Sprint(share, "G"))}}
		}
	}
	switch d.IntN(8) {
	case 0, 1:
		spec.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName("example.com/numa"))}}
	case 2:
		spec.Constraints = []resourcev1.DeviceConstraint{{Requests: []string{"gpu"}, DistinctAttribute: new(resourcev1.FullyQualifiedName(gpuDriver + "/board"))}}
	case 3:
		exactly(resourcev1.DeviceSubRequest{Name: "link", DeviceClassName: linkDriver, Count: int64(1 + d.IntN(2))})
	}
	return spec
}
