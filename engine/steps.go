package engine

import (
	"slices"
	"sort"

	"github.com/stowage-project/stowage/engine/internal/search/consolidate"
	"github.com/stowage-project/stowage/engine/internal/search/roster"
)

// steps divides the plan that was reported among a consolidation's steps.
func (r *reporter) steps(found []consolidate.Step) []Step {
	if len(found) == 0 {
		return nil
	}
	s, whole := r.state, r.plan
	steps := make([]Step, len(found))
	for i := range steps {
		steps[i] = Step{Plan: &Plan{Summary: Summary{CutShort: r.cutShort}}, SavingPerHour: s.Currency(found[i].Saving)}
		for _, node := range found[i].Nodes {
			removal := Removal{Node: r.names[node], PricePerHour: s.Currency(s.Sites[node].Price)}
			for _, o := range s.Nodes[node].Occupants {
				if o.Moves != nil {
					removal.Pods++
				}
			}
			steps[i].Removals, steps[i].PodsMoved = append(steps[i].Removals, removal), steps[i].PodsMoved+removal.Pods
		}
	}
	first := steps[0].Plan
	first.Errors, first.Diagnoses, first.Injections = whole.Errors, whole.Diagnoses, whole.Injections
	for node, pods := range r.pods.On[:len(s.Nodes)] {
		slices.SortStableFunc(pods, func(a, b *roster.Pod) int { return a.Step - b.Step })
		for len(pods) > 0 {
			end := sort.Search(len(pods), func(i int) bool { return pods[i].Step > pods[0].Step })
			r.nominate(steps[pods[0].Step].Plan, node, pods[:end])
			pods = pods[end:]
		}
	}
	hosts, prices := map[string]int{}, make([]int64, len(steps))
	for id, name := range r.names {
		hosts[name] = id
	}
	for _, m := range whole.Machines {
		pods := r.pods.On[hosts[m.Name]]
		plan := steps[pods[0].Step].Plan
		r.list(plan, pods)
		plan.Machines = append(plan.Machines, m)
		prices[pods[0].Step] += s.Sites[s.Hosts[hosts[m.Name]].Site].Price
	}
	r.divideDevices(steps)
	for i, step := range steps {
		for _, p := range whole.Provisioners {
			if slices.ContainsFunc(step.Plan.Machines, func(m Machine) bool { return m.Provisioner == p.Name }) {
				step.Plan.Provisioners = append(step.Plan.Provisioners, p)
			}
		}
		step.Plan.sumUp()
		step.Plan.Summary.PricePerHour = s.Currency(prices[i])
	}
	return steps
}
