package consolidate

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/roster"
	"github.com/stowage-project/stowage/engine/internal/search/spread"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
)

// A part is some of what a search did: the nodes that it drained, and their pods where it put them.
type part struct {
	nodes    []int
	pods     []*roster.Pod
	pending  bool // it has the pending pods too
	saving   int64
	restarts float64

	// These hold once it has been played.
	end  constraint.Mark
	left []int64 // of each supply
}

// worse compares the saving for each restart, and of equals the saving.
func (a *part) worse(b *part) int {
	return cmp.Or(cmp.Compare(float64(b.saving)*a.restarts, float64(a.saving)*b.restarts), cmp.Compare(b.saving, a.saving))
}

func (a *part) better(b *part) bool {
	return float64(a.saving)*b.restarts > (1+tuning.Rounding)*float64(b.saving)*a.restarts
}

func merged(parts ...*part) *part {
	whole := &part{}
	for _, p := range parts {
		whole.nodes, whole.pods = append(whole.nodes, p.nodes...), append(whole.pods, p.pods...)
		whole.pending, whole.saving, whole.restarts = whole.pending || p.pending, whole.saving+p.saving, whole.restarts+p.restarts
		whole.end, whole.left = p.end, p.left
	}
	return whole
}

// ties numbers nodes and machines alike if a pod goes from one to the other, and nodes whose pods must reach a third in
// one order. The pending pods count as the last host's.
func (f *search) ties() (of func(host int) int) {
	s := f.state
	parent := make([]int, len(s.Hosts)+1)
	for i := range parent {
		parent[i] = i
	}
	of = func(host int) int {
		for parent[host] != host {
			parent[host] = parent[parent[host]]
			host = parent[host]
		}
		return host
	}
	for _, h := range s.Machines() {
		for _, p := range f.pods.Of(h) {
			if p.From != model.None {
				parent[of(p.From)] = of(h.ID)
			}
			if !p.Running {
				parent[of(len(s.Hosts))] = of(h.ID)
			}
		}
	}
	for _, h := range s.Hosts[:len(s.Nodes)] {
		first := model.None
		for _, p := range f.pods.Of(h) {
			if !s.NeedsOrder(p.Class) {
				continue
			}
			source := len(s.Hosts)
			if p.Running {
				source = p.From
			}
			if first == model.None {
				first = source
			}
			parent[of(source)] = of(first)
		}
	}
	return of
}

// spreadOut spreads the pods without tying more hosts together, or sending any to a node that a later call might drain.
func (f *search) spreadOut() {
	s, of := f.state, f.ties()
	spread.Run(f.planner, f.pods, spread.Options{May: func(p *roster.Pod, to *constraint.Host) bool {
		if s.IsNode(to.ID) {
			return s.IsNode(p.Host) && (len(to.Seats) > 0 || s.Nodes[to.ID].Pinned.Reason != model.KeepNot)
		}
		return !s.IsNode(p.Host) && of(p.Host) == of(to.ID)
	}})
}

// parts cuts a search's result into the part with the pending pods and the others, best value first.
func (f *search) parts() (pending *part, others []*part) {
	s, of := f.state, f.ties()
	pending = &part{pending: true, saving: f.cluster.planner.State.Price()}
	byTie := map[int]*part{of(len(s.Hosts)): pending}
	partOf := func(host int) *part {
		if byTie[of(host)] == nil {
			byTie[of(host)] = &part{}
			others = append(others, byTie[of(host)])
		}
		return byTie[of(host)]
	}
	for _, h := range s.Hosts {
		switch price := s.Sites[h.Site].Price; {
		case s.IsNode(h.ID) && !h.Open:
			p := partOf(h.ID)
			p.nodes, p.saving, p.restarts = append(p.nodes, h.ID), p.saving+price, p.restarts+f.restarts[h.ID]
		case !s.IsNode(h.ID) && h.Open:
			partOf(h.ID).saving -= price
		}
		for _, pod := range f.pods.Of(h) {
			p := pending
			if pod.Running {
				p = partOf(pod.From)
			}
			p.pods = append(p.pods, pod)
		}
	}
	slices.SortStableFunc(others, (*part).worse)
	return pending, others
}
