package constraint

import "github.com/stowage-project/stowage/engine/internal/model"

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

// LoadWith returns the load that a host would have with one more pod, its shared volumes included.
func (s *State) LoadWith(h *Host, c *model.Class) model.Vector {
	load := s.Load(h, make(model.Vector, len(s.Resources)))
	load.Add(h.need(c, s.scratch), 1)
	return load
}
