package verify

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// launch returns the host that one choice for a machine would be, and reports what forbids it. It
// returns nil if the choice names nothing. The stock is left as it was.
func (l *layout) launch(m *Machine, choice Choice, r *Report) *host {
	pool := l.catalogue.pool(m.Provisioner)
	if pool == nil {
		r.add(RuleProvisioner, "%s: the input has no provisioner %q", m.Name, m.Provisioner)
		return nil
	}
	named := l.offeringsFor(pool, m, choice)
	if len(named) == 0 && pool.Group != nil {
		r.add(RuleOffering, "%s: node group %s cannot promise %s (%s) in %q", m.Name, pool.Name, choice.InstanceType, choice.CapacityType, m.Zone)
		return nil
	} else if len(named) == 0 {
		r.add(RuleOffering, "%s: the catalogue has no %s (%s) in %q", m.Name, choice.InstanceType, choice.CapacityType, m.Zone)
		return nil
	}
	o, asStated := named[0], func(o *offering) bool { return samePrice(l.catalogue.price(pool, o), choice.Price) }
	for _, other := range named {
		if asStated(other) && (!asStated(o) || l.stock.soldOut(o)) {
			o = other
		}
	}
	if !asStated(o) {
		r.add(RulePrice, "%s: %s costs %v, not %v", m.Name, o, l.catalogue.price(pool, o), choice.Price)
	}
	if l.stock.soldOut(o) {
		r.add(RuleOffering, "%s: only %d of %s can be had", m.Name, *o.Available, o)
	}
	h := l.catalogue.build(m.Name, pool, o, m.Labels)
	if why := l.catalogue.poolRefusal(h); why != "" {
		r.add(RuleProvisioner, "%s: %s", m.Name, why)
	}
	if why := l.stock.overLimit(h); why != "" {
		r.add(RuleLimits, "%s: %s", m.Name, why)
	}
	if l.lost(h) {
		r.add(RuleDrain, "%s: the selector of a drain or an outage selects it", m.Name)
	}
	return h
}

// checkStatedLabels lets a plan leave out labels that follow from the input, but not contradict or invent any.
func (l *layout) checkStatedLabels(m *Machine, h *host, r *Report) {
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		stated := m.Labels[key]
		switch actual, ok := h.labels[key]; {
		case key == corev1.LabelHostname:
			if l.hostnames[stated] {
				r.add(RuleLabels, "%s: the hostname %s is taken", m.Name, stated)
			}
			l.hostnames[stated] = true
		case !ok:
			r.add(RuleLabels, "%s: nothing gives it the label %s=%s", m.Name, key, stated)
		case actual != stated:
			r.add(RuleLabels, "%s: its label %s will be %q, not %q", m.Name, key, actual, stated)
		}
	}
}

// checkStatedSize compares what a plan says of a machine's room with what follows from the input.
func checkStatedSize(m *Machine, h *host, r *Report) {
	if len(m.Allocatable) > 0 {
		stated := amountsOf(m.Allocatable)
		for _, name := range stated.names() {
			if stated[name] != h.allocatable[name] {
				r.add(RuleSummary, "%s: its allocatable %s is %s, not %s",
					m.Name, name, show(name, h.allocatable[name]), show(name, stated[name]))
			}
		}
	}
	if len(m.Requested) > 0 {
		stated, actual := amountsOf(m.Requested), totalRequests(h.running, h.planned)
		if name, differs := stated.differs(actual); differs {
			r.add(RuleSummary, "%s: its pods request %s %s, not %s", m.Name, show(name, actual[name]), name, show(name, stated[name]))
		}
	}
}
