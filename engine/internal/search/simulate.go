package search

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// simulate seats the pods that are left as kube-scheduler's default profile would, each on the
// emptiest and best balanced host. It launches nothing. The order within a priority is unknown, but
// more often than not replicas come in runs, as their controllers made them.
func (p *planner) simulate(chance *dice) {
	var queue []*model.Class
	classes := p.waiting(p.Classes)
	shuffle(classes, chance)
	for _, c := range classes {
		queue = append(queue, slices.Repeat([]*model.Class{c}, p.Left[c.ID])...)
	}
	if chance.below(3) == 0 {
		shuffle(queue, chance)
	}
	slices.SortStableFunc(queue, func(a, b *model.Class) int { return a.Level - b.Level })
	hosts := p.newInserter(classes).hosts
	next := 0
	for before := -1; before != len(queue) && len(hosts) > 0 && !p.expired(); {
		before = len(queue)
		queue = slices.DeleteFunc(queue, func(c *model.Class) bool {
			h := p.schedulersChoice(c, hosts, &next, chance)
			if h != nil {
				p.Add(h, c, p.variantOn(h, c), 1)
			}
			return h != nil
		})
	}
}

// schedulersChoice scores a sample of the hosts that would do, going round from where the last left off.
func (p *planner) schedulersChoice(c *model.Class, hosts []*constraint.Host, next *int, chance *dice) *constraint.Host {
	loosest, strict := p.Loosest(c.Profile), p.Variant(c.Profile, 0)
	sample := max(100, len(hosts)*max(5, 50-len(hosts)/125)/100)
	var best *constraint.Host
	bestScore, ties := -1, 0
	for seen := 0; seen < len(hosts) && sample > 0; seen++ {
		h := hosts[*next]
		if *next = (*next + 1) % len(hosts); !p.Admits(c, loosest, h) {
			continue
		}
		sample--
		size := p.Sites[h.Site].Allocatable
		free := func(r int) float64 { return float64(max(0, h.Free[r]-c.Request[r])) / float64(max(1, size[r])) }
		cpu, memory := free(model.CPU), free(model.Memory)
		score := (int(100*cpu)+int(100*memory))/2 + int(100-50*math.Abs(cpu-memory))
		if strict != loosest && p.Admits(c, strict, h) {
			score += 200
		}
		if score > bestScore {
			bestScore, ties = score, 0
		}
		if score == bestScore {
			if ties++; chance.below(ties) == 0 {
				best = h
			}
		}
	}
	return best
}
