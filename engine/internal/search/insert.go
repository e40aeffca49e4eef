package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// An inserter places pods one at a time under every rule, so that a valid plan stays valid. It finds
// a place whenever one exists, on a host or on one more machine, but packs without foresight.
type inserter struct {
	*planner
	hosts    []*constraint.Host // those with room for something, in the order to try them
	smallest model.Vector
	passed   map[seatKey]int // how many of them a kind of pod has found no place on
}

type seatKey struct {
	class   *model.Class
	variant *constraint.Variant
}

// growable is how many machines are considered for a larger type before one is launched.
const growable = 12

func (p *planner) newInserter(classes []*model.Class) *inserter {
	in := &inserter{planner: p, smallest: leastRequest(classes), passed: map[seatKey]int{}}
	for _, stage := range []func(*constraint.Host) bool{
		func(h *constraint.Host) bool { return p.IsNode(h.ID) && !p.Nodes[h.ID].Starting },
		func(h *constraint.Host) bool { return !p.IsNode(h.ID) || p.Nodes[h.ID].Starting },
	} {
		for _, h := range p.Hosts {
			if h.Open && stage(h) && h.Free.Holds(in.smallest) {
				in.hosts = append(in.hosts, h)
			}
		}
	}
	return in
}

// leastRequest returns the least that any of the classes asks of each resource.
func leastRequest(classes []*model.Class) model.Vector {
	var least model.Vector
	for _, c := range classes {
		least = lesser(least, c.Request)
	}
	return least
}

// lesser lowers least, which may be nil, to no more than request.
func lesser(least, request model.Vector) model.Vector {
	if least == nil {
		return slices.Clone(request)
	}
	for r, amount := range request {
		least[r] = min(least[r], amount)
	}
	return least
}

// insertAll places pods of the classes, in their order, until no more can be. After each success it
// starts on the failed ones again, since a pod may wait for a partner or for a domain to fill.
func (p *planner) insertAll(classes []*model.Class) {
	if len(classes) == 0 {
		return
	}
	in := p.newInserter(classes)
	for progress := true; progress; {
		progress = false
		triedGang := map[int]bool{}
		for _, c := range classes {
			if c.Gang != model.None && !p.Whole(c.Gang) {
				if !triedGang[c.Gang] && p.Left[c.ID] > 0 && in.insertGang(c.Gang) {
					progress = true
				}
				if triedGang[c.Gang] = true; !p.Whole(c.Gang) {
					continue
				}
			}
			for p.Left[c.ID] > 0 && !p.expired() && in.insert(c) {
				progress = true
			}
		}
		// Only a rule between pods can be met later that is not met now.
		progress = progress && slices.ContainsFunc(classes, func(c *model.Class) bool {
			return p.Left[c.ID] > 0 && (len(c.Guards) > 0 || c.Gang != model.None || p.anyScarce)
		})
	}
}

// insertEvery places all pods of the classes, and gives up as soon as it is clear that it cannot.
func (in *inserter) insertEvery(classes []*model.Class) {
	for before := -1; before != in.Unplaced(); {
		before = in.Unplaced()
		for _, c := range classes {
			for in.Left[c.ID] > 0 {
				if in.insert(c) {
					continue
				}
				if len(c.Guards) == 0 {
					return
				}
				break
			}
		}
	}
}

// prune forgets the hosts that are gone or full, and what was learnt of the others.
func (in *inserter) prune() {
	in.hosts = slices.DeleteFunc(in.hosts, func(h *constraint.Host) bool { return !h.Open || !h.Free.Holds(in.smallest) })
	clear(in.passed)
}

// insertGang places a gang's minimum, or nothing.
func (in *inserter) insertGang(gang int) bool {
	mark := in.Mark()
	if in.fillGang(gang); in.Whole(gang) {
		return true
	}
	in.undo(mark)
	return false
}

// fillGang places members until the gang is whole or no more fit: first those of roles with a
// minimum, and the smallest first.
func (in *inserter) fillGang(gang int) {
	members := in.waiting(in.members[gang])
	slices.Reverse(members)
	for progress := true; progress; {
		progress = false
		for _, quota := range []int{1, 0} {
			for _, c := range members {
				for len(c.Quotas) > quota && in.Short(c.Quotas[quota]) && in.Left[c.ID] > 0 && !in.expired() && in.insert(c) {
					progress = true
				}
			}
		}
	}
}

func (in *inserter) undo(mark constraint.Mark) {
	in.Rollback(mark)
	clear(in.passed)
}

