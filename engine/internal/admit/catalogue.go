package admit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/sample"
)

// An offer is one machine that a provisioner could launch.
type offer struct {
	*manifest.Offering
	of     *manifest.InstanceType
	pool   *manifest.NodePool
	chosen map[string]string // the values that it gives the provisioner's own keys

	typeIndex, poolIndex, choice int32
}

const onDemand = "on-demand"

func (o *offer) capacityType() string { return cmp.Or(o.CapacityType, onDemand) }

// label takes a key in today's spelling.
func (o *offer) label(key string) (string, bool) {
	switch key {
	case corev1.LabelTopologyZone:
		return o.Zone, true
	case labelCapacityType:
		return o.capacityType(), true
	case corev1.LabelInstanceTypeStable:
		return o.of.Name, true
	case corev1.LabelHostname, nameField, everywhere:
		if key == everywhere {
			return "", true
		}
		return unnamed, true
	case labelRegistered, labelInitialized:
		return "true", true
	case labelNodePool, labelProvisioner:
		if o.pool != nil && (key == labelNodePool || o.pool.Legacy) {
			return o.pool.Name, true
		}
	}
	if value, ok := anySpelling(o.of.Labels, key); ok || o.pool == nil {
		return value, ok
	}
	if value, ok := anySpelling(o.pool.Labels, key); ok {
		return value, true
	}
	value, ok := o.chosen[key]
	return value, ok
}

func (o *offer) ownLabels() map[string]string {
	return map[string]string{corev1.LabelInstanceTypeStable: o.of.Name, corev1.LabelTopologyZone: o.Zone, labelCapacityType: o.capacityType()}
}

func (c *compiler) readCatalogue() {
	switch {
	case len(c.types) > 0:
	case c.options.SampleCatalogue && (len(c.pools) > 0 || len(c.nodes) == 0):
		for _, t := range sample.Catalogue() {
			c.types = append(c.types, &t)
		}
		slices.SortFunc(c.types, func(a, b *manifest.InstanceType) int { return strings.Compare(a.Name, b.Name) })
		c.Warn(warnSampleCatalogue, "the input has no InstanceType, so machines come from the built-in sample catalogue; its prices are illustrative")
	case len(c.pools) > 0:
		c.Warn(warnNoCatalogue, "the input has provisioners but no InstanceType, so nothing can be launched")
	}
	if len(c.pools) == 0 && len(c.types) > 0 {
		c.pools = []*manifest.NodePool{{Provisioner: manifest.Provisioner{Name: "default"}}}
	}
	c.result.Pools = c.pools
}

