package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/lp"
)

// Among large pods it matters which go together, which the fluid relaxation cannot see. The pattern
// program buys whole machine loads in fractions, and finds new loads as its prices call for them
// (column generation).

// mostPatternRows is the number of lots beyond which the program is not worth its time. So many
// kinds of pod can usually be mixed to fill any machine.
const mostPatternRows = 500

type patternProgram struct {
	*lp.Program
	lots      []*lot
	rows      map[*lot]int32
	knapsacks []*knapsack
	costs     []float64 // by knapsack
	patterns  []pattern // by column
	unit      float64   // the price that a cost of one stands for
}

type pattern struct {
	site  int
	takes []take
}

// solvePatterns returns nil if there are too many lots.
func (p *planner) solvePatterns(lots []*lot, offers []int, work int) *patternProgram {
	if len(lots) == 0 || len(lots) > mostPatternRows {
		return nil
	}
	g := &patternProgram{lots: lots, rows: map[*lot]int32{}, unit: 1}
	for _, site := range offers {
		if k := newKnapsack(site, p.Sites[site].Room, lots); len(k.fits) > 0 && !p.Launchable(site).Refused() {
			g.knapsacks, g.unit = append(g.knapsacks, k), max(g.unit, float64(p.Sites[site].Price))
		}
	}
	// Each lot starts on the offer that holds it alone most cheaply.
	rhs, alone, first := make([]float64, len(lots)), make([]float64, len(lots)), make([]pattern, len(lots))
	for _, k := range g.knapsacks {
		cost := float64(p.Sites[k.site].Price) / g.unit
		g.costs = append(g.costs, cost)
		for _, it := range k.fits {
			if each := cost / float64(it.most); first[it.row].takes == nil || each < alone[it.row] {
				alone[it.row], first[it.row] = each, pattern{k.site, []take{{it.lot, it.most}}}
			}
		}
	}
	for row, l := range lots {
		g.rows[l], rhs[row] = int32(row), float64(l.left)
		alone[row] *= 1.001
	}
	g.Program = lp.New(rhs, alone)
	for _, start := range first {
		if start.takes != nil {
			g.add(start, float64(p.Sites[start.site].Price)/g.unit)
		}
	}
	g.generate(p, work)
	return g
}

func (g *patternProgram) add(load pattern, cost float64) {
	column := lp.Column{Cost: cost}
	for _, t := range load.takes {
		column.Rows, column.Values = append(column.Rows, g.rows[t.lot]), append(column.Values, float64(t.pods))
	}
	g.patterns = append(g.patterns, load)
	g.Add(column)
}

// generate adds loads that are worth more than they cost, until there are none or the work is done.
func (g *patternProgram) generate(p *planner, work int) {
	rest := make([]int, len(g.knapsacks)) // rounds for which an offer that did not pay is left out
	spent, thorough := 0, false
	for round := 0; g.Work/8+spent < work && !p.expired(); round++ {
		g.Solve(10 * len(g.lots))
		added := 0
		for i, k := range g.knapsacks {
			if rest[i]--; rest[i] > 0 && !thorough {
				continue
			}
			k.work, k.pattern = 0, nil
			if floor := g.costs[i] * 1.002; thorough && k.tune(g.Duals(), floor) > floor {
				k.search(floor, 2000)
			} else if !thorough && k.price(g.Duals()) > floor {
				k.search(floor, 40)
				k.reblend(0.3)
			}
			if k.pattern != nil {
				g.add(pattern{k.site, k.pattern}, g.costs[i])
				added++
			} else {
				rest[i] = 2 + (i+round)%4
			}
			spent += k.work
		}
		if added == 0 && thorough {
			break
		}
		thorough = added == 0
	}
	g.Solve(10 * len(g.lots))
	p.Steps += (g.Work/8 + spent) / 16
}

// launchPatterns launches the whole machines of the program's solution. The rest is left in stock.
func (k *packer) launchPatterns(work int) {
	var lots []*lot
	for _, a := range k.aisles {
		for _, sh := range a.shelves {
			lots = append(lots, sh.lots...)
		}
	}
	g := k.solvePatterns(lots, k.offers, work)
	if g == nil {
		return
	}
	for column, x := range g.Solution() {
		// A load may list more of a lot than is left, if that lot is worth nothing.
		load := g.patterns[column]
		for ; x > 0.999 && !k.Launchable(load.site).Refused() && k.launchWith(load.site, load.takes); x-- {
			k.downsize(k.host)
		}
	}
}

// patternBound returns a price that no plan for the pods can beat. Whatever values the pods are
// given, no host holds more value than its knapsack allows, so the machines must make up for what
// the nodes cannot hold at no better than the best ratio of value to price (Farley's bound).
func (p *planner) patternBound(pods []int, work int) float64 {
	const mostNodes = 50
	lots := p.lotsOf(pods)
	if len(lots) > 4*mostPatternRows {
		return 0
	}
	fits := func(l *lot, h *constraint.Host) bool {
		return h.Open && l.sites.Has(h.Site) && h.Free.Holds(l.class.Request)
	}
	nodes := slices.DeleteFunc(slices.Clone(p.Hosts), func(h *constraint.Host) bool {
		return !slices.ContainsFunc(lots, func(l *lot) bool { return fits(l, h) })
	})
	if len(nodes) > mostNodes { // so many would be allowed for too loosely, so only pods that fit none are counted
		lots = slices.DeleteFunc(lots, func(l *lot) bool {
			return slices.ContainsFunc(nodes, func(h *constraint.Host) bool { return fits(l, h) })
		})
		nodes = nil
	}
	g := p.solvePatterns(lots, p.offers, work)
	if g == nil {
		return 0
	}
	values, total := slices.Clone(g.Duals()), 0.0
	for row, l := range lots {
		values[row] = max(values[row], 0)
		total += values[row] * float64(l.left)
	}
	for _, h := range nodes {
		total -= newKnapsack(h.Site, h.Free, lots).prove(values, 0, 50)
	}
	ratio := 1.004
	for i, k := range g.knapsacks {
		if p.expired() {
			return 0
		}
		if most := k.prove(values, ratio*g.costs[i], work/1000); most > ratio*g.costs[i] {
			if g.costs[i] == 0 {
				return 0
			}
			ratio = most / g.costs[i]
		}
	}
	return total / ratio * g.unit * (1 - 1e-9)
}
