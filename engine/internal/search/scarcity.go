package search

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A way is how a first plan is made when not every pod can have a place.
type way struct {
	byLevel bool // else all levels at once, with the least deserving pods held back
	loose   bool
}

// build makes a first plan for all pods left. When some get no place it tries the other ways given,
// since then it matters who is served first. It returns the one that did best, if any gained.
func (p *planner) build(ways []way) (best []way) {
	classes := p.waiting(p.Classes)
	base := p.Clone()
	p.construct(classes)
	p.rescue(classes)
	first := p.State
	for _, w := range ways {
		if p.Unplaced() == 0 || p.expired() {
			break
		}
		if w.loose && !slices.ContainsFunc(classes, func(c *model.Class) bool { return len(c.Preferences) > 0 }) ||
			w.byLevel && classes[0].Level == classes[len(classes)-1].Level {
			continue
		}
		q := *p
		if q.State, q.loose = base.Clone(), w.loose; w.byLevel {
			q.constructByLevel(classes)
		} else {
			q.constructShortOf(classes, first)
		}
		q.loose = false
		if q.finish(classes); p.adopt(&q) {
			best = []way{w}
		}
	}
	return best
}

var allWays = []way{{}, {byLevel: true}, {loose: true}, {byLevel: true, loose: true}}

// finish places whatever still fits, the most important and then the smallest first.
func (p *planner) finish(classes []*model.Class) {
	p.insertAll(p.deserving(classes))
	p.rescue(classes)
}

func (p *planner) deserving(classes []*model.Class) []*model.Class {
	classes = p.waiting(classes)
	slices.SortStableFunc(classes, func(a, b *model.Class) int { return cmp.Or(a.Level-b.Level, cmp.Compare(p.size[a.ID], p.size[b.ID])) })
	return classes
}

// constructShortOf holds back as much as an earlier attempt could not place, but takes it from the
// least important and the largest pods, which leaves the most with a place. Pods compete only if
// they may use the same sites.
func (p *planner) constructShortOf(classes []*model.Class, earlier *constraint.State) {
	shortfall := map[model.SetID]float64{}
	arena := func(c *model.Class) model.SetID { return p.suited(c, c.Sites).ID() }
	for _, c := range classes {
		if p.cheapestOn(earlier, c) == model.None { // otherwise it is not room that it lacks
			shortfall[arena(c)] += float64(earlier.Left[c.ID]) * p.size[c.ID]
		}
	}
	var held []model.Batch
	for _, c := range slices.Backward(p.deserving(classes)) {
		if n := min(p.Left[c.ID], int(shortfall[arena(c)]/p.size[c.ID]+0.999)); n > 0 {
			shortfall[arena(c)] -= float64(n) * p.size[c.ID]
			held = append(held, model.Batch{Classes: []*model.Class{c}, Pods: n})
			p.Want(c, -n)
		}
	}
	p.construct(classes)
	for _, batch := range held {
		p.Want(batch.Classes[0], batch.Pods)
	}
}

func (p *planner) cheapestOn(s *constraint.State, c *model.Class) int {
	q := *p
	q.State = s
	return q.cheapest(c, c.Sites)
}

// mostStages bounds the runs of constructByLevel. Beyond it, neighbouring levels share one.
const mostStages = 16

// constructByLevel serves each level as if the lower ones did not exist.
func (p *planner) constructByLevel(classes []*model.Class) {
	stride := (classes[len(classes)-1].Level-classes[0].Level)/mostStages + 1
	for len(classes) > 0 {
		end := 1
		for end < len(classes) && classes[end].Level < classes[0].Level+stride {
			end++
		}
		p.constructMost(classes[:end])
		classes = classes[end:]
	}
}

// constructMost is construct with a second attempt if pods are left.
func (p *planner) constructMost(classes []*model.Class) {
	again := p.fork()
	if p.construct(classes); len(p.waiting(classes)) > 0 {
		again.constructShortOf(classes, p.State)
		again.finish(classes)
		p.adopt(again)
	}
}

// rescue places pods whose partners have all ended up where they cannot follow, by moving one partner.
func (p *planner) rescue(classes []*model.Class) {
	for _, c := range p.waiting(classes) {
		for _, g := range c.Guards {
			if g.Rule != model.Affinity || c.Gang != model.None {
				continue
			}
			for p.Left[c.ID] > 0 && !p.expired() && p.bringPartner(c, g.Tally) {
				p.insertAll([]*model.Class{c})
			}
		}
	}
}

func (p *planner) bringPartner(c *model.Class, tally int) bool {
	const mostTries = 8
	v, before, tries := p.Loosest(c.Profile), p.Score(), 0
	for _, from := range p.Hosts {
		if !p.IsNode(from.ID) && !p.movable(from) || from.Evicted != nil {
			continue
		}
		for i := range from.Seats {
			partner := from.Seats[i]
			if !slices.Contains(partner.Class.Counts, tally) {
				continue
			}
			if tries++; tries > mostTries {
				return false
			}
			mark := p.Mark()
			if p.Remove(from, partner.Class, partner.Variant, 1); len(from.Seats) == 0 && p.movable(from) {
				p.Close(from)
			}
			if p.seatPair(partner, c, v) && p.Compare(before) < 0 && p.Valid(mark) {
				return true
			}
			p.Rollback(mark)
		}
	}
	return false
}

// seatPair seats a partner and its follower on one host.
func (p *planner) seatPair(partner constraint.Seat, c *model.Class, v *constraint.Variant) bool {
	both := slices.Clone(c.Request)
	both.Add(partner.Class.Request, 1)
	mark := p.Mark()
	try := func(h *constraint.Host) bool {
		if p.Admits(partner.Class, partner.Variant, h) {
			if p.Add(h, partner.Class, partner.Variant, 1); p.Admits(c, v, h) {
				p.Add(h, c, v, 1)
				return true
			}
		}
		p.Rollback(mark)
		return false
	}
	for _, h := range p.Hosts {
		if h.Open && h.Free.Holds(both) && try(h) {
			return true
		}
	}
	return slices.ContainsFunc(p.offers, func(site int) bool {
		return v.Sites.Has(site) && p.Sites[site].Room.Holds(both) && !p.Launchable(site).Refused() && try(p.Launch(site))
	})
}