func (c *compiler) typeNamed(name string) *manifest.InstanceType {
	at, found := slices.BinarySearchFunc(c.types, name, func(t *manifest.InstanceType, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return nil
	}
	return c.types[at]
}

// likelyOffer returns what a claim that has not been launched will get: the cheapest offering that
// it allows, and of equals the type that it lists first.
func (c *compiler) likelyOffer(claim *manifest.NodeClaim, stated map[string]string) *offer {
	requirements, types := equalities(stated), c.types
	for _, r := range claim.Requirements {
		if requirements = append(requirements, requirement(r)); r.Key == corev1.LabelInstanceTypeStable && r.Operator == opIn {
			types = nil
			for _, name := range r.Values {
				types = append(types, c.typeNamed(name))
			}
		}
	}
	var best *offer
	for _, t := range types {
		for i := 0; t != nil && i < len(t.Offerings); i++ {
			o := &offer{Offering: &t.Offerings[i], of: t}
			label := func(key string) (string, bool) {
				if value, ok := o.label(modern(key)); ok && value != unnamed {
					return value, true
				}
				return anySpelling(stated, key)
			}
			if (best == nil || o.Price < best.Price) && (o.Available == nil || *o.Available > 0) && allHold(requirements, label) {
				best = o
			}
		}
	}
	return best
}

// readOffers lists what each provisioner allows, cheapest first.
func (c *compiler) readOffers() {
	var offers []offer
	for i, pool := range c.pools {
		if pool.Idle == "" && !pool.Static {
			offers = c.appendOffers(offers, i)
		}
	}
	// Sorting small keys is several times quicker than sorting the offers. They are in order of
	// provisioner, type and offering already, which settles the remaining ties.
	type ranked struct {
		price       float64
		rank, index int32
	}
	order := make([]ranked, len(offers))
	for i := range offers {
		// As in Karpenter, of provisioners with one weight the name that sorts last is tried first.
		order[i] = ranked{offers[i].Price, -offers[i].pool.Weight<<20 - offers[i].poolIndex, int32(i)}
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
	c.result.offers = make([]offer, len(offers))
	for i, r := range order {
		c.result.offers[i] = offers[r.index]
	}
}

func (c *compiler) appendOffers(offers []offer, poolIndex int) []offer {
	pool := c.pools[poolIndex]
	requirements := equalities(pool.Labels)
	for _, r := range pool.Requirements {
		requirements = append(requirements, requirement(r))
	}
	var ofType, ofOffering []requirement
	for i := range requirements {
		requirements[i].Key = modern(requirements[i].Key)
		if r := requirements[i]; r.Key == corev1.LabelTopologyZone || r.Key == labelCapacityType {
			ofOffering = append(ofOffering, r)
		} else {
			ofType = append(ofType, r)
		}
	}
	for choice, chosen := range c.choices(pool, requirements) {
		for typeIndex, t := range c.types {
			o := offer{of: t, pool: pool, chosen: chosen, typeIndex: int32(typeIndex), poolIndex: int32(poolIndex), choice: int32(choice)}
			if !allHold(ofType, o.label) {
				continue
			}
			for i := range t.Offerings {
				if o.Offering = &t.Offerings[i]; allHold(ofOffering, o.label) && !c.lost(&o) {
					offers = append(offers, o)
				}
			}
		}
	}
	return offers
}

func (c *compiler) lost(o *offer) bool {
	for _, selector := range c.sites.lost {
		if allHold(selector, func(key string) (string, bool) { return o.label(modern(key)) }) {
			return true
		}
	}
	return false
}

// mostChoices bounds the sets of values that one provisioner's own keys are tried with.
const mostChoices = 256

// choices returns the ways to fill in the keys that a provisioner requires and nothing else settles.
// A key that no pod cares about gets one value.
func (c *compiler) choices(pool *manifest.NodePool, requirements []requirement) []map[string]string {
	choices, done := []map[string]string{nil}, map[string]bool{}
	bare := offer{Offering: &manifest.Offering{}, of: &manifest.InstanceType{}, pool: pool}
	for _, r := range requirements {
		if _, settled := bare.label(r.Key); settled || done[r.Key] {
			continue
		}
		done[r.Key] = true
		if slices.ContainsFunc(c.types, func(t *manifest.InstanceType) bool { _, ok := anySpelling(t.Labels, r.Key); return ok }) {
			continue
		}
		values, optional, matters := c.valuesFor(r.Key, requirements)
		var more []map[string]string
		if optional {
			more = slices.Clone(choices)
		}
		for _, value := range values {
			if len(more) > 0 && (!matters || len(more)+len(choices) > mostChoices) {
				break
			}
			for _, chosen := range choices {
				more = append(more, overlaid(chosen, map[string]string{r.Key: value}))
			}
		}
		choices = more
	}
	return choices
}

// valuesFor returns the values worth giving a key, whether it may be left out, and whether
// anything reads it.
func (c *compiler) valuesFor(key string, requirements []requirement) (values []string, optional, matters bool) {
	own := slices.DeleteFunc(slices.Clone(requirements), func(r requirement) bool { return r.Key != key })
	var asked []string
	for _, other := range slices.Sorted(maps.Keys(c.result.referenced)) {
		if modern(other) == key {
			asked, matters = append(asked, c.result.referenced[other]...), true
		}
	}
	slices.Sort(asked)
	for _, r := range own {
		values = append(values, r.Values...)
	}
	values = slices.Concat(values, asked, []string{"0"})
	for _, text := range slices.Clip(values) { // the neighbours of a bound
		if n, err := strconv.Atoi(text); err == nil && text != "0" {
			values = append(values, strconv.Itoa(n+1), strconv.Itoa(max(n-1, 0)))
		}
	}
	values = append(values, "1")
	seen := map[string]bool{}
	values = slices.DeleteFunc(values, func(value string) bool {
		known := seen[value]
		seen[value] = true
		return known || !allAllow(own, map[string]string{key: value})
	})
	return values, allAllow(own, nil), matters
}
