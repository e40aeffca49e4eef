package admit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A host is a Node, a NodeClaim, or the two as one machine.
type host struct {
	name                  string
	site                  int
	labels, annotations   map[string]string
	taints                []corev1.Taint
	conditions            []corev1.NodeCondition
	capacity, allocatable corev1.ResourceList
	attachLimits          map[string]int32

	starting, deleting, drained bool

	running []*pod
	traits  []traits      // of the running pods
	movers  []int         // for each running pod, its candidate or None; only in a consolidation
	served  []*controller // the DaemonSets that have a pod on it
}

// label reads a starting host as it will be once it has joined the cluster.
func (h *host) label(key string) (string, bool) {
	if value, ok := h.labels[key]; ok || !h.starting {
		return value, ok
	}
	if key == labelRegistered || key == labelInitialized {
		return "true", true
	}
	return anySpelling(h.labels, key)
}

func (h *host) pool() string { return cmp.Or(h.labels[labelNodePool], h.labels[labelProvisioner]) }

func (h *host) has(condition corev1.NodeConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(h.conditions, func(c corev1.NodeCondition) bool { return c.Type == condition && c.Status == status })
}

func (c *compiler) readHosts() {
	c.hostByName = make(map[string]*host, len(c.nodes))
	byProvider := map[string]*host{}
	for _, node := range c.nodes {
		h := nodeHost(node)
		c.hosts, c.hostByName[h.name], c.result.hostNames[h.name] = append(c.hosts, h), h, true
		if node.Spec.ProviderID != "" && len(c.nodeClaims) > 0 {
			byProvider[node.Spec.ProviderID] = h
		}
	}
	for _, claim := range c.nodeClaims {
		c.result.hostNames[claim.Name] = true
		h := cmp.Or(byProvider[claim.ProviderID], c.hostByName[claim.NodeName], c.hostByName[claim.Name])
		switch {
		case h != nil:
			c.join(h, claim)
		case claim.Deleting:
			continue
		default:
			h = c.claimHost(claim)
			c.hosts = append(c.hosts, h)
		}
		c.hostByName[claim.Name] = cmp.Or(c.hostByName[claim.Name], h)
	}
	for _, h := range c.hosts {
		c.readAttachLimits(h)
	}
	c.drain()
	c.hosts = slices.DeleteFunc(c.hosts, func(h *host) bool { return h.drained })
	slices.SortFunc(c.hosts, func(a, b *host) int { return strings.Compare(a.name, b.name) })
	for site, h := range c.hosts {
		h.site = site
	}
}

func nodeHost(node *corev1.Node) *host {
	h := &host{
		name: node.Name, labels: node.Labels, annotations: node.Annotations, taints: slices.Clip(node.Spec.Taints),
		conditions: node.Status.Conditions, deleting: node.DeletionTimestamp != nil,
	}
	h.capacity, h.allocatable = eitherSize(node.Status.Capacity, node.Status.Allocatable)
	imply := func(key string) {
		if taint := (corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}); !hasTaint(h.taints, taint) {
			h.taints = append(h.taints, taint)
		}
	}
	if node.Spec.Unschedulable {
		imply(corev1.TaintNodeUnschedulable)
	}
	if h.has(corev1.NodeReady, corev1.ConditionUnknown) {
		imply(corev1.TaintNodeUnreachable)
	} else if len(h.conditions) > 0 && !h.has(corev1.NodeReady, corev1.ConditionTrue) {
		imply(corev1.TaintNodeNotReady)
	}
	return h
}

func hasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
}

// eitherSize lets capacity and allocatable stand in for each other.
func eitherSize(capacity, allocatable corev1.ResourceList) (_, _ corev1.ResourceList) {
	switch {
	case len(allocatable) == 0:
		return capacity, capacity
	case len(capacity) == 0:
		return allocatable, allocatable
	}
	return capacity, allocatable
}

