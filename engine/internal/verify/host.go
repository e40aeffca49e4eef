package verify

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A host is anything that pods stand on: a Node, a NodeClaim or a machine of the plan.
type host struct {
	name        string // as plans call it
	nodeName    string // as selectors see it
	labels      map[string]string
	annotations map[string]string
	taints      []corev1.Taint
	conditions  []corev1.NodeCondition

	capacity, allocatable amounts
	attachLimits          map[string]int32 // by CSI driver

	starting, deleting, drained, down bool
	created                           time.Time
	claim                             *manifest.NodeClaim
	group                             *manifest.NodePool // nil unless it is a node group's

	// These are set on new machines only.
	pool     *manifest.NodePool
	offering *offering

	running []*pod // there before the plan's pods come, DaemonSet pods that are due included
	planned []*pod
	evicted []*pod

	node *corev1.Node
}

func (h *host) asNode() *corev1.Node {
	if h.node == nil {
		h.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.nodeName, Labels: h.labels}}
	}
	return h.node
}

func (h *host) poolName() string {
	if h.group != nil {
		return h.group.Name
	}
	return cmp.Or(h.labels[labelNodePool], h.labels[labelProvisioner])
}

func (h *host) has(condition corev1.NodeConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(h.conditions, func(c corev1.NodeCondition) bool { return c.Type == condition && c.Status == status })
}

// movable returns the pods that need another place if the host goes.
func (h *host) movable() []*pod {
	return slices.DeleteFunc(slices.Clone(h.running), (*pod).endsWithNode)
}

// readHosts makes one host of each Node, and of each NodeClaim that has no Node yet.
func (c *cluster) readHosts() {
	c.hostByName = map[string]*host{}
	byProvider := map[string]*host{}
	for _, node := range c.in.nodes {
		h := hostOfNode(node)
		c.hosts = append(c.hosts, h)
		c.hostByName[h.name] = h
		if node.Spec.ProviderID != "" {
			byProvider[node.Spec.ProviderID] = h
		}
	}
	for _, claim := range c.in.nodeClaims {
		h := cmp.Or(byProvider[claim.ProviderID], c.hostByName[claim.NodeName], c.hostByName[claim.Name])
		switch {
		case h != nil:
			h.deleting = h.deleting || claim.Deleting
			h.annotations = overlay(claim.Annotations, h.annotations)
			if !claim.Initialized && h.labels[labelInitialized] != "true" {
				c.becomeInitialized(h, claim)
			}
		case claim.Deleting:
			continue
		default:
			h = c.hostOfClaim(claim)
			c.hosts = append(c.hosts, h)
		}
		h.claim = claim
		if c.hostByName[claim.Name] == nil {
			c.hostByName[claim.Name] = h
		}
	}
	for pool := range c.catalogue.byGroup {
		for name := range pool.Group.Members {
			c.hostByName[name].group = pool
		}
	}
	for _, h := range c.hosts {
		if h.claim == nil && h.labels[labelInitialized] != "true" && !h.deleting && c.isNew(h) {
			claim := &manifest.NodeClaim{Name: h.name}
			if pool := c.catalogue.pool(h.poolName()); pool != nil {
				claim.StartupTaints = pool.StartupTaints
			}
			c.becomeInitialized(h, claim)
		}
	}
	for _, csiNode := range c.in.csiNodes {
		if h := c.hostByName[csiNode.Name]; h != nil {
			h.attachLimits = overlay(h.attachLimits)
			for _, driver := range csiNode.Spec.Drivers {
				if driver.Allocatable != nil && driver.Allocatable.Count != nil {
					h.attachLimits[driver.Name] = *driver.Allocatable.Count
				}
			}
		}
	}
}

func hostOfNode(node *corev1.Node) *host {
	h := &host{
		name: node.Name, nodeName: node.Name, labels: node.Labels, annotations: node.Annotations,
		taints: slices.Clone(node.Spec.Taints), conditions: node.Status.Conditions, deleting: node.DeletionTimestamp != nil,
		created: node.CreationTimestamp.Time,
	}
	for _, t := range h.taints {
		switch t.Key {
		case "karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler":
			h.deleting = true
		case "karpenter.sh/disruption":
			h.deleting = h.deleting || t.Value == "disrupting"
		}
	}
	h.setSize(node.Status.Capacity, node.Status.Allocatable)
	imply := func(key string) {
		taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(h.taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			h.taints = append(h.taints, taint)
		}
	}
	if node.Spec.Unschedulable {
		imply(corev1.TaintNodeUnschedulable)
	}
	switch {
	case h.has(corev1.NodeReady, corev1.ConditionUnknown):
		imply(corev1.TaintNodeUnreachable)
	case !h.ready():
		imply(corev1.TaintNodeNotReady)
	}
	return h
}

