package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// Holds reports whether some pod on the host holds a token.
func (h *Host) Holds(t model.Token) bool { return slices.Contains(h.held, t) }

// Held returns the tokens on the host, each once for each holder. The caller only reads them.
func (h *Host) Held() []model.Token { return h.held }

// HasChosen reports whether some pod on the host has a token that was chosen for it.
func (h *Host) HasChosen() bool { return len(h.chosen) > 0 }

// Chosen reports whether a token was chosen for some planned pod, on any host.
func (s *State) Chosen(t model.Token) bool { return s.choosers[t] > 0 }

// hold adds n holders of a token to a host, or removes them.
func (s *State) hold(h *Host, t model.Token, n int) {
	resource := s.Tokens[t].Resource
	if resource != model.None && !h.Holds(t) {
		h.Free[resource]--
	}
	for ; n > 0; n-- {
		h.held = append(h.held, t)
	}
	for ; n < 0; n++ {
		at := slices.Index(h.held, t)
		h.held = slices.Delete(h.held, at, at+1)
	}
	if resource != model.None && !h.Holds(t) {
		h.Free[resource]++
	}
}

// requestOn returns a class's request with the room for those of its tokens that the host lacks. It
// is good until the next call.
func (s *State) requestOn(h *Host, c *model.Class) model.Vector {
	if len(c.Holds) == 0 {
		return c.Request
	}
	copy(s.scratch, c.Request)
	for _, t := range c.Holds {
		if resource := s.Tokens[t].Resource; resource != model.None && !h.Holds(t) {
			s.scratch[resource]++
		}
	}
	return s.scratch
}

// A choice is a token that a rule chose for a planned pod.
type choice struct {
	class *model.Class
	token model.Token
	first bool // of that pod's choices
}

// choose has the rules choose for so many new pods, one after the other.
func (s *State) choose(h *Host, c *model.Class, pods int) {
	for range pods {
		first := true
		for _, need := range c.Needs {
			choose := s.list[need.Rule].Choose
			if choose == nil {
				continue
			}
			s.picked = choose(s, need.ID, h, s.picked[:0])
			for _, t := range s.picked {
				s.record(change{op: opChoose, host: h, class: c, n: len(h.chosen)})
				s.insertChoice(h, len(h.chosen), choice{c, t, first})
				first = false
			}
		}
	}
}

// release gives up the choices of the latest pods of a class.
func (s *State) release(h *Host, c *model.Class, pods int) {
	for at := len(h.chosen) - 1; at >= 0 && pods > 0; at-- {
		if made := h.chosen[at]; made.class == c {
			s.record(change{op: opRelease, host: h, class: c, n: at, item: int32(made.token), first: made.first})
			s.deleteChoice(h, at)
			if made.first {
				pods--
			}
		}
	}
}

func (s *State) insertChoice(h *Host, at int, made choice) {
	h.chosen = slices.Insert(h.chosen, at, made)
	s.choosers[made.token]++
	s.hold(h, made.token, 1)
}

func (s *State) deleteChoice(h *Host, at int) {
	t := h.chosen[at].token
	h.chosen = slices.Delete(h.chosen, at, at+1)
	s.choosers[t]--
	s.hold(h, t, -1)
}

// KeepsNeeds reports whether the needs of a machine's pods would be met on another site as they are now.
func (s *State) KeepsNeeds(h *Host, site int) bool {
	for _, made := range h.chosen {
		if sites := s.Tokens[made.token].Sites; sites != nil && !sites.Has(site) {
			return false
		}
	}
	return !s.anyOpaque || site == h.Site || !slices.ContainsFunc(h.Seats, func(seat Seat) bool { return !s.byTokens(seat.Class.Profile) })
}
