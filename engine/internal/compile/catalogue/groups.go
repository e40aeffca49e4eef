package catalogue

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/nodegroups"
	"github.com/stowage-project/stowage/engine/internal/value"
)

func (c *Catalogue) readGroups(objects *intake.Inventory, findings *intake.Findings) {
	found := nodegroups.Find(objects, c.Types, findings)
	c.Pools, c.Claims, c.groupOf = append(c.Pools, found.Pools...), found.Claims, map[string]*manifest.NodePool{}
	slices.SortFunc(c.Pools, func(a, b *manifest.NodePool) int { return strings.Compare(a.Name, b.Name) })
	for _, pool := range found.Pools {
		for name := range pool.Group.Members {
			c.groupOf[name] = pool
		}
	}
}

// GroupOf returns the node group of a node or a claim, or nil.
func (c *Catalogue) GroupOf(name string) *manifest.NodePool { return c.groupOf[name] }

// groupOffers lists a node group's one machine, for each of its zones.
func (c *Catalogue) groupOffers(poolIndex int, lost [][]match.Requirement) (offers []Offer) {
	s := c.setups[poolIndex]
	for _, offering := range s.pool.Group.Offerings {
		o := s.offer(&s.pool.Group.Machine, offering)
		o.Price, o.TypeIndex, o.PoolIndex = offering.Price, int32(len(c.Types)+poolIndex), int32(poolIndex)
		if !o.isAmong(lost) {
			offers = append(offers, o)
		}
	}
	return offers
}

// group is nil unless the offer is a node group's.
func (o *Offer) group() *manifest.Group {
	if o.Pool == nil {
		return nil
	}
	return o.Pool.Group
}

// groupLabel knows none of the labels that Karpenter would add.
func (o *Offer) groupLabel(key string) (string, bool) {
	switch key {
	case corev1.LabelTopologyZone:
		return o.Zone, o.Zone != ""
	case corev1.LabelInstanceTypeStable:
		return o.Type.Name, o.Type.Name != ""
	case match.Everywhere:
		return "", true
	case corev1.LabelHostname, match.NameField:
		return match.Unnamed, true
	}
	return match.AnySpelling(o.Type.Labels, key)
}

func (o *Offer) groupLabels(asked match.Asked) map[string]string {
	labels := value.Overlaid(o.Type.Labels, nil)
	add := func(key string) {
		today := match.Modern(key)
		if text, ok := o.groupLabel(today); ok && match.SpellingsOf(key) != nil && (today != corev1.LabelTopologyZone || o.PromisedZone() != "") {
			labels[key] = text
		}
	}
	add(corev1.LabelInstanceTypeStable)
	add(corev1.LabelTopologyZone)
	for key := range asked {
		add(key)
	}
	return labels
}

// PromisedZone is empty if the cloud picks the machine's zone.
func (o *Offer) PromisedZone() string {
	if o.group().SpansZones() {
		return ""
	}
	return o.Zone
}
