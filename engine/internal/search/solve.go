package search

import (
	"context"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Effort is how far a search goes. Each does all that the one before does, and keeps only gains.
type Effort int

// The efforts.
const (
	Fast Effort = iota
	Default
	Thorough
)

// Options say how to search.
type Options struct {
	Effort    Effort
	Preempt   bool
	Unsteered bool
}

// An Outcome is a valid plan, and a price that no plan for the same pods can beat.
type Outcome struct {
	State *constraint.State
	Bound int64
}

// Solve places the problem's pods. If the context ends, it returns the best plan so far.
func Solve(ctx context.Context, book *constraint.Book, options Options) Outcome {
	p := newPlanner(ctx, constraint.NewState(book))
	p.withdrawHopeless(options.Preempt)
	s := &solver{planner: p, options: options, base: p.Clone(), pods: p.Unplaced()}
	p.learnPrices()
	s.solve()
	if options.Preempt && p.preempt() {
		s.proven = false
	}
	if options.Unsteered && !p.expired() {
		p.allowForScheduler(s.base)
		s.proven = false
	}
	return Outcome{p.State, s.bound()}
}

type solver struct {
	*planner
	options Options
	base    *constraint.State // with nothing planned
	pods    int
	proven  bool // no plan is better

	patternDuals []float64 // by class, if patterns were solved for
}

func (s *solver) solve() {
	s.build()
	s.exact(20_000)
	s.polish()
	if s.options.Effort == Fast || s.proven {
		return
	}
	s.rebuild(tactics{offers: s.offers, trials: 6})
	if s.gap() > 0.015 {
		s.rebuild(tactics{offers: s.offers, trials: 6, patterns: true})
	}
	s.refine(1, 1)
	s.exact(1_500_000)
	s.polish()
	if s.options.Effort == Default || s.proven {
		return
	}
	s.rebuild(tactics{offers: s.offers, trials: 24, patterns: true})
	for round := range 4 {
		s.refine(4, dice(2+round))
	}
	s.exact(30_000_000)
	s.polish()
}

func (s *solver) exact(steps int) {
	if s.pods <= mostExactPods && !s.proven && !s.expired() {
		s.proven = s.solveExactly(s.base, steps)
	}
}

// rebuild makes a plan from nothing with other tactics, and keeps the better.
func (s *solver) rebuild(t tactics) {
	if s.expired() || s.Unplaced() == 0 && s.Score().Machines == 0 {
		return
	}
	q := *s.planner
	q.State, q.tactics = s.base.Clone(), t
	q.build()
	q.Commit()
	s.adopt(&q)
}

// refine runs the local search for a multiple of its usual steps.
func (s *solver) refine(times int, seed dice) {
	steps := times * min(400_000+s.pods*600, 2_000_000+s.pods*100)
	s.improve(steps, &seed)
}

func (s *solver) placed() []int {
	pods := slices.Clone(s.base.Left)
	for id, left := range s.Left {
		pods[id] -= left
	}
	return pods
}

func (s *solver) atBase() *planner {
	q := *s.planner
	q.State = s.base
	return &q
}

// gap returns the share of the price that is above the fluid bound.
func (s *solver) gap() float64 {
	if s.Price() == 0 {
		return 0
	}
	return 1 - s.atBase().fluidBound(s.placed(), false)/float64(s.Price())
}

func (s *solver) bound() int64 {
	price := s.Price()
	// The best plan is also the cheapest only if nothing comes before the price.
	preferences := slices.ContainsFunc(s.Profiles, func(p *model.Profile) bool { return len(p.Preferences) > 0 })
	if price == 0 || s.proven && s.Tiers == 1 && !preferences && !s.options.Preempt {
		return price
	}
	bound := s.atBase().fluidBound(s.placed(), s.options.Preempt)
	if s.options.Effort > Fast && !s.options.Preempt && bound < 0.97*float64(price) {
		bound = max(bound, s.atBase().patternBound(s.placed()))
	}
	return min(price, int64(math.Max(0, bound)))
}
