// Package search chooses machines and packs pods onto them, in the order of the contract's aims.
//
// It decides nothing about what is allowed: every placement goes through package constraint. Work is
// counted in steps and chance comes from a fixed seed, so a problem always gets the same answer.
package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A planner changes one state, on one goroutine.
type planner struct {
	*constraint.State
	*atlas
	ctx context.Context
	tactics
	// frozen is how many hosts came before this search. Machines among them keep their type and pods.
	frozen int
}

// tactics are the choices that differ between attempts at one problem.
type tactics struct {
	offers   []int // what may be launched, heaviest tier first and then cheapest
	trials   int   // offers tried for each machine
	patterns int   // the work to spend on the pattern program before packing one by one
	chance   *dice // shuffles offers that are about as good; nil for none
	loose    bool  // give up all preferences at first
}

func newPlanner(ctx context.Context, s *constraint.State) *planner {
	a := newAtlas(s.Book)
	return &planner{State: s, atlas: a, ctx: ctx, tactics: tactics{offers: a.ranked, trials: 3}}
}

// on returns a like planner of another state, for the same goroutine.
func (p *planner) on(s *constraint.State) *planner {
	q := *p
	q.State = s
	return &q
}

func (p *planner) fork() *planner { return p.on(p.Clone()) }

// adopt takes over another planner's state if that is better.
func (p *planner) adopt(q *planner) bool {
	better := q.Compare(p.Score()) < 0
	if better {
		p.State = q.State
	}
	return better
}

func (p *planner) expired() bool { return p.ctx.Err() != nil }

// movable reports whether the search may change a host's type or close it.
func (p *planner) movable(h *constraint.Host) bool {
	return h.Open && !p.IsNode(h.ID) && h.ID >= p.frozen
}

// waiting returns those of the classes that have pods left, by level and then largest first.
func (p *planner) waiting(classes []*model.Class) []*model.Class {
	var left []*model.Class
	for _, c := range classes {
		if p.Left[c.ID] > 0 {
			left = append(left, c)
		}
	}
	slices.SortFunc(left, func(a, b *model.Class) int {
		return cmp.Or(a.Level-b.Level, cmp.Compare(p.size[b.ID], p.size[a.ID]), a.ID-b.ID)
	})
	return left
}

// topLevels splits classes that are in order of level after so many levels.
func topLevels(classes []*model.Class, levels int) (top, rest []*model.Class) {
	end := 1
	for end < len(classes) && classes[end].Level < classes[0].Level+levels {
		end++
	}
	return classes[:end], classes[end:]
}

// variantOn returns the variant with the most preferences that a host admits, or nil.
func (p *planner) variantOn(h *constraint.Host, c *model.Class) *constraint.Variant {
	return p.Relax(c.Profile, func(v *constraint.Variant) bool { return p.Admits(c, v, h) })
}

// withdrawHopeless takes pods that fit nowhere, even alone, out of the search. What is left unplaced
// after that is worth a second attempt.
func (p *planner) withdrawHopeless(evicting bool) {
	for _, c := range p.Classes {
		if p.Left[c.ID] == 0 || p.cheapest(c, c.Sites) != model.None {
			continue
		}
		if !slices.ContainsFunc(p.Hosts[:len(p.Nodes)], func(h *constraint.Host) bool {
			return c.Sites.Has(h.Site) && (h.Free.Holds(c.Request) || evicting && p.Sites[h.Site].Allocatable.Holds(c.Request))
		}) {
			p.Want(c, -p.Left[c.ID])
		}
	}
}

// cheapest returns the first offer among the sites that holds a pod and can be launched, or None.
func (p *planner) cheapest(c *model.Class, sites model.Set) int {
	if len(p.offers) == 0 {
		return model.None
	}
	for _, site := range p.offersIn(sites, p.offers) {
		if p.Sites[site].Room.Holds(c.Request) && !p.Launchable(site).Refused() {
			return site
		}
	}
	return model.None
}

// A dice gives the same numbers every time (SplitMix64).
type dice uint64

func (d *dice) next() uint64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (d *dice) below(n int) int { return int(d.next() % uint64(n)) }

func (d *dice) fraction() float64 { return float64(d.next()>>11) / (1 << 53) }

func shuffle[T any](items []T, chance *dice) {
	for i := range items {
		j := chance.below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
