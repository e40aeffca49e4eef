package verify

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// joined returns some steps as one.
func joined(steps []Step) Step {
	all := Step{Plan: &Plan{}}
	for _, step := range steps {
		plan, more := all.Plan, step.Plan
		all.Removals, all.Saving = append(all.Removals, step.Removals...), all.Saving+step.Saving
		plan.Nominations, plan.Machines = append(plan.Nominations, more.Nominations...), append(plan.Machines, more.Machines...)
		plan.Errors, plan.Injections = append(plan.Errors, more.Errors...), append(plan.Injections, more.Injections...)
		plan.Price, plan.Devices = plan.Price+more.Price, append(plan.Devices, more.Devices...)
	}
	return all
}

// outcomes says what becomes of each pod and node.
func (s Step) outcomes() map[string]string {
	outcomes := map[string]string{}
	for _, r := range s.Removals {
		outcomes[r.Node] = "removed"
	}
	for _, n := range s.Plan.Nominations {
		for _, key := range n.Pods {
			outcomes[key] += n.Node
		}
	}
	for _, m := range s.Plan.Machines {
		for _, key := range m.Pods {
			outcomes[key] += m.Name + " " + m.InstanceType + " " + m.Zone + " " + m.CapacityType
		}
	}
	return outcomes
}

// checkSteps holds each step to its worth, and all together to the whole answer.
func (c *cluster) checkSteps(con *Consolidation, r *Report) {
	if all := joined(con.Steps); !maps.Equal(all.outcomes(), con.outcomes()) || !samePrice(all.Saving, con.Saving) {
		r.add(RuleSteps, "the steps together are not the whole answer")
		return
	}
	if con.MaxSteps > 0 && len(con.Steps) > con.MaxSteps {
		r.add(RuleCap, "there are %d steps, and the cap is %d", len(con.Steps), con.MaxSteps)
	}
	before := math.Inf(1)
	for i, step := range con.Steps {
		pods, restarts := 0, 0.0
		for _, removal := range step.Removals {
			h := c.hostByName[removal.Node]
			for _, p := range h.movable() {
				deletionCost, _ := strconv.ParseInt(p.Annotations[corev1.PodDeletionCost], 10, 32)
				pods, restarts = pods+1, restarts+restartWeight(float64(p.priority))*restartWeight(float64(deletionCost))
			}
		}
		value := step.Saving / restarts
		switch {
		case pods != step.PodsMoved:
			r.add(RuleSummary, "step %d moves %d pods, not %d", i+1, pods, step.PodsMoved)
		case above(con.MoveCost*restarts, step.Saving):
			r.add(RuleSaving, "step %d saves %v, and its moves cost %.6f", i+1, step.Saving, con.MoveCost*restarts)
		case value > before*(1+1e-6):
			r.add(RuleSteps, "step %d saves more for each restart than the one before", i+1)
		}
		before = value
	}
}

func restartWeight(value float64) float64 {
	return math.Pow(1+math.Log(1+math.Abs(value))/math.Log(1000), math.Copysign(1, value))
}

// prefixBudget bounds, in objects read, the work of checking the answer as it stands after each step.
const prefixBudget = 500_000

func checkPrefixes(ctx context.Context, objects []manifest.Object, con *Consolidation, opts Options, r *Report) error {
	stride := 1 + len(con.Steps)*len(objects)/prefixBudget
	if stride > 1 {
		r.note("the answer was checked after one step in %d, since there are so many", stride)
	}
	for n := 1; n <= len(con.Steps) && len(r.Violations) == 0; n += stride {
		prefix := *con
		prefix.Step, prefix.Steps, prefix.Kept = joined(con.Steps[:n]), nil, slices.Clone(con.Kept)
		for _, later := range joined(con.Steps[n:]).Removals {
			prefix.Kept = append(prefix.Kept, later.Node)
		}
		found, err := CheckConsolidation(ctx, objects, &prefix, opts)
		if err != nil {
			return err
		}
		for _, v := range found.Violations {
			r.add(RuleSteps, "after step %d: %s", n, v.Message)
		}
		for _, note := range found.Notes {
			if !slices.Contains(r.Notes, note) {
				r.note("%s", note)
			}
		}
	}
	return nil
}
