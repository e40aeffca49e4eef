// Package preempt evicts running pods for pods that have no other place, choosing as kube-scheduler does.
package preempt

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/improve"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

type preemptor struct {
	planner *work.Planner
	layers  [][]layer // by node
	// The nodes for one class: those with only an estimate, and those whose victims have been chosen.
	guessed, known queue
}

// Run replaces the planner's state if evictions serve its pods better, and reports whether it did.
func Run(p *work.Planner) bool {
	classes := p.State.Classes
	waiting := p.Waiting(classes)
	first := slices.IndexFunc(waiting, func(c *model.Class) bool { return c.Preempts })
	if first < 0 {
		return false
	}
	q := p.Fork()
	e := &preemptor{planner: q, layers: layersOf(q.State)}
	// Pods of lower priority must not hold room that would spare a victim.
	level, mark := waiting[first].Level, q.State.Mark()
	work.Unseat(q, func(_ *constraint.Host, seat constraint.Seat) bool { return seat.Class.Level > level })
	q.State.Settle(mark)
	work.DownsizeAll(q)
	for waiting = q.Waiting(classes); len(waiting) > 0 && !p.Expired(); {
		top, rest := work.TopLevels(waiting, 1)
		place.ConstructMost(q, top)
		e.evictFor(top)
		waiting = rest
	}
	improve.Polish(q)
	e.evictFor(q.Waiting(classes))
	spareNeedless(q.State)
	better := slices.Compare(q.State.Score().Unplaced, p.State.Score().Unplaced) < 0
	if better {
		p.State = q.State
	}
	return better
}

func (e *preemptor) evictFor(classes []*model.Class) {
	p, s := e.planner, e.planner.State
	for progress := true; progress && !p.Expired(); {
		before, tried := s.Unplaced(), map[int]bool{}
		for _, c := range p.Waiting(classes) {
			if c.Gang != model.None && !s.Whole(c.Gang) && !tried[c.Gang] {
				tried[c.Gang] = true
				e.evictForGang(c.Gang)
			}
			if c.Gang == model.None || s.Whole(c.Gang) {
				e.serve(c, func() bool { return true })
			}
		}
		progress = s.Unplaced() < before
	}
}

func (e *preemptor) evictForGang(gang int) {
	p, s := e.planner, e.planner.State
	mark := s.Mark()
	for _, quota := range []int{1, 0} {
		for _, c := range p.Deserving(p.Index.Members[gang]) {
			e.serve(c, func() bool { return len(c.Quotas) > quota && s.Short(c.Quotas[quota]) })
		}
	}
	if !s.Whole(gang) {
		s.Rollback(mark)
	}
}

// serve places pods of a class while they are wanted, evicting for each that has no other place.
func (e *preemptor) serve(c *model.Class, wanted func() bool) {
	p, s := e.planner, e.planner.State
	if s.Left[c.ID] == 0 || !wanted() {
		return
	}
	in := place.NewInserter(p, []*model.Class{c})
	e.guessed, e.known = e.guessed[:0], e.known[:0]
	fresh, changed := false, true
	for s.Left[c.ID] > 0 && wanted() && !p.Expired() {
		if changed && in.Insert(c) {
			fresh = false
			continue
		}
		changed = false
		if !c.Preempts {
			return
		}
		switch next := e.best(c); {
		case next == nil && fresh:
			return
		case next == nil:
			e.survey(c)
			fresh = true
		case e.carryOut(c, next):
			in.Hosts, fresh, changed = append(in.Hosts, next.host), false, true
			if guess, ok := e.estimate(c, next.host); ok {
				heap.Push(&e.guessed, guess)
			}
		}
	}
}

func (e *preemptor) carryOut(c *model.Class, chosen *eviction) bool {
	s, h := e.planner.State, chosen.host
	mark := s.Mark()
	for _, i := range chosen.victims {
		s.Evict(h, i, true)
	}
	if v := work.VariantOn(s, h, c); v != nil {
		s.Add(h, c, v, 1)
		if s.Undisturbed(mark) {
			return true
		}
	}
	s.Rollback(mark)
	return false
}

// spareNeedless puts back each victim that the finished plan can do without, as when a later
// eviction on its node made room enough for both pods.
func spareNeedless(s *constraint.State) {
	for _, h := range s.Hosts[:len(s.Nodes)] {
		occupants := s.Nodes[h.ID].Occupants
		var victims []int
		for i, gone := range h.Evicted {
			if gone {
				victims = append(victims, i)
			}
		}
		slices.SortStableFunc(victims, func(a, b int) int { return cmp.Compare(occupants[b].Priority, occupants[a].Priority) })
		for _, i := range victims {
			mark, seats := s.Mark(), slices.Clone(h.Seats)
			s.Clear(h)
			s.Evict(h, i, false)
			if !work.Reseat(s, h, seats) || !s.Valid(mark) {
				s.Rollback(mark)
			}
		}
	}
}
