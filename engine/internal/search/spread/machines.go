package spread

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/roster"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// rezone launches machines in other zones where that spreads their pods, or evens out the machines at no loss.
// For exposed pods it pays up to a premium, which is a share of the machine's price. It reports whether any moved.
func (d *spreader) rezone(premium float64) (moved bool) {
	s := d.state
	if len(s.Zone.Values) < 2 || premium > 0 && d.Allowance == 0 {
		return false
	}
	machines := map[int]int{} // by zone
	for _, h := range s.Machines() {
		if h.Open {
			machines[d.zoneOf(h.Site)]++
		}
	}
	for _, h := range s.Machines() {
		pods, zone := d.roster.Of(h), d.zoneOf(h.Site)
		if !h.Open || d.planner.Expired() || slices.ContainsFunc(pods, fixed) ||
			premium > 0 && !slices.ContainsFunc(pods, func(p *roster.Pod) bool { return d.exposedByZone(p, h) }) {
			continue
		}
		price := s.Sites[h.Site].Price
		for _, to := range d.elsewhere(h, min(d.Allowance, int64(premium*float64(price))), machines) {
			extra := s.Sites[to.site].Price - price
			if evens := to.gain == 0 && extra == 0 && machines[to.zone]+1 < machines[zone]; (to.gain > 0 || evens) && d.relaunch(h, to.site) {
				d.Allowance, moved = d.Allowance-extra, true
				machines[zone]--
				machines[to.zone]++
				break
			}
		}
	}
	return moved
}

type destination struct {
	site, zone int
	gain       int64
}

