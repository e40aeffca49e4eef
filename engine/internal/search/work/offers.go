package work

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// Offers is a list of offers that never changes. It remembers what is worked out from it, so one list
// is never given the answers of another.
type Offers struct {
	Sites []int

	index   *Index
	in      map[model.SetID][]int
	pools   map[model.SetID][]int
	largest float64
	tiers   map[int]*Offers
	set     model.Set
	kinds   []int
}

// NewOffers returns the list of the sites, which the caller must not change afterwards.
func (x *Index) NewOffers(sites []int) *Offers {
	return &Offers{Sites: sites, index: x, in: map[model.SetID][]int{}, pools: map[model.SetID][]int{}, tiers: map[int]*Offers{}}
}

// Empty reports whether there is nothing to launch.
func (o *Offers) Empty() bool { return len(o.Sites) == 0 }

// Where returns the offers that pass a test, in their order.
func (o *Offers) Where(test func(site int) bool) []int {
	var passing []int // it is kept, and is often a small part
	for _, site := range o.Sites {
		if test(site) {
			passing = append(passing, site)
		}
	}
	return passing
}

// In returns the offers that are in a set.
func (o *Offers) In(sites model.Set) []int {
	if o.Empty() {
		return nil
	}
	list, known := o.in[sites.ID()]
	if !known {
		list = o.Where(sites.Has)
		o.in[sites.ID()] = list
	}
	return list
}

// Pools returns the pools that have an offer in a set.
func (o *Offers) Pools(sites model.Set) []int {
	pools, known := o.pools[sites.ID()]
	if !known {
		for _, site := range o.In(sites) {
			if pool := o.index.rules.Sites[site].Pool; !slices.Contains(pools, pool) {
				pools = append(pools, pool)
			}
		}
		o.pools[sites.ID()] = pools
	}
	return pools
}

// Largest returns the size of the largest offer.
func (o *Offers) Largest() float64 {
	if o.largest == 0 {
		for _, site := range o.Sites {
			o.largest = max(o.largest, o.index.OfferSize(site))
		}
	}
	return o.largest
}

// OfTier returns the offers of one tier.
func (o *Offers) OfTier(tier int) *Offers {
	if o.index.rules.Tiers == 1 {
		return o
	}
	if o.tiers[tier] == nil {
		o.tiers[tier] = o.index.NewOffers(o.Where(func(site int) bool { return o.index.Tier(site) == tier }))
	}
	return o.tiers[tier]
}

// Set returns the offers as a set.
func (o *Offers) Set() model.Set {
	if o.set == nil {
		set := model.NewSet(len(o.index.rules.Sites))
		for _, site := range o.Sites {
			set.Add(site)
		}
		o.set = o.index.pool.Intern(set)
	}
	return o.set
}

// Kinds numbers the offers by their shape and size.
func (o *Offers) Kinds() []int {
	if o.kinds != nil {
		return o.kinds
	}
	numbers := map[[2]uint64]int{}
	for _, site := range o.Sites {
		size := o.index.rules.Sites[site].Allocatable
		_, octave := math.Frexp(float64(size[model.CPU]))
		key := [2]uint64{o.index.Shape(size), uint64(octave)}
		if _, known := numbers[key]; !known {
			numbers[key] = len(numbers)
		}
		o.kinds = append(o.kinds, numbers[key])
	}
	return o.kinds
}
