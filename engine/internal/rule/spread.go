package rule

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A spreadTerm is a topology spread constraint.
type spreadTerm struct {
	term
	*corev1.TopologySpreadConstraint
}

// topologySpread keeps the domains' counts of like pods within a skew of each other.
func topologySpread(p *peers, selection *nodeAffinity, tolerance *taints) classes.Rule {
	terms := map[int][]spreadTerm{} // by shape
	for s := range p.in.placedShapes() {
		for i := range s.Rules.TopologySpreadConstraints {
			given, weight := &s.Rules.TopologySpreadConstraints[i], 0
			if given.WhenUnsatisfiable == corev1.ScheduleAnyway {
				weight = plainWeight
			}
			if weight == 0 || !p.in.IgnorePreferences {
				selector := match.PodSelector{match.SpreadTerm(given, s.Namespace, s.Labels.Values)}
				terms[s.Index] = append(terms[s.Index], spreadTerm{p.term(selector, given.TopologyKey, weight), given})
			}
		}
	}
	return classes.Rule{Ask: func(x *sites.Index, d *classes.Draft) {
		keyed := x.All // kube-scheduler counts only nodes that have the keys of all required constraints
		for _, t := range terms[d.Shape.Index] {
			if t.weight == 0 {
				d.Screen(x.KeyScreen(model.Spread, t.key, "topology spread"))
				keyed = x.Both(keyed, x.Having(t.key))
			}
		}
		for _, t := range terms[d.Shape.Index] {
			counted := keyed
			if value.Of(t.NodeAffinityPolicy) != corev1.NodeInclusionPolicyIgnore {
				counted = x.Both(counted, selection.of(x, d.Shape).sites)
			}
			if value.Of(t.NodeTaintsPolicy) == corev1.NodeInclusionPolicyHonor {
				counted = x.Both(counted, tolerance.of(x, d.Shape).sites)
				t.dropsFailed = p.in.Failing && !tolerance.of(x, d.Shape).unreachable
			}
			g := p.guard(x, d.Shape, model.Spread, t.term, counted, "topology spread of")
			g.Limit, g.MinDomains = int(t.MaxSkew), int(value.Of(t.MinDomains))
			d.Guard(g, t.weight)
		}
	}}
}
