package search

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A preemptor evicts running pods for pods that have no other place, choosing as kube-scheduler does.
type preemptor struct {
	*planner
	allowed []int        // by budget: how many more of its pods may go
	easiest []easyVictim // by node
}

// preempt reports whether it changed the plan.
func (p *planner) preempt() bool {
	waiting := p.waiting(p.Classes)
	first := slices.IndexFunc(waiting, func(c *model.Class) bool { return c.Preempts })
	if first < 0 {
		return false
	}
	e := &preemptor{planner: p.fork()}
	e.countAllowed()
	e.survey()
	// Pods of lower priority must not hold room that would spare a victim.
	level, mark := waiting[first].Level, e.Mark()
	e.unseat(func(_ *constraint.Host, s constraint.Seat) bool { return s.Class.Level > level })
	e.Settle(mark)
	e.downsizeAll()
	for waiting = e.waiting(p.Classes); len(waiting) > 0 && !p.expired(); {
		top, rest := topLevels(waiting, 1)
		e.constructMost(top)
		e.evictFor(top)
		waiting = rest
	}
	e.polish()
	e.evictFor(e.waiting(p.Classes))
	e.spareNeedless()
	before := p.State
	if slices.Compare(e.Score().Unplaced, p.Score().Unplaced) < 0 {
		p.State = e.State
	}
	return p.State != before
}

func (e *preemptor) countAllowed() {
	e.allowed = e.allowed[:0]
	for _, b := range e.Budgets {
		e.allowed = append(e.allowed, b.Allowed)
	}
	for site := range e.Nodes {
		for i, gone := range e.Hosts[site].Evicted {
			if gone {
				e.spend(&e.Nodes[site].Occupants[i], 1)
			}
		}
	}
}

func (e *preemptor) spend(o *model.Occupant, n int) {
	for _, id := range o.Budgets {
		e.allowed[id] -= n
	}
}

func (e *preemptor) evictFor(classes []*model.Class) {
	for progress := true; progress && !e.expired(); {
		before, tried := e.Unplaced(), map[int]bool{}
		for _, c := range e.waiting(classes) {
			if c.Gang != model.None && !e.Whole(c.Gang) && !tried[c.Gang] {
				tried[c.Gang] = true
				e.evictForGang(c.Gang)
			}
			if c.Gang == model.None || e.Whole(c.Gang) {
				e.serve(c, func() bool { return true })
			}
		}
		progress = e.Unplaced() < before
	}
}

func (e *preemptor) evictForGang(gang int) {
	mark := e.Mark()
	for _, quota := range []int{1, 0} {
		for _, c := range e.deserving(e.members[gang]) {
			e.serve(c, func() bool { return len(c.Quotas) > quota && e.Short(c.Quotas[quota]) })
		}
	}
	if !e.Whole(gang) {
		e.Rollback(mark)
		e.countAllowed()
	}
}

// serve places pods of a class while they are wanted, evicting for each that has no other place.
func (e *preemptor) serve(c *model.Class, wanted func() bool) {
	if e.Left[c.ID] == 0 || !wanted() {
		return
	}
	in := e.newInserter([]*model.Class{c})
	var ousters []*ouster // best first; each is worked out again before it is used
	fresh, changed := false, true
	for e.Left[c.ID] > 0 && wanted() && !e.expired() {
		if changed && in.insert(c) {
			fresh = false
			continue
		}
		changed = false
		if !c.Preempts || len(ousters) == 0 && fresh {
			return
		}
		if len(ousters) == 0 {
			for _, h := range e.Hosts[:len(e.Nodes)] {
				if o := e.hope(c, h); o != nil {
					ousters = append(ousters, o)
				}
			}
			slices.SortFunc(ousters, (*ouster).compare)
			fresh = true
			continue
		}
		o := e.oust(c, ousters[0].host)
		if ousters = ousters[1:]; o == nil {
			continue
		}
		if len(ousters) == 0 || o.compare(ousters[0]) <= 0 {
			if !e.carryOut(c, o) {
				continue
			}
			in.hosts, fresh, changed = append(in.hosts, o.host), false, true
			if o = e.hope(c, o.host); o == nil {
				continue
			}
		}
		at, _ := slices.BinarySearchFunc(ousters, o, (*ouster).compare)
		ousters = slices.Insert(ousters, at, o)
	}
}

func (e *preemptor) carryOut(c *model.Class, o *ouster) bool {
	mark := e.Mark()
	for _, i := range o.victims {
		e.Evict(o.host, i, true)
	}
	if v := e.variantOn(o.host, c); v != nil {
		if e.Add(o.host, c, v, 1); e.Undisturbed(mark) {
			for _, i := range o.victims {
				e.spend(&e.Nodes[o.host.ID].Occupants[i], 1)
			}
			return true
		}
	}
	e.Rollback(mark)
	return false
}

// spareNeedless puts back each victim that the finished plan can do without, as when a later
// eviction on its node made room enough for both pods.
func (e *preemptor) spareNeedless() {
	for _, h := range e.Hosts[:len(e.Nodes)] {
		occupants := e.Nodes[h.ID].Occupants
		var victims []int
		for i, gone := range h.Evicted {
			if gone {
				victims = append(victims, i)
			}
		}
		slices.SortStableFunc(victims, func(a, b int) int { return cmp.Compare(occupants[b].Priority, occupants[a].Priority) })
		for _, i := range victims {
			mark, seats := e.Mark(), slices.Clone(h.Seats)
			e.Clear(h)
			e.Evict(h, i, false)
			if !e.reseat(h, seats) || !e.Valid(mark) {
				e.Rollback(mark)
			}
		}
	}
}
