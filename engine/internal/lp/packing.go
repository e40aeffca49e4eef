package lp

import (
	"cmp"
	"math"
	"slices"
)

// A Packing takes up to so many of each of some items, in fractions, for the most value within one unit of each of a
// few resources. It is solved by the dual simplex method with long steps, and starts from its last basis.
type Packing struct {
	// Work counts looks at an item.
	Work int
	// Taken is how many of each item the solution has, and Prices what one unit of each resource is worth.
	Taken, Prices []float64

	rows    int
	sizes   []float64 // by item and resource; the resources' slacks are the last items
	most    []float64
	values  []float64
	basis   []int
	basic   []bool
	inverse []float64 // by row
	scratch []float64
	turns   []turn
}

// A turn is where an item changes from one of its bounds to the other, as the prices move.
type turn struct {
	item      int
	at, slope float64
}

// NewPacking takes the items' sizes, one after the other, and keeps them.
func NewPacking(rows int, sizes, most []float64) *Packing {
	p := &Packing{rows: rows, sizes: sizes, most: most, inverse: make([]float64, rows*rows), Prices: make([]float64, rows), scratch: make([]float64, rows)}
	p.basic = make([]bool, len(most)+rows)
	for r := range rows {
		p.basis, p.basic[len(p.most)], p.inverse[r*rows+r] = append(p.basis, len(p.most)), true, 1
		p.most = append(p.most, 1)
	}
	p.sizes = append(p.sizes, p.inverse...)
	p.values, p.Taken = make([]float64, len(p.most)), make([]float64, len(p.most))
	return p
}

func (p *Packing) size(item int) []float64 { return p.sizes[item*p.rows : (item+1)*p.rows] }
func (p *Packing) row(r int) []float64     { return p.inverse[r*p.rows : (r+1)*p.rows] }

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// Solve reports whether it reached the optimum within so many pivots.
func (p *Packing) Solve(value func(item int) float64, pivots int) bool {
	for item := range len(p.most) - p.rows {
		p.values[item] = value(item)
	}
	for range pivots {
		r, excess := p.settle()
		if r < 0 {
			return true
		}
		if !p.pivot(r, excess) {
			break
		}
	}
	return false
}

// settle takes all of each item that is worth more than its room, and returns the row of the basis that is then furthest out of bounds.
func (p *Packing) settle() (worst int, excess float64) {
	clear(p.Prices)
	left := p.scratch
	for r, item := range p.basis {
		left[r] = 1
		for k, x := range p.row(r) {
			p.Prices[k] += p.values[item] * x
		}
	}
	for item, most := range p.most {
		if p.basic[item] {
			continue
		}
		if cost := dot(p.size(item), p.Prices); math.Abs(p.values[item]-cost) > tolerance*math.Abs(cost) {
			if p.Taken[item] = 0; p.values[item] > cost {
				p.Taken[item] = most
			}
		}
		if n := p.Taken[item]; n > 0 {
			for k, x := range p.size(item) {
				left[k] -= n * x
			}
		}
	}
	p.Work += len(p.most)
	worst, furthest := -1, 1e-7
	for r, item := range p.basis {
		n := dot(p.row(r), left)
		p.Taken[item] = max(0, min(p.most[item], n))
		if out := math.Abs(n-p.Taken[item]) / p.most[item]; out > furthest {
			worst, furthest, excess = r, out, n-p.Taken[item]
		}
	}
	return worst, excess
}

// pivot moves the prices until the items that change sides have made up for a row's excess. The last of them takes the row.
func (p *Packing) pivot(r int, excess float64) bool {
	p.turns = p.turns[:0]
	for item := range p.most {
		if p.basic[item] {
			continue
		}
		if slope := dot(p.row(r), p.size(item)); math.Abs(slope) > tolerance && (slope*excess > 0) == (p.Taken[item] == 0) {
			p.turns = append(p.turns, turn{item, math.Abs((p.values[item] - dot(p.size(item), p.Prices)) / slope), math.Abs(slope)})
		}
	}
	slices.SortFunc(p.turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.at, b.at), a.item-b.item) })
	p.Work += len(p.most) + 4*len(p.turns)
	excess = math.Abs(excess)
	for _, t := range p.turns {
		if excess -= t.slope * p.most[t.item]; excess > 0 {
			p.Taken[t.item] = p.most[t.item] - p.Taken[t.item]
			continue
		}
		for k := range p.rows {
			p.scratch[k] = dot(p.row(k), p.size(t.item))
		}
		for k := range p.rows {
			p.row(r)[k] /= p.scratch[r]
		}
		for other, factor := range p.scratch {
			for k := 0; other != r && k < p.rows; k++ {
				p.row(other)[k] -= factor * p.row(r)[k]
			}
		}
		p.basic[p.basis[r]], p.basic[t.item], p.basis[r] = false, true, t.item
		return true
	}
	return false
}
