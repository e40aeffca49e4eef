package search

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// An atlas remembers what follows from a problem alone. It serves one goroutine.
type atlas struct {
	book   *constraint.Book
	ranked []int     // the shortlist, heaviest tier first and then cheapest
	scale  []float64 // by resource: a rough price of one unit, for comparing sizes
	size   []float64 // by class, at that scale
	// followers holds, by tally, the profiles whose affinity seeks its pods.
	followers [][]*model.Profile
	members   [][]*model.Class // by gang
	anyScarce bool             // launching one machine can keep another from being launched

	// unitPrice is what one unit of each resource costs on new machines; nil if that is not known.
	unitPrice []float64

	pool         model.SetPool
	everywhere   model.Set
	tiers        map[tierKey][]int
	variantCells map[*constraint.Variant][]*cell
	meets        map[[2]model.SetID]model.Set
	lists        map[listKey][]int
	masks        map[*int]model.Set
	kinds        map[*int][]int
	equipped     []model.Set // by resource: the sites that have any
	cells        map[cellKey][]*cell

	fluidRows   []int32 // scratch
	fluidValues []float64
}

type listKey struct {
	sites  model.SetID
	offers *int
}

type tierKey struct {
	offers *int
	tier   int
}

func newAtlas(b *constraint.Book) *atlas {
	a := &atlas{
		book: b, ranked: slices.Clone(b.Shortlist), followers: make([][]*model.Profile, len(b.Tallies)),
		meets: map[[2]model.SetID]model.Set{}, lists: map[listKey][]int{}, masks: map[*int]model.Set{}, kinds: map[*int][]int{}, cells: map[cellKey][]*cell{},
		equipped: make([]model.Set, len(b.Resources)), tiers: map[tierKey][]int{}, variantCells: map[*constraint.Variant][]*cell{},
		everywhere: model.SetOf(len(b.Sites), func(int) bool { return true }),
	}
	slices.SortStableFunc(a.ranked, func(x, y int) int { return a.tier(x) - a.tier(y) })
	for _, p := range b.Profiles {
		v := b.Variant(p, 0)
		for _, g := range slices.Concat(v.Narrow, v.Wide) {
			if g.Rule == model.Affinity {
				a.followers[g.Tally] = append(a.followers[g.Tally], p)
			}
		}
	}
	a.members = make([][]*model.Class, len(b.Gangs))
	for _, c := range b.Classes {
		if c.Gang != model.None {
			a.members[c.Gang] = append(a.members[c.Gang], c)
		}
	}
	a.anyScarce = slices.ContainsFunc(a.ranked, b.Scarce)
	a.measure()
	return a
}

func (a *atlas) tier(site int) int { return a.book.Pools[a.book.Sites[site].Pool].Tier }

// measure scales each resource by how much of it the sites that have any hold on average.
func (a *atlas) measure() {
	b := a.book
	a.scale = make([]float64, len(b.Resources))
	for r := range a.scale {
		total, sites := 0.0, 0
		add := func(site int) {
			if amount := b.Sites[site].Allocatable[r]; amount > 0 {
				total, sites = total+float64(amount), sites+1
			}
		}
		for _, site := range b.Shortlist {
			add(site)
		}
		for site := range b.Nodes {
			add(site)
		}
		if a.scale[r] = 1e-18; sites > 0 {
			a.scale[r] = float64(sites) / total
		}
	}
	a.scale[model.Pods] /= 8 // it is seldom what runs out
	a.size = make([]float64, len(b.Classes))
	for _, c := range b.Classes {
		a.size[c.ID] = c.Request.Worth(a.scale)
	}
}

// both returns the intersection, as one object for equal sets.
func (a *atlas) both(s, t model.Set) model.Set {
	key := [2]model.SetID{s.ID(), t.ID()}
	set, known := a.meets[key]
	if !known {
		set = a.pool.Intern(s.And(t))
		a.meets[key] = set
	}
	return set
}

// offersIn returns those of the offers, a list that never changes, that are in a set.
func (a *atlas) offersIn(sites model.Set, offers []int) []int {
	key := listKey{sites.ID(), &offers[0]}
	list, known := a.lists[key]
	if !known {
		list = slices.DeleteFunc(slices.Clone(offers), func(site int) bool { return !sites.Has(site) })
		a.lists[key] = list
	}
	return list
}

// mask returns a list of offers that never changes as a set.
func (a *atlas) mask(offers []int) model.Set {
	if a.masks[&offers[0]] == nil {
		set := model.NewSet(len(a.book.Sites))
		for _, site := range offers {
			set.Add(site)
		}
		a.masks[&offers[0]] = a.pool.Intern(set)
	}
	return a.masks[&offers[0]]
}

// kindsOf numbers a list of offers that never changes by their shape and size.
func (a *atlas) kindsOf(offers []int) []int {
	if a.kinds[&offers[0]] == nil {
		numbers, kinds := map[[2]uint64]int{}, make([]int, len(offers))
		for i, site := range offers {
			size := a.book.Sites[site].Allocatable
			_, octave := math.Frexp(float64(size[model.CPU]))
			key := [2]uint64{a.shape(size), uint64(octave)}
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			kinds[i] = numbers[key]
		}
		a.kinds[&offers[0]] = kinds
	}
	return a.kinds[&offers[0]]
}

// suited narrows sites to those that have each of the rarer resources that a class asks for.
func (a *atlas) suited(c *model.Class, sites model.Set) model.Set {
	for r := model.Memory + 1; r < len(c.Request); r++ {
		if c.Request[r] > 0 {
			if a.equipped[r] == nil {
				a.equipped[r] = model.SetOf(len(a.book.Sites), func(site int) bool { return a.book.Sites[site].Allocatable[r] > 0 })
			}
			sites = a.both(sites, a.equipped[r])
		}
	}
	return sites
}
