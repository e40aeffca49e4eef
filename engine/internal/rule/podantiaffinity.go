package rule

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// antiAffinity keeps a pod from the domains that have pods which it shuns, or which shun it.
type antiAffinity struct {
	*peers
	holders    []*workload.Shape
	terms      map[int][]term // by shape
	repulsions map[term]*repulsion
	repelling  map[int][]*repulsion // by selector
}

// A repulsion is an anti-affinity term, whichever pods hold it.
type repulsion struct {
	term
	tally   int  // counts its holders; None until a pod to be placed is repelled by it
	foreign bool // some holder is not among the pods that it selects
}

var byAntiAffinity = &workload.ShapeIndex[bool]{Keys: func(s *workload.Shape) []bool {
	return []bool{value.Of(s.Rules.Affinity).PodAntiAffinity != nil}
}}

func podAntiAffinity(p *peers) classes.Rule {
	a := &antiAffinity{p, byAntiAffinity.Find(p.in.Pods, true), map[int][]term{}, map[term]*repulsion{}, map[int][]*repulsion{}}
	for _, s := range a.holders {
		i, given := s.Index, value.Of(value.Of(s.Rules.Affinity).PodAntiAffinity)
		for _, t := range given.RequiredDuringSchedulingIgnoredDuringExecution {
			a.terms[i] = append(a.terms[i], p.affinityTerm(s, &t, 0))
		}
		a.terms[i] = append(a.terms[i], p.preferred(s, given.PreferredDuringSchedulingIgnoredDuringExecution)...)
	}
	return classes.Rule{Prepare: a.findHolders, Ask: a.ask, Bring: a.bring, Among: func() []*workload.Shape { return a.holders }}
}

func (a *antiAffinity) findHolders(*sites.Index, int) {
	for _, s := range a.holders {
		for _, t := range a.terms[s.Index] {
			r := a.repulsions[t]
			if r == nil {
				r = &repulsion{term: t, tally: model.None}
				a.repulsions[t], a.repelling[t.selector] = r, append(a.repelling[t.selector], r)
			}
			r.foreign = r.foreign || !slices.Contains(a.selecting(s), t.selector)
		}
	}
}

func (a *antiAffinity) ask(x *sites.Index, d *classes.Draft) {
	own := a.terms[d.Shape.Index]
	for _, t := range own {
		d.Guard(a.guard(x, d.Shape, model.AntiAffinity, t, x.All, "anti-affinity with"), t.weight)
	}
	for _, r := range a.repellers(d.Shape) {
		holds := slices.Contains(own, r.term)
		if holds && !r.foreign {
			continue // its own term already keeps it from every holder
		}
		if r.tally == model.None {
			r.tally = x.NewTally(x.Scope(r.key, x.All))
		}
		text := "another pod's anti-affinity with " + a.describe(r.term)
		d.Guard(model.Guard{Reason: model.AntiAffinity, Tally: r.tally, Self: holds, Text: text}, r.weight)
	}
}

// repellers returns the terms that select a shape. Their numbers follow the order of the input, so
// they are sorted by what they say.
func (a *antiAffinity) repellers(s *workload.Shape) []*repulsion {
	var all []*repulsion
	for _, selector := range a.selecting(s) {
		all = append(all, a.repelling[selector]...)
	}
	slices.SortFunc(all, func(p, q *repulsion) int {
		return cmp.Or(cmp.Compare(a.index.Selector(p.selector).Key(), a.index.Selector(q.selector).Key()),
			cmp.Compare(p.key, q.key), p.weight-q.weight)
	})
	return all
}

// bring counts only planned pods for a preferred term, since one that runs has had its wish or gone without.
func (a *antiAffinity) bring(_ *sites.Index, d *classes.Draft) {
	for _, t := range a.terms[d.Shape.Index] {
		if tally := a.repulsions[t].tally; tally != model.None && (t.weight == 0 || !d.Running) {
			d.Join(tally)
		}
	}
}
