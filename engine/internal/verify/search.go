package verify

import (
	"context"
	"math/rand/v2"
	"slices"
)

// Budgets for the search beyond its first greedy pass, in moves looked at.
const (
	groupSteps = 20_000_000
	planSteps  = 10 * groupSteps
)

// A search looks for an order in which every move of a group is open.
type search struct {
	ctx    context.Context
	moves  []*move
	path   []*move
	budget int
}

func (m *move) open() bool {
	return m.affinity.open() && !slices.ContainsFunc(m.spread, func(g *spreadGate) bool { return !g.allows(g.count, g.least) })
}

// othersAt returns how many pods besides this one have yet to pass a gate.
func (m *move) othersAt(g *spreadGate) int {
	if slices.Contains(m.spread, g) {
		return g.left - 1
	}
	return g.left
}

// fatal reports whether making the move now would shut a gate for good on a pod that still needs it.
func (m *move) fatal() bool {
	for _, c := range m.counted {
		for _, g := range c.spread {
			if m.othersAt(g) > 0 && !g.allows(c.count+1, c.finalLeast) {
				return true
			}
		}
	}
	return false
}

// pushy reports whether the move uses up slack that it does not need itself, or takes from a
// self-affine pod the chance to be first. Such moves are best left until nothing else is open.
func (m *move) pushy() bool {
	for _, c := range m.counted {
		if c.total == 0 && c.awaitsFirst && !slices.Contains(m.affinity.cells, c) {
			return true
		}
		for _, g := range c.spread {
			if c.count > c.least && g.left > 0 && !slices.Contains(m.spread, g) {
				return true
			}
		}
	}
	return false
}

func (s *search) push(m *move) {
	s.path = append(s.path, m)
	m.apply(1)
}

func (s *search) backTo(length int) {
	for _, m := range s.path[length:] {
		m.apply(-1)
	}
	s.path = s.path[:length]
}

func (m *move) apply(delta int) {
	m.done = delta > 0
	for _, c := range m.counted {
		c.add(delta)
	}
	for _, g := range m.spread {
		g.left -= delta
	}
}

func (s *search) stuck() []*move {
	return slices.DeleteFunc(slices.Clone(s.moves), func(m *move) bool { return m.done })
}

// greedy sweeps over the moves, making whichever are open, until it is done or stuck.
func (s *search) greedy() bool {
	s.backTo(0)
	left := slices.Clone(s.moves)
	for len(left) > 0 && s.ctx.Err() == nil {
		s.budget -= len(left)
		before := len(s.path)
		var reserve *move
		for _, m := range left {
			switch {
			case !m.open() || m.fatal():
			case !m.pushy():
				s.push(m)
			case reserve == nil:
				reserve = m
			}
		}
		if len(s.path) == before {
			if reserve == nil {
				return false
			}
			s.push(reserve)
		}
		left = slices.DeleteFunc(left, func(m *move) bool { return m.done })
	}
	return len(left) == 0
}

// thorough spends half of the budget on trying every order, which settles small groups, and the
// rest on greedy passes in shuffled orders. If it finds no order it leaves the last partial one.
func (s *search) thorough() (found, certain bool) {
	reserved := s.budget / 2
	s.budget -= reserved
	s.backTo(0)
	found = s.exhaust(map[string]bool{}, likeEarlier(s.moves))
	certain = found || s.budget > 0 && s.ctx.Err() == nil
	s.budget += reserved

	random := rand.New(rand.NewPCG(1, 1))
	for again := !found; again; again = !found && !certain && s.budget > 0 && s.ctx.Err() == nil {
		random.Shuffle(len(s.moves), func(i, j int) { s.moves[i], s.moves[j] = s.moves[j], s.moves[i] })
		found = s.greedy()
	}
	return found, certain
}

// likeEarlier maps each move to the last one before it that no gate can tell from it. Such moves
// need only be tried in one order.
func likeEarlier(moves []*move) map[*move]*move {
	earlier := map[*move]*move{}
	for i, m := range moves {
		for _, other := range slices.Backward(moves[max(0, i-256):i]) {
			if slices.Equal(m.spread, other.spread) && slices.Equal(m.counted, other.counted) &&
				slices.Equal(m.affinity.cells, other.affinity.cells) && m.affinity.self == other.affinity.self {
				earlier[m] = other
				break
			}
		}
	}
	return earlier
}

// exhaust is a depth-first search that remembers the sets of moves from which there is no way on.
func (s *search) exhaust(dead map[string]bool, earlier map[*move]*move) bool {
	if len(s.path) == len(s.moves) {
		return true
	}
	state := make([]byte, (len(s.moves)+7)/8)
	for i, m := range s.moves {
		if m.done {
			state[i/8] |= 1 << (i % 8)
		}
	}
	s.budget -= len(s.moves)
	if dead[string(state)] {
		return false
	}
	for _, pushy := range []bool{false, true} {
		for _, m := range s.moves {
			if s.budget <= 0 || s.ctx.Err() != nil {
				return false
			}
			if m.done || earlier[m] != nil && !earlier[m].done || !m.open() || m.fatal() || m.pushy() != pushy {
				continue
			}
			s.push(m)
			if s.exhaust(dead, earlier) {
				return true
			}
			s.backTo(len(s.path) - 1)
		}
	}
	dead[string(state)] = true
	return false
}
