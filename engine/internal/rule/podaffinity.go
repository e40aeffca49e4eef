package rule

import (
	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// podAffinity keeps a pod to the domains that have the pods it seeks.
func podAffinity(p *peers) classes.Rule {
	terms := map[int][]term{} // by shape
	for s := range p.in.placedShapes() {
		affinity := value.Of(value.Of(s.Rules.Affinity).PodAffinity)
		// The required terms share one selector, for the pods that match them all.
		var together match.PodSelector
		for _, t := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
			together = append(together, match.AffinityTerm(&t, s.Namespace, s.Labels.Values))
		}
		for _, t := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
			terms[s.Index] = append(terms[s.Index], p.term(together, t.TopologyKey, 0))
		}
		terms[s.Index] = append(terms[s.Index], p.preferred(s, affinity.PreferredDuringSchedulingIgnoredDuringExecution)...)
	}
	return classes.Rule{Ask: func(x *sites.Index, d *classes.Draft) {
		first, required := len(d.Guards), []int(nil)
		for _, t := range terms[d.Shape.Index] {
			g := p.guard(x, d.Shape, model.Affinity, t, x.All, "affinity with")
			g.Peers = []int{g.Tally}
			d.Guard(g, t.weight)
			if t.weight == 0 {
				required = append(required, g.Tally)
				d.Screen(x.KeyScreen(model.Affinity, t.key, "pod affinity"))
			}
		}
		for i := range required {
			d.Guards[first+i].Peers = required
		}
	}}
}
