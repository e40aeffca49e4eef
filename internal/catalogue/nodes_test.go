package catalogue

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func importNodes(nodes, prices string, opts Options) result {
	var cluster Cluster
	if err := cluster.Read(fileOf(nodes)); err != nil {
		return result{err: err}
	}
	return resultOf(FromNodes(&cluster, fileOf(prices), opts))
}

func TestNodesPromiseTheLeastThatEachHas(t *testing.T) {
	r := importNodes(testdata(t, "nodes.yaml"), testdata(t, "prices.csv"), Options{})
	small, gpu := r.named(t, "small"), r.named(t, "gpu")
	expectEqual(t, map[string]string{"kubernetes.io/arch": "amd64"}, small.Metadata.Labels)
	expectEqual(t, "cpu=2 memory=3990Mi pods=58", listed(small.Spec.Capacity))
	expectEqual(t, "cpu=1900m memory=3490Mi pods=58", listed(small.Spec.Allocatable))
	expectEqual(t, map[string]int32{"disk.example.com": 7}, small.Spec.VolumeLimits)
	expectEqual(t, 4, len(small.Spec.Offerings))
	expectEqual(t, map[string]string{"nvidia.com/gpu.product": "L4"}, gpu.Metadata.Labels)
	expectEqual(t, "cpu=8 memory=32Gi nvidia.com/gpu=1 pods=110", listed(gpu.Spec.Allocatable))
	expectEqual(t, []offering{{"fra1", onDemand, 2.5, nil}}, gpu.Spec.Offerings)
	expectEqual(t, []string{
		"the nodes of small differ by more than 5% in allocatable pods; the least was taken",
		"left out, nodes without the label node.kubernetes.io/instance-type: control-plane",
		"left out, with a price but no node: large",
	}, r.Warnings)
}

func TestNodesWithZonesAndLabelsGiven(t *testing.T) {
	r := importNodes(testdata(t, "nodes.yaml"), testdata(t, "prices.csv"), Options{Zones: []string{"fra3"}, KeepLabels: []string{"team"}})
	expectEqual(t, "shop", r.named(t, "small").Metadata.Labels["team"])
	expectEqual(t, []offering{{"fra3", onDemand, 2.5, nil}}, r.named(t, "gpu").Spec.Offerings)
}

func TestNodesGiveZoneIDsButNoTenancy(t *testing.T) {
	const node = `{kind: Node, status: {capacity: {cpu: 1, memory: 1Gi, pods: 9}}, metadata: {name: a, labels: {
  node.kubernetes.io/instance-type: m, topology.kubernetes.io/zone: us-east-1a, topology.k8s.aws/zone-id: use1-az6,
  karpenter.k8s.aws/instance-tenancy: default, karpenter.k8s.aws/instance-size: large}}}`
	it := importNodes("---\n"+node, "name,price\nm,2", Options{}).named(t, "m")
	expectEqual(t, map[string]string{"us-east-1a": "use1-az6"}, it.Spec.ZoneIDs)
	expectEqual(t, largeBothWays, it.Metadata.Labels)
}

func TestNodesGiveTheirDevices(t *testing.T) {
	const cluster = `---
{kind: Node, status: {capacity: {cpu: 1, memory: 1Gi, pods: 9}}, metadata: {name: a, labels: {node.kubernetes.io/instance-type: m, topology.kubernetes.io/zone: z}}}
---
{kind: Node, status: {capacity: {cpu: 1, memory: 1Gi, pods: 9}}, metadata: {name: starting, labels: {node.kubernetes.io/instance-type: m}}}
---
{kind: ResourceSlice, metadata: {name: old}, spec: {driver: d, nodeName: a, pool: {name: a, generation: 1}, devices: [{name: gone}]}}
---
{kind: ResourceSlice, metadata: {name: new}, spec: {driver: d, nodeName: a, pool: {name: a, generation: 2}, devices: [{name: gpu-0, taints: [{key: worn}]}]}}
---
{kind: ResourceSlice, metadata: {name: far}, spec: {driver: d, allNodes: true, pool: {name: far}, devices: [{name: link}]}}`
	it := importNodes(cluster, "name,price\nm,2", Options{}).named(t, "m")
	expectEqual(t, []slice{{Driver: "d", Devices: []map[string]any{{"name": "gpu-0"}}}}, it.Spec.ResourceSlices)
}

func TestCloudTypesHaveTheirGPUsAsDevices(t *testing.T) {
	c, err := FromEC2Table(Options{Machine: DefaultMachine()})
	if err != nil {
		t.Fatal(err)
	}
	withGPUs := 0
	for _, it := range c.Types {
		var devices []map[string]any
		for _, s := range it.Spec.ResourceSlices {
			devices, withGPUs = append(devices, s.Devices...), withGPUs+1
		}
		expectEqual(t, new(it.Spec.Capacity[nvidiaGPU]).Value(), int64(len(devices)))
		if it.Metadata.Name == "g5.xlarge" {
			expectEqual(t, "[map[attributes:map[type:map[string:gpu]] capacity:map[memory:map[value:22888Mi]] name:gpu-0]]", fmt.Sprint(devices))
		}
	}
	if withGPUs == 0 {
		t.Error("no type has devices")
	}
}

var largeBothWays = map[string]string{"karpenter.k8s.aws/instance-size": "large", "eks.amazonaws.com/instance-size": "large"}

func TestNodesOfKarpenterAndAutoModeAgree(t *testing.T) {
	node := func(domain string) string {
		return strings.ReplaceAll(`---
{kind: Node, status: {capacity: {cpu: 1, memory: 1Gi, pods: 9}}, metadata: {name: DOMAIN, labels: {
  node.kubernetes.io/instance-type: m, topology.kubernetes.io/zone: us-east-1a, DOMAIN/instance-size: large}}}
`, "DOMAIN", domain)
	}
	r := importNodes(node("karpenter.k8s.aws")+node("eks.amazonaws.com"), "name,price\nm,2", Options{})
	expectEqual(t, largeBothWays, r.named(t, "m").Metadata.Labels)
}

func TestNodesOfALiveCluster(t *testing.T) {
	one := resource.MustParse("1")
	var cluster Cluster
	err := cluster.AddObjects("cluster", []runtime.Object{&corev1.Pod{}, &corev1.Node{
		TypeMeta:   metav1.TypeMeta{Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{corev1.LabelInstanceType: "m", corev1.LabelFailureDomainBetaZone: "z"}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{"cpu": one, "memory": one, "pods": one}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	r := resultOf(FromNodes(&cluster, fileOf("name,price\nm,2"), Options{}))
	expectEqual(t, []offering{{"z", onDemand, 2, nil}}, r.named(t, "m").Spec.Offerings)
}

func TestBadNodes(t *testing.T) {
	nodes, prices := testdata(t, "nodes.yaml"), testdata(t, "prices.csv")
	for want, text := range map[string]string{
		"no nodes": "kind: Pod",
		`in: Node small-1: status.capacity[memory]: is "4 GB"`: strings.Replace(nodes, "4000Mi", "4 GB", 1),
		"metadata.name: is missing":                            strings.Replace(nodes, "name: small-1", "name: ''", 1),
		"in:3: names no zone":                                  strings.ReplaceAll(nodes, "topology.kubernetes.io/zone", "rack"),
	} {
		importNodes(text, prices, Options{}).refuses(t, want)
	}
	importNodes(nodes, "name,price\nSmall,1", Options{}).refuses(t, "with no price: gpu, small")
}
