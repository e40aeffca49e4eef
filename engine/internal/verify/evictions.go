package verify

import "slices"

// evict takes the plan's victims off their nodes. Each must make way for a pod that may preempt it.
func (l *layout) evict(r *Report) {
	for _, e := range l.plan.Evictions {
		h, victim := l.hostByName[e.Node], l.podByKey[e.Pod]
		switch {
		case !l.opts.Preempt:
			r.add(RuleEviction, "%s is evicted, and preemption is off", e.Pod)
		case h == nil || h.drained || !slices.Contains(h.running, victim):
			r.add(RuleEviction, "%s does not run on %s", e.Pod, e.Node)
		case !slices.ContainsFunc(h.planned, func(p *pod) bool { return l.mayPreempt(p) && p.priority > victim.priority }):
			r.add(RuleEviction, "no pod planned on %s may preempt %s, whose priority is %d", e.Node, e.Pod, victim.priority)
		default:
			h.running = slices.DeleteFunc(h.running, func(p *pod) bool { return p == victim })
			h.evicted = append(h.evicted, victim)
		}
	}
}

// awaitVictims takes off the terminating pods that a nominated pod is waiting for, if the plan keeps it on its node.
func (l *layout) awaitVictims() {
	for _, h := range l.hosts {
		for _, p := range h.planned {
			if l.waitsFor(p, h) {
				p.keepsNomination = true
				h.running = slices.DeleteFunc(h.running, p.outranksLeaving)
			}
		}
	}
}

func (p *pod) outranksLeaving(other *pod) bool {
	return other.terminating() && other.priority < p.priority
}

// mayPreempt is false for a pod whose earlier victims are still leaving.
func (l *layout) mayPreempt(p *pod) bool {
	h := l.hostByName[p.Status.NominatedNodeName]
	return p.mayPreempt && (!l.waitsFor(p, h) || h.drained || h.down || !slices.ContainsFunc(slices.Concat(h.running, h.evicted), p.outranksLeaving))
}
