package expander

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
)

// A model puts node groups into the engine's terms: each is a provisioner with one instance type.
type model struct {
	names  map[*group]string
	groups map[string]*group
}

func newModel(groups []*group) model {
	m := model{names: map[*group]string{}, groups: map[string]*group{}}
	for i, g := range slices.SortedFunc(slices.Values(groups), func(a, b *group) int { return cmp.Compare(a.id, b.id) }) {
		name := "group-" + strconv.Itoa(i) // an id may be a URL, which no label can hold
		m.names[g], m.groups[name] = name, g
	}
	return m
}

func (m model) input(pods []*pod, daemonSets []*appsv1.DaemonSet) *engine.Input {
	in, source := engine.NewInput(engine.InputOptions{}), engine.Source{Name: "expander"}
	for name, g := range m.groups {
		in.AddInstanceTypes(source, instanceTypeOf(name, g))
		in.AddProvisioners(source, engine.Provisioner{
			Name:         name,
			Taints:       g.template.Spec.Taints,
			Requirements: []engine.Requirement{{Key: corev1.LabelInstanceTypeStable, Operator: "In", Values: []string{name}}},
		})
	}
	objects := make([]runtime.Object, 0, len(pods)+len(daemonSets))
	for _, ds := range daemonSets {
		objects = append(objects, ds)
	}
	for _, p := range pods {
		objects = append(objects, m.confine(p))
	}
	in.AddObjects(source, objects...)
	return in
}

// confine returns a pod that may go only to the groups that cover it.
func (m model) confine(p *pod) *corev1.Pod {
	allowed := corev1.NodeSelectorRequirement{Key: labelNodePool, Operator: corev1.NodeSelectorOpIn}
	for _, g := range p.groups {
		if name, ok := m.names[g]; ok {
			allowed.Values = append(allowed.Values, name)
		}
	}
	confined, affinity := *p.shape, *p.shape.Spec.Affinity
	confined.Spec.Affinity = &affinity
	affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{allowed}}},
	}}
	return &confined
}

// instanceTypeOf keeps the template's labels, by which DaemonSets select it, but for those that the
// engine gives a machine itself.
func instanceTypeOf(name string, g *group) engine.InstanceType {
	labels, sizes := maps.Clone(g.template.Labels), g.template.Status
	offering := engine.Offering{Zone: cmp.Or(zoneOf(labels), "any"), CapacityType: capacityTypeOf(labels), Price: g.pricePerNode}
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return strings.HasPrefix(key, "karpenter.sh/") || slices.Contains([]string{
			corev1.LabelHostname, corev1.LabelInstanceTypeStable, corev1.LabelInstanceType,
			corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone,
		}, key)
	})
	room := sizes.Allocatable
	if len(room) == 0 {
		room = sizes.Capacity
	}
	return engine.InstanceType{Name: name, Labels: labels, Capacity: room, Offerings: []engine.Offering{offering}}
}

// shapeOf keeps what decides how many of a pod a node holds. Which groups suit it the autoscaler has
// settled already, from volumes and running pods that the protocol does not carry.
func shapeOf(whole *corev1.Pod, number int) *corev1.Pod {
	spec := &whole.Spec
	shape := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(whole.Namespace, corev1.NamespaceDefault), Name: "pod-" + strconv.Itoa(number), Labels: whole.Labels,
		},
		Spec: corev1.PodSpec{
			Containers: containerShapes(spec.Containers), InitContainers: containerShapes(spec.InitContainers),
			Resources: spec.Resources, Overhead: spec.Overhead, HostNetwork: spec.HostNetwork,
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Affinity:    &corev1.Affinity{},
		},
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		shape.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: slices.DeleteFunc(spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
				func(term corev1.PodAffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname }),
		}
	}
	shape.Spec.TopologySpreadConstraints = slices.DeleteFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.TopologyKey != corev1.LabelHostname || c.WhenUnsatisfiable != corev1.DoNotSchedule
	})
	return shape
}

func containerShapes(containers []corev1.Container) []corev1.Container {
	var shapes []corev1.Container
	for _, c := range containers {
		c.Resources.Claims = nil
		shapes = append(shapes, corev1.Container{Name: c.Name, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy})
	}
	return shapes
}
