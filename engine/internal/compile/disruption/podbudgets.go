package disruption

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// podBudgets finds the PodDisruptionBudgets of a pod. Their numbers are those of the problem's budgets.
type podBudgets struct {
	index match.Index
	// sparesUnready says, by budget, that a pod which is not ready may go without drawing on it.
	sparesUnready []bool
	known         map[labelled][]int
}

type labelled struct {
	namespace string
	labels    *intake.LabelSet
}

func readPodBudgets(objects *intake.Inventory, pods *workload.Pods, x *sites.Index) *podBudgets {
	budgets, b := intake.All[policyv1.PodDisruptionBudget](objects), &podBudgets{known: map[labelled][]int{}}
	for _, budget := range budgets {
		b.index.Add(match.PodSelector{match.SelectorTerm(budget.Spec.Selector, intake.NamespaceOr(budget.Namespace))})
	}
	members, healthy := make([]int, len(budgets)), make([]int, len(budgets))
	// A budget is of a controller's scale, so the replicas that it lacks count as members that are down.
	for _, p := range slices.Concat(objects.Pods(), pods.Injected) {
		if p.Finished() {
			continue
		}
		for _, id := range b.of(p) {
			members[id]++
			if p.Node != "" && !p.Terminating && !p.Unready {
				healthy[id]++
			}
		}
	}
	for id, budget := range budgets {
		spent := model.KeepPodBudget.Because("PodDisruptionBudget %s allows no more of its pods to go", intake.Key(budget.Namespace, budget.Name))
		status := statusOf(budget, members[id], healthy[id])
		x.NewBudget(model.Budget{Allowed: int(status.DisruptionsAllowed), Spent: spent})
		b.sparesUnready = append(b.sparesUnready, value.Of(budget.Spec.UnhealthyPodEvictionPolicy) == policyv1.AlwaysAllow ||
			status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy)
	}
	return b
}

func (b *podBudgets) of(p *intake.Pod) []int {
	if !b.index.Covers(p.Namespace) {
		return nil
	}
	ids, known := b.known[labelled{p.Namespace, p.Labels}]
	if !known {
		ids = b.index.Match(p.Namespace, p.Labels.Values, nil)
		b.known[labelled{p.Namespace, p.Labels}] = ids
	}
	return ids
}

// drawnBy returns the budgets that the eviction API consults for a pod, and draws on if there is just one.
func (b *podBudgets) drawnBy(p *intake.Pod) []int {
	ids := b.of(p)
	if p.Unstarted || p.Terminating || p.Unready && len(ids) == 1 && b.sparesUnready[ids[0]] {
		return nil
	}
	return ids
}

// statusOf trusts a status that a controller has written, and else does that controller's sum.
func statusOf(b *policyv1.PodDisruptionBudget, members, healthy int) policyv1.PodDisruptionBudgetStatus {
	s := b.Status
	if s.ObservedGeneration > 0 && s.ObservedGeneration < b.Generation {
		s.DisruptionsAllowed = 0 // until the controller has caught up
	}
	if s.ObservedGeneration > 0 || max(s.DisruptionsAllowed, s.ExpectedPods, s.CurrentHealthy, s.DesiredHealthy) > 0 {
		return s
	}
	wanted := 0
	switch {
	case b.Spec.MaxUnavailable != nil:
		wanted = max(0, members-share(*b.Spec.MaxUnavailable, members))
	case b.Spec.MinAvailable != nil:
		wanted = share(*b.Spec.MinAvailable, members)
	}
	s.CurrentHealthy, s.DesiredHealthy, s.DisruptionsAllowed = int32(healthy), int32(wanted), int32(max(0, healthy-wanted))
	return s
}

func share(value intstr.IntOrString, of int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&value, of, true) // it has been validated
	return n
}
