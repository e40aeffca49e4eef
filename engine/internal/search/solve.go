// Package search chooses machines and packs pods onto them, in the order of a plan's aims.
//
// It holds the ladder of efforts, and the packages below it hold the methods. None of them decides what
// is allowed: every placement goes through package constraint. Work is counted in steps and chance comes
// from fixed seeds, so a problem always gets the same answer.
package search

import (
	"context"
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/bound"
	"github.com/stowage-project/stowage/engine/internal/search/consolidate"
	"github.com/stowage-project/stowage/engine/internal/search/exact"
	"github.com/stowage-project/stowage/engine/internal/search/improve"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/preempt"
	"github.com/stowage-project/stowage/engine/internal/search/relax"
	"github.com/stowage-project/stowage/engine/internal/search/roster"
	"github.com/stowage-project/stowage/engine/internal/search/spread"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/unsteered"
	"github.com/stowage-project/stowage/engine/internal/search/work"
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
	Spread    bool
}

// An Outcome is a valid plan, and a price that no plan for the same pods can beat.
type Outcome struct {
	State *constraint.State
	Pods  *roster.Roster
	Bound int64
	Exact bool // every arrangement has been tried
}

// Solve places the pending pods, which are given by class. If the context ends, it returns the best plan so far.
func Solve(ctx context.Context, rules *constraint.Rules, pending [][]model.Pod, options Options) Outcome {
	p := work.NewPlanner(ctx, constraint.NewState(rules))
	withdrawHopeless(p, options.Preempt)
	// A copy takes as long as there are nodes, and a few pods that fit them need none.
	left, first := slices.Clone(p.State.Left), *p
	base := sync.OnceValue(func() *work.Planner {
		s := constraint.NewState(rules)
		for _, c := range s.Classes {
			s.Want(c, left[c.ID]-s.Left[c.ID])
		}
		s.Commit()
		return first.On(s)
	})
	l := &ladder{planner: p, options: options, base: base, pods: p.State.Unplaced(), bounds: bound.NewTracker(ctx, base, options.Preempt)}
	defer l.bounds.Wait()
	relax.LearnPrices(p)
	l.climb()
	if options.Preempt && preempt.Run(p) {
		l.proven = false
	}
	if options.Unsteered && !p.Expired() {
		unsteered.Replan(p, base().State)
		l.proven = false
	}
	least := l.lowerBound()
	p.State.Commit()
	pods := roster.New(p.State, pending, options.Spread)
	// An unsteered scheduler takes no notice of where pods are planned, and its plan was tried as it stands.
	if options.Spread && !options.Unsteered {
		spreadOut(p, pods, l.pods)
	}
	return Outcome{pods.Compact(p.State), pods, min(least, p.State.Price()), l.proven}
}

func spreadOut(p *work.Planner, pods *roster.Roster, count int) {
	options := spread.Options{Reshape: true}
	if count > tuning.FreeSpreadPods {
		options.Allowance = int64(tuning.SpreadAllowance * float64(p.State.Price()))
	}
	if spread.Run(p, pods, options) {
		improve.Polish(p) // the room that is left has moved
		pods.Follow(p.State, p.State.Hosts)
	}
}

// Consolidate takes a plan for the pending pods, and finds steps that remove or replace nodes.
func Consolidate(ctx context.Context, pending Outcome, effort Effort, options consolidate.Options) (Outcome, *consolidate.Result) {
	options.RepackSteps = int(effort*effort) * tuning.ConsolidateSteps
	result := consolidate.Run(work.NewPlanner(ctx, pending.State.Clone()), pending.Pods, options)
	return Outcome{State: result.State, Pods: result.Pods, Bound: result.Bound}, result
}

// withdrawHopeless takes pods that fit nowhere, even alone, out of the search. What is left unplaced
// after that is worth a second attempt.
func withdrawHopeless(p *work.Planner, evicting bool) {
	s := p.State
	for _, c := range s.Classes {
		if s.Left[c.ID] == 0 || p.Cheapest(c, c.Sites) != model.None {
			continue
		}
		if !slices.ContainsFunc(s.Hosts[:len(s.Nodes)], func(h *constraint.Host) bool {
			return c.Sites.Has(h.Site) && (h.Free.Holds(c.Request) || evicting && s.Sites[h.Site].Allocatable.Holds(c.Request))
		}) {
			s.Want(c, -s.Left[c.ID])
		}
	}
}

// A ladder takes one plan through the efforts.
type ladder struct {
	planner    *work.Planner
	options    Options
	base       func() *work.Planner // with nothing planned
	pods       int
	bounds     *bound.Tracker
	proven     bool             // no plan is better
	strategies []place.Strategy // those that paid in the first plan
}

