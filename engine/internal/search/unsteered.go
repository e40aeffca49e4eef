package search

import "github.com/stowage-project/stowage/engine/internal/constraint"

func (p *planner) allowForScheduler(*constraint.State) {}
