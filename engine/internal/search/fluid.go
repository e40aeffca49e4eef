package search

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/lp"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// The fluid relaxation pretends that pods can be cut up and machines bought by the slice. It says
// which offers are worth buying, what each resource is worth, and what no plan can beat.

// A quote is the relaxation's answer, in the order of the offers that it was asked about.
type quote struct {
	buy   []float64
	cost  []float64 // the price, plus what its share of limits and counts is worth
	worth []float64 // of its room, at the basins' prices
	bound float64
}

// A supplyRow caps what may be launched: a limit of a pool, or an offering's count.
type supplyRow struct {
	pool, resource, stock int
	left                  float64
}

func (row *supplyRow) takes(offer *model.Site) float64 {
	switch {
	case row.stock != model.None && offer.Stock == row.stock:
		return 1
	case row.stock == model.None && offer.Pool == row.pool:
		return float64(offer.Charge[row.resource])
	}
	return 0
}

// quote solves the relaxation, and sets the basins' prices. It minds offering counts only in so many
// rounds, since each adds a few.
func (p *planner) quote(t *terrain, offers []int, rounds int) *quote {
	var supply []supplyRow
	for pool := range p.Pools {
		for r, left := range p.Headroom(pool) {
			supply = append(supply, supplyRow{pool, r, model.None, max(0, float64(left))})
		}
	}
	// A limit or count gets its row only once it is overdrawn, as few ever are.
	var binding []supplyRow
	for round := 0; ; round++ {
		q, before := p.solveFluid(t, offers, binding), len(binding)
		rows := slices.Clip(supply)
		for i, site := range offers {
			if stock := p.Sites[site].Stock; stock != model.None && q.buy[i] > 0 && round < rounds {
				rows = append(rows, supplyRow{stock: stock, left: float64(p.Stock(stock))})
			}
		}
		for _, row := range rows {
			used := 0.0
			for i, x := range q.buy {
				if x > 0 {
					used += x * row.takes(&p.Sites[offers[i]])
				}
			}
			if used > row.left*(1+1e-6) && !slices.Contains(binding, row) {
				binding = append(binding, row)
			}
		}
		if len(binding) == before || round > rounds+3 {
			return q
		}
	}
}

func (p *planner) solveFluid(t *terrain, offers []int, supply []supplyRow) *quote {
	// Each row is scaled to a right-hand side of one, and prices to the dearest offer.
	var rhs, penalties []float64
	first := make([]int32, len(t.basins))
	for i, b := range t.basins {
		first[i] = int32(len(rhs))
		for _, amount := range b.amount {
			if amount > 0 {
				rhs, penalties = append(rhs, 1), append(penalties, 0)
			}
		}
	}
	demands, unit := len(rhs), 1.0
	for range supply {
		rhs, penalties = append(rhs, -1), append(penalties, 1e12)
	}
	for _, site := range offers {
		unit = max(unit, float64(p.Sites[site].Price))
	}
	columns := make([]lp.Column, len(offers))
	rows, values := p.fluidRows[:0], p.fluidValues[:0]
	for j, site := range offers {
		offer, start := &p.Sites[site], len(rows)
		cost, launchable := float64(offer.Price)/unit, !p.Launchable(site).Refused()
		for i, b := range t.basins {
			if !b.sites.Has(site) || !launchable {
				continue
			}
			row := first[i]
			for r, amount := range b.amount {
				if amount <= 0 {
					continue
				}
				room := 0.0
				if r < len(offer.Room) {
					room = float64(offer.Room[r])
				} else if offer.Room.Holds(b.least) {
					room = 1
				}
				if room > 0 {
					share := min(1, room/amount) // room beyond the whole demand is of no use
					rows, values = append(rows, row), append(values, share)
					penalties[row] = max(penalties[row], 8*(cost+1e-3)/share)
				}
				row++
			}
		}
		for i := range supply {
			if takes := supply[i].takes(offer); takes > 0 {
				rows, values = append(rows, int32(demands+i)), append(values, -takes/max(supply[i].left, 1e-3))
			}
		}
		columns[j] = lp.Column{Cost: cost, Rows: rows[start:], Values: values[start:]}
	}
	p.fluidRows, p.fluidValues = rows, values
	program := lp.New(rhs, penalties)
	for _, c := range columns {
		program.Add(c)
	}
	program.Solve(50 + 20*len(rhs))
	p.Steps += (program.Work + 4*len(rows)) / 16

	duals := slices.Clone(program.Duals())
	covered, rationed := 0.0, 0.0
	for row := range duals {
		if duals[row] = max(0, duals[row]) * unit; row < demands {
			covered += duals[row]
		} else {
			rationed += duals[row]
		}
	}
	for i, b := range t.basins {
		row := first[i]
		for r, amount := range b.amount {
			if b.price[r] = 0; amount > 0 {
				b.price[r] = duals[row] / amount
				row++
			}
		}
	}
	q := &quote{buy: program.Solution(), cost: make([]float64, len(offers)), worth: make([]float64, len(offers))}
	// Scaled until no offer is worth more than it costs, any prices give a true bound.
	scale := 1.0
	for j, c := range columns {
		q.cost[j] = float64(p.Sites[offers[j]].Price)
		for k, row := range c.Rows {
			if int(row) < demands {
				q.worth[j] += duals[row] * c.Values[k]
			} else {
				q.cost[j] -= duals[row] * c.Values[k]
			}
		}
		if q.worth[j] > q.cost[j] {
			scale = min(scale, q.cost[j]/q.worth[j])
		}
	}
	if q.bound = scale*covered - rationed; math.IsNaN(q.bound) {
		q.bound = 0
	}
	return q
}
