package rule

import (
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// groupSizes keeps a node group within its maximum. A node that consolidation removes frees no place, since its
// replacement must come first.
func groupSizes(in *Input) classes.Rule {
	prepare := func(x *sites.Index, place int) {
		p, supplies := x.Problem, map[int]int{}
		for i, pool := range x.Pools {
			if g := pool.Group; g != nil && g.Max != manifest.NoMaximum {
				supplies[i] = len(p.Supplies)
				p.Supplies = append(p.Supplies, model.Supply{Left: int64(g.Max - g.Unseen), Rule: place, Reason: model.Limit})
			}
		}
		for i := 0; i < len(p.Sites) && len(supplies) > 0; i++ {
			if supply, capped := supplies[p.Sites[i].Pool]; capped && p.IsNode(i) {
				p.Supplies[supply].Left--
			} else if capped {
				p.Sites[i].Draws = append(p.Sites[i].Draws, model.Draw{On: supply, Amount: 1})
			}
		}
	}
	word := func(s *constraint.State, _, site int, _ constraint.Refusal) string {
		pool := in.Catalogue.Pools[s.Sites[site].Pool]
		return fmt.Sprintf("node group %s would pass its maximum of %d; raise that", pool.Name, pool.Group.Max)
	}
	return classes.Rule{Prepare: prepare, Rule: constraint.Rule{Word: word}}
}

// capacityChecks keeps to the nodes that there are the pods of a ProvisioningRequest that only asks whether they fit.
func capacityChecks() classes.Rule {
	return classes.Rule{Ask: func(x *sites.Index, d *classes.Draft) {
		if d.Shape.Meta.Annotations[manifest.ProvisioningClassAnnotation] == manifest.CheckCapacityClass {
			d.Screen(x.Screen(model.NothingOffered, model.SetOf(len(x.Problem.Sites), x.Problem.IsNode),
				"gets no new machine, since its provisioning class only checks capacity"))
		}
	}}
}

// A span is a node group over several zones. The cloud picks each new machine's, so the machine takes only pods to
// which that makes no difference, and then one offer can stand for all.
type span struct {
	offers []int     // one for each zone
	unsure model.Set // its offers, and its machines that have no node yet
}

type anyZone struct {
	spans   []span
	usable  model.Set
	guarded map[int]model.Reason // the tallies that some pod's rule reads
}

// zoneSpans must come after every rule that screens, guards or counts.
func zoneSpans() classes.Rule {
	z := &anyZone{guarded: map[int]model.Reason{}}
	return classes.Rule{Prepare: z.prepare, Ask: z.noteGuards, Bring: z.screen, Among: func() []*workload.Shape { return nil }}
}

func (z *anyZone) prepare(x *sites.Index, _ int) {
	p := x.Problem
	z.usable = x.All
	for pool := range x.Pools {
		if !x.Pools[pool].Group.SpansZones() {
			continue
		}
		s := span{unsure: model.SetOf(len(p.Sites), func(site int) bool {
			return p.Sites[site].Pool == pool && (!p.IsNode(site) || x.Hosts[site].Claim != nil && x.Hosts[site].Claim.Unzoned)
		})}
		s.offers = slices.DeleteFunc(slices.Collect(s.unsure.All()), p.IsNode)
		if len(s.offers) > 1 {
			z.spans = append(z.spans, s)
			z.usable = z.usable.And(model.SetOf(len(p.Sites), func(site int) bool { return !slices.Contains(s.offers[1:], site) }))
		}
	}
}

func (z *anyZone) noteGuards(_ *sites.Index, d *classes.Draft) {
	for i := 0; i < len(d.Guards) && len(z.spans) > 0; i++ {
		g := &d.Guards[i]
		for _, tally := range append([]int{g.Tally}, g.Peers...) {
			z.guarded[tally] = g.Reason
		}
	}
}

func (z *anyZone) screen(x *sites.Index, d *classes.Draft) {
	if d.Running || len(z.spans) == 0 {
		return
	}
	allowed, reason := z.usable, model.NodeAffinity
	for _, s := range z.spans {
		if why := z.dependence(x.Problem, d.Profile, s); why != model.Accepted {
			allowed, reason = allowed.Without(s.unsure), why
		}
	}
	d.Screen(x.Screen(reason, allowed, "depends on its zone, which a node group over several zones cannot promise; use a group for each zone"))
	d.Sites = x.Both(d.Sites, allowed)
}

// dependence returns the rule by which the zone of a span's machine matters to a pod, or to one that counts it.
func (z *anyZone) dependence(p *model.Problem, profile *model.Profile, s span) model.Reason {
	first, others := s.offers[0], s.offers[1:]
	splits := func(set model.Set) bool {
		return slices.ContainsFunc(others, func(site int) bool { return set.Has(site) != set.Has(first) })
	}
	if at := slices.IndexFunc(profile.Screens, func(screen *model.Screen) bool { return splits(screen.Sites) }); at >= 0 {
		return profile.Screens[at].Reason
	}
	tallies := slices.Clone(profile.Counts)
	for i := range profile.Guards {
		tallies = append(tallies, profile.Guards[i].Tally)
	}
	for _, tally := range tallies {
		scope := p.Scopes[p.Tallies[tally].Scope]
		if reason, read := z.guarded[tally]; read &&
			(splits(scope.Sites) || slices.ContainsFunc(others, func(site int) bool { return scope.Label.Of[site] != scope.Label.Of[first] })) {
			return reason
		}
	}
	return model.Accepted
}
