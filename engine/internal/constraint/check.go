package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Refusal is why one host turned one class away. The zero value means it did not.
type Refusal struct {
	Rule model.Rule
	// Item says which: a resource, a port or claim of the class, a limit or minValues of the pool.
	Item int
	// Guard is the guard that refused, if one did. Item is then the host's domain, or None.
	Guard      *model.Guard
	Got, Limit int64
}

// Refused reports whether the host said no.
func (r Refusal) Refused() bool { return r.Rule != model.Accepted }

// Check gives the verdict on adding one pod to a host now.
func (s *State) Check(c *model.Class, v *Variant, h *Host) Refusal {
	if !h.Open || !v.Sites.Has(h.Site) {
		return screened(c.Profile, h.Site)
	}
	if r := s.checkHost(c, v, h); r.Refused() {
		return r
	}
	if r := s.checkGuards(v.Wide, s.placeOf(h)); r.Refused() {
		return r
	}
	return s.checkVariety(c, v, h)
}

// Admits is Check without the reason, and quick to say no.
func (s *State) Admits(c *model.Class, v *Variant, h *Host) bool {
	s.Steps++
	return h.Free.Holds(c.Request) && !s.Check(c, v, h).Refused()
}

// Welcomes reports whether the pods on and around a host allow one more of the variant, room aside.
func (s *State) Welcomes(v *Variant, h *Host) bool {
	at := s.placeOf(h)
	return !h.checkPorts(v.Profile).Refused() && !s.checkGuards(v.Narrow, at).Refused() && !s.checkGuards(v.Wide, at).Refused()
}

// Takes returns how many of want pods may join a host at once as far as the host alone is
// concerned. It may say fewer than could join one by one. The caller answers for the site and for
// the wide guards.
func (s *State) Takes(c *model.Class, v *Variant, h *Host, want int) int {
	s.Steps++
	if s.checkHost(c, v, h).Refused() || s.checkVariety(c, v, h).Refused() {
		return 0
	}
	if want == 1 || len(c.Ports) > 0 || len(c.Claims) > 0 || len(c.Shared) > 0 || s.hasMinValues(h) {
		return 1
	}
	want = min(want, h.Free.Times(c.Request))
	for i := range v.Narrow {
		want = min(want, s.slack(&v.Narrow[i], s.placeOf(h)))
	}
	return want
}

// Coexists checks the rules that no order of pods can change: room, ports, volumes and required
// anti-affinity. It leaves minValues to Valid.
func (s *State) Coexists(c *model.Class, v *Variant, h *Host) bool {
	s.Steps++
	if s.checkRoom(c, h).Refused() {
		return false
	}
	if v.PerHost > 0 && slices.ContainsFunc(h.Seats, func(seat Seat) bool { return seat.Variant == v && seat.Pods >= v.PerHost }) {
		return false
	}
	for _, guards := range [][]model.Guard{c.Guards, v.Narrow} {
		for i := range guards {
			if g := &guards[i]; g.Rule == model.AntiAffinity && s.checkGuard(g, s.placeOf(h)).Refused() {
				return false
			}
		}
	}
	return true
}

func (s *State) checkHost(c *model.Class, v *Variant, h *Host) Refusal {
	if r := s.checkRoom(c, h); r.Refused() || len(v.Narrow) == 0 {
		return r
	}
	return s.checkGuards(v.Narrow, s.placeOf(h))
}

func (s *State) checkRoom(c *model.Class, h *Host) Refusal {
	need := h.need(c, s.scratch)
	if r := h.Free.Lacks(need); r != model.None {
		return Refusal{Rule: model.Resources, Item: r, Got: need[r], Limit: h.Free[r]}
	}
	if r := h.checkPorts(c.Profile); r.Refused() {
		return r
	}
	return s.checkLocalVolumes(c, h)
}

func (s *State) checkVariety(c *model.Class, v *Variant, h *Host) Refusal {
	if !s.hasMinValues(h) {
		return Refusal{}
	}
	return s.checkMinValues(h, v, h.need(c, s.scratch))
}

func (h *Host) checkPorts(p *model.Profile) Refusal {
	for i, port := range p.Ports {
		for _, held := range h.ports {
			if port.Clashes(held) {
				return Refusal{Rule: model.HostPort, Item: i}
			}
		}
	}
	return Refusal{}
}

// screened names the first screen that the site fails. Item is None if it fails only a preference.
func screened(p *model.Profile, site int) Refusal {
	for i, screen := range p.Screens {
		if !screen.Sites.Has(site) {
			return Refusal{Rule: screen.Rule, Item: i, Got: Screened}
		}
	}
	return Refusal{Rule: model.NodeAffinity, Item: model.None, Got: Screened}
}

// Screened is a Refusal's Got when its Item is one of the profile's screens.
const Screened = -1
