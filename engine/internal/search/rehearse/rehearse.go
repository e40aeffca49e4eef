// Package rehearse plays what may happen to a cluster on one state: the failure of a node, and rollouts.
package rehearse

import (
	"context"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/relax"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A Stage holds a copy of a plan, without the pods that it leaves unplaced.
type Stage struct {
	State   *constraint.State
	planner *work.Planner
}

// New returns a Stage. The machines of the plan stay as they are.
func New(ctx context.Context, plan *constraint.State) *Stage {
	s := plan.Clone()
	p := work.NewPlanner(ctx, s)
	p.Frozen = len(s.Hosts)
	for _, c := range s.Classes {
		s.Want(c, -s.Left[c.ID])
	}
	s.Commit()
	for site := range s.Nodes {
		for _, o := range s.Nodes[site].Occupants {
			if o.Moves != nil {
				s.Want(o.Moves, 1)
			}
		}
	}
	relax.LearnPrices(p)
	s.Rollback(0)
	return &Stage{s, p}
}

// Fail brings a node down and places its pods again. The caller rolls the state back.
func (st *Stage) Fail(node int) {
	s, p := st.State, st.planner
	var classes []*model.Class
	for _, o := range s.Nodes[node].Occupants {
		if o.Moves != nil && !slices.Contains(classes, o.Moves) {
			classes = append(classes, o.Moves)
		}
	}
	s.Fail(s.Hosts[node])
	for rest := p.Waiting(classes); len(rest) > 0; {
		// The plain case is that all fit, and then priority does not matter.
		mark := s.Mark()
		if place.Construct(p, rest); s.Unplaced() == 0 || rest[0].Level == rest[len(rest)-1].Level {
			break
		}
		s.Rollback(mark)
		var top []*model.Class
		top, rest = work.TopLevels(rest, 1)
		place.Construct(p, top)
	}
	work.DownsizeAll(p)
}
