package catalogue

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// setupOf returns that of the provisioner which a machine's labels name.
func (c *Catalogue) setupOf(labels map[string]string) *setup {
	at, found := slices.BinarySearchFunc(c.Pools, cmp.Or(labels[match.NodePool], labels[match.Provisioner]),
		func(pool *manifest.NodePool, name string) int { return strings.Compare(pool.Name, name) })
	if !found || c.Pools[at].Group != nil {
		return bare
	}
	return c.setups[at]
}

// AsLaunched returns a type with the size and the cloud's labels that it has as the machine with the given labels.
func (c *Catalogue) AsLaunched(t *manifest.InstanceType, labels map[string]string) *manifest.InstanceType {
	s := c.setupOf(labels)
	o := s.offer(t, &manifest.Offering{Zone: labels[corev1.LabelTopologyZone], CapacityType: labels[match.CapacityType]})
	launched := *s.shape(t)
	launched.Labels = value.Overlaid(o.typeLabels(), o.impliedLabels())
	return &launched
}

// LikelyOffer returns what a claim that has not been launched will get: the cheapest offering that
// it allows and that holds its requests, and of equals the type that it lists first. The type is the catalogue's own.
func (c *Catalogue) LikelyOffer(claim *manifest.NodeClaim, stated map[string]string) *Offer {
	s, requirements, types := c.setupOf(stated), match.Equalities(stated), c.Types
	for _, r := range claim.Requirements {
		requirements = append(requirements, match.Requirement(r))
		if r.Key == corev1.LabelInstanceTypeStable && r.Operator == match.In {
			types = nil
			for _, name := range r.Values {
				types = append(types, c.TypeNamed(name))
			}
		}
	}
	var best *Offer
	for _, t := range types {
		for i := 0; t != nil && i < len(t.Offerings); i++ {
			o := s.offer(t, &t.Offerings[i])
			o.chosen = stated
			label := func(key string) (string, bool) {
				if value, ok := o.Label(match.Modern(key)); ok && value != match.Unnamed {
					return value, true
				}
				return match.AnySpelling(stated, key)
			}
			o.Price = o.overlaidPrice()
			if (best == nil || o.Price < best.Price) && (o.Available == nil || *o.Available > 0) && match.AllHold(requirements, label) &&
				o.reachable() && o.boots() && holds(s.shape(t), claim.Requests) {
				best = new(o)
			}
		}
	}
	return best
}

func holds(t *manifest.InstanceType, requests corev1.ResourceList) bool {
	_, allocatable := EitherSize(t.Capacity, t.Allocatable)
	for name := range requests {
		if amount(requests, name) > amount(allocatable, name) {
			return false
		}
	}
	return true
}

// PriceOf returns the price of the cheapest offering that a node's labels name, under its provisioner's overlays.
func (c *Catalogue) PriceOf(node string, labels map[string]string) (price float64, known bool) {
	if pool := c.groupOf[node]; pool != nil {
		return pool.Group.Members[node], true
	}
	name, _ := match.AnySpelling(labels, corev1.LabelInstanceTypeStable)
	zone, _ := match.AnySpelling(labels, corev1.LabelTopologyZone)
	for t, i := c.TypeNamed(name), 0; t != nil && i < len(t.Offerings); i++ {
		o := c.setupOf(labels).offer(t, &t.Offerings[i])
		if o.Zone == zone && o.Purchase() == cmp.Or(labels[match.CapacityType], onDemand) && (!known || o.overlaidPrice() < price) {
			price, known = o.overlaidPrice(), true
		}
	}
	return price, known
}
