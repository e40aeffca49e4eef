package improve

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// PoolsInUse returns the pools that a plan launches from, the lightest first.
func PoolsInUse(s *constraint.State) []int {
	used := map[int]bool{}
	for _, h := range s.Machines() {
		if h.Open {
			used[s.Sites[h.Site].Pool] = true
		}
	}
	return slices.SortedFunc(maps.Keys(used), func(a, b int) int { return cmp.Or(s.Pools[b].Tier-s.Pools[a].Tier, a-b) })
}

func machinesOf(p *work.Planner, pool int) (machines []*constraint.Host) {
	for _, h := range p.State.Machines() {
		if p.Movable(h) && (pool == model.None || p.State.Sites[h.Site].Pool == pool) {
			machines = append(machines, h)
		}
	}
	return machines
}

// ByPool packs each pool's machines again by patterns, with so much work for each pod, and then repacks those of a small
// pool for so many steps. A plan that is made anew gains in some pools and loses in others: only this keeps the gains.
func ByPool(p *work.Planner, patternWork, steps int, random *rand.Rand) {
	s := p.State
	for _, pool := range PoolsInUse(s) {
		machines := machinesOf(p, pool)
		q := *p
		q.Tactics = work.Tactics{Trials: tuning.DefaultTrials, PatternWork: patternWork}
		mark, before := s.Mark(), s.Score()
		loose := lots.Unpack(&q, machines)
		place.Pack(&q, loose, s.Machines())
		keepIfNoWorse(s, loose, mark, before)
		if s.Commit(); len(machinesOf(p, pool)) <= tuning.FewMachines {
			repack(p, pool, steps, random, 0)
		}
	}
}
