package admit

import (
	"fmt"
	"math"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// gatherMovers makes a candidate of each pod that would need a place if its node went.
func (c *compiler) gatherMovers() {
	for _, h := range c.hosts {
		h.movers = slices.Repeat([]int{model.None}, len(h.running))
		for i, p := range h.running {
			if !c.stays(p) {
				h.movers[i], c.candidates = len(c.candidates), append(c.candidates, candidate{pod: p, role: roleMover})
			}
		}
	}
}

// listOccupants describes the running pods, if any may be evicted or moved.
func (c *compiler) listOccupants() {
	if !c.options.Preempt && !c.options.Consolidate {
		return
	}
	budgetsOf := c.readBudgets()
	for site, h := range c.hosts {
		node := &c.problem.Nodes[site]
		for i, p := range h.running {
			o := model.Occupant{Pod: c.named(p, h.traits[i].size), Class: c.runningClass(&h.traits[i]), Started: p.started, Budgets: budgetsOf(p)}
			if o.Priority, _, _ = c.priority(p.spec.rules); c.options.Preempt {
				o.Budgets = slices.Concat(o.Budgets, c.gangBudgets(p))
				// A DaemonSet's or the kubelet's pod would come straight back.
				o.Fixed = !p.terminating && c.stays(p)
			} else if h.movers[i] != model.None {
				o.Moves = c.candidates[h.movers[i]].class
			}
			node.Occupants = append(node.Occupants, o)
		}
		if c.options.Consolidate {
			node.Pinned = c.pin(h, budgetsOf)
		}
	}
	if c.options.Consolidate {
		c.readPoolBudgets()
	}
}

// readBudgets adds the PodDisruptionBudgets to the problem, and returns how to find a pod's.
func (c *compiler) readBudgets() func(*pod) []int {
	var index selectorIndex
	for _, b := range c.budgets {
		index.add(podSelector{selectorTerm(b.Spec.Selector, namespaceOr(b.Namespace))})
	}
	known := map[labelled][]int{}
	budgetsOf := func(p *pod) []int {
		if !index.covers(p.namespace) {
			return nil
		}
		ids, ok := known[labelled{p.namespace, p.labels}]
		if !ok {
			ids = index.match(p.namespace, p.labels.values, nil)
			known[labelled{p.namespace, p.labels}] = ids
		}
		return ids
	}
	members, healthy := make([]int, len(c.budgets)), make([]int, len(c.budgets))
	for _, p := range c.pods {
		if p.finished() {
			continue
		}
		for _, id := range budgetsOf(p) {
			if members[id]++; p.node != "" && !p.terminating && !p.unready {
				healthy[id]++
			}
		}
	}
	for id, b := range c.budgets {
		c.problem.Budgets = append(c.problem.Budgets, model.Budget{Name: keyOf(&b.ObjectMeta), Allowed: allowedBy(b, members[id], healthy[id])})
	}
	return budgetsOf
}

// allowedBy trusts a status that a controller has written, and else does that controller's sum.
func allowedBy(b *policyv1.PodDisruptionBudget, members, healthy int) int {
	if s := &b.Status; s.ObservedGeneration > 0 || max(s.DisruptionsAllowed, s.ExpectedPods, s.CurrentHealthy, s.DesiredHealthy) > 0 {
		return int(s.DisruptionsAllowed)
	}
	wanted := 0
	switch {
	case b.Spec.MaxUnavailable != nil:
		wanted = max(0, members-share(*b.Spec.MaxUnavailable, members))
	case b.Spec.MinAvailable != nil:
		wanted = share(*b.Spec.MinAvailable, members)
	}
	return max(0, healthy-wanted)
}

func share(value intstr.IntOrString, of int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&value, of, true) // it has been validated
	return n
}

// pin says why consolidation may not even try a node.
func (c *compiler) pin(h *host, budgetsOf func(*pod) []int) model.Pin {
	site := &c.problem.Sites[h.site]
	keep := func(reason model.Keep, format string, args ...any) model.Pin {
		return model.Pin{Reason: reason, Text: fmt.Sprintf(format, args...)}
	}
	switch {
	case h.deleting:
		return keep(model.KeepInTransition, "it is already being deleted")
	case h.starting:
		return keep(model.KeepInTransition, "it is still starting")
	case site.Pool == model.None:
		return keep(model.KeepUnmanaged, "no provisioner of the input owns it")
	case site.Price == model.None:
		return keep(model.KeepPriceUnknown, "its instance type, zone and capacity type name no offering of the catalogue")
	case h.annotations[doNotDisrupt] == "true", h.annotations[doNotConsolidate] == "true":
		return keep(model.KeepDoNotDisrupt, "it is marked not to be disrupted")
	}
	busy := false
	for i, p := range h.running {
		moves := h.movers[i] != model.None
		busy = busy || moves
		switch g := c.gangOf(p); {
		case protected(p):
			return keep(model.KeepDoNotDisrupt, "%s is marked not to be disrupted", p.key())
		case !moves:
		case p.meta.ownerKind == "" && c.owners.of(p) == nil:
			return keep(model.KeepUnownedPod, "nothing would recreate %s", p.key())
		case len(budgetsOf(p)) > 1:
			return keep(model.KeepPodBudget, "%s is under more than one PodDisruptionBudget, so it cannot be evicted", p.key())
		case g != nil && g.short():
			return keep(model.KeepNoOtherPlace, "%s would not start again, since %s is below its minimum", p.key(), g.name)
		}
	}
	switch pool := c.pools[site.Pool]; {
	case pool.Static:
		return keep(model.KeepPoolBudget, "provisioner %s keeps a fixed number of nodes", pool.Name)
	case pool.Consolidation == manifest.ConsolidateNever:
		return keep(model.KeepPoolBudget, "provisioner %s does not consolidate", pool.Name)
	case pool.Consolidation == manifest.ConsolidateEmpty && busy:
		return keep(model.KeepPoolBudget, "provisioner %s removes only empty nodes", pool.Name)
	}
	return model.Pin{}
}

// protected takes a duration not to have run out, since the engine has no clock.
func protected(p *pod) bool {
	if len(p.meta.annotations) == 0 || p.terminating {
		return false
	}
	mark := p.meta.annotations[doNotDisrupt]
	duration, _ := time.ParseDuration(mark)
	return mark == "true" || duration > 0 || p.meta.annotations[doNotEvict] == "true"
}

// readPoolBudgets takes a scheduled budget to be active, for want of a clock.
func (c *compiler) readPoolBudgets() {
	nodes, deleting := make([]int, len(c.pools)), make([]int, len(c.pools))
	for site, h := range c.hosts {
		if pool := c.problem.Sites[site].Pool; pool != model.None {
			if nodes[pool]++; h.deleting {
				deleting[pool]++
			}
		}
	}
	for i, given := range c.pools {
		pool := &c.problem.Pools[i]
		pool.EmptyBudget, pool.BusyBudget, pool.Budget = math.MaxInt, math.MaxInt, math.MaxInt
		for _, b := range given.Budgets {
			allowed := max(0, share(intstr.Parse(b.Nodes), nodes[i])-deleting[i])
			empty, busy := slices.Contains(b.Reasons, "Empty"), slices.Contains(b.Reasons, "Underutilized")
			switch {
			case len(b.Reasons) == 0, empty && busy:
				pool.Budget = min(pool.Budget, allowed)
			case empty:
				pool.EmptyBudget = min(pool.EmptyBudget, allowed)
			case busy:
				pool.BusyBudget = min(pool.BusyBudget, allowed)
			}
		}
	}
}
