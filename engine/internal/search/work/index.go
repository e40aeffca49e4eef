package work

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// An Index remembers what follows from a problem alone. It serves one goroutine.
type Index struct {
	Scale []float64 // by resource: a rough price of one unit, for comparing sizes
	Size  []float64 // by class, at that scale
	// UnitPrice is what one unit of each resource costs on new machines; nil if that is not known.
	UnitPrice []float64
	// Followers holds, by tally, the profiles whose affinity seeks its pods.
	Followers  [][]*model.Profile
	Members    [][]*model.Class // by gang
	AnyScarce  bool             // launching one machine can keep another from being launched
	Everywhere model.Set
	// SharedSupplies are those that more than one offering draws on.
	SharedSupplies []int

	// Scratch for the columns of a linear program.
	ScratchRows   []int32
	ScratchValues []float64

	rules        *constraint.Rules
	pool         model.SetPool
	meets        map[[2]model.SetID]model.Set
	widths       map[model.SetID]int
	equipped     []model.Set // by resource: the sites that have any
	cells        map[cellKey][]*Cell
	variantCells map[variantKey][]*Cell
}

func newIndex(b *constraint.Rules) *Index {
	x := &Index{
		Followers:    make([][]*model.Profile, len(b.Tallies)),
		Members:      make([][]*model.Class, len(b.Gangs)),
		AnyScarce:    slices.ContainsFunc(b.Shortlist, b.Scarce),
		Everywhere:   model.SetOf(len(b.Sites), func(int) bool { return true }),
		rules:        b,
		meets:        map[[2]model.SetID]model.Set{},
		widths:       map[model.SetID]int{},
		equipped:     make([]model.Set, len(b.Resources)),
		cells:        map[cellKey][]*Cell{},
		variantCells: map[variantKey][]*Cell{},
	}
	for _, p := range b.Profiles {
		v := b.Variant(p, 0)
		for _, g := range slices.Concat(v.Narrow, v.Wide) {
			if g.Reason == model.Affinity {
				x.Followers[g.Tally] = append(x.Followers[g.Tally], p)
			}
		}
	}
	for _, c := range b.Classes {
		if c.Gang != model.None {
			x.Members[c.Gang] = append(x.Members[c.Gang], c)
		}
	}
	for id, supply := range b.Supplies {
		if !supply.OneOffering {
			x.SharedSupplies = append(x.SharedSupplies, id)
		}
	}
	x.measure()
	return x
}

// Tier returns the tier of an offer's provisioner.
func (x *Index) Tier(site int) int { return x.rules.Pools[x.rules.Sites[site].Pool].Tier }

// Both returns the intersection, as one object for equal sets.
func (x *Index) Both(s, t model.Set) model.Set {
	key := [2]model.SetID{s.ID(), t.ID()}
	set, known := x.meets[key]
	if !known {
		set = x.pool.Intern(s.And(t))
		x.meets[key] = set
	}
	return set
}

// Width returns how many sites a set has, which it counts once.
func (x *Index) Width(s model.Set) int {
	if _, known := x.widths[s.ID()]; !known {
		x.widths[s.ID()] = s.Len()
	}
	return x.widths[s.ID()]
}

// Suited narrows sites to those that have each of the rarer resources that a class asks for.
func (x *Index) Suited(c *model.Class, sites model.Set) model.Set {
	for r := model.Memory + 1; r < len(c.Request); r++ {
		if c.Request[r] > 0 {
			if x.equipped[r] == nil {
				x.equipped[r] = model.SetOf(len(x.rules.Sites), func(site int) bool { return x.rules.Sites[site].Allocatable[r] > 0 })
			}
			sites = x.Both(sites, x.equipped[r])
		}
	}
	return sites
}

// HasHostAffinity reports whether a profile's pods seek others on their own host, or are sought there.
func (x *Index) HasHostAffinity(profile *model.Profile) bool {
	return slices.ContainsFunc(x.rules.Variant(profile, 0).Narrow, func(g model.Guard) bool { return g.Reason == model.Affinity }) ||
		slices.ContainsFunc(profile.Counts, func(tally int) bool { return len(x.Followers[tally]) > 0 && x.rules.Label(tally).PerHost })
}
