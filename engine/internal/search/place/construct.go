// Package place gives waiting pods a place. A valid state stays valid.
//
// Most pods are routed to a cell, and then packed as lots: onto the hosts that are there, and then onto
// the machines that the relaxations favour. The rest are inserted one at a time under every rule.
package place

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// Construct places what it can of the classes' pods, with no regard to priority.
func Construct(p *work.Planner, classes []*model.Class) {
	classes = p.Waiting(classes)
	if len(classes) == 0 {
		return
	}
	s := p.State
	start, before := s.Mark(), slices.Clone(s.Left)
	var singly, bulk []*model.Class
	verdicts := map[*model.Profile]bool{}
	for _, c := range classes {
		needs, known := verdicts[c.Profile]
		if !known {
			needs = needsInsertion(p, c.Profile)
			verdicts[c.Profile] = needs
		}
		if needs {
			singly = append(singly, c)
		} else {
			bulk = append(bulk, c)
		}
	}
	hosts := len(s.Hosts)
	InsertAll(p, singly)
	mark := s.Mark()
	seatExpected(s, classes)
	routed := routeAll(p, slices.DeleteFunc(bulk, func(c *model.Class) bool { return s.Left[c.ID] == 0 }))
	// Insertion has settled who goes with whom. Which machines they get is better decided with the rest.
	untied := func(seat constraint.Seat) bool { return !p.Index.HasHostAffinity(seat.Class.Profile) }
	hasty := slices.DeleteFunc(slices.Clone(s.Hosts[hosts:]), func(h *constraint.Host) bool {
		return !h.Open || slices.ContainsFunc(h.Seats, untied)
	})
	Pack(p, append(routed, lots.Unpack(p, hasty)...), s.Hosts)
	packed := s.Mark()
	s.Settle(mark)
	unsettled := s.Mark() != packed
	for id, left := range before {
		if s.Left[id] > left { // it upset pods that had a place
			s.Rollback(start)
			break
		}
	}
	InsertAll(p, p.Waiting(classes))
	if unsettled {
		work.DownsizeAll(p)
	}
}

// needsInsertion reports whether a profile's pods must be inserted one by one: where each goes decides
// where others can, in a way that routing between cells does not capture.
func needsInsertion(p *work.Planner, profile *model.Profile) bool {
	v := p.State.Variant(profile, 0)
	for i := range v.Narrow {
		if g := &v.Narrow[i]; g.Reason == model.Store || g.Reason == model.Spread && !g.Floor {
			return true
		}
	}
	return p.Index.HasHostAffinity(profile) || len(p.Index.RouteCells(v)) > tuning.MostCells
}

// seatExpected puts pods on the nodes that an earlier plan launched for them.
func seatExpected(s *constraint.State, classes []*model.Class) {
	var wanted []bool
	for site := range s.Nodes {
		for _, batch := range s.Nodes[site].Expected {
			if wanted == nil {
				wanted = make([]bool, len(s.Classes))
				for _, c := range classes {
					wanted[c.ID] = true
				}
			}
			h, room := s.Hosts[site], batch.Pods
			for _, c := range batch.Classes {
				for room > 0 && wanted[c.ID] && s.Left[c.ID] > 0 && h.Open {
					v := s.Relax(c.Profile, func(v *constraint.Variant) bool { return v.Sites.Has(site) && s.Takes(c, v, h, 1) > 0 })
					if v == nil {
						break
					}
					s.Add(h, c, v, 1)
					room--
				}
			}
		}
	}
}

// Pack seats lots on the hosts, and then on new machines. It minds only the rules of one host, so the
// caller settles the order.
func Pack(p *work.Planner, all []*lots.Lot, hosts []*constraint.Host) {
	TopUp(p, all, hosts)
	// Pods that only a lighter provisioner can take go first, so that others may share their machines.
	for !p.Offers.Empty() && !p.Expired() {
		tier, own := lightest(p, all)
		if len(own) == 0 {
			return
		}
		k := newPacker(p, own, p.Offers.OfTier(tier))
		if p.Tactics.PatternWork > 0 {
			// What the whole machines leave is a smaller problem of the same kind.
			for round, before := 0, -1; round < tuning.PatternRounds && len(k.launched) > before; round++ {
				before = len(k.launched)
				k.launchPatterns(max(tuning.LeastPatternWork, p.Tactics.PatternWork*k.backlog.Left))
			}
		}
		k.run()
		if len(k.launched) == 0 {
			all = without(all, own)
		}
		TopUp(p, all, k.launched)
	}
}

// without returns the lots that are not in part, which lists some of them in the same order.
func without(all, part []*lots.Lot) []*lots.Lot {
	var rest []*lots.Lot
	for _, l := range all {
		if len(part) > 0 && part[0] == l {
			part = part[1:]
		} else {
			rest = append(rest, l)
		}
	}
	return rest
}

// lightest returns the lots that need the lightest tier that any does.
func lightest(p *work.Planner, all []*lots.Lot) (tier int, own []*lots.Lot) {
	for _, l := range all {
		if l.Left == 0 {
			continue
		}
		switch site := p.Cheapest(l.Class, l.Sites); {
		case site == model.None || p.Index.Tier(site) < tier:
		case p.Index.Tier(site) > tier:
			tier, own = p.Index.Tier(site), append(own[:0], l)
		default:
			own = append(own, l)
		}
	}
	return tier, own
}
