package classes

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A partition numbers the sites so that those which nothing has told apart yet share a number.
type partition struct {
	of    []int32
	parts int
}

// refine splits each part by a number below n, or None.
func (p *partition) refine(n int, value func(site int) int32) {
	n++
	var dense []int32
	sparse := map[int64]int32{}
	if p.parts*n <= 4*len(p.of) {
		dense = make([]int32, p.parts*n)
	}
	p.parts = 0
	for site, part := range p.of {
		key := int64(part)*int64(n) + int64(value(site)+1)
		var id int32
		if dense != nil {
			id = dense[key]
		} else {
			id = sparse[key]
		}
		if id == 0 {
			p.parts++
			id = int32(p.parts)
			if dense != nil {
				dense[key] = id
			} else {
				sparse[key] = id
			}
		}
		p.of[site] = id - 1
	}
}

// separate gives the sites of a set parts of their own. It may leave a part empty.
func (p *partition) separate(set model.Set) {
	moved := map[int32]int32{}
	last, to := int32(model.None), int32(0)
	for site := range set.All() {
		if p.of[site] != last {
			if last = p.of[site]; moved[last] == 0 {
				moved[last], p.parts = int32(p.parts), p.parts+1
			}
			to = moved[last]
		}
		p.of[site] = to
	}
}

// splitter returns a function that refines a partition by each distinct set, once. It looks only at
// the offers, so sets that differ only in their nodes cost nothing.
func (f *Formed) splitter(p *partition) func(model.Set) {
	offers := model.SetOf(len(p.of), func(site int) bool { return !f.Index.Problem.IsNode(site) })
	seen := map[model.SetID]bool{f.Index.None.ID(): true, f.Index.Intern(offers).ID(): true}
	return func(set model.Set) {
		if set == nil || seen[set.ID()] {
			return
		}
		id, part := set.ID(), f.Index.Both(set, offers)
		if !seen[part.ID()] {
			p.separate(part)
		}
		seen[id], seen[part.ID()] = true, true
	}
}

// Shortlist numbers the twins, and finds the offers that no other makes pointless.
func (f *Formed) Shortlist() {
	p := f.Index.Problem
	parts := partition{of: make([]int32, len(p.Sites)), parts: 1}
	split := f.splitter(&parts)
	f.numberTwins(&parts, split)
	f.tellApart(&parts, split)

	demand := f.totalDemand()
	best := make([][]*model.Site, parts.parts)
	for _, at := range p.ByPrice {
		site := int(at)
		offer, rivals := &p.Sites[site], &best[parts.of[site]]
		counted := slices.IndexFunc(offer.Draws, func(d model.Draw) bool { return p.Supplies[d.On].OneOffering })
		if offer.Room[model.Pods] <= 0 || counted >= 0 && p.Supplies[offer.Draws[counted].On].Left == 0 || outdone(p, offer, *rivals, demand) {
			continue
		}
		p.Shortlist = append(p.Shortlist, site)
		if counted < 0 {
			*rivals = append(*rivals, offer)
		}
	}
}

func (f *Formed) numberTwins(parts *partition, split func(model.Set)) {
	p, labels := f.Index.Problem, map[*model.Label]bool{}
	for _, scope := range p.Scopes {
		if l := scope.Label; !l.PerHost && !labels[l] {
			labels[l] = true
			parts.refine(len(l.Values), func(site int) int32 { return l.Of[site] })
		}
		split(scope.Sites)
	}
	for _, sites := range f.telling {
		split(sites)
	}
	for site := range p.Sites {
		p.Sites[site].Twin = int(parts.of[site])
	}
}

// tellApart splits the twins until no rule could prefer one offer of a part for more than its size.
func (f *Formed) tellApart(parts *partition, split func(model.Set)) {
	p, opaque := f.Index.Problem, false
	for _, profile := range p.Profiles {
		split(profile.Sites)
		for _, preference := range profile.Preferences {
			split(preference.Sites)
		}
		opaque = opaque || slices.ContainsFunc(profile.Needs, func(n model.Need) bool { return !f.Rules[n.Rule].ByTokens })
	}
	for _, token := range p.Tokens {
		split(token.Sites)
	}
	if opaque {
		parts.refine(len(p.Sites), func(site int) int32 { return int32(site) })
	}
	for pool := range p.Pools {
		if slices.ContainsFunc(f.Rules, func(r Rule) bool { return r.Binds != nil && r.Binds(pool) }) {
			parts.refine(len(p.Families), func(site int) int32 {
				if p.Sites[site].Pool != pool {
					return model.None
				}
				return int32(p.Sites[site].Family)
			})
		}
	}
}

// totalDemand returns the most that one machine could ever be asked for.
func (f *Formed) totalDemand() model.Vector {
	p := f.Index.Problem
	demand, open := make(model.Vector, len(p.Resources)), len(p.Resources)
	for _, class := range f.Of {
		demand.AddCapped(class.Request, 1)
	}
	for i := range f.Rules {
		open -= len(f.Rules[i].Resources) // tokens may take those too
	}
	if len(f.pods.Spares) > 0 {
		open = 0
	}
	for r := open; r < len(demand); r++ {
		demand[r] = model.Huge
	}
	return demand
}

// outdone reports whether one of the rivals, which cost no more, is as good in every way.
func outdone(p *model.Problem, offer *model.Site, rivals []*model.Site, demand model.Vector) bool {
next:
	for _, rival := range slices.Backward(rivals) {
		for r, room := range offer.Room {
			if rival.Room[r] < room && rival.Room[r] < demand[r] {
				continue next
			}
		}
		for _, draw := range rival.Draws {
			if amount, subject := offer.Drawn(draw.On); !subject || amount < draw.Amount {
				continue next
			}
		}
		if p.Pools[rival.Pool].Tier <= p.Pools[offer.Pool].Tier {
			return true
		}
	}
	return false
}
