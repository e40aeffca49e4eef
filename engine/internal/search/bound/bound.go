// Package bound proves prices that no valid plan for the same pods can beat.
//
// Each bound checks the relaxation that it is read from, so an error in a solver can only loosen it.
package bound

import (
	"context"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/search/work"
	"github.com/stowage-project/stowage/internal/parallel"
)

// A Tracker keeps the bounds for the pods that a changing plan has placed.
type Tracker struct {
	ctx      context.Context
	base     func() *work.Planner // with nothing planned
	evicting bool

	pods    []int   // by class: those that the bounds are for
	known   float64 // the highest that has been waited for
	pattern *parallel.Task[float64]
}

// NewTracker returns a tracker of plans that begin from the planner's state. The caller must Wait for it.
func NewTracker(ctx context.Context, base func() *work.Planner, evicting bool) *Tracker {
	return &Tracker{ctx: ctx, base: base, evicting: evicting}
}

// follow brings the fluid bound up to date with the pods that have a place.
func (t *Tracker) follow(plan *constraint.State) {
	placed := slices.Clone(t.base().State.Left)
	for id, left := range plan.Left {
		placed[id] -= left
	}
	if t.pods != nil && slices.Equal(placed, t.pods) {
		return
	}
	t.pattern.Wait()
	t.pods, t.known, t.pattern = placed, Fluid(t.base(), placed, t.evicting), nil
}

// Gap returns the share of a plan's price that is above the fluid bound, or the pattern bound once that has been waited for.
func (t *Tracker) Gap(plan *constraint.State) float64 {
	if plan.Price() == 0 {
		return 0
	}
	t.follow(plan)
	return 1 - t.known/float64(plan.Price())
}

// StartPattern works on the pattern bound while the search goes on.
func (t *Tracker) StartPattern(plan *constraint.State, budget int) {
	t.follow(plan)
	if t.pattern == nil && !t.evicting {
		base, pods, prices := t.base().State.Clone(), t.pods, t.base().Index.UnitPrice
		t.pattern = parallel.Start(func() float64 {
			p := work.NewPlanner(t.ctx, base)
			p.Index.UnitPrice = prices
			return patternBound(p, pods, budget)
		})
	}
}

// Wait returns the highest bound for the plan that was last given, once all are worked out.
func (t *Tracker) Wait() int64 {
	t.known = max(0, t.known, t.pattern.Wait())
	return int64(t.known)
}
