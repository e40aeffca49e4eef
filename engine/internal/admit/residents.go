package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A daemon is a DaemonSet, with one pod that stands for all those still to come.
type daemon struct {
	pod
	traits
	controller *controller
	sites      model.Set // where its pod is still due
}

func (c *compiler) readDaemons() {
	for _, ctl := range c.owners.list {
		if ctl.kind == daemonSetKind && ctl.meta.DeletionTimestamp == nil {
			spec := ctl.template.Spec
			spec.Tolerations = slices.Concat(spec.Tolerations, daemonTolerations(spec.HostNetwork))
			c.daemons = append(c.daemons, &daemon{pod: c.fromTemplate(ctl, ctl.template.Labels, spec), controller: ctl})
		}
	}
}

// daemonTolerations are those that the DaemonSet controller adds.
func daemonTolerations(hostNetwork bool) []corev1.Toleration {
	keys := []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable}
	if hostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	tolerations := []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	}
	for _, key := range keys {
		tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	return tolerations
}

// deductRoom takes running pods, and DaemonSet pods that are due, out of each site's room.
func (c *compiler) deductRoom() {
	for _, d := range c.daemons {
		n := c.nodeRulesOf(d.spec.rules)
		d.sites = slices.Clone(n.selected.And(n.tolerated.sites))
		if node := d.controller.template.Spec.NodeName; node != "" {
			d.sites = slices.Clone(d.sites.And(c.matching(equals(nameField, node))))
		}
	}
	for site, h := range c.hosts {
		room := c.problem.Sites[site].Room
		for i := range h.traits {
			room.AddCapped(c.requestOf(&h.traits[i]), -1)
		}
		for _, d := range c.daemons {
			if slices.Contains(h.served, d.controller) {
				d.sites.Remove(site)
			} else if d.sites.Has(site) {
				room.AddCapped(c.requestOf(&d.traits), -1)
			}
		}
	}
	width := len(c.problem.Resources)
	rooms := make(model.Vector, len(c.result.offers)*width)
	uncounted := c.uncountedDaemonResources()
	for i := range c.result.offers {
		site := len(c.hosts) + i
		room := rooms[i*width : (i+1)*width : (i+1)*width]
		copy(room, c.problem.Sites[site].Allocatable)
		for _, d := range c.daemons {
			if d.sites.Has(site) {
				room.AddCapped(c.requestOf(&d.traits), -1)
			}
		}
		if slices.Min(room) < 0 || !c.holdsDaemons(site, uncounted) {
			clear(room) // a machine that cannot run its DaemonSets is never launched
			c.warnOfLack(site)
		}
		c.problem.Sites[site].Room = room
	}
}

// warnOfLack tells of a type that lacks a resource altogether, which is more often a gap in the catalogue than a fact.
func (c *compiler) warnOfLack(site int) {
	o := c.result.offer(site)
	for _, d := range c.daemons {
		for name, q := range d.size.list {
			if has := o.allocatable()[name]; d.sites.Has(site) && !q.IsZero() && has.IsZero() {
				c.Warn(warnUnusableType, "instance type %s has no %s, which DaemonSet %s asks for, so it is never launched", o.of.Name, name, d.key())
			}
		}
	}
}

// uncountedDaemonResources lists what only DaemonSets ask for.
func (c *compiler) uncountedDaemonResources() []corev1.ResourceName {
	var names []corev1.ResourceName
	for _, d := range c.daemons {
		for name := range d.size.list {
			if !slices.Contains(c.problem.Resources, string(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (c *compiler) holdsDaemons(site int, resources []corev1.ResourceName) bool {
	for _, name := range resources {
		left := amount(name, c.result.offer(site).allocatable()[name])
		for _, d := range c.daemons {
			if d.sites.Has(site) {
				if left -= amount(name, d.size.list[name]); left < 0 {
					return false
				}
			}
		}
	}
	return true
}

// DaemonRequests returns what DaemonSet pods ask of a new machine.
func (r *Result) DaemonRequests(site int) []corev1.ResourceList {
	var lists []corev1.ResourceList
	for _, d := range r.daemons {
		if d.sites.Has(site) {
			lists = append(lists, d.size.list)
		}
	}
	return lists
}

type runningKey struct {
	who  *persona
	size *size
}

// runningClass describes a pod that is never placed. It keeps only the ports that could be in the way.
func (c *compiler) runningClass(t *traits) *model.Class {
	key, plain := runningKey{t.who, t.size}, len(t.volumes) == 0 && t.member == nil
	if known := c.running[key]; known != nil && plain {
		return known
	}
	p := &model.Profile{Index: model.None, Gang: model.None, Shared: c.sharedVolumes(t.volumes)}
	p.Counts = union(c.countsOf(t.who), slices.Concat(c.claimTallies(t.volumes), c.policyTallies(t.member)))
	for _, port := range t.who.rules.ports {
		if c.wantedPorts[port.Number] {
			p.Ports = append(p.Ports, port)
		}
	}
	class := &model.Class{Profile: p, ID: model.None, Request: c.requestOf(t)}
	if plain {
		c.running[key] = class
	}
	return class
}

func matters(c *model.Class) bool { return len(c.Counts)+len(c.Ports)+len(c.Shared) > 0 }

// settleResidents lists on each site the pods that matter for more than their size.
func (c *compiler) settleResidents() {
	c.wantedPorts = map[int32]bool{}
	for _, p := range c.problem.Profiles {
		for _, port := range p.Ports {
			c.wantedPorts[port.Number] = true
		}
	}
	for _, d := range c.daemons {
		if class := c.runningClass(&d.traits); matters(class) {
			for site := range d.sites.All() {
				c.problem.Sites[site].Residents = append(c.problem.Sites[site].Residents, class)
			}
		}
	}
	for site, h := range c.hosts {
		for i := range h.traits {
			t := &h.traits[i]
			if len(c.countsOf(t.who))+len(t.who.rules.ports)+len(t.volumes) == 0 && t.member == nil {
				continue
			}
			if class := c.runningClass(t); matters(class) {
				c.problem.Sites[site].Residents = append(c.problem.Sites[site].Residents, class)
			}
		}
	}
	c.result.daemons = c.daemons
}
