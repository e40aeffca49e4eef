package relax

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/lp"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// Prices are the fluid relaxation's answer, in the order of the offers that it was asked about.
type Prices struct {
	Buy   []float64
	Cost  []float64 // the price, plus what its share of limits and counts is worth
	Worth []float64 // of its room, at the demand rows' prices
	Bound float64
}

// LearnPrices sets the index's unit prices: what resources cost on new machines, for the mix of pods that is left.
func LearnPrices(p *work.Planner) {
	if p.Offers.Empty() {
		return
	}
	b := lots.Arrange(p, lots.Of(p.State, p.State.Left), p.Offers.Set())
	d := NewDemand(p, b)
	if d == nil {
		return
	}
	d.Count()
	for _, row := range d.Rows {
		row.Amount[len(row.Amount)-1] = 0 // so that resources bear the whole price
	}
	solveFluid(p, d, p.Offers.Sites, nil)
	d.PriceGroups(p.Index.Scale)
	p.Index.UnitPrice = make([]float64, len(p.State.Resources))
	for r := range p.Index.UnitPrice {
		demand, worth := tuning.Rounding, 0.0
		for _, g := range b.Groups {
			demand, worth = demand+g.Demand[r], worth+g.Demand[r]*g.Price[r]
		}
		p.Index.UnitPrice[r] = worth / demand
	}
}

// Fluid solves the relaxation, and sets the demand rows' prices. It minds the supplies of single offerings
// only in so many rounds, since each adds a few.
func Fluid(p *work.Planner, d *Demand, offers []int, rounds int) *Prices {
	s := p.State
	// A supply gets its row only once it is overdrawn, as few ever are.
	var binding []int
	for round := 0; ; round++ {
		prices, before := solveFluid(p, d, offers, binding), len(binding)
		supplies, used := slices.Clip(p.Index.SharedSupplies), map[int]float64{}
		for i, site := range offers {
			if prices.Buy[i] <= 0 {
				continue
			}
			for _, draw := range s.Sites[site].Draws {
				used[draw.On] += prices.Buy[i] * float64(draw.Amount)
				if s.Supplies[draw.On].OneOffering && round < rounds {
					supplies = append(supplies, draw.On)
				}
			}
		}
		for _, supply := range supplies {
			if used[supply] > max(0, float64(s.SupplyLeft(supply)))*(1+tuning.SolverTolerance) && !slices.Contains(binding, supply) {
				binding = append(binding, supply)
			}
		}
		if len(binding) == before || round > rounds+tuning.SupplyRounds {
			return prices
		}
	}
}

// A fluidProgram is the relaxation as a linear program. Each row is scaled to a right-hand side of one,
// and prices to the dearest offer.
type fluidProgram struct {
	demand         *Demand
	offers         []int
	rhs, penalties []float64
	first          []int32 // by demand row: the program's row for its first amount
	demands        int     // the program's rows before those of supply
	unit           float64 // the price that a cost of one stands for
	columns        []lp.Column
}

func solveFluid(p *work.Planner, d *Demand, offers []int, supplies []int) *Prices {
	f := fluidProgram{demand: d, offers: offers, first: make([]int32, len(d.Rows)), unit: 1}
	for i, row := range d.Rows {
		f.first[i] = int32(len(f.rhs))
		for _, amount := range row.Amount {
			if amount > 0 {
				f.rhs, f.penalties = append(f.rhs, 1), append(f.penalties, 0)
			}
		}
	}
	f.demands = len(f.rhs)
	for range supplies {
		f.rhs, f.penalties = append(f.rhs, -1), append(f.penalties, tuning.SupplyPenalty)
	}
	for _, site := range offers {
		f.unit = max(f.unit, float64(p.State.Sites[site].Price))
	}
	entries := f.buildColumns(p, supplies)
	program := lp.New(f.rhs, f.penalties)
	program.Grow(len(f.columns))
	for _, c := range f.columns {
		program.Add(c)
	}
	program.Solve(tuning.FluidPivots + tuning.FluidPivotsPerRow*len(f.rhs))
	p.State.Steps += (program.Work + tuning.WorkPerEntry*entries) / tuning.WorkPerStep
	return f.read(p.State, program)
}

// buildColumns makes a column of each offer, and returns how many entries they have.
func (f *fluidProgram) buildColumns(p *work.Planner, supplies []int) int {
	f.columns = make([]lp.Column, len(f.offers))
	rows, values := p.Index.ScratchRows[:0], p.Index.ScratchValues[:0]
	for j, site := range f.offers {
		offer, start := &p.State.Sites[site], len(rows)
		cost, launchable := float64(offer.Price)/f.unit, !p.State.Launchable(site).Refused()
		for i, row := range f.demand.Rows {
			if !row.Sites.Has(site) || !launchable {
				continue
			}
			at := f.first[i]
			for r, amount := range row.Amount {
				if amount <= 0 {
					continue
				}
				room := 0.0
				if r < len(offer.Room) {
					room = float64(offer.Room[r])
				} else if offer.Room.Holds(row.least) {
					room = 1
				}
				if room > 0 {
					share := min(1, room/amount) // room beyond the whole demand is of no use
					rows, values = append(rows, at), append(values, share)
					f.penalties[at] = max(f.penalties[at], tuning.DemandPenalty*(cost+tuning.LeastCost)/share)
				}
				at++
			}
		}
		for i, supply := range supplies {
			if takes, _ := offer.Drawn(supply); takes > 0 {
				left := max(float64(p.State.SupplyLeft(supply)), tuning.LeastSupply)
				rows, values = append(rows, int32(f.demands+i)), append(values, -float64(takes)/left)
			}
		}
		f.columns[j] = lp.Column{Cost: cost, Rows: rows[start:], Values: values[start:]}
	}
	p.Index.ScratchRows, p.Index.ScratchValues = rows, values
	return len(rows)
}

// read turns the solved program's duals into prices.
func (f *fluidProgram) read(s *constraint.State, program *lp.Program) *Prices {
	duals := slices.Clone(program.Duals())
	covered, rationed := 0.0, 0.0
	for at := range duals {
		duals[at] = max(0, duals[at]) * f.unit
		if at < f.demands {
			covered += duals[at]
		} else {
			rationed += duals[at]
		}
	}
	for i, row := range f.demand.Rows {
		at := f.first[i]
		clear(row.price)
		for r, amount := range row.Amount {
			if amount > 0 {
				row.price[r] = duals[at] / amount
				at++
			}
		}
	}
	prices := &Prices{Buy: program.Solution(), Cost: make([]float64, len(f.offers)), Worth: make([]float64, len(f.offers))}
	// Scaled until no offer is worth more than it costs, any prices give a true bound.
	scale := 1.0
	for j, c := range f.columns {
		prices.Cost[j] = float64(s.Sites[f.offers[j]].Price)
		for k, at := range c.Rows {
			if int(at) < f.demands {
				prices.Worth[j] += duals[at] * c.Values[k]
			} else {
				prices.Cost[j] -= duals[at] * c.Values[k]
			}
		}
		if prices.Worth[j] > prices.Cost[j] {
			scale = min(scale, prices.Cost[j]/prices.Worth[j])
		}
	}
	if bound := scale*covered - rationed; !math.IsNaN(bound) {
		prices.Bound = bound
	}
	return prices
}