// insert places one pod, with as many of its preferences as can be kept.
func (in *inserter) insert(c *model.Class) bool {
	if len(c.Preferences) == 0 || in.loose {
		return in.place(c, in.Loosest(c.Profile))
	}
	if in.place(c, in.Variant(c.Profile, 0)) {
		return true
	}
	v := in.Relax(c.Profile, func(v *constraint.Variant) bool {
		defer in.Rollback(in.Mark())
		hosts := len(in.hosts)
		defer func() { in.hosts = in.hosts[:hosts] }()
		return v.Dropped != 0 && in.place(c, v)
	})
	return v != nil && in.place(c, v)
}

func (in *inserter) place(c *model.Class, v *constraint.Variant) bool {
	if h := in.find(c, v); h != nil {
		in.Add(h, c, v, 1)
		return true
	}
	return len(in.offers) > 0 && in.buy(c, v)
}

func (in *inserter) find(c *model.Class, v *constraint.Variant) *constraint.Host {
	key := seatKey{c, v}
	start := min(in.passed[key], len(in.hosts))
	for i := start; i < len(in.hosts); i++ {
		if in.Admits(c, v, in.hosts[i]) {
			in.passed[key] = i
			return in.hosts[i]
		}
	}
	if v.Ordered() { // a host that said no may say yes now
		for i, h := range in.hosts[:start] {
			if in.Admits(c, v, h) {
				in.passed[key] = i
				return h
			}
		}
	}
	in.passed[key] = len(in.hosts)
	return nil
}

// buy seats a pod on a machine made larger or on a new one, whichever adds less.
func (in *inserter) buy(c *model.Class, v *constraint.Variant) bool {
	offers := in.offersIn(v.Sites, in.offers)
	mark := in.Mark()
	launched := in.launch(c, v, offers)
	site := model.None
	if launched != nil {
		site = launched.Site
		in.Rollback(mark)
	}
	h := in.grow(c, v, offers, site)
	if h == nil && site != model.None {
		h = in.Launch(site)
		in.Add(h, c, v, 1)
	}
	if h != nil {
		in.hosts = append(in.hosts, h)
	}
	return h != nil
}

// launch opens the first offer that takes the pod, and seats it there.
func (p *planner) launch(c *model.Class, v *constraint.Variant, offers []int) *constraint.Host {
	var refused []int // twins, which say the same to every rule between pods
	mark := p.Mark()
	for _, site := range offers {
		offer := &p.Sites[site]
		if !offer.Room.Holds(c.Request) || slices.Contains(refused, offer.Twin) || p.Launchable(site).Refused() {
			continue
		}
		h := p.Launch(site)
		if r := p.Check(c, v, h); !r.Refused() {
			if p.Add(h, c, v, 1); p.Undisturbed(mark) {
				return h
			}
		} else if r.Guard != nil || r.Rule == model.HostPort {
			refused = append(refused, offer.Twin)
		}
		p.Rollback(mark)
	}
	p.Steps += len(offers) / 4
	return nil
}

// grow gives a machine a type that also holds the pod, if that adds less than launching the rival.
func (in *inserter) grow(c *model.Class, v *constraint.Variant, offers []int, rival int) *constraint.Host {
	var best *constraint.Host
	bestSite, bestExtra := model.None, int64(0)
	if rival != model.None {
		bestExtra = in.Sites[rival].Price + 1
	}
	tried, machines := 0, in.Machines()
	for i := len(machines) - 1; i >= 0 && tried < growable; i-- {
		h := machines[i]
		if !in.movable(h) || rival != model.None && in.tier(h.Site) != in.tier(rival) || !in.Welcomes(v, h) {
			continue
		}
		tried++
		for _, site := range offers {
			extra := in.Sites[site].Price - in.Sites[h.Site].Price
			if in.tier(site) != in.tier(h.Site) || site == h.Site {
				continue
			}
			if extra >= bestExtra && (best != nil || rival != model.None) {
				break
			}
			if in.Retypable(h, site, c.Request) {
				best, bestSite, bestExtra = h, site, extra
				break
			}
		}
	}
	if best == nil {
		return nil
	}
	mark := in.Mark()
	if in.Retype(best, bestSite); in.Admits(c, v, best) {
		if in.Add(best, c, v, 1); in.Undisturbed(mark) {
			return best
		}
	}
	in.Rollback(mark)
	return nil
}

// downsize gives a machine the best offer that holds its pods.
func (p *planner) downsize(h *constraint.Host) {
	if len(p.offers) == 0 || len(h.Seats) == 0 {
		return
	}
	tier, price := p.tier(h.Site), p.Sites[h.Site].Price
	mark := p.Mark()
	for _, site := range p.offersIn(h.Seats[0].Variant.Sites, p.offers) {
		if p.tier(site) >= tier && (p.tier(site) > tier || p.Sites[site].Price >= price) {
			return
		}
		if p.Retypable(h, site, nil) {
			if p.Retype(h, site); p.Undisturbed(mark) {
				return
			}
			p.Rollback(mark)
		}
	}
}
