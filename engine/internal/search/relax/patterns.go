package relax

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/lp"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A Question is what a pattern program is asked.
type Question struct {
	Lots   []*lots.Lot
	Offers []int
	Nodes  []LikeNodes
	// Elsewhere, if not nil, holds by lot the price at which a pod can be placed without these hosts, or 0.
	Elsewhere []float64
	Budget    int
}

// LikeNodes are nodes with the same room, which the same lots may use.
type LikeNodes struct {
	Site  int // of one of them
	Room  model.Vector
	Count int
}

// A PatternProgram buys whole loads of machines and nodes, in fractions, to hold some lots.
type PatternProgram struct {
	Patterns []Pattern // by column

	lp              *lp.Program // with a row for each lot, then for each kind of node, then for each supply
	hosts           []*patternHost
	rows            map[*lots.Lot]int32
	amounts, prices []float64 // by row
	// best holds the prices that gave promise of the highest bound.
	best     []float64
	promise  float64
	work     int // of the knapsacks
	supplies []int
	left     []float64 // by supply
	unit     float64   // the price that a cost of one stands for
}

// A patternHost is an offer or a kind of node. Its column has what it takes of the rows that are not lots'.
type patternHost struct {
	*Knapsack
	takes lp.Column
	nodes int // 0 for an offer

	floor, promise float64 // what it costs at the present prices, and how many times that its load may be worth
	rests          int     // the round until which it is left out, since it did not pay
}

// A Pattern is one host's load.
type Pattern struct {
	Site  int
	Takes []lots.Take
}

// Distinct returns a function that reports, once, each room and price that it is given with the lots that may use its site.
func Distinct(all []*lots.Lot) func(site int, amounts ...int64) (number int, first bool) {
	var sets []model.Set
	var key fingerprint.Print
	seen, numbers := map[model.SetID]bool{}, map[string]int{}
	for _, l := range all {
		if !seen[l.Sites.ID()] {
			seen[l.Sites.ID()], sets = true, append(sets, l.Sites)
		}
	}
	return func(site int, amounts ...int64) (int, bool) {
		key.Reset()
		for _, set := range sets {
			key.Flag(set.Has(site))
		}
		for _, amount := range amounts {
			key.Number(amount)
		}
		number, known := numbers[string(key.Bytes)]
		if !known {
			number = len(numbers)
			numbers[string(key.Bytes)] = number
		}
		return number, !known
	}
}

// DistinctOffers leaves out the offers that cannot be launched, and those that are the same to the lots as an earlier one.
func DistinctOffers(p *work.Planner, all []*lots.Lot, offers []int) []int {
	distinct, s := Distinct(all), p.State
	return slices.DeleteFunc(slices.Clone(offers), func(site int) bool {
		offer := &s.Sites[site]
		amounts := append(slices.Clip(offer.Room), offer.Price)
		for _, draw := range offer.Draws {
			amounts = append(amounts, int64(draw.On), draw.Amount)
		}
		if s.Launchable(site).Refused() {
			return true
		}
		_, first := distinct(site, amounts...)
		return !first
	})
}

// SolvePatterns returns nil if there are no lots, or too many.
func SolvePatterns(p *work.Planner, q Question) *PatternProgram {
	if len(q.Lots) == 0 || len(q.Lots) > tuning.MostPatternRows {
		return nil
	}
	g := &PatternProgram{rows: map[*lots.Lot]int32{}, unit: 1}
	g.addOffers(p, q)
	// Each lot starts on the offer that holds it alone most cheaply.
	rhs, penalties := make([]float64, len(q.Lots)), make([]float64, len(q.Lots))
	first := make([]*patternHost, len(q.Lots))
	takes := make([]lots.Take, len(q.Lots))
	for _, h := range g.hosts {
		h.takes.Cost /= g.unit
		for _, it := range h.fits {
			if each := h.takes.Cost / float64(it.most); first[it.row] == nil || each < penalties[it.row] {
				penalties[it.row], first[it.row], takes[it.row] = each, h, lots.Take{Lot: it.lot, Pods: it.most}
			}
		}
	}
	for row, l := range q.Lots {
		g.rows[l], rhs[row] = int32(row), float64(l.Left)
		if penalties[row] *= tuning.AlonePenalty; len(g.supplies) > 0 {
			penalties[row] *= tuning.ScarcePenalty
		}
		if q.Elsewhere != nil && q.Elsewhere[row] > 0 {
			penalties[row] = min(penalties[row], q.Elsewhere[row]/g.unit)
		}
	}
	for _, like := range q.Nodes {
		takes := lp.Column{Rows: []int32{int32(len(rhs))}, Values: []float64{-1}}
		g.hosts = append(g.hosts, &patternHost{Knapsack: NewKnapsack(like.Site, like.Room, q.Lots), takes: takes, nodes: like.Count})
		rhs, penalties = append(rhs, -float64(like.Count)), append(penalties, tuning.SupplyPenalty)
	}
	for range g.supplies {
		rhs, penalties = append(rhs, -1), append(penalties, tuning.SupplyPenalty)
	}
	g.lp = lp.New(rhs, penalties)
	g.amounts, g.prices, g.best = rhs, make([]float64, len(rhs)), make([]float64, len(rhs))
	for row, l := range q.Lots {
		g.prices[row] = min(penalties[row], l.Class.Request.Worth(p.Index.UnitPrice)/g.unit)
	}
	for row, h := range first {
		if h != nil {
			g.add(h, takes[row:row+1])
		}
	}
	g.generate(p, q.Budget)
	return g
}

