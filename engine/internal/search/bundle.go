package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// unpack clears nodes, closes machines, and returns their pods as lots, each bound for the wide
// domains that it was in. Pods that must share a host are bundled into one item.
func (p *planner) unpack(hosts []*constraint.Host) []*lot {
	var lots []*lot
	index := map[lotKey]*lot{}
	for _, h := range hosts {
		var bundles []*lot
		for _, seat := range h.Seats {
			sites := p.cellAround(seat.Variant, h.Site)
			if p.clings(seat.Class.Profile) {
				at := slices.IndexFunc(bundles, func(b *lot) bool { return b.parts[0].Variant.Tied(seat.Variant) })
				if at < 0 {
					at, bundles = len(bundles), append(bundles, p.newBundle(sites))
				}
				b := bundles[at]
				b.parts, b.sites = append(b.parts, seat), p.both(b.sites, sites)
				b.class.Request.Add(seat.Class.Request, seat.Pods)
				continue
			}
			key := lotKey{seatKey{seat.Class, seat.Variant}, sites.ID()}
			if index[key] == nil {
				index[key] = &lot{class: seat.Class, variant: seat.Variant, sites: sites}
				lots = append(lots, index[key])
			}
			index[key].left += seat.Pods
		}
		if lots = append(lots, bundles...); p.IsNode(h.ID) {
			p.Clear(h)
		} else {
			p.Close(h)
		}
	}
	return lots
}

func (p *planner) newBundle(sites model.Set) *lot {
	return &lot{class: &model.Class{ID: model.None, Request: make(model.Vector, len(p.Resources))}, variant: &constraint.Variant{}, sites: sites, left: 1}
}

// clings reports whether a profile's pods seek others on their own host, or are sought there.
func (a *atlas) clings(profile *model.Profile) bool {
	return slices.ContainsFunc(a.book.Variant(profile, 0).Narrow, func(g model.Guard) bool { return g.Rule == model.Affinity }) ||
		slices.ContainsFunc(profile.Counts, func(tally int) bool { return len(a.followers[tally]) > 0 && a.book.Label(tally).PerHost })
}

// reseat puts pods on a host, minding only the rules that no order can change. If it fails, the
// caller rolls back.
func (p *planner) reseat(h *constraint.Host, seats []constraint.Seat) bool {
	for _, seat := range seats {
		for range seat.Pods {
			if !p.Coexists(seat.Class, seat.Variant, h) {
				return false
			}
			p.Add(h, seat.Class, seat.Variant, 1)
		}
	}
	return true
}
