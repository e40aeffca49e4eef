package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A preemptor evicts running pods for pods that have no other place, choosing as kube-scheduler does.
type preemptor struct {
	*planner
	allowed []int // by budget: how many more of its pods may go
}

// An ouster is the victims that one node would give for one pod.
type ouster struct {
	host       *constraint.Host
	victims    []int // occupants
	violations int
	highest    int32
	sum        int64
	started    int64 // of the earliest victim of the highest priority
}

func (a *ouster) compare(b *ouster) int {
	return cmp.Or(a.violations-b.violations, cmp.Compare(a.highest, b.highest), cmp.Compare(a.sum, b.sum),
		len(a.victims)-len(b.victims), cmp.Compare(b.started, a.started), a.host.ID-b.host.ID)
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
	// Pods of lower priority must not hold room that would spare a victim.
	level, mark := waiting[first].Level, e.Mark()
	e.seats(func(_ *constraint.Host, s constraint.Seat) bool { return s.Class.Level > level }, func(h *constraint.Host, s constraint.Seat) {
		e.Remove(h, s.Class, s.Variant, s.Pods)
	})
	e.Settle(mark)
	e.downsizeAll()
	for waiting = e.waiting(p.Classes); len(waiting) > 0 && !p.expired(); {
		end := 1
		for end < len(waiting) && waiting[end].Level == waiting[0].Level {
			end++
		}
		e.constructMost(waiting[:end])
		e.evictFor(waiting[:end])
		waiting = waiting[end:]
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
	fresh := false
	for e.Left[c.ID] > 0 && wanted() && !e.expired() {
		if in.insert(c) {
			fresh = false
			continue
		}
		if !c.Preempts || len(ousters) == 0 && fresh {
			return
		}
		if len(ousters) == 0 {
			for _, h := range e.Hosts[:len(e.Nodes)] {
				if o := e.oust(c, h); o != nil {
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
			in.hosts, fresh = append(in.hosts, o.host), false
		}
		at, _ := slices.BinarySearchFunc(ousters, o, (*ouster).compare)
		ousters = slices.Insert(ousters, at, o)
	}
}

// oust returns the victims that would let a pod onto a node, or nil if none would.
func (e *preemptor) oust(c *model.Class, h *constraint.Host) *ouster {
	occupants := e.Nodes[h.ID].Occupants
	if !c.Sites.Has(h.Site) {
		return nil
	}
	var lower []int
	for i := range occupants {
		if o := &occupants[i]; o.Priority < c.Priority && !o.Fixed && (h.Evicted == nil || !h.Evicted[i]) {
			lower = append(lower, i)
		}
	}
	if lower == nil {
		return nil
	}
	slices.SortStableFunc(lower, func(a, b int) int {
		return cmp.Or(cmp.Compare(occupants[b].Priority, occupants[a].Priority), cmp.Compare(startOf(&occupants[a]), startOf(&occupants[b])))
	})
	violating, others := e.splitByBudgets(occupants, lower)
	defer e.Rollback(e.Mark())
	order, v := slices.Concat(violating, others), e.Loosest(c.Profile)
	for _, i := range order {
		e.Evict(h, i, true)
	}
	// A pod cannot evict what it must join, so the test of affinity waits for the reprieves.
	fits := func() bool {
		r := e.Check(c, v, h)
		return !r.Refused() || r.Rule == model.Affinity && e.Coexists(c, v, h)
	}
	if !fits() {
		return nil
	}
	result := &ouster{host: h, highest: math.MinInt32, started: math.MaxInt64}
	for rank, i := range order {
		if e.Evict(h, i, false); fits() {
			continue
		}
		e.Evict(h, i, true)
		o := &occupants[i]
		result.victims, result.sum = append(result.victims, i), result.sum+int64(o.Priority)-math.MinInt32
		if rank < len(violating) {
			result.violations++
		}
		if o.Priority > result.highest || o.Priority == result.highest && startOf(o) < result.started {
			result.highest, result.started = o.Priority, startOf(o)
		}
	}
	if result.victims == nil || e.Check(c, v, h).Refused() {
		return nil
	}
	return result
}

// startOf takes a pod that has not started to start last.
func startOf(o *model.Occupant) int64 { return cmp.Or(o.Started, math.MaxInt64) }

// splitByBudgets tells apart the pods, given most important first, whose eviction would break a
// budget. It leaves out those that a hard budget keeps, which are its most important.
func (e *preemptor) splitByBudgets(occupants []model.Occupant, pods []int) (violating, others []int) {
	used := map[int]int{}
	over := func(i int, hard bool) bool {
		broken := false
		for _, id := range occupants[i].Budgets {
			if e.Budgets[id].Hard == hard {
				used[id]++
				broken = broken || used[id] > e.allowed[id]
			}
		}
		return broken
	}
	slices.Reverse(pods)
	pods = slices.DeleteFunc(pods, func(i int) bool { return over(i, true) })
	for _, i := range slices.Backward(pods) {
		if over(i, false) {
			violating = append(violating, i)
		} else {
			others = append(others, i)
		}
	}
	return violating, others
}

func (e *preemptor) carryOut(c *model.Class, o *ouster) bool {
	mark := e.Mark()
	for _, i := range o.victims {
		e.Evict(o.host, i, true)
	}
	if v := e.Relax(c.Profile, func(v *constraint.Variant) bool { return e.Admits(c, v, o.host) }); v != nil {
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
