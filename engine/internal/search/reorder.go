package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// insertEarly places pods that are refused as the last to arrive, but would be accepted ahead of
// some that have a place. Each try looks for a whole order, so there are only so many.
func (p *planner) insertEarly(classes []*model.Class) {
	tries := 1000
	for _, c := range classes {
		v := p.Loosest(c.Profile)
		for p.Tangled(v) && (c.Gang == model.None || p.Whole(c.Gang)) && p.Left[c.ID] > 0 && tries > 0 && !p.expired() {
			if !p.seatInAnyOrder(c, v, &tries) {
				break
			}
		}
	}
}

func (p *planner) seatInAnyOrder(c *model.Class, v *constraint.Variant, tries *int) bool {
	const mostEach = 40
	mark, left := p.Mark(), mostEach
	try := func(h *constraint.Host) bool {
		if p.Coexists(c, v, h) {
			left, *tries = left-1, *tries-1
			if p.Add(h, c, v, 1); p.Valid(mark) {
				return true
			}
		}
		p.Rollback(mark)
		return false
	}
	for _, h := range p.Hosts {
		if left > mostEach/2 && h.Open && v.Sites.Has(h.Site) && h.Free.Holds(c.Request) && try(h) {
			return true
		}
	}
	var twins []int
	for _, site := range p.offers {
		offer := &p.Sites[site]
		if left == 0 || !v.Sites.Has(site) || !offer.Room.Holds(c.Request) || slices.Contains(twins, offer.Twin) || p.Launchable(site).Refused() {
			continue
		}
		if try(p.Launch(site)) {
			return true
		}
		if len(p.Pools[offer.Pool].MinValues) == 0 {
			twins = append(twins, offer.Twin)
		}
	}
	return false
}
