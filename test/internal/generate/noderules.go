package generate

import corev1 "k8s.io/api/core/v1"

const (
	dedicatedTaint = "example.com/dedicated"
	isolatedTaint  = "example.com/isolated"
	reluctantTaint = "example.com/reluctant"
)

func (g *generator) taints() []corev1.Taint {
	var taints []corev1.Taint
	if g.sometimes(Taints, 30) {
		taints = append(taints, corev1.Taint{Key: dedicatedTaint, Value: pick(g, teams...), Effect: corev1.TaintEffectNoSchedule})
	}
	if g.sometimes(Taints, 10) {
		taints = append(taints, corev1.Taint{Key: isolatedTaint, Effect: corev1.TaintEffectNoExecute})
	}
	if g.sometimes(Preferences, 15) {
		taints = append(taints, corev1.Taint{Key: reluctantTaint, Effect: corev1.TaintEffectPreferNoSchedule})
	}
	return taints
}

func (g *generator) tolerations() []corev1.Toleration {
	const exists = corev1.TolerationOpExists
	var list []corev1.Toleration
	if g.sometimes(Taints, 55) {
		list = append(list, pick(g,
			corev1.Toleration{Key: dedicatedTaint, Operator: exists},
			corev1.Toleration{Key: dedicatedTaint, Value: teams[0]},
			corev1.Toleration{Key: dedicatedTaint, Operator: corev1.TolerationOpEqual, Value: teams[1], Effect: corev1.TaintEffectNoSchedule},
			corev1.Toleration{Operator: exists, Effect: corev1.TaintEffectNoExecute},
			corev1.Toleration{Operator: exists}))
	}
	if g.sometimes(NodeConditions, 20) {
		key := pick(g, corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
		list = append(list, corev1.Toleration{Key: key, Operator: exists})
	}
	return list
}

// labelValues gives values that nodes or machines may have for a key.
func (g *generator) labelValues(key string) []string {
	switch key {
	case zoneKey:
		return g.zones
	case capacityTypeKey:
		return capacityTypes
	case archKey:
		return []string{"amd64", "arm64"}
	case familyKey:
		return []string{"m", "c"}
	case teamKey:
		return teams
	case rackKey:
		return racks
	case poolKey:
		return []string{"pool-1", "pool-2"}
	case hostnameKey:
		return []string{"node-1", "node-2"}
	default:
		return []string{pick(g, g.typeNames()...)}
	}
}

func (g *generator) addNodeRules(spec *corev1.PodSpec) {
	spec.Tolerations = g.tolerations()
	if g.sometimes(NodeAffinity, 25) {
		// The architecture is left out because the RuntimeClass selects on it, and a clash is refused.
		key := pick(g, zoneKey, capacityTypeKey, familyKey, teamKey, rackKey, poolKey)
		spec.NodeSelector = map[string]string{key: pick(g, g.labelValues(key)...)}
	}
	var a corev1.NodeAffinity
	if g.sometimes(NodeAffinity, 35) {
		required := &corev1.NodeSelector{}
		for range pick(g, 1, 1, 2) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, g.nodeTerm())
		}
		a.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	if g.sometimes(Preferences, 25) {
		for range pick(g, 1, 1, 2) {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution,
				corev1.PreferredSchedulingTerm{Weight: pick[int32](g, 10, 50), Preference: g.nodeTerm()})
		}
	}
	if a.Size() > 0 {
		affinity(spec).NodeAffinity = &a
	}
}

func affinity(spec *corev1.PodSpec) *corev1.Affinity {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	return spec.Affinity
}

func (g *generator) nodeTerm() corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	if g.percent(10) {
		term.MatchFields = []corev1.NodeSelectorRequirement{{
			Key:      "metadata.name",
			Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn),
			Values:   []string{pick(g, g.labelValues(hostnameKey)...)},
		}}
		if !g.percent(30) {
			return term
		}
	}
	for range pick(g, 1, 1, 2) {
		term.MatchExpressions = append(term.MatchExpressions, g.nodeRequirement())
	}
	return term
}

func (g *generator) nodeRequirement() corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Operator: pick(g,
		corev1.NodeSelectorOpIn, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpNotIn,
		corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt)}
	switch r.Operator {
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		r.Key = pick(g, teamKey, rackKey, poolKey)
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		r.Key, r.Values = generationKey, []string{pick(g, "5", "4", "6")}
	default:
		r.Key = pick(g, zoneKey, zoneKey, capacityTypeKey, archKey, familyKey, typeKey, teamKey, rackKey, hostnameKey)
		r.Values = some(g, g.labelValues(r.Key)...)
		if r.Operator == corev1.NodeSelectorOpNotIn {
			r.Values = r.Values[:1]
		}
	}
	return r
}
