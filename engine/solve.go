package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/explain"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/rule"
	"github.com/stowage-project/stowage/engine/internal/search"
)

// Solve places the input's pending pods.
func Solve(ctx context.Context, in *Input, opts Options) (*Plan, error) {
	j, err := begin(ctx, in, opts, compile.Options{Pods: workload.Options{Buffers: true}}, nil)
	if err != nil {
		return nil, err
	}
	outcome, err := j.search()
	if err != nil {
		return nil, err
	}
	final, headroom := j.keepHeadroom(outcome.State)
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	plan := j.report(outcome, final).plan
	plan.Headroom = headroom
	if len(opts.MaxShares) > 0 && !opts.IgnorePreferences && !j.cutShort {
		j.question.Rules.MaxShares = nil
		if err := j.compile(); err != nil {
			return nil, err
		}
		without, err := j.search()
		if err != nil {
			return nil, err
		}
		if !j.expired() {
			plan.Summary.MaxSharePricePerHour = final.Currency(max(0, outcome.State.Price()-without.State.Price()))
		}
	}
	return plan, nil
}

// A job is one call's problem.
type job struct {
	*compile.Result
	ctx      context.Context
	opts     Options
	objects  *intake.Inventory
	question compile.Options
	cutShort bool
}

// begin compiles the input for a question. The question's spares come first in the result, then those for headroom.
func begin(ctx context.Context, in *Input, opts Options, question compile.Options, faults optionFaults) (*job, error) {
	j, err := open(ctx, in, opts, question, faults)
	if err != nil {
		return nil, err
	}
	if j.objects, err = in.store.Inventory(intake.Overlay); err != nil {
		return nil, inputError(err)
	}
	if err := j.compile(); err != nil {
		return nil, err
	}
	j.enter(PhaseSearch)
	return j, nil
}

// open returns a job with valid options, and no objects yet.
func open(ctx context.Context, in *Input, opts Options, question compile.Options, faults optionFaults) (*job, error) {
	j := &job{ctx: ctx, opts: opts, question: opts.addTo(question)}
	if err := j.cancelled(); err != nil {
		return nil, err
	}
	j.enter(PhaseCompile)
	return j, append(faults, opts.faults(in.maxPods)...).err()
}

func (j *job) compile() (err error) {
	if j.Result, err = compile.Compile(j.objects, j.question); err != nil {
		return inputError(err)
	}
	return nil
}

func (o *Options) addTo(question compile.Options) compile.Options {
	question.SampleCatalogue, question.Now = o.AllowSampleCatalogue, o.Now
	question.Hosts = hosts.Options{Drain: o.Drain, DrainSelectors: o.DrainSelectors, Outage: o.Outage, OutageSelectors: o.OutageSelectors}
	question.Rules = rule.Options{
		IgnorePreferences: o.IgnorePreferences,
		MemoryPressure:    o.CheckMemoryPressure, DiskPressure: o.CheckDiskPressure, PIDPressure: o.CheckPIDPressure,
	}
	for _, share := range o.MaxShares {
		question.Rules.MaxShares = append(question.Rules.MaxShares, rule.Share(share))
	}
	pods := &question.Pods
	pods.NoInjection, pods.MaxInjected, pods.SkipControllers = o.Injection.Disabled, o.Injection.MaxPods, o.Injection.SkipControllers
	pods.Evicting, pods.Scale, pods.CronJobs = o.Preempt, workload.Scale(o.Replicas), o.CronJobs
	for i, h := range o.Headroom {
		pods.Spares = append(pods.Spares, workload.SpareRequest{Field: fmt.Sprintf("headroom[%d].like", i), Like: h.Like, Requests: h.Requests})
	}
	return question
}

const mostShares = 8

