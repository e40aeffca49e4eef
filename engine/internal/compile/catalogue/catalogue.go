// Package catalogue works out what may be launched: the machines that provisioners allow of the instance types.
package catalogue

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/sample"
)

// A Catalogue is what may be launched. It knows no pod.
type Catalogue struct {
	Types []*manifest.InstanceType // in order of name, as are the pools
	Pools []*manifest.NodePool

	// Claims are the input's NodeClaims, and those that stand for node groups' machines on their way.
	Claims []*manifest.NodeClaim

	groupOf  map[string]*manifest.NodePool // by node or claim
	cloud    string
	overlays []overlay
	setups   []*setup // by pool
}

// Read gathers the instance types and provisioners. With allowSample, the built-in types stand in if there are none.
func Read(objects *intake.Inventory, allowSample bool, findings *intake.Findings) *Catalogue {
	return intake.Remember(objects, allowSample, findings, func(objects *intake.Inventory, findings *intake.Findings) *Catalogue {
		return read(objects, allowSample, findings)
	})
}

func read(objects *intake.Inventory, allowSample bool, findings *intake.Findings) *Catalogue {
	c := &Catalogue{Types: intake.All[manifest.InstanceType](objects), Pools: intake.All[manifest.NodePool](objects)}
	switch {
	case len(c.Types) > 0:
	case allowSample && (len(c.Pools) > 0 || len(intake.All[corev1.Node](objects)) == 0):
		for _, t := range sample.Catalogue() {
			c.Types = append(c.Types, &t)
		}
		slices.SortFunc(c.Types, func(a, b *manifest.InstanceType) int { return strings.Compare(a.Name, b.Name) })
		findings.Warn(intake.WarnSampleCatalogue,
			"the input has no InstanceType, so machines come from the built-in sample catalogue; its prices are illustrative")
	case len(c.Pools) > 0:
		findings.Warn(intake.WarnNoCatalogue, "the input has provisioners but no InstanceType, so nothing can be launched")
	}
	c.readGroups(objects, findings)
	if len(c.Pools) == 0 && len(c.Types) > 0 {
		c.Pools = []*manifest.NodePool{{Provisioner: manifest.Provisioner{Name: "default"}}}
	}
	c.cloud, c.overlays = c.cloudOf(), readOverlays(objects)
	classes := intake.All[manifest.NodeClass](objects)
	for _, pool := range c.Pools {
		s := c.newSetup(pool, classes, c.overlays)
		c.setups = append(c.setups, s)
		if s.launches() && len(c.Types) > 0 {
			c.warnOfGaps(s, findings)
		}
	}
	return c
}

// TypeNamed returns nil if there is no such type.
func (c *Catalogue) TypeNamed(name string) *manifest.InstanceType {
	return manifest.TypeNamed(c.Types, name)
}

// Offers lists what one provisioner after the other allows, cheapest first, but for what the lost selectors match.
func (c *Catalogue) Offers(choices Choices, lost [][]match.Requirement, findings *intake.Findings) []Offer {
	byPool := make([][]Offer, len(c.setups))
	for i, s := range c.setups {
		switch {
		case !s.launches():
		case s.pool.Group != nil:
			byPool[i] = c.groupOffers(i, lost)
		default:
			byPool[i] = c.poolOffers(i, choices[i], lost)
		}
		unsorted := byPool[i]
		byPool[i] = make([]Offer, len(unsorted))
		for k, at := range ByPrice(unsorted) {
			byPool[i][k] = unsorted[at]
		}
	}
	offers := slices.Concat(byPool...)
	c.warnOfOffers(offers, findings)
	c.checkOverlays(offers, findings)
	return offers
}

// ByPrice returns the indices of offers, cheapest first. Sorting small keys is several times quicker than sorting the offers.
func ByPrice(offers []Offer) []int32 {
	type ranked struct {
		price       float64
		rank, index int32
	}
	order := make([]ranked, len(offers))
	for i := range offers {
		// As in Karpenter, of provisioners with one weight the name that sorts last is tried first.
		order[i] = ranked{offers[i].Price, -offers[i].Pool.Weight<<20 - offers[i].PoolIndex, int32(i)}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		switch {
		case a.price < b.price:
			return -1
		case a.price > b.price:
			return 1
		case a.rank != b.rank:
			return int(a.rank) - int(b.rank)
		}
		return int(a.index - b.index)
	})
	indices := make([]int32, len(order))
	for i, r := range order {
		indices[i] = r.index
	}
	return indices
}

func (c *Catalogue) poolOffers(poolIndex int, choices []map[string]string, lost [][]match.Requirement) (offers []Offer) {
	s := c.setups[poolIndex]
	var ofType, ofOffering []match.Requirement
	for _, r := range s.requirements {
		if followsOffering(r.Key) {
			ofOffering = append(ofOffering, r)
		} else {
			ofType = append(ofType, r)
		}
	}
	shaped, anywhere := make([]*manifest.InstanceType, len(c.Types)), &manifest.Offering{}
	for choice, chosen := range choices {
		for typeIndex, t := range c.Types {
			o := s.offer(t, anywhere)
			o.chosen, o.TypeIndex, o.PoolIndex, o.Choice = chosen, int32(typeIndex), int32(poolIndex), int32(choice)
			if !match.AllHold(ofType, o.Label) || !o.boots() {
				continue
			}
			if shaped[typeIndex] == nil {
				shaped[typeIndex] = s.shape(t)
			}
			o.Type = shaped[typeIndex]
			for i := range t.Offerings {
				o.Offering = &t.Offerings[i]
				if match.AllHold(ofOffering, o.Label) && o.reachable() && !o.isAmong(lost) {
					o.Price = o.overlaidPrice()
					offers = append(offers, o)
				}
			}
		}
	}
	return offers
}

func (o *Offer) isAmong(selectors [][]match.Requirement) bool {
	return slices.ContainsFunc(selectors, func(selector []match.Requirement) bool {
		return match.AllHold(selector, func(key string) (string, bool) {
			if key == match.CapacityType { // which a node group's machine has no label for
				return o.Purchase(), true
			}
			return o.Label(match.Modern(key))
		})
	})
}
