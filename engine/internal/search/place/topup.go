package place

import (
	"cmp"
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
	hosts = fillOrder(p, hosts, work.LeastRequest(classes))
	if len(hosts) == 0 {
		return
	}
	f := newFiller(p, all, p.Index.Everywhere)
	b := f.backlog
	for _, g := range b.Groups {
		copy(g.Price, p.Index.UnitPrice)
	}
	urgent, untidy := forcingMachines(p, b), 0
	for _, h := range hosts {
		if b.Left == 0 || p.Expired() {
			return
		}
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

// fillOrder returns the hosts that hold the smallest request: initialised nodes first, and of equals
// the tightest, which leaves wide room for large pods.
func fillOrder(p *work.Planner, hosts []*constraint.Host, smallest model.Vector) []*constraint.Host {
	const (
		initialised = iota
		starting
		planned
	)
	type ranked struct {
		host           *constraint.Host
		stage, leaving int
		room           float64
	}
	var order []ranked
	for _, h := range hosts {
		if !h.Open || !h.Free.Holds(smallest) {
			continue
		}
		r := ranked{host: h, stage: initialised, room: p.Index.SpareSize(h)}
		if !p.State.IsNode(h.ID) {
			r.stage = planned
		} else if p.State.Nodes[h.ID].Starting {
			r.stage = starting
		}
		if h.ID < len(p.Tactics.Leaving) {
			r.leaving = p.Tactics.Leaving[h.ID]
		}
		order = append(order, r)
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(a.stage-b.stage, a.leaving-b.leaving, cmp.Compare(a.room, b.room), a.host.ID-b.host.ID)
	})
	hosts = make([]*constraint.Host, len(order))
	for i, r := range order {
		hosts[i] = r.host
	}
	return hosts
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
