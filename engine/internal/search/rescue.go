package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// rescue places pods whose partners have all ended up where they cannot follow: by moving the whole
// group if its pods seek each other, and else one partner.
func (p *planner) rescue(classes []*model.Class) {
	tries := 200
	for _, c := range p.waiting(classes) {
		for i := range c.Guards {
			g := &c.Guards[i]
			if g.Rule == model.Affinity && g.Self {
				p.resettle(c, g, &tries)
			}
			for g.Rule == model.Affinity && c.Gang == model.None && p.Left[c.ID] > 0 && !p.expired() && p.bringPartner(c, g.Tally) {
				p.insertAll([]*model.Class{c})
			}
		}
	}
}

// resettle starts a group again in each other domain, since its first pod decides where all go.
func (p *planner) resettle(c *model.Class, g *model.Guard, tries *int) {
	if p.Left[c.ID] == 0 || *tries <= 0 {
		return
	}
	group := slices.DeleteFunc(slices.Clone(p.Classes), func(other *model.Class) bool {
		return !slices.Contains(other.Counts, g.Tally) && (c.Gang == model.None || other.Gang != c.Gang)
	})
	v := p.Loosest(c.Profile)
	for _, site := range p.seeds(c, p.Label(g.Tally)) {
		if *tries--; p.Left[c.ID] == 0 || *tries < 0 || p.expired() {
			return
		}
		mark, before := p.Mark(), p.Score()
		p.unseat(func(h *constraint.Host, s constraint.Seat) bool {
			return h.Evicted == nil && slices.Contains(group, s.Class)
		})
		p.Settle(mark)
		if p.Occupied(g.Tally) > 0 { // a running pod has decided it
			p.Rollback(mark)
			return
		}
		var h *constraint.Host
		if p.IsNode(site) {
			h = p.Hosts[site]
		} else if !p.Launchable(site).Refused() {
			h = p.Launch(site)
		}
		if h != nil && p.Admits(c, v, h) {
			p.Add(h, c, p.variantOn(h, c), 1)
			p.construct(group)
			if p.movable(h) {
				p.downsize(h)
			}
		}
		if p.Settle(mark); p.Compare(before) >= 0 {
			p.Rollback(mark)
		}
	}
}

// seeds returns, for the most promising domains, the site that holds the most pods of a class. By
// hostname those are the largest node and the largest offer.
func (p *planner) seeds(c *model.Class, label *model.Label) []int {
	const most = 8
	holds := func(site int) int {
		if p.IsNode(site) {
			return p.Sites[site].Room.Times(c.Request)
		}
		return min(p.Sites[site].Room.Times(c.Request), max(c.Pods, p.Left[c.ID]))
	}
	var domains []int32
	var sites []int
	consider := func(site int) {
		domain := label.Of[site]
		if label.PerHost && p.IsNode(site) {
			domain = model.None
		}
		switch at := slices.Index(domains, domain); {
		case !c.Sites.Has(site) || holds(site) == 0:
		case at < 0 && len(domains) < most:
			domains, sites = append(domains, domain), append(sites, site)
		case at >= 0 && holds(site) > holds(sites[at]) && (label.PerHost || p.IsNode(sites[at]) == p.IsNode(site)):
			sites[at] = site
		}
	}
	for _, site := range p.offers {
		// A wide domain needs only a start, for which the cheapest will do.
		if label.PerHost || !slices.Contains(domains, label.Of[site]) {
			consider(site)
		}
	}
	for site := range p.Nodes {
		consider(site)
	}
	return sites
}

func (p *planner) bringPartner(c *model.Class, tally int) bool {
	const mostTries = 8
	v, before, tries := p.Loosest(c.Profile), p.Score(), 0
	for _, from := range p.Hosts {
		if !p.IsNode(from.ID) && !p.movable(from) || from.Evicted != nil {
			continue
		}
		for i := range from.Seats {
			partner := from.Seats[i]
			if !slices.Contains(partner.Class.Counts, tally) {
				continue
			}
			if tries++; tries > mostTries {
				return false
			}
			mark := p.Mark()
			p.lift(from, partner)
			if p.seatPair(partner, c, v) && p.Compare(before) < 0 && p.Valid(mark) {
				return true
			}
			p.Rollback(mark)
		}
	}
	return false
}

// seatPair seats a partner and its follower on one host.
func (p *planner) seatPair(partner constraint.Seat, c *model.Class, v *constraint.Variant) bool {
	both := slices.Clone(c.Request)
	both.Add(partner.Class.Request, 1)
	mark := p.Mark()
	try := func(h *constraint.Host) bool {
		if p.Admits(partner.Class, partner.Variant, h) {
			if p.Add(h, partner.Class, partner.Variant, 1); p.Admits(c, v, h) {
				p.Add(h, c, v, 1)
				return true
			}
		}
		p.Rollback(mark)
		return false
	}
	for _, h := range p.Hosts {
		if h.Open && h.Free.Holds(both) && try(h) {
			return true
		}
	}
	return slices.ContainsFunc(p.offers, func(site int) bool {
		return v.Sites.Has(site) && p.Sites[site].Room.Holds(both) && !p.Launchable(site).Refused() && try(p.Launch(site))
	})
}
