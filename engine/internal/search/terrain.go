package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A basin is a set of sites, with the pods that can go nowhere else.
type basin struct {
	sites  model.Set
	amount []float64 // by resource, and last the hosts that they need to keep apart
	price  []float64 // of one unit of each
	// rule is the one that calls for the most hosts, and least what a host must hold to be of use to it.
	rule  crowdRule
	least model.Vector
}

// mostBasins bounds the rows of the relaxation. Leaving a basin out only loosens it.
const mostBasins = 20

// A terrain is the basins of some lots. The last one holds all the others.
type terrain struct {
	basins []*basin
	above  map[model.SetID][]*basin // those that hold each set of sites
}

// newTerrain takes how much is bound for each set of sites.
func newTerrain(sets []model.Set, weights []float64, resources int) *terrain {
	order := make([]int, len(sets))
	union := sets[0]
	for i, set := range sets {
		if order[i] = i; !set.Within(union) {
			union = union.Or(set)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	t := &terrain{above: make(map[model.SetID][]*basin, len(sets))}
	add := func(sites model.Set) {
		t.basins = append(t.basins, &basin{sites: sites, amount: make([]float64, resources+1), price: make([]float64, resources+1)})
	}
	for _, i := range order {
		known := slices.ContainsFunc(t.basins, func(b *basin) bool { return b.sites.ID() == sets[i].ID() })
		if !known && len(t.basins) < mostBasins && !union.Within(sets[i]) {
			add(sets[i])
		}
	}
	add(union)
	for _, set := range sets {
		if t.above[set.ID()] != nil {
			continue
		}
		for _, b := range t.basins {
			if set.Within(b.sites) {
				t.above[set.ID()] = append(t.above[set.ID()], b)
			}
		}
	}
	return t
}

func (p *planner) terrainOf(s *stock) *terrain {
	var sets []model.Set
	var weights []float64
	for _, a := range s.aisles {
		sets, weights = append(sets, a.sites), append(weights, dot(a.demand, p.scale))
	}
	if sets == nil {
		return nil
	}
	return newTerrain(sets, weights, len(p.Resources))
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// pour sets each basin's demand to what is left in the stock.
func (t *terrain) pour(s *stock) {
	type crowdIn struct {
		rule  crowdRule
		basin *basin
	}
	for _, b := range t.basins {
		clear(b.amount)
	}
	for _, a := range s.aisles {
		for _, b := range t.above[a.sites.ID()] {
			for r, amount := range a.demand {
				if amount > 0.5 {
					b.amount[r] += amount
				}
			}
		}
	}
	pods := make(map[crowdIn]int, 2*len(s.crowds))
	for _, c := range s.crowds {
		for _, b := range t.above[c.sites] {
			key, hosts := crowdIn{c.rule, b}, len(b.amount)-1
			pods[key] += c.left
			if need := math.Ceil(float64(pods[key]) / float64(c.rule.most)); need > b.amount[hosts] {
				b.amount[hosts], b.rule, b.least = need, c.rule, nil
			}
		}
	}
	for _, c := range s.crowds {
		for _, b := range t.above[c.sites] {
			if c.rule == b.rule {
				b.least = lesser(b.least, c.least)
			}
		}
	}
}

// appraise sets the aisles' prices from their basins'. No resource is quite free, so that of two
// fillings the fuller wins.
func (p *planner) appraise(s *stock, t *terrain) {
	for _, a := range s.aisles {
		clear(a.price)
		for _, b := range t.above[a.sites.ID()] {
			for r := range a.price {
				a.price[r] += b.price[r]
			}
		}
		floor := 1.0
		if worth := dot(a.demand, a.price); worth > 0 {
			floor = 0.01 * worth / dot(a.demand, p.scale)
		}
		for r := range a.price {
			a.price[r] += floor * p.scale[r]
		}
	}
}
