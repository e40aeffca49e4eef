package search

import (
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A cell is sites that look the same to some wide rules, such as one zone.
type cell struct {
	site  int // stands for all
	sites model.Set
	nodes []int
}

type cellKey struct {
	sites  model.SetID
	scopes string
}

// mostCells is how many cells are worth routing between. Beyond it pods are inserted one by one.
const mostCells = 128

// cellsOf divides a variant's sites by the wide tallies that it reads or joins; nil if there are none.
func (a *atlas) cellsOf(v *constraint.Variant) []*cell {
	if len(v.Wide)+len(v.Profile.Counts) == 0 {
		return nil
	}
	cells, known := a.variantCells[v]
	if !known {
		cells = a.divide(v)
		a.variantCells[v] = cells
	}
	return cells
}

func (a *atlas) divide(v *constraint.Variant) []*cell {
	b := a.book
	var scopes []int
	for _, g := range v.Wide {
		scopes = append(scopes, b.Tallies[g.Tally].Scope)
	}
	for _, tally := range v.Profile.Counts {
		if !b.Label(tally).PerHost {
			scopes = append(scopes, b.Tallies[tally].Scope)
		}
	}
	if scopes == nil {
		return nil
	}
	slices.Sort(scopes)
	scopes = slices.Compact(scopes)
	key := cellKey{v.Sites.ID(), fmt.Sprint(scopes)}
	if cells, known := a.cells[key]; known {
		return cells
	}
	cells, byTwin, byDomains := []*cell{}, map[int]*cell{}, map[string]*cell{}
	for site := range v.Sites.All() {
		c := byTwin[b.Sites[site].Twin]
		if c == nil {
			var domains []byte
			for _, id := range scopes {
				domains = fmt.Append(domains, b.Scopes[id].Label.Of[site], b.Scopes[id].Sites.Has(site))
			}
			if c = byDomains[string(domains)]; c == nil {
				c = &cell{site: site, sites: model.NewSet(len(b.Sites))}
				byDomains[string(domains)], cells = c, append(cells, c)
			}
			byTwin[b.Sites[site].Twin] = c
		}
		if c.sites.Add(site); b.IsNode(site) {
			c.nodes = append(c.nodes, site)
		}
	}
	for _, c := range cells {
		c.sites = a.pool.Intern(c.sites)
	}
	a.cells[key] = cells
	return cells
}

// cellAround returns the sites that a pod on one site could move to with no wide rule noticing.
func (a *atlas) cellAround(v *constraint.Variant, site int) model.Set {
	for _, c := range a.cellsOf(v) {
		if c.sites.Has(site) {
			return c.sites
		}
	}
	return v.Sites
}
