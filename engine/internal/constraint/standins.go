package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// Retypable reports whether a machine could become a twin offer, with its pods and all else as they
// are, and with room for extra, which may be nil.
func (s *State) Retypable(h *Host, site int, extra model.Vector) bool {
	return s.Sites[site].Twin == s.Sites[h.Site].Twin && s.carries(h, site, extra)
}

// standsIn is Retypable for any offer whose differences no rule between pods would notice, with one
// more pod of the variant, if that is not nil.
func (s *State) standsIn(h *Host, site int, v *Variant, extra model.Vector) bool {
	if v != nil && !v.Sites.Has(site) || !s.carries(h, site, extra) {
		return false
	}
	old, offer := &s.Sites[h.Site], &s.Sites[site]
	if old.Twin == offer.Twin {
		return true
	}
	differ, noticed := s.differences(h.Site, site)
	counted := func(p *model.Profile) bool {
		return slices.ContainsFunc(p.Counts, func(id int) bool { return differ[s.Tallies[id].Scope] })
	}
	reads := func(g model.Guard) bool { return differ[s.Tallies[g.Tally].Scope] }
	minds := func(v *Variant) bool {
		return v != nil && (counted(v.Profile) || slices.ContainsFunc(v.Wide, reads) || slices.ContainsFunc(v.Narrow, reads))
	}
	return !noticed && !minds(v) && slices.Equal(old.Residents, offer.Residents) &&
		!slices.ContainsFunc(old.Residents, func(c *model.Class) bool { return counted(c.Profile) }) &&
		!slices.ContainsFunc(h.Seats, func(seat Seat) bool { return minds(seat.Variant) })
}

type twinDifference struct {
	scopes  []bool
	noticed bool
}

// differences returns the scopes in which two offers differ, and whether even an empty machine's
// change from one to the other could upset a spread constraint.
func (s *State) differences(a, b int) (scopes []bool, noticed bool) {
	key := [2]int{s.Sites[a].Twin, s.Sites[b].Twin}
	d, known := s.twinDifferences[key]
	if known {
		return d.scopes, d.noticed
	}
	d.scopes = make([]bool, len(s.Scopes))
	for id, scope := range s.Scopes {
		d.scopes[id] = scope.Sites.Has(a) != scope.Sites.Has(b) || scope.Label.Of[a] != scope.Label.Of[b]
		unreckoned := func(site int) bool {
			return scope.Sites.Has(site) && !slices.Contains(s.watches[id].reckoned, scope.Label.Of[site])
		}
		d.noticed = d.noticed || d.scopes[id] && len(s.watches[id].knots) > 0 && (unreckoned(a) || unreckoned(b))
	}
	if s.twinDifferences == nil {
		s.twinDifferences = map[[2]int]twinDifference{}
	}
	s.twinDifferences[key] = d
	return d.scopes, d.noticed
}

// carries reports whether an offer could be had in a machine's place, and would hold its pods and extra.
func (s *State) carries(h *Host, site int, extra model.Vector) bool {
	s.Steps++
	old, offer := &s.Sites[h.Site], &s.Sites[site]
	for r, room := range offer.Room {
		load := old.Room[r] - h.Free[r]
		if extra != nil {
			load += extra[r]
		}
		if load > room {
			return false
		}
	}
	if s.affordable(site, h.Site).Refused() {
		return false
	}
	for i := range h.Seats {
		if !h.Seats[i].Variant.Sites.Has(site) {
			return false
		}
	}
	return s.KeepsLocalVolumes(h, site)
}

func (s *State) hasMinValues(h *Host) bool {
	return !s.IsNode(h.ID) && len(s.Pools[s.Sites[h.Site].Pool].MinValues) > 0
}

// Varied reports whether a machine has the stand-ins that its provisioner's minValues ask for.
func (s *State) Varied(h *Host) bool {
	return !s.hasMinValues(h) || !s.checkMinValues(h, nil, nil).Refused()
}

// checkMinValues asks whether enough offers could serve a machine with one more pod, if v is not nil.
func (s *State) checkMinValues(h *Host, v *Variant, need model.Vector) Refusal {
	offer := &s.Sites[h.Site]
	family := s.Families[offer.Family]
	for i, rule := range s.Pools[offer.Pool].MinValues {
		var buffer [8]int32
		values := append(buffer[:0], rule.Label.Of[h.Site])
		// The dearest are the likeliest to be large enough.
		for at := len(family) - 1; at >= 0 && len(values) < rule.Count; at-- {
			site := family[at]
			value := rule.Label.Of[site]
			if value != model.None && !slices.Contains(values, value) && s.standsIn(h, site, v, need) {
				values = append(values, value)
			}
		}
		if len(values) < rule.Count {
			return Refusal{Rule: model.MinTypes, Item: i, Got: int64(len(values)), Limit: int64(rule.Count)}
		}
	}
	return Refusal{}
}

// Alternatives returns offers that could stand in for a machine, cheapest first: so many, and any
// more that its provisioner's minValues call for.
func (s *State) Alternatives(h *Host, most int) []int {
	offer := &s.Sites[h.Site]
	rules := s.Pools[offer.Pool].MinValues
	values, unmet := make([][]int32, len(rules)), len(rules)
	for i, rule := range rules {
		values[i] = []int32{rule.Label.Of[h.Site]}
	}
	chosen, load := []int{h.Site}, s.Load(h, s.scratch)
	for _, site := range s.Families[offer.Family] {
		other := &s.Sites[site]
		if len(chosen) > most && unmet == 0 {
			break
		}
		if !other.Room.Holds(load) || !s.standsIn(h, site, nil, nil) ||
			slices.ContainsFunc(chosen, func(c int) bool {
				return s.Sites[c].Name == other.Name && s.Sites[c].CapacityType == other.CapacityType
			}) {
			continue
		}
		wanted := len(chosen) <= most
		for i, rule := range rules {
			if value := rule.Label.Of[site]; len(values[i]) < rule.Count && value != model.None && !slices.Contains(values[i], value) {
				if wanted, values[i] = true, append(values[i], value); len(values[i]) == rule.Count {
					unmet--
				}
			}
		}
		if wanted {
			chosen = append(chosen, site)
		}
	}
	return chosen[1:]
}
