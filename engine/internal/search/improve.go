package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// improve repacks a few machines at a time, the wasteful more often, and keeps what is no worse.
func (p *planner) improve(steps int, chance *dice) {
	if len(p.offers) == 0 {
		return
	}
	var machines []*constraint.Host
	nodes := slices.DeleteFunc(slices.Clone(p.Hosts[:len(p.Nodes)]), func(h *constraint.Host) bool {
		return len(h.Seats) == 0 || p.frozen > 0 || h.Evicted != nil || p.Nodes[h.ID].Expected != nil
	})
	load := make([]int64, len(p.Resources))
	waste := func(h *constraint.Host) float64 {
		return float64(p.Sites[h.Site].Price) - p.Load(h, load).Worth(p.unitPrice)
	}
	// A tournament favours waste without sorting.
	draw := func(rounds int, like *constraint.Host) *constraint.Host {
		var best *constraint.Host
		for tries := 0; rounds > 0 && tries < 8*rounds+8; tries++ {
			h := machines[chance.below(len(machines))]
			if like != nil && p.Sites[h.Site].Twin != p.Sites[like.Site].Twin {
				continue
			}
			if rounds--; best == nil || p.unitPrice != nil && waste(h) > waste(best) {
				best = h
			}
		}
		return best
	}
	for end, stale, failures := p.Steps+steps, true, 0; p.Steps < end && !p.expired(); {
		if stale {
			machines = slices.DeleteFunc(slices.Clone(p.Machines()), func(h *constraint.Host) bool { return !p.movable(h) })
			p.Steps += len(machines) / 8
		}
		if len(machines) == 0 || failures > 20+12*(len(machines)+len(nodes))*len(machines) {
			return
		}
		zeal := 1 + chance.below(min(len(machines), 24))
		ruined := []*constraint.Host{draw(zeal, nil)}
		like := ruined[0]
		if chance.below(4) == 0 {
			like = nil
		}
		var spare []*constraint.Host
		for i, more := 0, chance.below(4); i < more+4; i++ {
			if h := draw(1+chance.below(zeal), like); h != nil && !slices.Contains(ruined, h) && !slices.Contains(spare, h) {
				if i < more {
					ruined = append(ruined, h)
				} else {
					spare = append(spare, h)
				}
			}
		}
		// Which pods get the nodes' room is open to change too.
		for len(nodes) > 0 && chance.below(5) < 2 {
			if h := nodes[chance.below(len(nodes))]; !slices.Contains(ruined, h) {
				ruined, spare = append(ruined, h), append(spare, h)
			}
		}
		before := p.Score()
		if chance.below(8) == 0 {
			stale = p.scatter(ruined[0])
		} else {
			stale = p.repack(ruined, spare, chance)
		}
		if p.Compare(before) < 0 {
			failures = 0
		}
		failures++
		p.Steps += 50
		p.Commit()
	}
}

// repack takes the pods off some hosts and packs them again, within the same wide domains, onto the spare
// hosts and new machines. It reports whether it kept the result.
func (p *planner) repack(ruined, spare []*constraint.Host, chance *dice) bool {
	mark, before := p.Mark(), p.Score()
	lots := p.unpack(ruined)
	q := *p
	q.chance, q.patterns, q.trials = chance, 0, 2+chance.below(5)
	if p.IsNode(ruined[len(ruined)-1].ID) { // the same pods would only go back
		q.topUp(slices.DeleteFunc(slices.Clone(lots), func(*lot) bool { return chance.below(2) == 0 }), spare)
	}
	if q.pack(lots, spare); p.Compare(before) <= 0 && !slices.ContainsFunc(lots, func(l *lot) bool { return l.left > 0 }) && p.Valid(mark) {
		return true
	}
	p.Rollback(mark)
	return false
}

// scatter closes a machine and inserts its pods wherever they may go, in other domains too. It
// reports whether it kept the result.
func (p *planner) scatter(h *constraint.Host) bool {
	mark, before := p.Mark(), p.Score()
	var classes []*model.Class
	for _, seat := range h.Seats {
		classes = append(classes, seat.Class)
	}
	p.Close(h)
	p.newInserter(classes).insertEvery(p.waiting(slices.Compact(classes)))
	if p.Steps += len(p.Hosts) / 4; p.Compare(before) <= 0 && p.Valid(mark) {
		return true
	}
	p.Rollback(mark)
	return false
}
