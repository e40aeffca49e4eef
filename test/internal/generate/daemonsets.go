package generate

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func (g *generator) addDaemonSets() {
	if !g.features[DaemonSets] {
		return
	}
	for i := range g.between(1, 2) {
		set := g.daemonSet(i)
		g.add(set)
		for _, h := range g.hosts {
			selected := labels.SelectorFromSet(set.Spec.Template.Spec.NodeSelector).Matches(labels.Set(h.node.Labels))
			if !selected || g.percent(25) {
				continue // if selected, its pod is still to come
			}
			pod := podFrom(set.Spec.Template, set.Namespace, set.Name+"-"+h.node.Name)
			pod.OwnerReferences = ownedBy(set.TypeMeta, set.ObjectMeta)
			g.admit(pod)
			if h.run(pod) {
				g.add(pod)
			}
		}
	}
}

func (g *generator) daemonSet(index int) *appsv1.DaemonSet {
	name := fmt.Sprintf("agent-%d", index+1)
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{appKey: name}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{container("agent", corev1.ResourceList{
			corev1.ResourceCPU: millicores(pick(g, 100, 250, 500)), corev1.ResourceMemory: mebibytes(pick(g, 128, 512)),
		})}},
	}
	spec := &template.Spec
	if g.percent(20) {
		template.Labels[tierKey] = pick(g, tiers...)
	}
	if g.percent(50) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if g.percent(35) {
		key := pick(g, zoneKey, archKey, familyKey, capacityTypeKey, teamKey, rackKey)
		spec.NodeSelector = map[string]string{key: pick(g, g.labelValues(key)...)}
	}
	if g.sometimes(HostPorts, 25) {
		port := []int32{443, 9100}[index]
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port}}
	}
	if g.features[Priorities] {
		spec.PriorityClassName = pick(g, "high", "high", "")
	}
	return &appsv1.DaemonSet{
		TypeMeta:   typeMeta("apps/v1", "DaemonSet"),
		ObjectMeta: ownerMeta("DaemonSet", pick(g, namespaces...), name),
		Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{appKey: name}}, Template: template},
	}
}
