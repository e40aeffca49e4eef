package search

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// construct places what it can of the classes' pods, with no regard to priority. A valid state stays valid.
func (p *planner) construct(classes []*model.Class) {
	classes = p.waiting(classes)
	if len(classes) == 0 {
		return
	}
	start, before := p.Mark(), slices.Clone(p.Left)
	var delicate, bulk []*model.Class
	verdicts := map[*model.Profile]bool{}
	for _, c := range classes {
		is, known := verdicts[c.Profile]
		if !known {
			is = p.delicate(c.Profile)
			verdicts[c.Profile] = is
		}
		if is {
			delicate = append(delicate, c)
		} else {
			bulk = append(bulk, c)
		}
	}
	hosts := len(p.Hosts)
	p.insertAll(delicate)
	mark := p.Mark()
	p.seatExpected(classes)
	lots := p.route(slices.DeleteFunc(bulk, func(c *model.Class) bool { return p.Left[c.ID] == 0 }))
	// Insertion has settled who goes with whom. Which machines they get is better decided with the rest.
	hasty := slices.DeleteFunc(slices.Clone(p.Hosts[hosts:]), func(h *constraint.Host) bool {
		return !h.Open || slices.ContainsFunc(h.Seats, func(s constraint.Seat) bool { return !p.clings(s.Class.Profile) })
	})
	p.pack(append(lots, p.unpack(hasty)...), p.Hosts)
	packed := p.Mark()
	p.Settle(mark)
	unsettled := p.Mark() != packed
	for id, left := range before {
		if p.Left[id] > left { // it upset pods that had a place
			p.Rollback(start)
			break
		}
	}
	p.insertAll(p.waiting(classes))
	if unsettled {
		p.downsizeAll()
	}
}

func (p *planner) downsizeAll() {
	for _, h := range p.Machines() {
		if p.movable(h) {
			p.downsize(h)
		}
	}
}

// seatExpected puts pods on the nodes that an earlier plan launched for them.
func (p *planner) seatExpected(classes []*model.Class) {
	var wanted []bool
	for site := range p.Nodes {
		for _, batch := range p.Nodes[site].Expected {
			if wanted == nil {
				wanted = make([]bool, len(p.Classes))
				for _, c := range classes {
					wanted[c.ID] = true
				}
			}
			h, room := p.Hosts[site], batch.Pods
			for _, c := range batch.Classes {
				for room > 0 && wanted[c.ID] && p.Left[c.ID] > 0 && h.Open {
					v := p.Relax(c.Profile, func(v *constraint.Variant) bool { return v.Sites.Has(site) && p.Takes(c, v, h, 1) > 0 })
					if v == nil {
						break
					}
					p.Add(h, c, v, 1)
					room--
				}
			}
		}
	}
}

// pack seats lots on the hosts, and then on new machines. It minds only the rules of one host.
func (p *planner) pack(lots []*lot, hosts []*constraint.Host) {
	p.topUp(lots, hosts)
	// Pods that only a lighter provisioner can take go first, so that others may share their machines.
	for len(p.offers) > 0 && !p.expired() {
		tier, own := p.lightest(lots)
		if len(own) == 0 {
			return
		}
		k := p.newPacker(own, p.offersOf(tier))
		if p.patterns > 0 {
			k.launchPatterns(p.patterns)
		}
		if k.run(); len(k.launched) == 0 {
			lots = without(lots, own)
		}
		p.topUp(lots, k.launched)
	}
}

// without returns the lots that are not in part, which lists some of them in the same order.
func without(lots, part []*lot) []*lot {
	var rest []*lot
	for _, l := range lots {
		if len(part) > 0 && part[0] == l {
			part = part[1:]
		} else {
			rest = append(rest, l)
		}
	}
	return rest
}

// offersOf returns the planner's offers of one tier.
func (p *planner) offersOf(tier int) []int {
	if p.Tiers == 1 {
		return p.offers
	}
	key := tierKey{&p.offers[0], tier}
	if p.tiers[key] == nil {
		p.tiers[key] = slices.DeleteFunc(slices.Clone(p.offers), func(site int) bool { return p.tier(site) != tier })
	}
	return p.tiers[key]
}

// lightest returns the lots that need the lightest tier that any does.
func (p *planner) lightest(lots []*lot) (tier int, own []*lot) {
	for _, l := range lots {
		if l.left == 0 {
			continue
		}
		switch site := p.cheapest(l.class, l.sites); {
		case site == model.None || p.tier(site) < tier:
		case p.tier(site) > tier:
			tier, own = p.tier(site), append(own[:0], l)
		default:
			own = append(own, l)
		}
	}
	return tier, own
}

// topUp fills the hosts' spare room: initialised nodes first, and of equals the tightest, which
// leaves wide room for large pods.
func (p *planner) topUp(lots []*lot, hosts []*constraint.Host) {
	var classes []*model.Class
	for _, l := range lots {
		if l.left > 0 {
			classes = append(classes, l.class)
		}
	}
	type ranked struct {
		host  *constraint.Host
		stage int
		room  float64
	}
	var order []ranked
	smallest := leastRequest(classes)
	for _, h := range hosts {
		if smallest == nil || !h.Open || !h.Free.Holds(smallest) {
			continue
		}
		r := ranked{host: h, room: min(float64(h.Free[model.CPU])*p.scale[model.CPU], float64(h.Free[model.Memory])*p.scale[model.Memory])}
		if !p.IsNode(h.ID) {
			r.stage = 2
		} else if p.Nodes[h.ID].Starting {
			r.stage = 1
		}
		order = append(order, r)
	}
	if len(order) == 0 {
		return
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(a.stage-b.stage, cmp.Compare(a.room, b.room), a.host.ID-b.host.ID)
	})
	hosts = make([]*constraint.Host, len(order))
	for i, r := range order {
		hosts[i] = r.host
	}
	f := p.newFiller(lots, p.everywhere)
	if p.unitPrice != nil {
		for _, a := range f.aisles {
			copy(a.price, p.unitPrice)
		}
	}
	f.fillHosts(hosts, p.crowding(f.stock))
}

// crowding returns the lots that would force more machines to be launched than their pods could
// fill. Room that is there already saves most when it goes to them.
func (p *planner) crowding(s *stock) []*lot {
	const most = 16
	largest, total := 0.0, 0.0
	for _, site := range p.offers {
		largest = max(largest, p.Sites[site].Room[:model.Memory+1].Worth(p.scale))
	}
	for _, a := range s.aisles {
		total += dot(a.demand[:model.Memory+1], p.scale)
	}
	lots := slices.DeleteFunc(slices.Clone(s.capped), func(l *lot) bool { return l.crowd.need() < 2 || l.crowd.need()*largest < total })
	sortByNeed(lots)
	return lots[:min(len(lots), most)]
}
