package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// An eviction is the victims that one node would give for one pod.
type eviction struct {
	host       *constraint.Host
	victims    []int // occupants; nil if this is only an estimate
	count      int
	violations int
	highest    int32
	sum        int64
	started    int64 // of the earliest victim of the highest priority
}

func (a *eviction) compare(b *eviction) int {
	switch {
	case a.violations != b.violations:
		return a.violations - b.violations
	case a.highest != b.highest:
		return cmp.Compare(a.highest, b.highest)
	case a.sum != b.sum:
		return cmp.Compare(a.sum, b.sum)
	}
	return cmp.Or(a.count-b.count, cmp.Compare(b.started, a.started), a.host.ID-b.host.ID)
}

// A layer is a node's occupants up to one priority.
type layer struct {
	priority       int32
	started        int64 // the latest start of those with that priority
	total, largest model.Vector
}

// layersOf returns each node's layers, the lowest first.
func layersOf(s *constraint.State) [][]layer {
	all := make([][]layer, len(s.Nodes))
	for site, node := range s.Nodes {
		var occupants []*model.Occupant
		for i := range node.Occupants {
			if o := &node.Occupants[i]; !o.Fixed {
				occupants = append(occupants, o)
			}
		}
		slices.SortFunc(occupants, func(a, b *model.Occupant) int { return cmp.Compare(a.Priority, b.Priority) })
		total, largest, started := make(model.Vector, len(s.Resources)), make(model.Vector, len(s.Resources)), int64(math.MinInt64)
		for i, o := range occupants {
			for r, amount := range s.Footprint(o.Class) {
				total[r], largest[r] = min(total[r]+amount, math.MaxInt64/2), max(largest[r], amount)
			}
			if started = max(started, startOf(o)); i+1 == len(occupants) || occupants[i+1].Priority > o.Priority {
				all[site], started = append(all[site], layer{o.Priority, started, slices.Clone(total), slices.Clone(largest)}), math.MinInt64
			}
		}
	}
	return all
}

// fewest returns how many of a layer's pods must go, at the least, for a request to fit. It is 0 if all are too few.
func (l *layer) fewest(request, free model.Vector) int64 {
	count := int64(1)
	for r, amount := range request {
		if lack := amount - free[r]; amount > 0 && lack > 0 {
			if lack > l.total[r] {
				return 0
			}
			count = min(max(count, (lack-1)/l.largest[r]+1), math.MaxInt16)
		}
	}
	return count
}

// estimate is a quick guess at chooseVictims that is never worse than the truth, so that most nodes need no more.
func (e *preemptor) estimate(c *model.Class, h *constraint.Host) (_ eviction, ok bool) {
	layers := e.layers[h.ID]
	for i := 0; i < len(layers) && layers[i].priority < c.Priority && c.Sites.Has(h.Site); i++ {
		l := &layers[i]
		if count := l.fewest(c.Request, h.Free); count > 0 {
			sum := (count-1)*(int64(layers[0].priority)-math.MinInt32) + int64(l.priority) - math.MinInt32
			return eviction{host: h, count: int(count), highest: l.priority, sum: sum, started: l.started}, true
		}
	}
	return eviction{}, false
}

// chooseVictims returns the victims that would let a pod onto a node, or nil if none would.
func (e *preemptor) chooseVictims(c *model.Class, h *constraint.Host) *eviction {
	s := e.planner.State
	occupants := s.Nodes[h.ID].Occupants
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
		x, y := &occupants[a], &occupants[b]
		return cmp.Or(cmp.Compare(y.Priority, x.Priority), cmp.Compare(startOf(x), startOf(y)))
	})
	violating, others := e.splitByBudgets(occupants, lower)
	defer s.Rollback(s.Mark())
	order, v := slices.Concat(violating, others), s.Loosest(c.Profile)
	for _, i := range order {
		s.Evict(h, i, true)
	}
	// Like kube-scheduler, this gives up a node where the pod's only partners could all be evicted.
	fits := func() bool { return !s.Check(c, v, h).Refused() }
	if !fits() {
		return nil
	}
	result := &eviction{host: h, highest: math.MinInt32, started: math.MaxInt64}
	for rank, i := range order {
		s.Evict(h, i, false)
		if fits() {
			continue
		}
		s.Evict(h, i, true)
		o := &occupants[i]
		result.victims, result.count, result.sum = append(result.victims, i), result.count+1, result.sum+int64(o.Priority)-math.MinInt32
		if rank < len(violating) {
			result.violations++
		}
		if o.Priority > result.highest || o.Priority == result.highest && startOf(o) < result.started {
			result.highest, result.started = o.Priority, startOf(o)
		}
	}
	if result.victims == nil {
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
			if e.planner.State.Budgets[id].Hard == hard {
				used[id]++
				broken = broken || used[id] > e.planner.State.Allowed(id)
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
