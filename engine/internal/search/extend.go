package search

import (
	"context"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Extend returns a copy of a plan with up to so many more pods of a class. What was planned stays as
// it is, and with launch false nothing is launched.
func Extend(ctx context.Context, plan *constraint.State, c *model.Class, pods int, launch bool) *constraint.State {
	p := newPlanner(ctx, plan.Clone())
	if p.frozen, p.trials = len(p.Hosts), 6; !launch {
		p.offers = nil
	}
	for _, other := range p.Classes {
		p.Want(other, -p.Left[other.ID])
	}
	p.Want(c, pods)
	p.learnPrices()
	p.construct([]*model.Class{c})
	p.rescue([]*model.Class{c})
	p.improve(200_000, new(dice))
	p.insertAll([]*model.Class{c})
	p.Commit()
	return p.State
}

// A GangTrier shows how far gangs that a plan leaves out would get.
type GangTrier struct {
	planner *planner
}

// NewGangTrier returns a GangTrier that works on the plan itself.
func NewGangTrier(ctx context.Context, plan *constraint.State) *GangTrier {
	return &GangTrier{newPlanner(ctx, plan)}
}

// Try seats as much of a gang's minimum as fits. The caller rolls the plan back.
func (t *GangTrier) Try(gang int) {
	t.planner.newInserter(t.planner.members[gang]).fillGang(gang)
}
