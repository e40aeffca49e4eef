package search

import "github.com/stowage-project/stowage/engine/internal/constraint"

func (k *packer) launchPatterns()                      {}
func (p *planner) patternBound([]int) float64          { return 0 }
func (p *planner) allowForScheduler(*constraint.State) {}
