package generate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels of pods. Each workload has an app of its own; tiers and releases are shared.
const (
	appKey     = "app"
	tierKey    = "tier"
	releaseKey = "release"
)

var (
	tiers    = []string{"front", "back"}
	releases = []string{"v1", "v2"}
)

func (g *generator) addPodRules(w *workload) {
	spec := &w.template.Spec
	if required, preferred := g.podTerms(w, PodAffinity, 30); len(required)+len(preferred) > 0 {
		affinity(spec).PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  required,
			PreferredDuringSchedulingIgnoredDuringExecution: preferred,
		}
	}
	if required, preferred := g.podTerms(w, PodAntiAffinity, 35); len(required)+len(preferred) > 0 {
		affinity(spec).PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  required,
			PreferredDuringSchedulingIgnoredDuringExecution: preferred,
		}
	}
	if g.sometimes(Spread, 50) {
		for range pick(g, 1, 1, 2) {
			c := g.spread(w)
			if !slices.ContainsFunc(spec.TopologySpreadConstraints, func(other corev1.TopologySpreadConstraint) bool {
				return other.TopologyKey == c.TopologyKey && other.WhenUnsatisfiable == c.WhenUnsatisfiable
			}) {
				spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
			}
		}
	}
}

func (g *generator) podTerms(w *workload, f Feature, percent int) (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	if g.sometimes(f, percent) {
		for range pick(g, 1, 1, 1, 2) {
			required = append(required, g.podTerm(w))
		}
	}
	if g.features[f] && g.sometimes(Preferences, 20) {
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: pick[int32](g, 10, 50), PodAffinityTerm: g.podTerm(w)})
	}
	return required, preferred
}

func (g *generator) topologyKey() string {
	return pick(g, hostnameKey, zoneKey, hostnameKey, zoneKey, zoneKey, capacityTypeKey, rackKey, archKey)
}

func (g *generator) podTerm(w *workload) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: g.topologyKey(), LabelSelector: g.podSelector(w, 50)}
	switch g.between(0, 9) {
	case 6:
		term.Namespaces = some(g, namespaces...)
	case 7:
		term.NamespaceSelector = &metav1.LabelSelector{}
	case 8:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{teamKey: pick(g, teams...)}}
	case 9:
		term.Namespaces = namespaces[:1:1]
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: limitedNamespace}}
	}
	switch g.between(0, 9) {
	case 8:
		term.MatchLabelKeys = []string{releaseKey}
	case 9:
		term.MismatchLabelKeys = []string{releaseKey}
	}
	return term
}

// podSelector selects the workload's own pods or, that often, some that may be others'.
func (g *generator) podSelector(w *workload, percentOthers int) *metav1.LabelSelector {
	if !g.percent(percentOthers) {
		return w.selector()
	}
	other := workloadName(g.between(0, w.among-1))
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	switch g.between(0, 8) {
	case 0, 1, 2:
		return &metav1.LabelSelector{MatchLabels: map[string]string{appKey: other}}
	case 3, 4:
		return &metav1.LabelSelector{MatchLabels: map[string]string{tierKey: pick(g, tiers...)}}
	case 5:
		return expression(appKey, metav1.LabelSelectorOpIn, slices.Compact([]string{w.name, other})...)
	case 6:
		return expression(appKey, metav1.LabelSelectorOpNotIn, w.name)
	case 7:
		return expression(tierKey, pick(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist))
	default:
		return &metav1.LabelSelector{}
	}
}

func (g *generator) spread(w *workload) corev1.TopologySpreadConstraint {
	c := corev1.TopologySpreadConstraint{
		MaxSkew:           pick[int32](g, 1, 1, 2),
		TopologyKey:       g.topologyKey(),
		WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector:     g.podSelector(w, 30),
	}
	if g.sometimes(Preferences, 30) {
		c.WhenUnsatisfiable = corev1.ScheduleAnyway
	} else if g.percent(20) {
		c.MinDomains = new(pick[int32](g, 2, 3))
	}
	if g.percent(20) {
		c.NodeAffinityPolicy = new(pick(g, corev1.NodeInclusionPolicyIgnore, corev1.NodeInclusionPolicyHonor))
	}
	if g.percent(25) {
		c.NodeTaintsPolicy = new(pick(g, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore))
	}
	if g.percent(15) {
		c.MatchLabelKeys = []string{releaseKey}
	}
	return c
}