func (l *ladder) climb() {
	p := l.planner
	l.strategies = place.Build(p, l.base, place.Strategies)
	if l.gap() > tuning.FastRepackGap {
		improve.Repack(p, tuning.FastRepackSteps, work.NewRandom(tuning.FastSeed))
	}
	l.finish(tuning.FastExactSteps)
	if l.options.Effort == Fast || l.proven {
		return
	}

	steps := tuning.RepackSteps + tuning.RepackStepsPerPod*l.pods
	if l.gap() > tuning.PatternGap {
		l.bounds.StartPattern(p.State, tuning.BoundPatternFactor*l.patternWork())
		l.rebuild(work.Tactics{Trials: tuning.DefaultTrials, PatternWork: l.workPerPod()})
	}
	if l.gap() > tuning.PatternGap && l.fewMachines() {
		l.rebuild(work.Tactics{Trials: tuning.ThoroughTrials, PatternWork: l.workPerPod()})
	}
	if l.gap() > tuning.CloseGap {
		l.rebuild(work.Tactics{Trials: tuning.DefaultTrials})
	}
	if l.bounds.Wait(); l.gap() > tuning.ByPoolGap && len(improve.PoolsInUse(p.State)) > 1 {
		improve.ByPool(p, tuning.ByPoolPatternFactor*l.workPerPod(), tuning.PoolSteps, work.NewRandom(tuning.DefaultSeed))
	}
	if l.gap() > tuning.CloseGap {
		improve.Repack(p, steps, work.NewRandom(tuning.DefaultSeed))
	}
	if l.gap() > tuning.AnnealGap && l.fewMachines() && l.pods > tuning.FewPods {
		improve.Anneal(p, steps, work.NewRandom(tuning.AnnealSeed))
	}
	if p.State.Unplaced() > 0 || l.gap() > tuning.CloseGap && l.fewMachines() {
		improve.Displace(p, steps)
	}
	l.finish(tuning.DefaultExactSteps)
	if l.options.Effort == Default || l.proven {
		return
	}

	l.strategies = place.Strategies
	l.rebuild(work.Tactics{Trials: tuning.ThoroughTrials})
	l.rebuild(work.Tactics{Trials: tuning.ThoroughTrials, PatternWork: tuning.ThoroughPatternFactor * l.workPerPod()})
	if len(improve.PoolsInUse(p.State)) > 1 {
		improve.ByPool(p, tuning.ThoroughPatternFactor*l.workPerPod(), tuning.ThoroughPatternFactor*tuning.PoolSteps, work.NewRandom(tuning.ThoroughSeed))
	}
	improve.Repack(p, tuning.ThoroughRepackFactor*steps, work.NewRandom(tuning.ThoroughSeed))
	l.finish(tuning.ThoroughExactSteps)
}

func (l *ladder) gap() float64 { return l.bounds.Gap(l.planner.State) }

func (l *ladder) fewMachines() bool { return l.planner.State.Score().Machines <= tuning.FewMachines }

// patternWork is what one pattern program may spend at the default effort.
func (l *ladder) patternWork() int {
	return tuning.PatternWork + tuning.PatternWorkPerPod*min(l.pods, tuning.PatternWorkPods)
}

func (l *ladder) workPerPod() int { return 1 + l.patternWork()/max(1, l.pods) }

// finish ends an effort: it tries every arrangement of a small problem, and polishes the plan.
func (l *ladder) finish(exactSteps int) {
	if l.pods <= tuning.FewPods {
		exactSteps *= tuning.FewPodsFactor
	}
	if l.pods <= tuning.MostExactPods && !l.proven && !l.planner.Expired() {
		s := l.planner.State
		l.proven = s.Unplaced() == 0 && s.Score().GivenUp == 0 && s.Score().Machines == 0 || exact.Solve(l.planner, l.base().State, exactSteps)
	}
	improve.Polish(l.planner)
}

// rebuild makes a plan from nothing with other tactics, and keeps the better.
func (l *ladder) rebuild(tactics work.Tactics) {
	p := l.planner
	if p.Expired() || p.State.Unplaced() == 0 && p.State.Score().Machines == 0 {
		return
	}
	if p.State.Unplaced() == 0 && len(improve.PoolsInUse(p.State)) > tuning.FewPools {
		return // it would have to do as well in every one of them
	}
	q := l.base().Fork()
	q.Tactics = tactics
	place.Build(q, l.base, l.strategies)
	q.State.Commit()
	p.Adopt(q)
}

func (l *ladder) lowerBound() int64 {
	s := l.planner.State
	price := s.Price()
	// The best plan is also the cheapest only if nothing comes before the price.
	preferences := slices.ContainsFunc(s.Profiles, func(p *model.Profile) bool { return len(p.Preferences) > 0 })
	if price == 0 || l.proven && s.Tiers == 1 && !preferences && !l.options.Preempt {
		return price
	}
	if l.gap() > tuning.PatternGap && l.options.Effort > Fast {
		l.bounds.StartPattern(s, tuning.BoundPatternFactor*l.patternWork())
	}
	return min(price, l.bounds.Wait())
}
