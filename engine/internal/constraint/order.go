package constraint

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// An orderer looks for an order in which kube-scheduler accepts the pods of a state.
type orderer struct{ *State }

// A move is a seat whose pods are being put in order.
type move struct {
	Seat
	host *Host
	left int
	rank int // see rank
}

// searchSteps bounds the exhaustive search for one group's order, and searchPods the groups that get one.
const (
	searchSteps = 20_000
	searchPods  = 48
)

// stuck returns the pods of the groups for which no order was found. With firstOnly it stops at the
// first such group.
func (s orderer) stuck(groups []int, firstOnly bool) []move {
	if len(groups) == 0 {
		return nil
	}
	moves := make([][]move, len(groups))
	slot := make([]int32, s.groupCount)
	var wanted uint64
	for i, group := range groups {
		slot[group], wanted = int32(i+1), wanted|groupBit(group)
	}
	for _, h := range s.Hosts {
		if s.Steps += 1 + len(h.Seats)/4; h.groups&wanted == 0 {
			continue
		}
		for _, seat := range h.Seats {
			if group := seat.Variant.group; group != model.None && slot[group] > 0 {
				moves[slot[group]-1] = append(moves[slot[group]-1], move{Seat: seat, host: h, rank: rank(seat.Variant)})
			}
		}
	}
	var stuck []move
	for _, group := range moves {
		stuck = append(stuck, s.order(group)...)
		if firstOnly && len(stuck) > 0 {
			break
		}
	}
	return stuck
}

func groupBit(group int) uint64 {
	if group == model.None {
		return 0
	}
	return 1 << (group % 64)
}

// rank is lower for pods that others shut out more easily, which had better go first.
func rank(v *Variant) int {
	rank := math.MaxInt
	for _, guards := range [][]model.Guard{v.Narrow, v.Wide} {
		for _, g := range guards {
			if g.Reason != model.Affinity || g.Self {
				rank = min(rank, g.Limit)
			}
		}
	}
	return rank
}

// order takes one group's pods out of its tallies and lets them in again as the guards allow. It
// returns those that it could not, and leaves the tallies as they were.
func (s orderer) order(moves []move) []move {
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Class.Index, b.Class.Index),
			cmp.Compare(a.Variant.Dropped, b.Variant.Dropped), cmp.Compare(s.Sites[a.host.Site].Twin, s.Sites[b.host.Site].Twin))
	})
	pods := 0
	for i := range moves {
		pods += moves[i].Pods
		s.step(&moves[i], -moves[i].Pods)
	}
	s.orderGreedily(moves)
	var stuck []move
	for _, m := range moves {
		if m.left > 0 {
			m.Pods = m.left
			stuck = append(stuck, m)
		}
	}
	if len(stuck) > 0 && pods <= searchPods {
		for i := range moves {
			s.step(&moves[i], moves[i].left-moves[i].Pods)
		}
		if newOrderSearch(s, moves).run(0, pods) {
			stuck = nil
		}
	}
	for i := range moves {
		s.step(&moves[i], moves[i].left)
	}
	return stuck
}

// step lets n of a move's pods into the tallies that order matters to, or takes them out.
func (s orderer) step(m *move, n int) {
	if n == 0 {
		return
	}
	s.Steps++
	m.left -= n
	for _, id := range m.Class.Counts {
		if s.groups[id] != model.None {
			s.counts.countIn(id, s.placeOf(m.host), n)
		}
	}
}

func (s orderer) narrowAllows(m *move) bool {
	for i := range m.Variant.Narrow {
		if g := &m.Variant.Narrow[i]; s.groups[g.Tally] != model.None && s.CheckGuard(g, m.host).Refused() {
			return false
		}
	}
	return true
}

// orderGreedily lets in whatever is allowed, holding back pods of a later rank while any of an
// earlier one can still go.
func (s orderer) orderGreedily(moves []move) {
	// A lane's moves get one verdict from the wide guards.
	var lanes [][]move
	for start, i := 0, 1; start < len(moves); i++ {
		if i == len(moves) || moves[i].Variant != moves[start].Variant ||
			s.Sites[moves[i].host.Site].Twin != s.Sites[moves[start].host.Site].Twin {
			lanes, start = append(lanes, moves[start:i]), i
		}
	}
	for moved := true; moved; {
		moved = false
		movedRank := 0
		for i, lane := range lanes {
			if moved && lane[0].rank > movedRank {
				break
			}
			if rest, ok := s.advance(lane); ok {
				lanes[i], moved, movedRank = rest, true, lane[0].rank
			}
		}
		lanes = slices.DeleteFunc(lanes, func(lane []move) bool { return len(lane) == 0 })
	}
}

// advance lets in one pod of each move of the lane while the guards allow, and returns the moves
// that still have pods.
func (s orderer) advance(lane []move) (rest []move, moved bool) {
	done := 0
	for i := range lane {
		if !s.WideAllows(lane[i].Variant, lane[i].host.Site) {
			break
		}
		if !s.narrowAllows(&lane[i]) {
			continue
		}
		s.step(&lane[i], 1)
		moved = true
		if lane[i].left == 0 {
			lane[done], lane[i] = lane[i], lane[done]
			done++
		}
	}
	return lane[done:], moved
}

// An orderSearch tries every order, remembering the dead ends by how many pods of each move are in.
type orderSearch struct {
	state   orderer
	moves   []move
	weights []uint64
	dead    map[uint64]bool
	budget  int
}

func newOrderSearch(s orderer, moves []move) *orderSearch {
	o := &orderSearch{state: s, moves: moves, dead: map[uint64]bool{}, budget: searchSteps}
	weight := uint64(1)
	for _, m := range moves {
		o.weights = append(o.weights, weight)
		weight *= uint64(m.Pods + 1)
	}
	return o
}

func (o *orderSearch) run(at uint64, pods int) bool {
	if pods == 0 {
		return true
	}
	for i := range o.moves {
		m, next := &o.moves[i], at+o.weights[i]
		o.budget--
		if o.budget < 0 {
			return false
		}
		if m.left == 0 || o.dead[next] || !o.state.WideAllows(m.Variant, m.host.Site) || !o.state.narrowAllows(m) {
			continue
		}
		o.state.step(m, 1)
		if o.run(next, pods-1) {
			return true
		}
		o.state.step(m, -1)
	}
	o.dead[at] = true
	return false
}
