package generate

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// A host is a Node and the room left on it.
type host struct {
	node     *corev1.Node
	free     corev1.ResourceList
	starting bool
}

func (g *generator) addNodes() {
	if slices.Contains(g.cfg.Without, Nodes) {
		return
	}
	for i := range g.between(g.cfg.MinNodes, g.cfg.MaxNodes) {
		t := pick(g, g.types...)
		node := g.node(fmt.Sprintf("node-%d", i+1), t)
		h := &host{node: node, free: t.allocatable.DeepCopy()}
		if len(g.pools) > 0 && !g.percent(25) {
			p := pick(g, g.pools...)
			p.adopt(node)
			if h.starting = g.sometimes(InFlight, 35); h.starting {
				g.addNodeClaim(p, node)
				if !g.percent(50) {
					continue // the machine has yet to register
				}
				delete(node.Labels, "karpenter.sh/initialized")
				node.Spec.Taints = append(node.Spec.Taints, p.startupTaints...)
			}
		} else {
			g.labelUnowned(node)
		}
		if !h.starting {
			g.ail(node)
		}
		g.hosts = append(g.hosts, h)
		g.add(node)
		if t.volumeLimit > 0 {
			g.add(csiNode(node.Name, t.volumeLimit))
		}
	}
}

// node returns a node whose labels name an offering, so that it has a price.
func (g *generator) node(name string, t instanceType) *corev1.Node {
	o := pick(g, t.offerings...)
	labels := map[string]string{hostnameKey: name, typeKey: t.name, zoneKey: o.zone, capacityTypeKey: o.capacityType}
	maps.Copy(labels, t.labels)
	if g.percent(50) {
		labels[rackKey] = pick(g, racks...)
	}
	node := &corev1.Node{
		TypeMeta:   typeMeta("v1", "Node"),
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: "example://" + name},
		Status:     corev1.NodeStatus{Capacity: t.capacity.DeepCopy(), Allocatable: t.allocatable.DeepCopy()},
	}
	if g.sometimes(Budgets, 10) {
		node.Annotations = map[string]string{doNotDisrupt: "true"}
	}
	return node
}

func (p pool) adopt(node *corev1.Node) {
	maps.Copy(node.Labels, p.labels)
	node.Labels[poolKey] = p.name
	node.Labels["karpenter.sh/registered"] = "true"
	node.Labels["karpenter.sh/initialized"] = "true"
	node.Spec.Taints = slices.Clone(p.taints)
}

func (g *generator) labelUnowned(node *corev1.Node) {
	node.Spec.Taints = g.taints()
	if g.percent(40) {
		node.Labels[teamKey] = pick(g, teams...)
	}
	if g.percent(15) {
		delete(node.Labels, pick(g, zoneKey, capacityTypeKey))
	}
}

func (g *generator) addNodeClaim(p pool, node *corev1.Node) {
	claim := custom("karpenter.sh/v1", "NodeClaim", "", "claim-"+node.Name, p.claimSpec())
	labels := maps.Clone(node.Labels)
	for _, key := range []string{hostnameKey, "karpenter.sh/registered", "karpenter.sh/initialized"} {
		delete(labels, key)
	}
	claim.SetLabels(labels)
	claim.Object["status"] = fields{
		"providerID":  node.Spec.ProviderID,
		"capacity":    resourceFields(node.Status.Capacity),
		"allocatable": resourceFields(node.Status.Allocatable),
	}
	g.add(claim)
}

// ail may cordon a node or give it bad conditions. The matching taints can lag behind, as they do
// in a real cluster.
func (g *generator) ail(node *corev1.Node) {
	taint := func(key string) {
		if !g.percent(40) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	ready := corev1.ConditionTrue
	if g.sometimes(NodeConditions, 15) {
		node.Spec.Unschedulable = true
		taint(corev1.TaintNodeUnschedulable)
	}
	if g.sometimes(NodeConditions, 15) {
		ready = pick(g, corev1.ConditionFalse, corev1.ConditionUnknown)
		taint(map[corev1.ConditionStatus]string{
			corev1.ConditionFalse:   corev1.TaintNodeNotReady,
			corev1.ConditionUnknown: corev1.TaintNodeUnreachable,
		}[ready])
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	if g.sometimes(Pressure, 30) {
		pressure := pick(g, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure)
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionTrue})
	}
}

func csiNode(name string, limit int) *storagev1.CSINode {
	return &storagev1.CSINode{
		TypeMeta:   typeMeta("storage.k8s.io/v1", "CSINode"),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
			Name: csiDriver, NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(limit))},
		}}},
	}
}

// run binds an admitted pod to the host if there is room. No other rule is looked at, since labels
// and taints change under running pods.
func (h *host) run(pod *corev1.Pod) bool {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = count(1)
	left := h.free.DeepCopy()
	for name, q := range requests {
		room := left[name]
		room.Sub(q)
		if room.Sign() < 0 {
			return false
		}
		left[name] = room
	}
	h.free = left
	pod.Spec.NodeName = h.node.Name
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	return true
}
