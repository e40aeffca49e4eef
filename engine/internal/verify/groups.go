package verify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// groupOfferings returns what a node group launches, one for each zone.
func groupOfferings(g *manifest.Group) (all []*offering) {
	for _, o := range g.Offerings {
		own := &offering{*o, &g.Machine}
		own.CapacityType = cmp.Or(own.CapacityType, onDemand)
		all = append(all, own)
	}
	return all
}

// promisable returns the offerings in which a plan could count on a pool to open a domain.
func (c *catalogue) promisable(pool *manifest.NodePool) []*offering {
	switch {
	case pool.Group == nil:
		return c.offerings
	case pool.Group.SpansZones():
		return nil
	}
	return c.byGroup[pool]
}

// buildMember returns a new machine of a node group. It has none of the labels that Karpenter would add.
func buildMember(name string, pool *manifest.NodePool, o *offering) *host {
	nodeName := "new machine " + name
	own := overlay(o.of.Labels, map[string]string{corev1.LabelHostname: nodeName})
	if o.Zone != "" {
		own[corev1.LabelTopologyZone] = o.Zone
	}
	if o.of.Name != "" {
		own[corev1.LabelInstanceTypeStable] = o.of.Name
	}
	own = asRegistered(own)
	delete(own, labelRegistered)
	delete(own, labelInitialized)
	h := &host{name: name, nodeName: nodeName, labels: own, taints: pool.Taints, attachLimits: o.of.VolumeLimits, pool: pool, offering: o, group: pool}
	h.setSize(o.of.Capacity, o.of.Allocatable)
	return h
}

// offeringsFor returns those that a machine's choice names. Where the cloud picks the zone, the plan must state
// none, and the layout's guess picks one.
func (l *layout) offeringsFor(pool *manifest.NodePool, m *Machine, choice Choice) []*offering {
	if pool.Group == nil {
		return l.catalogue.named(choice.InstanceType, m.Zone, choice.CapacityType)
	}
	all := l.catalogue.byGroup[pool]
	if len(all) == 0 || all[0].of.Name != choice.InstanceType || all[0].CapacityType != cmp.Or(choice.CapacityType, onDemand) {
		return nil
	}
	if len(all) == 1 && m.Zone == all[0].Zone {
		return all
	}
	if len(all) == 1 || m.Zone != "" || m.Labels[corev1.LabelTopologyZone] != "" {
		return nil
	}
	if left := slices.DeleteFunc(slices.Clone(all), func(o *offering) bool { return l.lost(buildMember("", pool, o)) }); len(left) > 0 {
		all = left
	}
	l.guessed = max(l.guessed, len(all))
	return all[(l.guess.zone+l.guess.stride*len(l.machines))%len(all):][:1]
}

// A guess puts the machines whose zone is open in zones: the first in one, and each of the next so many further.
type guess struct{ zone, stride int }

// inEachZone checks a valid plan again with all such machines in each zone, and with them spread out.
func inEachZone(check func(guess, *Report) (*layout, error)) (*Report, error) {
	r := &Report{}
	l, err := check(guess{}, r)
	if err != nil {
		return nil, err
	}
	for i := 1; i < 2*l.guessed && len(r.Violations) == 0; i++ {
		found := &Report{}
		if _, err := check(guess{zone: i / 2, stride: i % 2}, found); err != nil {
			return nil, err
		}
		for _, v := range found.Violations {
			r.add(v.Rule, "if a node group picks another zone: %s", v.Message)
		}
	}
	return r, nil
}

func (c *cluster) checkGroupMinimums(removed []*host, r *Report) {
	left := map[*manifest.NodePool]int{}
	for _, h := range c.hosts {
		if !h.starting && !h.deleting && !slices.Contains(removed, h) {
			left[h.group]++
		}
	}
	for _, pool := range c.catalogue.pools {
		if pool.Group != nil && left[pool] < pool.Group.Min && slices.ContainsFunc(removed, func(h *host) bool { return h.group == pool }) {
			r.add(RuleProvisionerBudget, "node group %s would have %d nodes, and its minimum is %d", pool.Name, left[pool], pool.Group.Min)
		}
	}
}

// autoscalerObjection says why Cluster Autoscaler would not evict a pod.
func (c *cluster) autoscalerObjection(p *pod) string {
	if mark := p.Annotations[safeToEvict]; mark == "true" {
		return ""
	} else if mark == "on-completion" {
		return "it is to complete first"
	}
	switch kind := ownerOf(&p.ObjectMeta).Kind; kind {
	case "", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet":
	default:
		return "a " + kind + " owns it"
	}
	old := !p.CreationTimestamp.IsZero() && p.CreationTimestamp.Add(time.Hour).Before(c.opts.Now)
	if strings.HasPrefix(p.key, "kube-system/") && !old && !slices.ContainsFunc(c.in.budgets, func(b *policyv1.PodDisruptionBudget) bool {
		return b.Namespace == "kube-system" && asSelector(b.Spec.Selector).Matches(labels.Set(p.Labels))
	}) {
		return "it is in kube-system, and has no budget"
	}
	for _, v := range p.Spec.Volumes {
		if (v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory) &&
			!strings.Contains(","+p.Annotations[safeToEvict+"-local-volumes"]+",", ","+v.Name+",") {
			return "its volume " + v.Name + " is local"
		}
	}
	return ""
}
