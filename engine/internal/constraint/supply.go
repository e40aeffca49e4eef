package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// Launchable gives the verdict of offering counts and limits on one more machine of an offer.
func (s *State) Launchable(site int) Refusal { return s.affordable(site, model.None) }

// affordable is Launchable for a machine that would take the place of one on another site.
func (s *State) affordable(site, replaced int) Refusal {
	offer := &s.Sites[site]
	var refund model.Vector
	sameStock := false
	if replaced != model.None {
		old := &s.Sites[replaced]
		if sameStock = old.Stock == offer.Stock; old.Pool == offer.Pool {
			refund = old.Charge
		}
	}
	if offer.Stock != model.None && s.stocks[offer.Stock] <= 0 && !sameStock {
		return Refusal{Rule: model.SoldOut, Limit: int64(s.Stocks[offer.Stock])}
	}
	for r, amount := range offer.Charge {
		left := s.headroom[offer.Pool][r]
		if refund != nil {
			left += refund[r]
		}
		if amount > left && amount > 0 {
			return Refusal{Rule: model.Limit, Item: r, Got: amount, Limit: left}
		}
	}
	return Refusal{}
}

// Headroom returns what a pool's limits still allow. The caller must not change it.
func (s *State) Headroom(pool int) model.Vector { return s.headroom[pool] }

// Stock returns how many machines of a scarce offering are left.
func (s *State) Stock(stock int) int { return s.stocks[stock] }

// Scarce reports whether launching an offer can keep another machine from being launched.
func (b *Book) Scarce(site int) bool {
	return b.Sites[site].Stock != model.None || len(b.Sites[site].Charge) > 0
}

func (s *State) buy(site, n int) {
	s.Steps++
	s.charge(site, n)
	if stock := s.Sites[site].Stock; stock != model.None {
		s.stocks[stock] -= n
	}
	tier, spend := s.Outlay(site)
	s.score.Spend[tier] += spend * int64(n)
	s.score.Machines += n
}

func (s *State) charge(site, n int) {
	if pool := s.Sites[site].Pool; pool != model.None {
		s.headroom[pool].Add(s.Sites[site].Charge, -n)
	}
}

// Load writes what the planned pods of a host take into load, and returns it.
func (s *State) Load(h *Host, load model.Vector) model.Vector {
	for r, room := range s.Sites[h.Site].Room {
		load[r] = room - h.Free[r]
	}
	return load
}

// StandsIn reports whether a machine could be another offer instead, with its pods and all else as
// they are, and with room for extra, which may be nil.
func (s *State) StandsIn(h *Host, site int, extra model.Vector) bool {
	s.Steps++
	old, offer := &s.Sites[h.Site], &s.Sites[site]
	if offer.Twin != old.Twin {
		return false
	}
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
			if value != model.None && !slices.Contains(values, value) && (v == nil || v.Sites.Has(site)) && s.StandsIn(h, site, need) {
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
		if !other.Room.Holds(load) || !s.StandsIn(h, site, nil) ||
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
