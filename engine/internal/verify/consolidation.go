package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// CheckConsolidation checks that the nodes may go, that the plan for their pods holds, and the saving.
func CheckConsolidation(ctx context.Context, objects []manifest.Object, con *Consolidation, opts Options) (*Report, error) {
	opts.Preempt = false
	r, err := inEachZone(func(g guess, r *Report) (*layout, error) {
		c := readCluster(objects, opts)
		c.guess = g
		l, err := c.checkConsolidation(ctx, con, r)
		if err == nil && len(r.Violations) == 0 && len(con.Steps) > 0 {
			c.checkSteps(con, r)
		}
		return l, err
	})
	if err == nil && len(r.Violations) == 0 && len(con.Steps) > 0 {
		err = checkPrefixes(ctx, objects, con, opts, r)
	}
	return r, cmp.Or(err, ctx.Err())
}

func (c *cluster) checkConsolidation(ctx context.Context, con *Consolidation, r *Report) (*layout, error) {
	var removed []*host
	var names []string
	moved, price := map[string]bool{}, 0.0
	for _, removal := range con.Removals {
		h := c.hostByName[removal.Node]
		if h == nil || slices.Contains(removed, h) {
			r.add(RuleRemoval, "%s is not in the input, or is removed twice", removal.Node)
			continue
		}
		removed, names, price = append(removed, h), append(names, removal.Node), price+removal.Price
		c.checkRemoval(removal, h, r)
		for _, p := range h.movable() {
			moved[p.key] = true
		}
	}
	c.checkKept(con.Kept, removed, r)
	c.checkPodBudgets(moved, con.Plan.Injections, r)
	c.checkPoolBudgets(removed, r)
	c.checkGroupMinimums(removed, r)
	if con.MaxNodes > 0 && len(removed) > con.MaxNodes {
		r.add(RuleCap, "%d nodes are removed, and the cap is %d", len(removed), con.MaxNodes)
	}
	if con.MaxPods > 0 && len(moved) > con.MaxPods {
		r.add(RuleCap, "%d pods move, and the cap is %d", len(moved), con.MaxPods)
	}
	for _, e := range con.Plan.Errors {
		if moved[e.Pod] {
			r.add(RuleRemoval, "%s loses its node and gets no other", e.Pod)
		}
	}
	c.opts.Drain, c.removed = names, removed
	if err := c.drain(); err != nil {
		return nil, err
	}
	checkSaving(con, price, len(c.pending) > len(moved) || len(con.Plan.Injections) > 0, r)
	for _, n := range con.Plan.Nominations {
		if h := c.hostByName[n.Node]; h != nil && h.starting && slices.ContainsFunc(n.Pods, func(key string) bool { return moved[key] }) {
			r.add(RuleRemoval, "a running pod moves to %s, which is still starting", n.Node)
		}
	}
	return checkPlan(ctx, c, con.Plan, r), nil
}

