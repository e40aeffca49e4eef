package admit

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
			if id = int32(p.parts); dense != nil {
				dense[key] = id
			} else {
				sparse[key] = id
			}
		}
		p.of[site] = id - 1
	}
}

// splitter returns a function that refines a partition by each distinct set, once. It looks only at
// the offers, so sets that differ only in their nodes cost nothing.
func (c *compiler) splitter(p *partition) func(model.Set) {
	offers := model.SetOf(len(p.of), func(site int) bool { return !c.problem.IsNode(site) })
	seen := map[model.SetID]bool{c.sites.none.ID(): true, c.sites.pool.Intern(offers).ID(): true}
	return func(set model.Set) {
		if set == nil || seen[set.ID()] {
			return
		}
		id, part := set.ID(), c.both(set, offers)
		if !seen[part.ID()] {
			p.refine(1, func(site int) int32 {
				if part.Has(site) {
					return 0
				}
				return model.None
			})
		}
		seen[id], seen[part.ID()] = true, true
	}
}

// shortlist numbers the twins, and finds the offers that no other makes pointless.
func (c *compiler) shortlist() {
	p := c.problem
	parts := partition{of: make([]int32, len(p.Sites)), parts: 1}
	split, labels := c.splitter(&parts), map[*model.Label]bool{}
	for _, scope := range p.Scopes {
		if l := scope.Label; !l.PerHost && !labels[l] {
			labels[l] = true
			parts.refine(len(l.Values), func(site int) int32 { return l.Of[site] })
		}
		split(scope.Sites)
	}
	for _, d := range c.daemons {
		if matters(c.runningClass(&d.traits)) {
			split(d.sites)
		}
	}
	for site := range p.Sites {
		p.Sites[site].Twin = int(parts.of[site])
	}

	for _, profile := range p.Profiles {
		split(profile.Sites)
		for _, preference := range profile.Preferences {
			split(preference.Sites)
		}
		for _, claim := range profile.Claims {
			split(claim.Provisioned)
		}
	}
	for _, sites := range p.LocalVolumes {
		split(sites)
	}
	if slices.ContainsFunc(p.Pools, func(pool model.Pool) bool { return len(pool.MinValues) > 0 }) {
		parts.refine(len(p.Families), func(site int) int32 {
			if p.IsNode(site) || len(p.Pools[p.Sites[site].Pool].MinValues) == 0 {
				return model.None
			}
			return int32(p.Sites[site].Family)
		})
	}

	demand := c.totalDemand()
	best := make([][]*model.Site, parts.parts)
	for site := len(p.Nodes); site < len(p.Sites); site++ {
		offer, rivals := &p.Sites[site], &best[parts.of[site]]
		if offer.Room[model.Pods] <= 0 || offer.Stock != model.None && p.Stocks[offer.Stock] == 0 || c.outdone(offer, *rivals, demand) {
			continue
		}
		if p.Shortlist = append(p.Shortlist, site); offer.Stock == model.None {
			*rivals = append(*rivals, offer)
		}
	}
}

// totalDemand returns the most that one machine could ever be asked for.
func (c *compiler) totalDemand() model.Vector {
	demand := make(model.Vector, len(c.problem.Resources))
	for i := range c.candidates {
		demand.AddCapped(c.candidates[i].class.Request, 1)
	}
	for r := range demand {
		if r >= c.firstAttachment || len(c.options.Spares) > 0 {
			demand[r] = model.Huge
		}
	}
	return demand
}

// outdone reports whether one of the rivals, which cost no more, is as good in every way.
func (c *compiler) outdone(offer *model.Site, rivals []*model.Site, demand model.Vector) bool {
	pools := c.problem.Pools
next:
	for _, rival := range slices.Backward(rivals) {
		for r, room := range offer.Room {
			if rival.Room[r] < room && rival.Room[r] < demand[r] {
				continue next
			}
		}
		if pools[rival.Pool].Tier <= pools[offer.Pool].Tier && (rival.Charge == nil || rival.Pool == offer.Pool && offer.Charge.Holds(rival.Charge)) {
			return true
		}
	}
	return false
}
