package search

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// delicate reports whether a profile's pods must be inserted one by one: where each goes decides
// where others can, in a way that routing between cells does not capture.
func (p *planner) delicate(profile *model.Profile) bool {
	v := p.Variant(profile, 0)
	for i := range v.Narrow {
		if g := &v.Narrow[i]; g.Rule == model.Store || g.Rule == model.Spread && !g.Floor {
			return true
		}
	}
	return p.clings(profile) || len(p.cellsOf(v)) > mostCells
}

// A router settles the wide rules ahead of packing, by sending each pod to a cell in an order that
// those rules allow.
type router struct {
	*planner
	lots     []*lot
	reserved []reservation
	room     map[model.SetID]float64 // by cell: what its nodes have left, less what was sent there
	prices   map[model.SetID]float64 // by cell: the best price for its size
}

type reservation struct {
	lot  *lot
	site int
}

// A route is a cell that the pods of one class could be sent to.
type route struct {
	*cell
	lot      *lot
	most     int // pods that there could be room for
	tier     int
	stranded int // profiles that could not follow them there
}

func (p *planner) route(classes []*model.Class) []*lot {
	r := &router{planner: p, room: map[model.SetID]float64{}, prices: map[model.SetID]float64{}}
	type errand struct {
		class  *model.Class
		left   int
		routes map[*constraint.Variant][]*route
	}
	var errands []*errand
	for _, c := range classes {
		if p.cellsOf(p.Variant(c.Profile, 0)) != nil {
			errands = append(errands, &errand{c, p.Left[c.ID], map[*constraint.Variant][]*route{}})
		} else if v := r.relax(c, func(v *constraint.Variant) bool { return r.couldFit(c, v) }); v != nil {
			r.lots = append(r.lots, &lot{class: c, variant: v, sites: v.Sites, left: p.Left[c.ID]})
		}
	}
	// Preferences are given up only once waiting for other pods is of no more use.
	for _, strict := range []bool{true, false} {
		for progress := true; progress && !p.expired(); {
			progress = false
			for _, e := range errands {
				var best *route
				pick := func(v *constraint.Variant) bool {
					if e.routes[v] == nil {
						e.routes[v] = r.routes(e.class, v)
					}
					best = r.pick(e.routes[v], v)
					return best != nil
				}
				for ; e.left > 0; e.left-- {
					if strict && !p.loose {
						pick(p.Variant(e.class.Profile, 0))
					} else if v := r.relax(e.class, pick); v != nil {
						pick(v)
					}
					if best == nil {
						break
					}
					r.send(best)
					progress = true
				}
			}
			errands = slices.DeleteFunc(errands, func(e *errand) bool { return e.left == 0 })
		}
	}
	for _, held := range r.reserved {
		p.Reserve(held.lot.class.Profile, held.site, -held.lot.left)
	}
	return r.lots
}

func (r *router) relax(c *model.Class, test func(*constraint.Variant) bool) *constraint.Variant {
	if !r.loose {
		return r.Relax(c.Profile, test)
	}
	if v := r.Loosest(c.Profile); test(v) {
		return v
	}
	return nil
}

func (r *router) couldFit(c *model.Class, v *constraint.Variant) bool {
	return len(c.Preferences) == 0 || r.cheapest(c, v.Sites) != model.None ||
		slices.ContainsFunc(r.Hosts, func(h *constraint.Host) bool { return r.Admits(c, v, h) })
}

func (r *router) routes(c *model.Class, v *constraint.Variant) []*route {
	routes := []*route{}
	cells := r.cellsOf(v)
	if cells == nil { // with its preferences gone, it has no wide rule left
		cells = []*cell{{sites: v.Sites, nodes: slices.DeleteFunc(slices.Collect(v.Sites.All()), func(site int) bool { return !r.IsNode(site) })}}
	}
	for _, cell := range cells {
		to := &route{cell: cell, lot: &lot{class: c, variant: v, sites: cell.sites}, most: r.Left[c.ID]}
		if site := r.cheapest(c, cell.sites); site != model.None {
			to.tier = r.tier(site)
		} else {
			to.most = r.slots(c, v, cell)
		}
		for _, tally := range c.Counts {
			for _, follower := range r.followers[tally] {
				if !follower.Sites.Meets(cell.sites) {
					to.stranded++
				}
			}
		}
		r.survey(cell)
		routes = append(routes, to)
	}
	return routes
}

func (r *router) slots(c *model.Class, v *constraint.Variant, cell *cell) int {
	slots := 0
	for _, site := range cell.nodes {
		if h := r.Hosts[site]; h.Open && slots < r.Left[c.ID] && h.Free.Holds(c.Request) {
			slots += r.Takes(c, v, h, r.Left[c.ID])
		}
	}
	return slots
}

func (r *router) survey(c *cell) {
	id := c.sites.ID()
	if _, known := r.prices[id]; known {
		return
	}
	r.prices[id] = 0
	for _, site := range c.nodes {
		if h := r.Hosts[site]; h.Open && h.Free[model.Pods] > 0 {
			r.room[id] += 2 * max(0, min(float64(h.Free[model.CPU])*r.scale[model.CPU], float64(h.Free[model.Memory])*r.scale[model.Memory]))
		}
	}
	if len(r.offers) > 0 {
		for i, site := range r.offersIn(c.sites, r.offers) {
			if price := float64(r.Sites[site].Price) / (r.Sites[site].Room[:model.Memory+1].Worth(r.scale) + 1e-9); i == 0 || price < r.prices[id] {
				r.prices[id] = price
			}
		}
	}
}

func (r *router) pick(routes []*route, v *constraint.Variant) *route {
	var best *route
	for _, to := range routes {
		if to.lot.left < to.most && (best == nil || r.better(to, best)) && r.WideAllows(v, to.site) {
			best = to
		}
	}
	return best
}

func (r *router) better(a, b *route) bool {
	if a.stranded != b.stranded {
		return a.stranded < b.stranded
	}
	if a.lot.variant.Dropped != 0 && a.lot.left != b.lot.left { // even what is not kept may come close
		return a.lot.left < b.lot.left
	}
	if a.most != b.most && len(r.offers) == 0 {
		return a.most-a.lot.left > b.most-b.lot.left
	}
	roomA, roomB := r.room[a.sites.ID()], r.room[b.sites.ID()]
	if roomA > 0 || roomB > 0 {
		return roomA > roomB
	}
	return cmp.Or(a.tier-b.tier, cmp.Compare(r.prices[a.sites.ID()], r.prices[b.sites.ID()]), cmp.Compare(roomB, roomA)) < 0
}

func (r *router) send(to *route) {
	if to.lot.left == 0 {
		r.lots, r.reserved = append(r.lots, to.lot), append(r.reserved, reservation{to.lot, to.site})
	}
	to.lot.left++
	r.room[to.sites.ID()] -= r.size[to.lot.class.ID]
	r.Reserve(to.lot.class.Profile, to.site, 1)
}