func (c *cluster) checkRemoval(removal Removal, h *host, r *Report) {
	leaving := h.movable()
	switch pool := c.catalogue.pool(h.poolName()); {
	case pool == nil:
		r.add(RuleRemoval, "no provisioner of the input owns %s", h.name)
	case h.starting || h.deleting:
		r.add(RuleRemoval, "%s is still starting or already being deleted", h.name)
	case pool.Static, pool.Consolidation == manifest.ConsolidateNever, pool.Consolidation == manifest.ConsolidateEmpty && len(leaving) > 0:
		r.add(RuleProvisionerBudget, "the policy of provisioner %s does not let %s go", pool.Name, h.name)
	case pool.ConsolidateAfter > 0 && !h.quietBy(c.opts.Now.Add(-pool.ConsolidateAfter)):
		r.add(RuleProvisionerBudget, "nothing shows that the pods of %s have stayed the same for %s", h.name, pool.ConsolidateAfter)
	}
	labels := asRegistered(overlay(h.labels))
	offerings := c.catalogue.named(labels[corev1.LabelInstanceTypeStable], labels[corev1.LabelTopologyZone], labels[labelCapacityType])
	if h.group != nil {
		offerings = []*offering{{Offering: manifest.Offering{Price: h.group.Group.Members[h.name]}}}
	}
	if !slices.ContainsFunc(offerings, func(o *offering) bool {
		return samePrice(c.catalogue.price(c.catalogue.poolOf(labels), o), removal.Price)
	}) {
		r.add(RulePrice, "the labels of %s name no offering that costs %v", h.name, removal.Price)
	}
	if removal.Pods != len(leaving) {
		r.add(RuleSummary, "%d pods move off %s, not %d", len(leaving), h.name, removal.Pods)
	}
	if h.annotations[doNotDisrupt] == "true" || h.annotations["karpenter.sh/do-not-consolidate"] == "true" ||
		h.annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true" {
		r.add(RuleDoNotDisrupt, "%s is marked not to be disrupted", h.name)
	}
	for _, p := range h.running {
		if p.protected(c.opts.Now) || p.Annotations[safeToEvict] == "false" && !p.endsWithNode() {
			r.add(RuleDoNotDisrupt, "%s on %s is marked not to be disrupted", p.key, h.name)
		}
	}
	for _, p := range leaving {
		if !p.recreated && p.Annotations[safeToEvict] != "true" {
			r.add(RuleUnownedPod, "nothing would recreate %s on %s", p.key, h.name)
		}
		if why := c.autoscalerObjection(p); h.group != nil && why != "" {
			r.add(RuleDoNotDisrupt, "Cluster Autoscaler would not evict %s: %s", p.key, why)
		}
	}
}

// quietBy reports whether the node's pods are known to have last changed at or before a time.
func (h *host) quietBy(limit time.Time) bool {
	last := h.created
	for _, p := range h.running {
		last = slices.MaxFunc([]time.Time{last, p.CreationTimestamp.Time, ptr.Deref(p.Status.StartTime, metav1.Time{}).Time}, time.Time.Compare)
	}
	if h.claim != nil {
		last = cmp.Or(h.claim.LastPodEvent, h.claim.Conditions["Initialized"].Since, last)
	}
	return !last.IsZero() && !last.After(limit)
}

const (
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// protected takes a duration not to have run out unless the times show that it has.
func (p *pod) protected(now time.Time) bool {
	mark := p.Annotations[doNotDisrupt]
	duration, err := time.ParseDuration(mark)
	lasts := err == nil && duration > 0 && (p.Status.StartTime == nil || now.Before(p.Status.StartTime.Add(duration)))
	return !p.terminating() && (mark == "true" || lasts || p.Annotations["karpenter.sh/do-not-evict"] == "true")
}

func (c *cluster) checkKept(kept []string, removed []*host, r *Report) {
	listed := map[*host]int{}
	for _, h := range removed {
		listed[h]++
	}
	for _, name := range kept {
		if c.hostByName[name] == nil {
			r.add(RuleComplete, "%s is kept, and is not in the input", name)
		}
		listed[c.hostByName[name]]++
	}
	for _, h := range c.hosts {
		if listed[h] != 1 {
			r.add(RuleComplete, "%s stands %d times among the removed and kept nodes", h.name, listed[h])
		}
	}
}

// checkSaving can be exact only if no pod was pending: otherwise some of the plan's price is theirs,
// and would be spent anyway.
func checkSaving(con *Consolidation, removedPrice float64, hadPending bool, r *Report) {
	net := removedPrice - con.Plan.Price
	switch {
	case !hadPending && !samePrice(con.Saving, net), len(con.Removals) > 0 && above(net, con.Saving):
		r.add(RuleSaving, "the saving is %v, and removals less machines come to %.6f", con.Saving, net)
	case above(con.Saving, removedPrice):
		r.add(RuleSaving, "the saving is %v, and the removed nodes cost only %.6f", con.Saving, removedPrice)
	case above(removedPrice*con.MinSavingPercent/100, con.Saving):
		r.add(RuleSaving, "the saving is %v, less than %v%% of the removed nodes' %.6f", con.Saving, con.MinSavingPercent, removedPrice)
	}
}
