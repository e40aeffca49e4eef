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
		q := p.on(base.Clone())
		if q.loose = w.loose; w.byLevel {
			q.constructByLevel(classes)
		} else {
			q.constructShortOf(classes, first)
		}
		q.loose = false
		if q.finish(classes); p.adopt(q) {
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
		if p.on(earlier).cheapest(c, c.Sites) == model.None { // otherwise it is not room that it lacks
			shortfall[arena(c)] += float64(earlier.Left[c.ID]) * p.size[c.ID]
		}
	}
	held := make([]int, len(p.Classes))
	for _, c := range slices.Backward(p.deserving(classes)) {
		if n := min(p.Left[c.ID], int(shortfall[arena(c)]/p.size[c.ID]+0.999)); n > 0 {
			shortfall[arena(c)] -= float64(n) * p.size[c.ID]
			held[c.ID] = n
			p.Want(c, -n)
		}
	}
	p.construct(classes)
	for _, c := range classes {
		p.Want(c, held[c.ID])
	}
}

// mostStages bounds the runs of constructByLevel. Beyond it, neighbouring levels share one.
const mostStages = 16

// constructByLevel serves each level as if the lower ones did not exist.
func (p *planner) constructByLevel(classes []*model.Class) {
	stride := (classes[len(classes)-1].Level-classes[0].Level)/mostStages + 1
	for len(classes) > 0 {
		top, rest := topLevels(classes, stride)
		p.constructMost(top)
		classes = rest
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