func (o *Options) faults(maxPods int) (faults optionFaults) {
	if o.Effort < EffortDefault || o.Effort > EffortThorough {
		faults.add("effort", "is %d, which is no effort", o.Effort)
	}
	if o.Replicas < ReplicasCurrent || o.Replicas > ReplicasMax {
		faults.add("replicas", "is %d, which is no choice of replicas", o.Replicas)
	}
	faults.within("injection.max_pods", o.Injection.MaxPods, math.MaxInt32)
	faults.within("max_shares", len(o.MaxShares), mostShares)
	labels := map[string]bool{}
	for i, share := range o.MaxShares[:min(len(o.MaxShares), mostShares)] {
		field, label := fmt.Sprintf("max_shares[%d]", i), rule.Share(share).Label()
		switch {
		case len(content.IsLabelKey(share.Key)) > 0:
			faults.add(field+".key", "is %q, must be machine, zone, type or the key of a label", share.Key)
		case labels[label]:
			faults.add(field+".key", "is %q, which has a share already", share.Key)
		}
		if labels[label] = true; !(share.Percent > 0 && share.Percent <= 100) {
			faults.add(field+".percent", "is %v, must be above 0 and at most 100", share.Percent)
		}
	}
	for i, h := range o.Headroom {
		field := fmt.Sprintf("headroom[%d]", i)
		faults.within(field+".replicas", h.Replicas, max(maxPods, 0))
		maxPods -= h.Replicas
		if (h.Like == "") == (len(h.Requests) == 0) {
			faults.add(field, "must have either requests or like")
		}
		for _, name := range slices.Sorted(maps.Keys(h.Requests)) {
			if q := h.Requests[name]; q.Sign() < 0 {
				faults.add(field+".requests."+string(name), "is negative")
			}
		}
	}
	return faults
}

func (j *job) enter(phase Phase) {
	if j.opts.OnPhase != nil {
		j.opts.OnPhase(phase)
	}
}

func (j *job) expired() bool { return j.ctx.Err() != nil }

// cancelled returns the context's error, unless that is only its deadline.
func (j *job) cancelled() error {
	if err := j.ctx.Err(); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

func (j *job) effort() search.Effort {
	return [...]search.Effort{EffortDefault: search.Default, EffortFast: search.Fast, EffortThorough: search.Thorough}[j.opts.Effort]
}

// search plans for the pending pods. If a nominated pod gets no place on its node, the problem is
// compiled again with that pod free to go anywhere, and the third time with all such pods free.
func (j *job) search() (search.Outcome, error) {
	options := search.Options{Effort: j.effort(), Preempt: j.opts.Preempt, Unsteered: j.opts.Unsteered, Spread: !j.opts.NoSpread}
	displaced := map[string]bool{}
	maps.Copy(displaced, j.question.Pods.Displaced)
	for round := 1; ; round++ {
		outcome := search.Solve(j.ctx, j.Rules, j.Pods, options)
		var lost []string
		for _, waiting := range outcome.Pods.Waiting {
			for _, p := range waiting {
				if j.Nominees[p.Name] {
					lost = append(lost, p.Name)
				}
			}
		}
		if lost == nil || j.expired() {
			return outcome, nil
		}
		if round == 3 {
			lost = slices.Collect(maps.Keys(j.Nominees))
		}
		for _, name := range lost {
			displaced[name] = true
		}
		j.question.Pods.Displaced = displaced
		if err := j.compile(); err != nil {
			return outcome, err
		}
	}
}

func (j *job) endSearch() error {
	j.cutShort = j.expired()
	if err := j.cancelled(); err != nil {
		return err
	}
	j.enter(PhaseReport)
	return nil
}

// keepHeadroom returns the plan with the spare replicas added.
func (j *job) keepHeadroom(plan *constraint.State) (*constraint.State, []HeadroomResult) {
	var results []HeadroomResult
	room := j.objects.MaxPods
	for i, spare := range j.Spares[len(j.question.Pods.Spares)-len(j.opts.Headroom):] {
		var result HeadroomResult
		if b := spare.Buffer; b != nil {
			result.Name, result.Wanted = manifest.Describe(b), spare.Replicas(spare.Size)
		} else {
			result.Name, result.Wanted = j.opts.Headroom[i].Name, j.opts.Headroom[i].Replicas
		}
		class, tried := spare.Class, min(result.Wanted, room)
		plan, room = search.Extend(j.ctx, plan, class, tried, true), room-tried
		if result.Placed = tried - plan.Left[class.ID]; result.Placed == tried && tried < result.Wanted {
			result.Message = intake.TooManyPods(j.objects.MaxPods)
		} else if result.Placed < result.Wanted {
			result.Message = orDeadline(explain.New(plan).Diagnose(class, true)).Text
		}
		results = append(results, result)
	}
	return plan, results
}
