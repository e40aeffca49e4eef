// Package work is what every part of the search works on: a planner, with its state, the index of its
// problem and the offers that it may launch, and the small moves that several parts share.
package work

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
)

// A Planner changes one state, on one goroutine.
type Planner struct {
	State   *constraint.State // Adopt replaces it, as does any search that says so
	Index   *Index
	Offers  *Offers // what may be launched, heaviest tier first and then cheapest
	Tactics Tactics
	// Frozen is how many hosts came before this search. Machines among them keep their type and pods.
	Frozen int

	ctx context.Context
}

// Tactics are the choices that differ between attempts at one problem.
type Tactics struct {
	Trials      int        // offers tried for each machine
	PatternWork int        // to spend on the pattern program for each pod, before packing one by one
	Random      *rand.Rand // shuffles offers that are about as good; nil for none
	Leaving     []int      // by host: how soon it is likely to be drained; those of the least are filled first
	Loose       bool       // give up all preferences at first
}

// NewPlanner returns a planner with an index of its own, which may launch the whole shortlist.
func NewPlanner(ctx context.Context, s *constraint.State) *Planner {
	x := newIndex(s.Rules)
	ranked := slices.Clone(s.Shortlist)
	slices.SortStableFunc(ranked, func(a, b int) int { return x.Tier(a) - x.Tier(b) })
	return &Planner{State: s, Index: x, Offers: x.NewOffers(ranked), Tactics: Tactics{Trials: tuning.FirstTrials}, ctx: ctx}
}

// On returns a like planner of another state, for the same goroutine.
func (p *Planner) On(s *constraint.State) *Planner {
	q := *p
	q.State = s
	return &q
}

// Fork returns a like planner of a copy of the state.
func (p *Planner) Fork() *Planner { return p.On(p.State.Clone()) }

// WithOffers returns a planner of the same state that may launch only the given offers.
func (p *Planner) WithOffers(sites []int) *Planner {
	q := *p
	q.Offers = p.Index.NewOffers(sites)
	return &q
}

// Adopt takes over another planner's state if that is better.
func (p *Planner) Adopt(q *Planner) bool {
	better := q.State.Compare(p.State.Score()) < 0
	if better {
		p.State = q.State
	}
	return better
}

// Expired reports whether the search must stop.
func (p *Planner) Expired() bool { return p.ctx.Err() != nil }

// Movable reports whether the search may change a host's type or close it.
func (p *Planner) Movable(h *constraint.Host) bool {
	return h.Open && !p.State.IsNode(h.ID) && h.ID >= p.Frozen
}

// Waiting returns those of the classes that have pods left, by level and then largest first.
func (p *Planner) Waiting(classes []*model.Class) []*model.Class {
	var left []*model.Class
	for _, c := range classes {
		if p.State.Left[c.ID] > 0 {
			left = append(left, c)
		}
	}
	size := p.Index.Size
	slices.SortFunc(left, func(a, b *model.Class) int {
		return cmp.Or(a.Level-b.Level, cmp.Compare(size[b.ID], size[a.ID]), a.ID-b.ID)
	})
	return left
}

// Deserving is Waiting with the smallest of each level first.
func (p *Planner) Deserving(classes []*model.Class) []*model.Class {
	classes, size := p.Waiting(classes), p.Index.Size
	slices.SortStableFunc(classes, func(a, b *model.Class) int { return cmp.Or(a.Level-b.Level, cmp.Compare(size[a.ID], size[b.ID])) })
	return classes
}

// TopLevels splits classes that are in order of level after so many levels.
func TopLevels(classes []*model.Class, levels int) (top, rest []*model.Class) {
	end := 1
	for end < len(classes) && classes[end].Level < classes[0].Level+levels {
		end++
	}
	return classes[:end], classes[end:]
}

// Cheapest returns the first offer among the sites that holds a pod and can be launched, or None.
func (p *Planner) Cheapest(c *model.Class, sites model.Set) int {
	for _, site := range p.Offers.In(sites) {
		if p.State.Sites[site].Room.Holds(c.Request) && !p.State.Launchable(site).Refused() {
			return site
		}
	}
	return model.None
}

// NewRandom returns a source that gives the same numbers for the same seed.
func NewRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
