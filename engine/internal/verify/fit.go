package verify

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// checkHost applies the rules that look at one host at a time.
func (c *cluster) checkHost(h *host, r *Report) {
	if len(h.planned) == 0 {
		return
	}
	for _, p := range h.planned {
		before := len(r.Violations)
		if c.checkPodOnHost(p, h, r); len(r.Violations) > before {
			r.blame(p)
		}
	}
	c.checkResources(h, r)
	c.checkDevices(h, r)
	checkPorts(h, r)
	before := len(r.Violations)
	c.storage.checkAttachLimits(h, r)
	for _, p := range h.planned {
		if len(r.Violations) > before && len(p.Spec.Volumes) > 0 {
			r.blame(p)
		}
	}
}

// checkPodOnHost applies the rules that would keep a pod off a host however empty it was.
func (c *cluster) checkPodOnHost(p *pod, h *host, r *Report) {
	if p.gated() {
		r.add(RuleGate, "%s on %s: it has scheduling gates", p.key, h.name)
	}
	if why := c.limitRangeRefusal(p); why != "" {
		r.add(RuleAdmission, "%s on %s: %s", p.key, h.name, why)
	}
	if h.offering != nil && p.Annotations[manifest.ProvisioningClassAnnotation] == manifest.CheckCapacityClass {
		r.add(RuleProvisioner, "%s on %s: its provisioning class launches nothing", p.key, h.name)
	}
	if taint := p.untolerated(h); taint != nil {
		r.add(RuleTaint, "%s on %s: it does not tolerate %s", p.key, h.name, taint.ToString())
	}
	if !p.selects(h) {
		r.add(RuleNodeAffinity, "%s on %s: its node selector or required node affinity does not match", p.key, h.name)
	}
	if condition := c.pressure(p, h); condition != "" {
		r.add(RulePressure, "%s on %s: the node has the condition %s", p.key, h.name, condition)
	}
	if why := c.storage.refusal(p, h); why != "" {
		r.add(RuleVolume, "%s on %s: %s", p.key, h.name, why)
	}
}

func (c *cluster) pressure(p *pod, h *host) corev1.NodeConditionType {
	switch {
	case c.opts.CheckDiskPressure && h.has(corev1.NodeDiskPressure, corev1.ConditionTrue):
		return corev1.NodeDiskPressure
	case c.opts.CheckPIDPressure && h.has(corev1.NodePIDPressure, corev1.ConditionTrue):
		return corev1.NodePIDPressure
	case c.opts.CheckMemoryPressure && h.has(corev1.NodeMemoryPressure, corev1.ConditionTrue) && p.bestEffort():
		return corev1.NodeMemoryPressure
	}
	return ""
}

func totalRequests(lists ...[]*pod) amounts {
	total := amounts{}
	for _, pods := range lists {
		for _, p := range pods {
			total.add(p.requests())
		}
	}
	return total
}

// checkResources minds only what planned pods ask for: kube-scheduler lets a pod onto a node that is
// overcommitted in something else.
func (c *cluster) checkResources(h *host, r *Report) {
	running, planned := totalRequests(h.running), totalRequests(h.planned)
	for _, name := range planned.names() {
		if planned[name] > h.allocatable[name]-running[name] && c.hardware.backer(h, name) == nil {
			r.add(RuleResources, "%s: %s %s planned and %s running, with %s allocatable",
				h.name, show(name, planned[name]), name, show(name, running[name]), show(name, h.allocatable[name]))
			room := h.allocatable[name] - running[name]
			for _, p := range h.planned {
				if asked := p.requests()[name]; asked > max(room, 0) {
					r.blame(p)
				} else {
					room -= asked
				}
			}
		}
	}
	if h.offering == nil {
		return
	}
	for _, name := range running.names() {
		if planned[name] == 0 && running[name] > h.allocatable[name] {
			r.note("%s has too little %s for its DaemonSet pods", h.name, name)
		}
	}
}

func checkPorts(h *host, r *Report) {
	for i, p := range h.planned {
		for _, wanted := range p.ports() {
			for _, other := range slices.Concat(h.running, h.planned[:i]) {
				if slices.ContainsFunc(other.ports(), wanted.clashes) {
					r.add(RuleHostPort, "%s on %s: %s holds port %d/%s", p.key, h.name, other.key, wanted.number, wanted.protocol)
					r.blame(p)
					break
				}
			}
		}
	}
}