// elsewhere returns, best first, the cheapest offer of each other zone that would hold a machine's pods for at most so much more.
func (d *spreader) elsewhere(h *constraint.Host, extra int64, machines map[int]int) []destination {
	s := d.state
	own, load := &s.Sites[h.Site], s.Load(h, d.net)
	from, _ := slices.BinarySearchFunc(s.ByPrice, own.Price, func(site int32, price int64) int { return cmp.Compare(s.Sites[site].Price, price) })
	var found []destination
	last := own.Price
	for _, next := range s.ByPrice[from:] {
		site := int(next)
		if price := s.Sites[site].Price; price > own.Price+extra || len(found) == len(s.Zone.Values)-1 && price > last {
			break
		}
		last = s.Sites[site].Price
		offer, zone := &s.Sites[site], d.zoneOf(site)
		like := offer.Pool == own.Pool && offer.InstanceType == own.InstanceType
		if offer.Zone == own.Zone || offer.CapacityType != own.CapacityType || !like && !d.Reshape ||
			d.planner.Index.Tier(site) != d.planner.Index.Tier(h.Site) || !offer.Room.Holds(load) ||
			slices.ContainsFunc(h.Seats, func(seat constraint.Seat) bool { return !seat.Variant.Sites.Has(site) }) {
			continue
		}
		switch at := slices.IndexFunc(found, func(other destination) bool { return other.zone == zone }); {
		case at < 0:
			found = append(found, destination{site: site, zone: zone})
		case like && offer.Price == s.Sites[found[at].site].Price:
			found[at].site = site
		}
	}
	for _, p := range d.roster.Of(h) {
		if len(found) > 0 && d.counted(p.Group) {
			left := d.in(p.Group, d.zoneOf(h.Site)) - d.in(p.Group, h.ID)
			for i := range found {
				found[i].gain += d.weight[p.Group] * int64(left-d.in(p.Group, found[i].zone))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b destination) int {
		return cmp.Or(cmp.Compare(s.Sites[a.site].Price, s.Sites[b.site].Price), cmp.Compare(b.gain, a.gain), machines[a.zone]-machines[b.zone])
	})
	return found
}

// relaunch makes a machine another offer, with the same pods, if the plan stays valid.
func (d *spreader) relaunch(h *constraint.Host, site int) bool {
	s := d.state
	mark, seats, zone := s.Mark(), slices.Clone(h.Seats), d.zoneOf(h.Site)
	valid := s.Undisturbed
	if slices.ContainsFunc(seats, func(seat constraint.Seat) bool { return d.upsetsOrder(seat.Variant, h.Site, site) }) {
		if valid = s.Valid; d.spent() { // that looks at every host
			return false
		}
	}
	s.Close(h) // its entry is the next to be used
	if s.Launchable(site).Refused() || !work.Reseat(s, s.Launch(site), seats) || !s.Sound(h) || !valid(mark) {
		s.Rollback(mark)
		return false
	}
	for _, p := range d.roster.Of(h) {
		if d.counted(p.Group) {
			d.inZone[p.Group*d.zones+^zone]--
			d.inZone[p.Group*d.zones+^d.zoneOf(site)]++
		}
	}
	return true
}

// split has smaller machines take the place of those that hold much of a workload, and reports whether any did.
func (d *spreader) split() (changed bool) {
	s := d.state
	for failures, queue := 0, slices.Clone(s.Machines()); len(queue) > 0 && failures < tuning.SplitFailures && !d.spent(); queue = queue[1:] {
		h, crowds, extra := queue[0], false, int64(0)
		for _, p := range d.roster.Of(h) {
			if d.crowds(p) && !fixed(p) {
				crowds = true
				if d.exposed(p, h.ID) {
					extra = d.Allowance
				}
			}
		}
		if !crowds {
			continue
		}
		if parts := d.divide(h, extra); parts != nil {
			queue, changed = append(queue, parts...), true
		} else {
			failures++
		}
	}
	return changed
}

// divide packs a machine's pods on cheaper ones of its provisioner that together cost at most so much more, and
// returns those if the pods are then better spread.
func (d *spreader) divide(h *constraint.Host, extra int64) []*constraint.Host {
	s, own, zone := d.state, &d.state.Sites[h.Site], d.zoneOf(h.Site)
	p := d.planner.WithOffers(d.planner.Offers.Where(func(site int) bool { return s.Sites[site].Pool == own.Pool && s.Sites[site].Price < own.Price }))
	p.Tactics = work.Tactics{Trials: tuning.DefaultTrials}
	mark, unplaced, pods := s.Mark(), s.Unplaced(), slices.Clone(d.roster.Of(h))
	place.Pack(p, lots.Unpack(p, []*constraint.Host{h}), nil)
	touched := s.Touched(mark)
	parts, price := slices.DeleteFunc(slices.Clone(touched), func(h *constraint.Host) bool { return !h.Open }), int64(0)
	for _, part := range parts {
		price += s.Sites[part.Site].Price
	}
	if s.Unplaced() > unplaced || price > own.Price+extra || slices.ContainsFunc(parts, func(h *constraint.Host) bool { return !d.needed(h) }) ||
		!s.Valid(mark) {
		s.Rollback(mark)
		return nil
	}
	for _, pod := range pods {
		d.join(pod.Group, h.ID, zone, -1)
	}
	d.roster.Follow(s, touched)
	d.joinAll(pods, 1)
	d.exchangeAmong(parts)
	hostOf := map[int]int{} // by group
	if slices.ContainsFunc(pods, func(pod *roster.Pod) bool {
		other, seen := hostOf[pod.Group]
		hostOf[pod.Group] = pod.Host
		return seen && other != pod.Host && d.counted(pod.Group)
	}) {
		d.Allowance -= max(0, price-own.Price)
		return parts
	}
	d.joinAll(pods, -1)
	s.Rollback(mark)
	d.roster.Follow(s, touched)
	d.joinAll(pods, 1)
	return nil
}

func (d *spreader) joinAll(pods []*roster.Pod, n int32) {
	for _, p := range pods {
		d.join(p.Group, p.Host, d.zoneOf(d.state.Hosts[p.Host].Site), n)
	}
}