// isNew reports whether a Node without a claim is still starting: Karpenter has registered it, or it
// is minutes old and shows nothing of the maker of its type's accelerators.
func (c *cluster) isNew(h *host) bool {
	if h.labels[labelRegistered] == "true" {
		return true
	}
	t := c.catalogue.types[asRegistered(overlay(h.labels))[corev1.LabelInstanceTypeStable]]
	if t == nil || h.created.IsZero() || c.opts.Now.IsZero() || c.opts.Now.After(h.created.Add(15*time.Minute)) {
		return false
	}
	for name, has := range amountsOf(t.Capacity) {
		maker, device := path.Split(string(name))
		shown := func(other corev1.ResourceName) bool {
			return path.Dir(string(other))+"/" == maker && h.allocatable[other] > 0
		}
		if has > 0 && slices.Contains([]string{"gaudi", "gpu", "neuron", "tpu"}, device) && !slices.ContainsFunc(h.allocatable.names(), shown) {
			return true
		}
	}
	return false
}

func (h *host) ready() bool {
	return len(h.conditions) == 0 || h.has(corev1.NodeReady, corev1.ConditionTrue)
}

// setSize lets either list stand in for the other.
func (h *host) setSize(capacity, allocatable corev1.ResourceList) {
	if len(allocatable) == 0 {
		allocatable = capacity
	} else if len(capacity) == 0 {
		capacity = allocatable
	}
	h.capacity, h.allocatable = amountsOf(capacity), amountsOf(allocatable)
}

// hostOfClaim is the node that a claim will become. What the claim does not say yet comes from the
// cheapest offering that it allows.
func (c *cluster) hostOfClaim(claim *manifest.NodeClaim) *host {
	h := &host{name: claim.Name, nodeName: claim.Name, annotations: claim.Annotations, taints: claim.Taints, starting: true}
	stated := overlay(soleValues(claim.Requirements), claim.Labels)
	h.setSize(claim.Capacity, claim.Allocatable)
	o := c.catalogue.cheapestFor(claim, stated)
	if t := c.catalogue.types[stated[corev1.LabelInstanceTypeStable]]; t != nil && o == nil {
		o = &offering{manifest.Offering{Zone: stated[corev1.LabelTopologyZone], CapacityType: stated[labelCapacityType]}, t}
	}
	var implied map[string]string
	if o != nil {
		promised := c.catalogue.promised(o, stated)
		implied, h.attachLimits = promised.labels, promised.attachLimits
		if o.Zone == "" {
			delete(implied, corev1.LabelTopologyZone)
		}
		if o.CapacityType == "" {
			delete(implied, labelCapacityType)
		}
		if len(h.capacity) == 0 {
			h.capacity, h.allocatable = promised.capacity, promised.allocatable
		}
	}
	h.labels = asRegistered(overlay(map[string]string{corev1.LabelHostname: claim.Name}, implied, stated))
	return h
}

// becomeInitialized turns a Node that is still starting into what its claim promises.
func (c *cluster) becomeInitialized(h *host, claim *manifest.NodeClaim) {
	launched := *claim
	launched.ProviderID, launched.Labels = "launched", overlay(h.labels, claim.Labels)
	promised := c.hostOfClaim(&launched)
	h.starting = true
	if h.labels[labelRegistered] != "true" {
		h.taints = append(h.taints, claim.Taints...)
	}
	h.taints = slices.DeleteFunc(h.taints, func(t corev1.Taint) bool {
		switch t.Key {
		case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable,
			"node.cloudprovider.kubernetes.io/uninitialized", "karpenter.sh/unregistered":
			return true
		}
		return strings.HasPrefix(t.Key, "readiness.k8s.io/") ||
			slices.ContainsFunc(claim.StartupTaints, func(s corev1.Taint) bool { return s.MatchTaint(&t) })
	})
	h.labels = overlay(promised.labels, map[string]string{corev1.LabelHostname: h.name}, h.labels)
	h.attachLimits = promised.attachLimits
	unreported := func(_ corev1.ResourceName, n int64) bool { return n == 0 }
	maps.DeleteFunc(h.capacity, unreported)
	maps.DeleteFunc(h.allocatable, unreported)
	h.capacity, h.allocatable = overlay(promised.capacity, h.capacity), overlay(promised.allocatable, h.allocatable)
}
