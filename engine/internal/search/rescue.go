package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// rescue places pods whose partners have all ended up where they cannot follow, by moving one partner.
func (p *planner) rescue(classes []*model.Class) {
	for _, c := range p.waiting(classes) {
		for _, g := range c.Guards {
			if g.Rule != model.Affinity || c.Gang != model.None {
				continue
			}
			for p.Left[c.ID] > 0 && !p.expired() && p.bringPartner(c, g.Tally) {
				p.insertAll([]*model.Class{c})
			}
		}
	}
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
			if p.Remove(from, partner.Class, partner.Variant, 1); len(from.Seats) == 0 && p.movable(from) {
				p.Close(from)
			}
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
