package place

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A Strategy is how a first plan is made when not every pod can have a place.
type Strategy struct {
	byLevel bool // else all levels at once, with the least deserving pods held back
	loose   bool
}

// Strategies lists them all.
var Strategies = []Strategy{{}, {byLevel: true}, {loose: true}, {byLevel: true, loose: true}}

// Build makes a first plan for all pods left. When some get no place it tries the strategies given,
// since then it matters who is served first, and may replace the planner's state. It returns the one
// that did best, if any gained. Base has the planner's state as it is now.
func Build(p *work.Planner, base func() *work.Planner, strategies []Strategy) (best []Strategy) {
	classes := p.Waiting(p.State.Classes)
	Construct(p, classes)
	Rescue(p, classes)
	first := p.State
	for _, strategy := range strategies {
		if p.State.Unplaced() == 0 || p.Expired() {
			break
		}
		if strategy.loose && !slices.ContainsFunc(classes, func(c *model.Class) bool { return len(c.Preferences) > 0 }) ||
			strategy.byLevel && classes[0].Level == classes[len(classes)-1].Level {
			continue
		}
		q := p.On(base().State.Clone())
		q.Tactics.Loose = strategy.loose
		if strategy.byLevel {
			constructByLevel(q, classes)
		} else {
			constructShortOf(q, classes, first)
		}
		q.Tactics.Loose = false
		finish(q, classes)
		if p.Adopt(q) {
			best = []Strategy{strategy}
		}
	}
	return best
}

// finish places whatever still fits, the most important and then the smallest first.
func finish(p *work.Planner, classes []*model.Class) {
	InsertAll(p, p.Deserving(classes))
	Rescue(p, classes)
}

// constructShortOf holds back as much as an earlier attempt could not place, but takes it from the
// least important and the largest pods, which leaves the most with a place. Pods compete only if
// they may use the same sites.
func constructShortOf(p *work.Planner, classes []*model.Class, earlier *constraint.State) {
	s, size, lack := p.State, p.Index.Size, map[model.SetID]float64{}
	sites := func(c *model.Class) model.SetID { return p.Index.Suited(c, c.Sites).ID() }
	for _, c := range classes {
		if p.On(earlier).Cheapest(c, c.Sites) == model.None { // otherwise it is not room that it lacks
			lack[sites(c)] += float64(earlier.Left[c.ID]) * size[c.ID]
		}
	}
	held := make([]int, len(s.Classes))
	for _, c := range slices.Backward(p.Deserving(classes)) {
		if n := min(s.Left[c.ID], int(lack[sites(c)]/size[c.ID]+tuning.HoldBackRounding)); n > 0 {
			lack[sites(c)] -= float64(n) * size[c.ID]
			held[c.ID] = n
			s.Want(c, -n)
		}
	}
	Construct(p, classes)
	for _, c := range classes {
		s.Want(c, held[c.ID])
	}
}

// constructByLevel serves each level as if the lower ones did not exist.
func constructByLevel(p *work.Planner, classes []*model.Class) {
	stride := (classes[len(classes)-1].Level-classes[0].Level)/tuning.MostStages + 1
	for len(classes) > 0 {
		top, rest := work.TopLevels(classes, stride)
		ConstructMost(p, top)
		classes = rest
	}
}

// ConstructMost is Construct with a second attempt if pods are left, which may replace the planner's state.
func ConstructMost(p *work.Planner, classes []*model.Class) {
	again := p.Fork()
	Construct(p, classes)
	if len(p.Waiting(classes)) > 0 {
		constructShortOf(again, classes, p.State)
		finish(again, classes)
		p.Adopt(again)
	}
}
