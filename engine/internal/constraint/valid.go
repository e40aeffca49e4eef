package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// Valid reports whether a state that was valid at the mark still is: every pod that the changes
// could upset can be put in an order that kube-scheduler accepts, gangs are whole, and minValues hold.
func (s *State) Valid(since Mark) bool {
	return s.variedSince(since, true) && s.Ordered(since)
}

// Ordered is Valid but for minValues.
func (s *State) Ordered(since Mark) bool {
	return s.wholeSince(since) && len(s.stuck(s.upset(since, true), true)) == 0
}

// Undisturbed is Valid for changes whose pods were each added under Check, with none removed, and
// leaves gangs to the caller. It is cheap unless a launch brought a new domain or DaemonSet pod.
func (s *State) Undisturbed(since Mark) bool {
	return s.variedSince(since, false) && len(s.stuck(s.upset(since, false), true)) == 0
}

// Settle makes a state that was valid at the mark valid again, by taking off the pods that have no
// place in any order found, and closing the machines that are left empty.
func (s *State) Settle(since Mark) {
	for {
		next := s.Mark()
		for _, m := range s.stuck(s.upset(since, true), false) {
			s.Remove(m.host, m.Class, m.Variant, m.Pods)
		}
		s.dropPartialGangs()
		for _, h := range s.Machines() {
			if h.Open && (len(h.Seats) == 0 || !s.Varied(h)) {
				s.Close(h)
			}
		}
		if since = next; since == s.Mark() {
			return
		}
	}
}

// upset lists the knots that the changes since the mark bear on, in order.
func (s *State) upset(since Mark, bySeats bool) []int {
	var knots []int
	note := func(knot int) {
		if knot != model.None && (len(knots) == 0 || knots[len(knots)-1] != knot) {
			knots = append(knots, knot)
		}
	}
	noteCounts := func(c *model.Class) {
		for _, id := range c.Counts {
			note(s.knots[id])
		}
	}
	if s.knotCount == 0 {
		return nil
	}
	unsettled := false
	for _, c := range s.journal[since:] {
		unsettled = unsettled || c.unsettles
		switch c.op {
		case opSeat:
			if bySeats {
				note(c.variant.knot)
			}
		case opEvict:
			noteCounts(c.class)
		case opLaunch, opDrain, opClose:
			site := c.host.Site
			if c.op == opClose {
				site = c.n
			}
			for _, resident := range s.Sites[site].Residents {
				noteCounts(resident)
			}
		}
	}
	if unsettled {
		for _, id := range s.watched {
			knots = append(knots, s.watches[id].knots...)
		}
	}
	slices.Sort(knots)
	return slices.Compact(knots)
}

// variedSince rechecks minValues if a machine was changed, or one launched that may have used up
// the limit or the count that another's stand-ins relied on.
func (s *State) variedSince(since Mark, bySeats bool) bool {
	if !slices.ContainsFunc(s.Pools, func(p model.Pool) bool { return len(p.MinValues) > 0 }) {
		return true
	}
	for _, c := range s.journal[since:] {
		switch {
		case (c.op == opLaunch || c.op == opRetype) && s.Scarce(c.host.Site):
			return !slices.ContainsFunc(s.Machines(), func(h *Host) bool { return h.Open && !s.Varied(h) })
		case (c.op == opRetype || c.op == opSeat && c.n > 0 && bySeats) && c.host.Open && !s.Varied(c.host):
			return false
		}
	}
	return true
}

// Whole reports whether a gang has all its quotas met.
func (s *State) Whole(gang int) bool {
	return !slices.ContainsFunc(s.Gangs[gang].Quotas, s.Short)
}

// Short reports whether one quota of a gang is still unmet.
func (s *State) Short(quota int) bool { return s.seated[quota] < s.Quotas[quota] }

// Seated returns how many of a gang's pods the plan places.
func (s *State) Seated(gang int) int { return s.seated[s.Gangs[gang].Quotas[0]] }

func (s *State) partial(gang int) bool {
	return gang != model.None && s.Seated(gang) > 0 && !s.Whole(gang)
}

func (s *State) wholeSince(since Mark) bool {
	return len(s.Gangs) == 0 ||
		!slices.ContainsFunc(s.journal[since:], func(c change) bool { return c.op == opSeat && s.partial(c.class.Gang) })
}

func (s *State) dropPartialGangs() {
	if len(s.Gangs) == 0 {
		return
	}
	var doomed []move
	for _, h := range s.Hosts {
		for _, seat := range h.Seats {
			if s.partial(seat.Class.Gang) {
				doomed = append(doomed, move{Seat: seat, host: h})
			}
		}
	}
	for _, m := range doomed {
		s.Remove(m.host, m.Class, m.Variant, m.Pods)
	}
}

// InQuota returns how many planned pods count towards a quota.
func (s *State) InQuota(quota int) int { return s.seated[quota] }
