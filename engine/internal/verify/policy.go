package verify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A policy is the quorum or store rule, as it applies to one pod.
type policy struct {
	group    string // equal for the members of one group
	quorum   bool
	key      string
	replicas int
	counted  bool   // this pod counts towards its domain
	claim    string // the claim that holds this pod's data
}

func (c *cluster) policyOf(p *pod) *policy {
	if rule := p.Annotations[manifest.PolicyAnnotation]; rule == "quorum" || rule == "store" {
		replicas, _ := strconv.Atoi(p.Annotations[manifest.PolicyReplicasAnnotation])
		return &policy{
			group:  rule + " group " + keyOf(p.namespace, cmp.Or(p.Annotations[manifest.PolicyGroupAnnotation], p.workload)),
			quorum: rule == "quorum", replicas: replicas, counted: !p.finished(),
			key: cmp.Or(p.Annotations[manifest.PolicyTopologyKeyAnnotation], corev1.LabelHostname),
		}
	}
	component, instance := p.Labels["app.kubernetes.io/component"], p.Labels["app.kubernetes.io/instance"]
	if component != "pd" && component != "tikv" || instance == "" {
		return nil
	}
	name := cmp.Or(strings.TrimSuffix(p.GenerateName, "-"+component+"-"), instance)
	i := slices.IndexFunc(c.in.tidbClusters, func(t *manifest.TidbCluster) bool {
		return t.Name == name && namespaceOf(t.Namespace) == p.namespace
	})
	if i < 0 {
		return nil
	}
	tidb := c.in.tidbClusters[i]
	part := tidb.TiKV
	if component == "pd" {
		part = tidb.PD
	}
	member := p.Labels["app.kubernetes.io/name"] == "tidb-cluster" && p.Labels["app.kubernetes.io/managed-by"] == "tidb-operator"
	return &policy{
		group:  component + " of " + keyOf(p.namespace, instance),
		quorum: component == "pd", key: tidb.TopologyKey, replicas: int(part.Replicas),
		counted: member && wantsOrdinal(part, p.Name) && !slices.Contains(part.FailedPods, p.Name),
		claim:   keyOf(p.namespace, component+"-"+p.Name),
	}
}

// wantsOrdinal reports whether a pod's ordinal is among the first numbers that are not delete slots.
func wantsOrdinal(part manifest.TidbComponent, name string) bool {
	ordinal, err := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 32)
	if err != nil || slices.Contains(part.DeleteSlots, int32(ordinal)) {
		return false
	}
	rank := int32(ordinal)
	for _, slot := range slices.Compact(slices.Sorted(slices.Values(part.DeleteSlots))) {
		if slot >= 0 && slot < int32(ordinal) {
			rank--
		}
	}
	return rank < part.Replicas
}

// cap is the most members that one domain may hold when so many domains are occupied.
func (p *policy) cap(occupied int) (most int, limited bool) {
	switch {
	case p.quorum:
		return max(1, (p.replicas-1)/2), true
	case p.replicas < 3:
		return 0, false
	case occupied < 3:
		return 1, true
	}
	return (p.replicas + 2) / 3, true
}

// checkPolicies holds each domain that gains a member to its cap. Victims still count as members.
func (l *layout) checkPolicies(r *Report) {
	type groupKey struct{ group, key string }
	before, after := map[groupKey]map[string]int{}, map[groupKey]map[string]int{}
	count := func(counts map[groupKey]map[string]int, p *pod, h *host) {
		if pol := l.policyOf(p); pol != nil && pol.counted && h.hasLabels([]string{pol.key}) {
			id := groupKey{pol.group, pol.key}
			if counts[id] == nil {
				counts[id] = map[string]int{}
			}
			counts[id][h.labels[pol.key]]++
		}
	}
	for _, p := range l.pods {
		if h := l.hostByName[p.Spec.NodeName]; h != nil && !h.drained && !p.again {
			count(before, p, h)
			count(after, p, h)
		}
	}
	for _, h := range l.hosts {
		for _, p := range h.planned {
			count(after, p, h)
		}
	}
	for _, h := range l.hosts {
		for _, p := range h.planned {
			pol := l.policyOf(p)
			if pol == nil {
				continue
			}
			id := groupKey{pol.group, pol.key}
			domain, labelled := h.labels[pol.key]
			members := after[id][domain]
			if !pol.counted { // it may as well come first
				members = before[id][domain] + 1
			}
			switch most, limited := pol.cap(len(after[id])); {
			case labelled && (!limited || members <= most):
			case l.dataIsOnlyOn(p, pol, h):
				r.note("%s on %s is spared its placement policy, since its data is there", p.key, h.name)
			case !labelled:
				r.add(RulePolicy, "%s on %s: the node has no label %s", p.key, h.name, pol.key)
			default:
				r.add(RulePolicy, "%s on %s: %s would have %d members in %s=%s, and the cap is %d",
					p.key, h.name, pol.group, members, pol.key, domain, most)
			}
		}
	}
}

// dataIsOnlyOn reports whether a member's claim is bound, and its volumes allow no other host.
func (l *layout) dataIsOnlyOn(p *pod, pol *policy, h *host) bool {
	c := l.storage.claims[pol.claim]
	return c != nil && c.bound() && !slices.ContainsFunc(l.hosts, func(other *host) bool {
		return other != h && l.storage.refusal(p, other) == "" && p.selects(other) && p.untolerated(other) == nil
	})
}
