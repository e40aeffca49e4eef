package verify

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A layout is a plan laid over its cluster: every host with the pods that it would hold.
type layout struct {
	*cluster
	plan *Plan

	hosts     []*host // the cluster's, then the plan's
	machines  []*host // by their place in the plan; nil for one that cannot be launched
	unplaced  []*pod
	stock     *stock // after the plan
	hostnames map[string]bool
	guessed   int // the most zones that one of its machines may come up in, if that is open

	spares *spares
}

// layOut checks on its way that the plan is complete and that its machines can be had.
func layOut(c *cluster, plan *Plan, r *Report) *layout {
	l := &layout{cluster: c, plan: plan, hosts: slices.Clone(c.hosts), stock: newStock(c.hosts), hostnames: map[string]bool{}}
	l.spares = &spares{cluster: c}
	for _, h := range c.removed {
		if h.group != nil { // its replacement must come first
			l.stock.take(h)
		}
	}
	roll := newRollCall(c, plan, r)

	for _, h := range c.hosts {
		l.hostnames[h.labels[corev1.LabelHostname]] = true
	}
	for _, n := range plan.Nominations {
		switch h, pods := c.hostByName[n.Node], roll.call(n.Pods...); {
		case h == nil:
			r.add(RuleNode, "%s is not in the input", n.Node)
		case h.deleting:
			r.add(RuleNode, "%s is being deleted", n.Node)
		case h.drained:
			r.add(RuleDrain, "%s is being drained", n.Node)
		case h.down:
			r.add(RuleDrain, "%s is down", n.Node)
		default:
			h.planned = append(h.planned, pods...)
		}
	}
	names := map[string]bool{"": true}
	for i := range plan.Machines {
		m := &plan.Machines[i]
		if names[m.Name] || c.hostByName[m.Name] != nil {
			r.add(RuleNode, "a new machine cannot be named %q", m.Name)
		}
		names[m.Name] = true
		h, pods := l.launch(m, m.Choice, r), roll.call(m.Pods...)
		l.machines = append(l.machines, h)
		if h != nil {
			l.checkStatedLabels(m, h, r)
			l.stock.take(h)
			h.planned = pods
			l.hosts = append(l.hosts, h)
		}
	}
	for _, e := range plan.Errors {
		for _, p := range roll.call(e.Pod) {
			l.unplaced = append(l.unplaced, p)
			if e.Gated != p.gated() {
				r.add(RuleGate, "%s has %d scheduling gates, which its error's reason belies", p.key, len(p.Spec.SchedulingGates))
			}
		}
	}
	roll.finish()

	for _, h := range l.hosts {
		c.addDaemons(h)
	}
	l.evict(r)
	l.awaitVictims()
	return l
}

// A rollCall checks that each pod to be placed stands in the plan exactly once.
type rollCall struct {
	*cluster
	r        *Report
	expected map[string]*pod
	injected map[string]*controller
	seen     map[string]bool
	made     map[*controller]int
}

func newRollCall(c *cluster, plan *Plan, r *Report) *rollCall {
	roll := &rollCall{c, r, map[string]*pod{}, map[string]*controller{}, map[string]bool{}, map[*controller]int{}}
	for _, p := range c.pending {
		roll.expected[p.key] = p
	}
	byName := map[string]*controller{}
	for _, k := range c.controllers {
		byName[k.String()] = k
	}
	for _, injection := range plan.Injections {
		k := byName[injection.Controller]
		if k == nil {
			r.add(RuleInjection, "the input has no controller %s that makes pods of its own", injection.Controller)
			continue
		}
		for _, key := range injection.Pods {
			namespace, name, _ := strings.Cut(key, "/")
			switch existing := c.podByKey[key]; {
			case existing != nil && !existing.finished(), roll.injected[key] != nil:
				r.add(RuleInjection, "%s cannot create %s: the name is taken", k, key)
			case namespace != k.namespace || !k.mayName(name):
				r.add(RuleInjection, "%s would not name a replica %s", k, key)
			default:
				roll.injected[key] = k
			}
		}
	}
	return roll
}

// call returns the pods that the keys stand for, leaving out those that should not be there.
func (roll *rollCall) call(keys ...string) []*pod {
	var pods []*pod
	for _, key := range keys {
		switch k := roll.injected[key]; {
		case roll.seen[key]:
			roll.r.add(RuleComplete, "%s stands in the plan more than once", key)
		case roll.expected[key] != nil:
			pods = append(pods, roll.expected[key])
		case k != nil:
			roll.made[k]++
			pods = append(pods, roll.replica(k, strings.TrimPrefix(key, k.namespace+"/")))
		default:
			roll.r.add(RuleComplete, "%s is neither a pod to be placed nor listed as injected", key)
		}
		roll.seen[key] = true
	}
	return pods
}

func (roll *rollCall) finish() {
	for _, p := range roll.pending {
		if !roll.seen[p.key] {
			roll.r.add(RuleComplete, "%s is not in the plan", p.key)
		}
	}
	total := 0
	for _, n := range roll.made {
		total += n
	}
	if total < len(roll.injected) {
		roll.r.add(RuleInjection, "%d pods are listed as injected, and %d of them stand in the plan", len(roll.injected), total)
	}
	most := roll.opts.MaxInjected
	if most > 0 && total > most {
		roll.r.add(RuleInjection, "%d pods are injected, and the cap is %d", total, most)
	}
	capped := most > 0 && total >= most
	for _, k := range roll.controllers {
		if made := roll.made[k]; made > k.atMost || made < k.atLeast && !capped && !roll.mayBeOverQuota(k) {
			roll.r.add(RuleInjection, "%s lacks %d pods, and the plan has %d", k, cmp.Or(k.atLeast, k.atMost), made)
		}
	}
}
