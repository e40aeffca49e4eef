package place

import (
	"container/heap"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// TopUp fills the hosts' spare room from the lots. Like Pack, it minds only the rules of one host.
func TopUp(p *work.Planner, all []*lots.Lot, hosts []*constraint.Host) {
	var classes []*model.Class
	for _, l := range all {
		if l.Left > 0 {
			classes = append(classes, l.Class)
		}
	}
	if classes == nil {
		return
	}
	order := fillOrder(p, hosts, work.LeastRequest(classes))
	if order.Len() == 0 {
		return
	}
	f := newFiller(p, all, p.Index.Everywhere)
	b := f.backlog
	for _, g := range b.Groups {
		copy(g.Price, p.Index.UnitPrice)
	}
	urgent, untidy := forcingMachines(p, b), 0
	for order.Len() > 0 && b.Left > 0 && !p.Expired() {
		h := hosts[order[0].at]
		heap.Pop(&order)
		if h.Open && h.Free.Holds(b.Smallest) && f.begin(h) {
			lots.SortByNeed(urgent)
			f.seatFirst(urgent)
			f.fill()
		}
		untidy, f.taken = untidy+len(f.taken), f.taken[:0]
		if untidy > tuning.TidyTakes+b.Left/tuning.TidyPods {
			b.Tidy()
			untidy = 0
		}
	}
}

// A ranking is a heap of hosts: initialised nodes first, and of equals the tightest, which leaves wide room for large pods.
// A few pods need only the first few.
type ranking []ranked

type ranked struct {
	at, id, stage, leaving int32
	room                   float64
}

func (r ranking) Len() int      { return len(r) }
func (r ranking) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(any)     { panic("a ranking only shrinks") }
func (r *ranking) Pop() any     { *r = (*r)[:len(*r)-1]; return nil }

func (r ranking) Less(i, j int) bool {
	switch a, b := &r[i], &r[j]; {
	case a.stage != b.stage:
		return a.stage < b.stage
	case a.leaving != b.leaving:
		return a.leaving < b.leaving
	default:
		return a.room < b.room || a.room == b.room && a.id < b.id
	}
}

// fillOrder ranks the hosts that hold the smallest request.
func fillOrder(p *work.Planner, hosts []*constraint.Host, smallest model.Vector) ranking {
	const (
		initialised = iota
		starting
		planned
	)
	order := make(ranking, 0, len(hosts))
	for at, h := range hosts {
		if !h.Open || !h.Free.Holds(smallest) {
			continue
		}
		r := ranked{at: int32(at), id: int32(h.ID), stage: initialised, room: p.Index.SpareSize(h)}
		if !p.State.IsNode(h.ID) {
			r.stage = planned
		} else if p.State.Nodes[h.ID].Starting {
			r.stage = starting
		}
		if h.ID < len(p.Tactics.Leaving) {
			r.leaving = int32(p.Tactics.Leaving[h.ID])
		}
		order = append(order, r)
	}
	heap.Init(&order)
	return order
}

// forcingMachines returns the lots whose caps would force more machines to be launched than their pods
// could fill. Room that is there already saves most when it goes to them.
func forcingMachines(p *work.Planner, b *lots.Backlog) []*lots.Lot {
	largest, total := p.Offers.Largest(), 0.0
	for _, g := range b.Groups {
		total += work.Worth(g.Demand[:model.Memory+1], p.Index.Scale)
	}
	forcing := slices.DeleteFunc(slices.Clone(b.Capped), func(l *lots.Lot) bool {
		return l.Cap.Need() <= 1 || l.Cap.Need()*largest < total
	})
	lots.SortByNeed(forcing)
	return forcing[:min(len(forcing), tuning.MostCappedLots)]
}
