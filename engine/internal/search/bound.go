package search

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// lotsOf returns pods, counted by class, as lots under their hard rules alone.
func (p *planner) lotsOf(pods []int) []*lot {
	var lots []*lot
	for _, c := range p.Classes {
		if pods[c.ID] > 0 {
			lots = append(lots, &lot{class: c, variant: p.Loosest(c.Profile), sites: c.Sites, left: pods[c.ID]})
		}
	}
	return lots
}

// learnPrices finds what resources cost on new machines, for the mix of pods that is left.
func (p *planner) learnPrices() {
	if len(p.offers) == 0 {
		return
	}
	s := p.arrange(p.lotsOf(p.Left), p.mask(p.offers))
	t := p.terrainOf(s)
	if t == nil {
		return
	}
	t.pour(s)
	for _, b := range t.basins {
		b.amount[len(b.amount)-1] = 0 // so that resources bear the whole price
	}
	p.solveFluid(t, p.offers, nil)
	p.appraise(s, t)
	p.unitPrice = make([]float64, len(p.Resources))
	for r := range p.unitPrice {
		demand := 1e-9
		for _, a := range s.aisles {
			demand, p.unitPrice[r] = demand+a.demand[r], p.unitPrice[r]+a.demand[r]*a.price[r]
		}
		p.unitPrice[r] /= demand
	}
}

// fluidBound returns a price that no plan for the pods can beat. The planner's state must be the one
// that the plan began from. With evicting, running pods are taken to be able to make way.
func (p *planner) fluidBound(pods []int, evicting bool) float64 {
	lots := p.lotsOf(pods)
	if len(lots) == 0 || len(p.offers) == 0 {
		return 0
	}
	room := func(h *constraint.Host) model.Vector {
		if evicting {
			return p.Sites[h.Site].Allocatable
		}
		return h.Free
	}
	s := p.arrange(lots, p.everywhere)
	t := p.terrainOf(s)
	p.thinCrowds(s, room)
	t.pour(s)
	for _, b := range t.basins {
		for r, amount := range b.amount {
			if amount > 1<<52 { // from here on sums are rounded, which must not be upwards
				b.amount[r] *= 1 - 1e-9
			}
		}
	}
	for _, h := range p.Hosts {
		if !h.Open || !room(h).Holds(s.smallest) {
			continue
		}
		for _, b := range t.basins {
			if b.sites.Has(h.Site) {
				for r, free := range room(h) {
					b.amount[r] -= float64(max(free, 0))
				}
			}
		}
	}
	return max(p.quote(t, p.offers, 12).bound*(1-1e-9), p.dearestPod(lots, room))
}

// thinCrowds takes out of each crowd the pods that nodes could hold. It counts them only for the
// largest crowds, and takes the others to fit whole.
func (p *planner) thinCrowds(s *stock, room func(*constraint.Host) model.Vector) {
	const counted = 24
	if len(p.Nodes) == 0 {
		return
	}
	slices.SortStableFunc(s.crowds, func(a, b *crowd) int { return cmp.Compare(b.need(), a.need()) })
	for i, c := range s.crowds {
		if i >= counted {
			c.left = 0
			continue
		}
		for _, h := range p.Hosts {
			if h.Open && c.left > 0 {
				c.left = max(0, c.left-min(c.rule.most, room(h).Times(c.least)))
			}
		}
	}
}

// dearestPod returns the most that a pod which fits no node must pay for a machine of its own.
func (p *planner) dearestPod(lots []*lot, room func(*constraint.Host) model.Vector) float64 {
	dearest := int64(0)
lots:
	for _, l := range lots {
		for _, site := range p.offersIn(l.sites, p.Shortlist) {
			if !p.Sites[site].Room.Holds(l.class.Request) {
				continue
			}
			if p.Sites[site].Price <= dearest {
				continue lots
			}
			for _, h := range p.Hosts {
				if h.Open && l.sites.Has(h.Site) && room(h).Holds(l.class.Request) {
					continue lots
				}
			}
			dearest = p.Sites[site].Price
			break
		}
	}
	return float64(dearest)
}
