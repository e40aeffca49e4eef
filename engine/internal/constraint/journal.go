package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

type op uint8

const (
	opSeat op = iota
	opLaunch
	opClose
	opRetype
	opWant
	opEvict
	opDrain
	opFail
	opChoose
	opRelease
	opSpend
)

type change struct {
	op        op
	unsettles bool  // a domain came or went that some spread constraint had not reckoned with
	first     bool  // of a released choice
	item      int32 // a released token, or a budget
	n         int
	host      *Host
	class     *model.Class
	variant   *Variant
}

// A Mark is a moment that the state can return to.
type Mark int

// Mark returns the present moment.
func (s *State) Mark() Mark { return Mark(len(s.journal)) }

// Commit forgets how to undo anything. Earlier marks become void.
func (s *State) Commit() { s.journal = s.journal[:0] }

func (s *State) record(c change) { s.journal = append(s.journal, c) }

// Rollback undoes every change since the mark.
func (s *State) Rollback(m Mark) {
	for i := len(s.journal) - 1; i >= int(m); i-- {
		switch c := &s.journal[i]; c.op {
		case opSeat:
			s.seat(c.host, c.class, c.variant, -c.n)
		case opLaunch:
			s.cancel(c.host)
		case opClose:
			s.launch(c.host, c.n)
		case opRetype:
			s.retype(c.host, c.n)
		case opWant:
			s.want(c.class, -c.n)
		case opEvict:
			s.evict(c.host, c.n, !c.host.Evicted[c.n])
		case opDrain:
			s.raise(c.host, c.host.Site)
			s.draw(c.host.Site, 1)
		case opFail:
			s.linger(c.host, -1)
		case opChoose:
			s.deleteChoice(c.host, c.n)
		case opRelease:
			s.insertChoice(c.host, c.n, choice{c.class, model.Token(c.item), c.first})
		case opSpend:
			s.allowed[c.item] += c.n
		}
	}
	s.journal = s.journal[:m]
}

// Clone returns an independent copy of the state, with nothing to undo.
func (s *State) Clone() *State {
	t := NewState(s.Rules)
	for _, h := range s.Hosts {
		var twin *Host
		switch {
		case s.IsNode(h.ID):
			twin = t.Hosts[h.ID]
		case h.Open:
			twin = t.Launch(h.Site)
		default:
			continue
		}
		for occupant, gone := range h.Evicted {
			if gone {
				t.evict(twin, occupant, true)
			}
		}
		if !h.Open {
			t.Drain(twin)
		}
		if h.Failed {
			t.linger(twin, 1)
		}
		for _, seat := range h.Seats {
			t.seat(twin, seat.Class, seat.Variant, seat.Pods)
		}
		for at, made := range h.chosen {
			t.insertChoice(twin, at, made)
		}
	}
	for _, c := range s.Classes {
		t.want(c, s.Left[c.ID]-t.Left[c.ID])
	}
	copy(t.allowed, s.allowed)
	t.Commit()
	return t
}

// Touched returns the hosts that have changed since the mark, in order.
func (s *State) Touched(since Mark) []*Host {
	return s.hostsOf(since, func(c *change) bool { return c.host != nil })
}

// Bought returns the machines that have been launched or given another type since the mark, in order.
func (s *State) Bought(since Mark) []*Host {
	return s.hostsOf(since, func(c *change) bool { return (c.op == opLaunch || c.op == opRetype) && c.host.Open })
}

func (s *State) hostsOf(since Mark, picks func(*change) bool) []*Host {
	var hosts []*Host
	for i := int(since); i < len(s.journal); i++ {
		if c := &s.journal[i]; picks(c) && (hosts == nil || hosts[len(hosts)-1] != c.host) {
			hosts = append(hosts, c.host)
		}
	}
	slices.SortFunc(hosts, func(a, b *Host) int { return a.ID - b.ID })
	return slices.Compact(hosts)
}

// GivenUpSince returns, by profile, how the cost of the preferences given up has changed since the mark.
func (s *State) GivenUpSince(since Mark) map[*model.Profile]int {
	costs := map[*model.Profile]int{}
	for i := int(since); i < len(s.journal); i++ {
		if c := &s.journal[i]; c.op == opSeat && c.variant.Cost > 0 {
			costs[c.class.Profile] += c.variant.Cost * c.n
		}
	}
	return costs
}
