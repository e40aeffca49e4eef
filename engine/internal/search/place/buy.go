package place

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// buy seats a pod on a machine made larger or on a new one, whichever adds less. It returns that machine, or nil.
func buy(p *work.Planner, c *model.Class, v *constraint.Variant) *constraint.Host {
	s, offers := p.State, p.Offers.In(v.Sites)
	site := firstToTake(s, c, v, offers)
	h := grow(p, c, v, offers, site)
	if h == nil && site != model.None {
		h = s.Launch(site)
		s.Add(h, c, v, 1)
	}
	return h
}

// firstToTake returns the first offer of which a new machine would take the pod, or None.
func firstToTake(s *constraint.State, c *model.Class, v *constraint.Variant, offers []int) int {
	var refused []int // twins, which say the same to every rule between pods
	mark := s.Mark()
	for _, site := range offers {
		offer := &s.Sites[site]
		if !offer.Room.Holds(c.Request) || slices.Contains(refused, offer.Twin) || s.Launchable(site).Refused() {
			continue
		}
		h, takes := s.Launch(site), false
		if r := s.Check(c, v, h); !r.Refused() {
			s.Add(h, c, v, 1)
			takes = s.Undisturbed(mark)
		} else if r.SameOnTwins() {
			refused = append(refused, offer.Twin)
		}
		s.Rollback(mark)
		if takes {
			return site
		}
	}
	s.Steps += len(offers) / tuning.LaunchOffersPerStep
	return model.None
}

// grow gives a machine a type that also holds the pod, if that adds less than launching the rival.
func grow(p *work.Planner, c *model.Class, v *constraint.Variant, offers []int, rival int) *constraint.Host {
	s, x := p.State, p.Index
	var best *constraint.Host
	bestSite, bestExtra := model.None, int64(0)
	if rival != model.None {
		bestExtra = s.Sites[rival].Price + 1
	}
	tried, machines := 0, s.Machines()
	for i := len(machines) - 1; i >= 0 && machines[i].ID >= p.Frozen && tried < tuning.GrowableMachines; i-- {
		h := machines[i]
		if !p.Movable(h) || rival != model.None && x.Tier(h.Site) != x.Tier(rival) || !s.Welcomes(v, h) {
			continue
		}
		tried++
		for _, site := range offers {
			extra := s.Sites[site].Price - s.Sites[h.Site].Price
			if x.Tier(site) != x.Tier(h.Site) || site == h.Site {
				continue
			}
			if extra >= bestExtra && (best != nil || rival != model.None) {
				break
			}
			if s.Retypable(h, site, c.Request) {
				best, bestSite, bestExtra = h, site, extra
				break
			}
		}
	}
	if best == nil {
		return nil
	}
	mark := s.Mark()
	s.Retype(best, bestSite)
	if s.Admits(c, v, best) {
		s.Add(best, c, v, 1)
		if s.Undisturbed(mark) {
			return best
		}
	}
	s.Rollback(mark)
	return nil
}