func (g *PatternProgram) addOffers(p *work.Planner, q Question) {
	s := p.State
	for _, site := range DistinctOffers(p, q.Lots, q.Offers) {
		offer := &s.Sites[site]
		h := &patternHost{Knapsack: NewKnapsack(site, offer.Room, q.Lots), takes: lp.Column{Cost: float64(offer.Price)}}
		if len(h.fits) == 0 {
			continue
		}
		g.hosts, g.unit = append(g.hosts, h), max(g.unit, h.takes.Cost)
		for _, draw := range offer.Draws {
			at := slices.Index(g.supplies, draw.On)
			if at < 0 && !s.Supplies[draw.On].OneOffering && len(g.supplies) < tuning.MostPatternSupplies {
				at, g.supplies = len(g.supplies), append(g.supplies, draw.On)
				g.left = append(g.left, max(float64(s.SupplyLeft(draw.On)), tuning.LeastSupply))
			}
			if at >= 0 {
				h.takes.Rows = append(h.takes.Rows, int32(len(q.Lots)+len(q.Nodes)+at))
				h.takes.Values = append(h.takes.Values, -float64(draw.Amount)/g.left[at])
			}
		}
	}
}

func (g *PatternProgram) add(h *patternHost, load []lots.Take) {
	column := lp.Column{Cost: h.takes.Cost, Rows: slices.Clone(h.takes.Rows), Values: slices.Clone(h.takes.Values)}
	for _, t := range load {
		column.Rows, column.Values = append(column.Rows, g.rows[t.Lot]), append(column.Values, float64(t.Pods))
	}
	g.Patterns = append(g.Patterns, Pattern{h.site, load})
	g.lp.Add(column)
}

// generate adds loads that are worth more than they cost, until there are none or the budget is spent.
func (g *PatternProgram) generate(p *work.Planner, budget int) {
	pivots, branches := tuning.PatternPivotsPerRow*len(g.prices), tuning.QuickBranches
	spent := func() int { return g.lp.Work/tuning.PivotWorkPerUnit + g.work }
	for round := 0; spent() < budget && !p.Expired(); round++ {
		g.lp.Solve(pivots)
		// The duals swing from round to round, and loads that are sought by them are of little use later.
		pull := tuning.PricePull
		if branches > tuning.QuickBranches {
			pull = 1
		}
		for row, dual := range g.lp.Duals() {
			g.prices[row] += pull * (max(0, dual) - g.prices[row])
		}
		switch added, doubts := g.seek(round, branches); {
		case added > 0:
			branches = tuning.QuickBranches
		case branches == tuning.QuickBranches:
			branches = tuning.CloseBranches
		case doubts && branches < budget/tuning.WorkPerBranch:
			branches *= tuning.BranchGrowth
		default:
			budget = 0
		}
	}
	g.lp.Solve(pivots)
	p.State.Steps += spent() / tuning.WorkPerStep
}

// seek adds the loads of the hosts that promise most at the present prices, and returns how many. It has
// doubts if a search ran out of branches.
func (g *PatternProgram) seek(round, branches int) (added int, doubts bool) {
	thorough := branches > tuning.QuickBranches
	var promising []*patternHost
	for i, h := range g.hosts {
		h.floor = h.takes.Cost + tuning.Rounding
		for k, row := range h.takes.Rows {
			h.floor -= h.takes.Values[k] * g.prices[row]
		}
		if h.rests > round && h.nodes == 0 && !thorough {
			continue
		}
		h.work, h.rests = 0, round+tuning.RestRounds+(i+round)%tuning.RestSpread
		if h.promise = h.relax(g.prices) / h.floor; h.promise > tuning.LoadGain {
			promising = append(promising, h)
		}
		g.work += h.work
	}
	slices.SortStableFunc(promising, func(a, b *patternHost) int { return cmp.Compare(b.promise, a.promise) })
	total, ratio, machines := 0.0, 1.0, 0
	for row, amount := range g.amounts {
		total += amount * g.prices[row]
	}
	for _, h := range promising {
		if h.rests = 0; h.nodes == 0 && machines >= tuning.LoadsARound {
			continue
		}
		h.work, h.pattern = 0, nil
		if h.price(g.prices); thorough {
			h.dropOutdone()
		}
		doubts = !h.search(h.floor*tuning.LoadGain, branches) || doubts
		if g.work += h.work; h.pattern == nil {
			h.rests = round + tuning.RestRounds + (h.site+round)%tuning.RestSpread
			continue
		}
		g.add(h, h.pattern)
		if added++; h.nodes > 0 {
			total -= float64(h.nodes) * (h.best - h.floor)
		} else {
			machines, ratio = machines+1, max(ratio, h.best/h.floor)
		}
	}
	if total/ratio >= g.promise {
		g.promise, g.best = total/ratio, append(g.best[:0], g.prices...)
	}
	return added, doubts
}

// Solution returns how many hosts get each pattern.
func (g *PatternProgram) Solution() []float64 { return g.lp.Solution() }

// A Valuation puts a price on one pod of each lot, and on one unit of some supplies.
type Valuation struct {
	Pods     []float64
	Supplies map[int]float64
}

// Valuations returns the prices that the program ended with, and those that gave promise of the highest bound.
func (g *PatternProgram) Valuations() (both [2]Valuation) {
	for i, prices := range [][]float64{g.prices, g.best} {
		both[i].Supplies = map[int]float64{}
		for _, price := range prices[:len(g.rows)] {
			both[i].Pods = append(both[i].Pods, price*g.unit)
		}
		for k, price := range prices[len(prices)-len(g.supplies):] {
			both[i].Supplies[g.supplies[k]] = price * g.unit / g.left[k]
		}
	}
	return both
}
