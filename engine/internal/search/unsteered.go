package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Left to itself, kube-scheduler spreads pods over the planned machines and strands some, for which
// more are launched. What counts then is the settled price, once every pod runs.

const (
	// unsteeredSteps bounds the simulations. The first is always run.
	unsteeredSteps = 60_000_000
	// roundCost is the share of the whole cluster's price that it is worth paying to save a second
	// round of launches, up to mostRoundCost of the plan's. Each further round costs three times as much.
	roundCost     = 0.005
	mostRoundCost = 0.15
)

// allowForScheduler replaces the plan with the one that settles lowest in simulation. It tries the
// plan itself, plans of machines that all have one shape, and each with slack for what it strands.
func (p *planner) allowForScheduler(base *constraint.State) {
	evicts := slices.ContainsFunc(p.Hosts, func(h *constraint.Host) bool { return slices.Contains(h.Evicted, true) })
	if evicts || p.Score().Machines == 0 {
		return
	}
	cluster := float64(p.Price())
	for site := range p.Nodes {
		cluster += p.Sites[site].Allocatable[:model.Memory+1].Worth(p.unitPrice)
	}
	surcharge := min(roundCost*cluster, mostRoundCost*float64(p.Price()))
	unplaced, steps := p.Score().Unplaced, 0
	best, lowest := p.State, math.Inf(1)
	consider := func(q *planner) {
		for range 4 {
			if steps > unsteeredSteps || p.expired() || slices.Compare(q.Score().Unplaced, unplaced) > 0 {
				return
			}
			price, roomier, spent := q.meanSettledPrice(surcharge)
			if steps += spent; price < lowest && !p.expired() {
				best, lowest = q.State, price
			}
			if q = roomier; q == nil {
				return
			}
		}
	}
	consider(p.fork())
	for _, offers := range p.evenOffers() {
		q := p.on(base.Clone())
		q.offers = offers
		q.construct(q.Classes)
		q.offers = p.offers
		q.construct(q.Classes)
		consider(q)
	}
	p.State = best
}

// meanSettledPrice also returns a plan with slack for what this one strands; nil if it strands nothing.
func (p *planner) meanSettledPrice(surcharge float64) (price float64, roomier *planner, steps int) {
	const mostRuns, stepsForRuns = 12, 2_000_000
	runs := 0
	for ; runs < mostRuns && steps < stepsForRuns; runs++ {
		settled, next, spent := p.settledPrice(surcharge, new(dice(runs)))
		if price, steps = price+settled, steps+spent; next != nil && (roomier == nil || next.Price() < roomier.Price()) {
			roomier = next
		}
	}
	return price / float64(runs), roomier, steps
}

// settledPrice lets the scheduler place the plan's pods, and launches for those it strands, until all run.
func (p *planner) settledPrice(surcharge float64, chance *dice) (price float64, next *planner, steps int) {
	const mostRounds = 4
	q := p.fork()
	homeless := slices.Clone(q.Left)
	for _, c := range q.Classes {
		q.Want(c, -homeless[c.ID])
	}
	penalty := 0.0
	for round := 0; round < mostRounds; round++ {
		for _, h := range q.Hosts[q.frozen:] {
			q.Clear(h)
		}
		if q.simulate(chance); q.Unplaced() == 0 {
			break
		}
		penalty += surcharge * math.Pow(3, float64(round))
		if round == 0 {
			next = q.fork()
			next.Settle(next.Mark()) // it closes machines that were left empty, and drops partial gangs
			next.construct(next.Classes)
			for _, c := range next.Classes {
				next.Want(c, homeless[c.ID])
			}
		}
		q.frozen = len(q.Hosts)
		q.construct(q.Classes)
	}
	if q.Unplaced() > 0 {
		penalty += float64(q.Price())
	}
	return float64(q.Price()) + penalty, next, q.Steps
}

// evenOffers returns the offers of the few shapes that would each hold the planned pods most cheaply
// on their own.
func (p *planner) evenOffers() [][]int {
	const shapes = 3
	load, each := make([]float64, model.Memory+1), make(model.Vector, len(p.Resources))
	for _, h := range p.Machines() {
		if h.Open {
			for r, amount := range p.Load(h, each)[:len(load)] {
				load[r] += float64(amount)
			}
		}
	}
	cost := func(site int) float64 {
		machines := 0.0
		for r, amount := range load {
			machines = max(machines, amount/float64(max(1, p.Sites[site].Room[r])))
		}
		return machines * float64(p.Sites[site].Price)
	}
	shape := func(site int) float64 {
		size := p.Sites[site].Allocatable
		return math.Log(float64(size[model.Memory]+1) / float64(size[model.CPU]+1))
	}
	left := slices.Clone(p.offersOf(p.tier(p.offers[0])))
	slices.SortStableFunc(left, func(a, b int) int { return cmp.Compare(cost(a), cost(b)) })
	var lists [][]int
	for len(left) > 0 && len(lists) < shapes {
		wanted := shape(left[0])
		like := func(site int) bool { return math.Abs(shape(site)-wanted) < 0.2 }
		lists = append(lists, slices.DeleteFunc(slices.Clone(p.offers), func(site int) bool { return !like(site) }))
		left = slices.DeleteFunc(left, like)
	}
	return lists
}