// claimHost is the node that a claim will become.
func (c *compiler) claimHost(claim *manifest.NodeClaim) *host {
	h := &host{name: claim.Name, annotations: claim.Annotations, taints: claim.Taints, starting: true}
	h.labels = map[string]string{corev1.LabelHostname: claim.Name}
	for _, r := range claim.Requirements {
		if r.Operator == opIn && len(r.Values) == 1 {
			h.labels[r.Key] = r.Values[0]
		}
	}
	maps.Copy(h.labels, claim.Labels)
	h.capacity, h.allocatable = eitherSize(claim.Capacity, claim.Allocatable)
	t := c.typeNamed(h.labels[corev1.LabelInstanceTypeStable])
	if claim.ProviderID == "" {
		if likely := c.likelyOffer(claim, h.labels); likely != nil {
			t = likely.of
			h.labels = overlaid(likely.ownLabels(), h.labels)
		}
	}
	if t != nil {
		if h.labels, h.attachLimits = overlaid(t.Labels, h.labels), t.VolumeLimits; len(h.capacity) == 0 {
			h.capacity, h.allocatable = eitherSize(t.Capacity, t.Allocatable)
		}
	}
	if len(h.allocatable) == 0 {
		c.Warn(warnUnknownSize, "NodeClaim %s has no status and matches nothing in the catalogue, so it takes no pods", claim.Name)
	}
	return h
}

func overlaid[M ~map[K]V, K comparable, V any](under, over M) M {
	both := make(M, len(under)+len(over))
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// join makes one machine of a Node and its claim. Until it is initialised, the claim says what it will be.
func (c *compiler) join(h *host, claim *manifest.NodeClaim) {
	h.deleting = h.deleting || claim.Deleting
	h.annotations = overlaid(claim.Annotations, h.annotations)
	if claim.Initialized || h.labels[labelInitialized] == "true" {
		return
	}
	taints := slices.Clone(h.taints)
	if h.labels[labelRegistered] != "true" {
		taints = append(taints, claim.Taints...)
	}
	h.taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool { return passing(t) || hasTaint(claim.StartupTaints, t) })
	launched := *claim
	launched.Capacity, launched.Allocatable = overlaid(claim.Capacity, nonZero(h.capacity)), overlaid(claim.Allocatable, nonZero(h.allocatable))
	promised := c.claimHost(&launched)
	promised.labels[corev1.LabelHostname] = h.name
	h.starting, h.labels, h.attachLimits = true, overlaid(promised.labels, h.labels), promised.attachLimits
	h.capacity, h.allocatable = promised.capacity, promised.allocatable
}

// passing reports whether every node bears the taint only while it starts.
func passing(t corev1.Taint) bool {
	switch t.Key {
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, "node.cloudprovider.kubernetes.io/uninitialized", "karpenter.sh/unregistered":
		return true
	}
	return strings.HasPrefix(t.Key, "readiness.k8s.io/")
}

func nonZero(list corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	for name, q := range list {
		if !q.IsZero() {
			kept[name] = q
		}
	}
	return kept
}

func (c *compiler) readAttachLimits(h *host) {
	if csi := c.csiNodes[h.name]; csi != nil {
		stated := map[string]int32{}
		for _, driver := range csi.Spec.Drivers {
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				stated[driver.Name] = *driver.Allocatable.Count
			}
		}
		h.attachLimits = overlaid(h.attachLimits, stated)
	}
}

func (c *compiler) drain() {
	for i, name := range c.options.Drain {
		if h := c.hostByName[name]; h != nil {
			h.drained = true
		} else {
			c.optionFault(fmt.Sprintf("drain[%d]", i), "is %q, which names no node of the input", name)
		}
	}
	for i, text := range c.options.DrainSelectors {
		lost, err := parseSelector(text)
		if err != nil {
			c.optionFault(fmt.Sprintf("drain_selectors[%d]", i), "is %q, which is no label selector: %v", text, err)
			continue
		}
		c.sites.lost = append(c.sites.lost, lost)
		c.reference(lost)
		found := false
		for _, h := range c.hosts {
			if allHold(lost, h.label) {
				h.drained, found = true, true
			}
		}
		if !found {
			c.Warn(warnNoMatch, "no node matches the drain selector %q", text)
		}
	}
}

func parseSelector(text string) ([]requirement, error) {
	parsed, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	if len(parsed) == 0 {
		return nil, errors.New("it is empty")
	}
	operators := map[string]string{"=": opIn, "==": opIn, "in": opIn, "!=": opNotIn, "notin": opNotIn, "exists": opExists, "!": opDoesNotExist, "gt": "Gt", "lt": "Lt"}
	var all []requirement
	for _, r := range parsed {
		all = append(all, requirement{Key: r.Key(), Operator: operators[string(r.Operator())], Values: r.ValuesUnsorted()})
	}
	return all, nil
}
