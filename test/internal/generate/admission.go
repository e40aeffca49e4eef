package generate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	limitedNamespace = "shop"
	runtimeClassName = "sandbox"
	// patientClass outranks others but never evicts them.
	patientClass = "patient"
)

var (
	namespaces = []string{"default", limitedNamespace}
	priorities = map[string]int32{"scavenger": -10, "low": 10, "medium": 100, patientClass: 500, "high": 1000}
)

// addClasses adds what admission reads: namespaces, a LimitRange, and runtime and priority classes.
func (g *generator) addClasses() {
	for i, name := range namespaces {
		g.add(&corev1.Namespace{
			TypeMeta:   typeMeta("v1", "Namespace"),
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name, teamKey: teams[i]}},
		})
	}
	if g.sometimes(Admission, 60) {
		g.limitRange = &corev1.LimitRangeItem{
			Type:           corev1.LimitTypeContainer,
			DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: millicores(pick(g, 250, 500))},
		}
		if g.percent(40) {
			g.limitRange.Default = corev1.ResourceList{corev1.ResourceMemory: mebibytes(maxContainerMemory)}
		}
		g.add(&corev1.LimitRange{
			TypeMeta:   typeMeta("v1", "LimitRange"),
			ObjectMeta: metav1.ObjectMeta{Namespace: limitedNamespace, Name: "defaults"},
			Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{*g.limitRange}},
		})
	}
	if g.features[Admission] {
		g.add(runtimeClass())
	}
	if g.features[Priorities] {
		g.defaultPriority = pick(g, "", "", "low")
		for _, name := range slices.Sorted(maps.Keys(priorities)) {
			g.add(&schedulingv1.PriorityClass{
				TypeMeta:         typeMeta("scheduling.k8s.io/v1", "PriorityClass"),
				ObjectMeta:       metav1.ObjectMeta{Name: name},
				Value:            priorities[name],
				GlobalDefault:    name == g.defaultPriority,
				PreemptionPolicy: preemptionPolicy(name),
			})
		}
	}
}

func preemptionPolicy(class string) *corev1.PreemptionPolicy {
	if class == patientClass {
		return new(corev1.PreemptNever)
	}
	return new(corev1.PreemptLowerPriority)
}

func runtimeClass() *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{
		TypeMeta:   typeMeta("node.k8s.io/v1", "RuntimeClass"),
		ObjectMeta: metav1.ObjectMeta{Name: runtimeClassName},
		Handler:    runtimeClassName,
		Overhead: &nodev1.Overhead{PodFixed: corev1.ResourceList{
			corev1.ResourceCPU: millicores(250), corev1.ResourceMemory: mebibytes(128),
		}},
		Scheduling: &nodev1.Scheduling{
			NodeSelector: map[string]string{archKey: "amd64"},
			Tolerations:  []corev1.Toleration{{Key: isolatedTaint, Operator: corev1.TolerationOpExists}},
		},
	}
}

// admit makes a pod what the API server would have stored, as every running pod is.
func (g *generator) admit(pod *corev1.Pod) {
	spec := &pod.Spec
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			g.admitContainer(pod, &containers[i])
		}
	}
	if spec.RuntimeClassName != nil {
		class := runtimeClass()
		spec.Overhead = class.Overhead.PodFixed
		spec.NodeSelector = withDefaults(spec.NodeSelector, class.Scheduling.NodeSelector)
		spec.Tolerations = append(spec.Tolerations, class.Scheduling.Tolerations...)
	}
	if spec.PriorityClassName == "" {
		spec.PriorityClassName = g.defaultPriority
	}
	spec.Priority = new(priorities[spec.PriorityClassName])
	spec.PreemptionPolicy = preemptionPolicy(spec.PriorityClassName)
	mergeLabelKeys(pod)
}

func (g *generator) admitContainer(pod *corev1.Pod, c *corev1.Container) {
	r := &c.Resources
	r.Requests = withDefaults(r.Requests, r.Limits)
	if g.limitRange != nil && pod.Namespace == limitedNamespace {
		r.Limits = withDefaults(r.Limits, g.limitRange.Default)
		r.Requests = withDefaults(withDefaults(r.Requests, g.limitRange.DefaultRequest), g.limitRange.Default)
	}
	if pod.Spec.HostNetwork {
		for i := range c.Ports {
			c.Ports[i].HostPort = c.Ports[i].ContainerPort
		}
	}
}

func withDefaults[M ~map[K]V, K comparable, V any](given, defaults M) M {
	if len(defaults) == 0 {
		return given
	}
	merged := maps.Clone(defaults)
	maps.Copy(merged, given)
	return merged
}

func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, ok := pod.Labels[key]; ok {
				selector.MatchExpressions = append(selector.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		merge(c.LabelSelector, c.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	for _, term := range AffinityTerms(pod) {
		merge(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		merge(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
}

// AffinityTerms returns a pod's affinity and anti-affinity terms, required and preferred.
func AffinityTerms(pod *corev1.Pod) []*corev1.PodAffinityTerm {
	var terms []*corev1.PodAffinityTerm
	collect := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, &required[i])
		}
		for i := range preferred {
			terms = append(terms, &preferred[i].PodAffinityTerm)
		}
	}
	if a := pod.Spec.Affinity; a != nil {
		if a := a.PodAffinity; a != nil {
			collect(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if a := a.PodAntiAffinity; a != nil {
			collect(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return terms
}
