// Package hosts reads the machines that exist or are on their way.
package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A Host is a Node, a NodeClaim, or the two as one machine.
type Host struct {
	Name                  string
	Site                  int // its place in Cluster.Hosts
	Labels, Annotations   map[string]string
	Taints                []corev1.Taint
	Capacity, Allocatable corev1.ResourceList
	Promised              *manifest.InstanceType // what it will be once it has started, if that is known

	Starting bool // it is not initialised yet
	Going    bool // it is being deleted, or an autoscaler has picked it for that
	Drained  bool // it is going, or the options take it out
	Down     bool // the outage has it: it stays in the cluster, and runs nothing

	Created time.Time           // zero if not stated
	Claim   *manifest.NodeClaim // nil if it has none

	group      *manifest.NodePool // nil unless it is a node group's
	conditions []corev1.NodeCondition
}

// A Cluster is the machines that there are at some time.
type Cluster struct {
	*Machines
	Now time.Time // zero if it is not known
}

// Machines never change, and calls may share them.
type Machines struct {
	Hosts  []*Host               // in order of name, without those that are drained
	Going  []*Host               // in order of name
	ByName map[string]*Host      // drained ones too, and also by their claims' names
	Taken  map[string]bool       // the names of all nodes and claims
	Lost   [][]match.Requirement // the selectors of drains and outages
}

// Options say which nodes to take out of the cluster.
type Options struct {
	Drain, DrainSelectors   []string
	Outage, OutageSelectors []string
	KeepGoing               bool // leave in the nodes that are going
}

type reader struct {
	*Machines
	*intake.Findings
	objects *intake.Inventory
	offered *catalogue.Catalogue
}

// Label reads a starting host as it will be once it has joined the cluster.
func (h *Host) Label(key string) (string, bool) {
	if value, ok := h.Labels[key]; ok || !h.Starting {
		return value, ok
	}
	if key == match.Registered || key == match.Initialized {
		return "true", true
	}
	return match.AnySpelling(h.Labels, key)
}

// Vacated reports whether the host's pods need another place.
func (h *Host) Vacated() bool { return h != nil && (h.Drained || h.Down) }

// Pool names the provisioner that owns the host.
func (h *Host) Pool() string {
	if h.group != nil {
		return h.group.Name
	}
	return cmp.Or(h.Labels[match.NodePool], h.Labels[match.Provisioner])
}

// Has reports whether the node has a condition.
func (h *Host) Has(condition corev1.NodeConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(h.conditions, func(c corev1.NodeCondition) bool { return c.Type == condition && c.Status == status })
}

// Ready takes a node without any condition to be so.
func (h *Host) Ready() bool {
	return len(h.conditions) == 0 || h.Has(corev1.NodeReady, corev1.ConditionTrue)
}

// Read makes one host of each Node, each NodeClaim, and each pair of them that is one machine.
func Read(objects *intake.Inventory, offered *catalogue.Catalogue, options Options, findings *intake.Findings) *Cluster {
	type key struct {
		offered *catalogue.Catalogue
		options string
	}
	spelled := fmt.Sprintf("%q %q %q %q %t", options.Drain, options.DrainSelectors, options.Outage, options.OutageSelectors, options.KeepGoing)
	machines := intake.Remember(objects, key{offered, spelled}, findings, func(objects *intake.Inventory, findings *intake.Findings) *Machines {
		return readMachines(objects, offered, options, findings)
	})
	return &Cluster{machines, objects.Now()}
}

func readMachines(objects *intake.Inventory, offered *catalogue.Catalogue, options Options, findings *intake.Findings) *Machines {
	nodes, claims := intake.All[corev1.Node](objects), offered.Claims
	c := &reader{&Machines{ByName: make(map[string]*Host, len(nodes)), Taken: map[string]bool{}}, findings, objects, offered}
	byProvider := map[string]*Host{}
	for _, node := range nodes {
		h := nodeHost(node)
		c.Hosts, c.ByName[h.Name], c.Taken[h.Name] = append(c.Hosts, h), h, true
		if node.Spec.ProviderID != "" && len(claims) > 0 {
			byProvider[node.Spec.ProviderID] = h
		}
	}
	for _, claim := range claims {
		c.Taken[claim.Name] = true
		h := cmp.Or(byProvider[claim.ProviderID], c.ByName[claim.NodeName], c.ByName[claim.Name])
		switch {
		case h != nil:
			c.join(h, claim)
		case claim.Deleting:
			continue
		default:
			h = c.claimHost(claim)
			c.Hosts = append(c.Hosts, h)
		}
		h.Claim, c.ByName[claim.Name] = claim, cmp.Or(c.ByName[claim.Name], h)
	}
	slices.SortFunc(c.Hosts, func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	for _, h := range c.Hosts {
		if h.group = offered.GroupOf(h.Name); h.Going && !options.KeepGoing {
			h.Drained, c.Going = true, append(c.Going, h)
		} else {
			c.foresee(h)
		}
	}
	c.drain(options)
	c.Hosts = slices.DeleteFunc(c.Hosts, func(h *Host) bool { return h.Drained })
	for site, h := range c.Hosts {
		h.Site = site
	}
	return c.Machines
}

func nodeHost(node *corev1.Node) *Host {
	h := &Host{
		Name: node.Name, Labels: node.Labels, Annotations: node.Annotations, Taints: slices.Clip(node.Spec.Taints),
		conditions: node.Status.Conditions, Created: node.CreationTimestamp.Time,
		Going: node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, dooms),
	}
	h.Capacity, h.Allocatable = catalogue.EitherSize(node.Status.Capacity, node.Status.Allocatable)
	imply := func(key string) {
		if taint := (corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}); !HasTaint(h.Taints, taint) {
			h.Taints = append(h.Taints, taint)
		}
	}
	if node.Spec.Unschedulable {
		imply(corev1.TaintNodeUnschedulable)
	}
	if h.Has(corev1.NodeReady, corev1.ConditionUnknown) {
		imply(corev1.TaintNodeUnreachable)
	} else if !h.Ready() {
		imply(corev1.TaintNodeNotReady)
	}
	return h
}

// HasTaint looks for a taint of the same key and effect.
func HasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
}

// dooms reports whether Karpenter or Cluster Autoscaler sets the taint on a node that it is about to remove.
func dooms(t corev1.Taint) bool {
	return t.Key == "karpenter.sh/disrupted" || t.Key == "ToBeDeletedByClusterAutoscaler" ||
		t.Key == "karpenter.sh/disruption" && t.Value == "disrupting"
}
