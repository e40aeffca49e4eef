// Package lp solves covering linear programs by the revised simplex method.
//
// It exists because the search needs what general Go solvers lack: dual prices, columns added to a
// solved program, and a limit counted in pivots. Its answers only guide. Whatever must be true is
// checked by the caller, so it keeps a plain dense inverse and never refactors it.
package lp

import (
	"math"
	"slices"
)

// A Column is a variable: its cost, and its coefficient in each row that it has one in.
type Column struct {
	Cost   float64
	Rows   []int32
	Values []float64
}

// A Program minimises cost over x ≥ 0, with each row's sum at least its right-hand side.
type Program struct {
	// Work counts multiplications, roughly.
	Work int

	rows    int
	columns []Column // a shortfall and a surplus for each row, then the caller's
	norms   []float64
	basis   []int
	basic   []bool
	inverse []float64 // by row
	x       []float64
	duals   []float64

	direction []float64
	promising []int
	nonzero   []int32
}

const tolerance = 1e-9

// New returns a program with no columns yet. A row may fall short at its penalty for each unit,
// so every program has a solution.
func New(rhs, penalties []float64) *Program {
	m := len(rhs)
	p := &Program{rows: m, basis: make([]int, m), inverse: make([]float64, m*m), x: make([]float64, m), duals: make([]float64, m),
		direction: make([]float64, m)}
	indices, signs := make([]int32, m), []float64{1, -1}
	for i := range m {
		indices[i] = int32(i)
		p.Add(Column{penalties[i], indices[i : i+1], signs[:1]})
		p.Add(Column{0, indices[i : i+1], signs[1:]})
	}
	for i, b := range rhs {
		// An uneven nudge keeps ties, and so cycles, out of the ratio test.
		p.x[i] = math.Abs(b) + 1e-8*(1+float64(i*37%101)/101)
		p.basis[i], p.inverse[i*m+i], p.duals[i] = 2*i, 1, penalties[i]
		if b <= 0 {
			p.basis[i], p.inverse[i*m+i], p.duals[i] = 2*i+1, -1, 0
		}
		p.basic[p.basis[i]] = true
	}
	return p
}

// Grow makes room for so many more columns.
func (p *Program) Grow(columns int) {
	p.columns, p.basic, p.norms = slices.Grow(p.columns, columns), slices.Grow(p.basic, columns), slices.Grow(p.norms, columns)
}

// Add adds a column, which the program keeps.
func (p *Program) Add(c Column) {
	norm := 0.0
	for _, v := range c.Values {
		norm += v * v
	}
	p.columns, p.basic, p.norms = append(p.columns, c), append(p.basic, false), append(p.norms, 1/math.Sqrt(norm+1e-30))
}

// Duals returns each row's price. The caller must not change them.
func (p *Program) Duals() []float64 { return p.duals }

// Solution returns the value of each column, in the order they were added.
func (p *Program) Solution() []float64 {
	values := make([]float64, len(p.columns)-2*p.rows)
	for i, j := range p.basis {
		if j >= 2*p.rows {
			values[j-2*p.rows] = max(0, p.x[i])
		}
	}
	return values
}

// Objective returns the cost of the present solution, penalties included.
func (p *Program) Objective() float64 {
	total := 0.0
	for i, j := range p.basis {
		total += p.columns[j].Cost * p.x[i]
	}
	return total
}

// Solve pivots until no column pays, or so many times. It reports whether it reached the optimum.
func (p *Program) Solve(pivots int) bool {
	for range pivots {
		j, gain := p.entering()
		if j < 0 {
			return true
		}
		if !p.pivot(j, gain) {
			return false
		}
	}
	return false
}

// gain returns what one unit of a column would save.
func (p *Program) gain(j int) float64 {
	c := &p.columns[j]
	worth, magnitude := 0.0, c.Cost
	for k, row := range c.Rows {
		term := c.Values[k] * p.duals[row]
		worth, magnitude = worth+term, magnitude+math.Abs(term)
	}
	p.Work += len(c.Rows) + 2
	if gain := worth - c.Cost; gain > tolerance*magnitude+1e-12 {
		return gain
	}
	return 0
}

// entering prices all columns only when those that looked promising last time are used up.
func (p *Program) entering() (best int, bestGain float64) {
	best = -1
	steepest := 0.0
	consider := func(j int) bool {
		if p.basic[j] {
			return false
		}
		gain := p.gain(j)
		if slope := gain * p.norms[j]; slope > steepest {
			best, bestGain, steepest = j, gain, slope
		}
		return gain > 0
	}
	kept := p.promising[:0]
	for _, j := range p.promising {
		if consider(j) {
			kept = append(kept, j)
		}
	}
	p.promising = kept
	if best >= 0 {
		return best, bestGain
	}
	for j := range p.columns {
		if consider(j) {
			p.promising = append(p.promising, j)
		}
	}
	return best, bestGain
}

func (p *Program) pivot(j int, gain float64) bool {
	m, c, d := p.rows, &p.columns[j], p.direction
	largest := 0.0
	for i := range m {
		row, sum := p.inverse[i*m:(i+1)*m], 0.0
		for k, at := range c.Rows {
			sum += row[at] * c.Values[k]
		}
		d[i], largest = sum, max(largest, math.Abs(sum))
	}
	leaving, step := -1, math.Inf(1)
	for i := range m {
		if d[i] > largest*tolerance && max(p.x[i], 0) < step*d[i] {
			leaving, step = i, max(p.x[i], 0)/d[i]
		}
	}
	if leaving < 0 {
		return false
	}
	pivotRow := p.inverse[leaving*m : (leaving+1)*m]
	p.nonzero = p.nonzero[:0]
	for k, v := range pivotRow {
		if v != 0 {
			pivotRow[k] = v / d[leaving]
			p.duals[k] -= gain * pivotRow[k]
			p.nonzero = append(p.nonzero, int32(k))
		}
	}
	p.Work += m * (len(c.Rows) + 3)
	for i, factor := range d {
		if i == leaving || math.Abs(factor) < largest*1e-14 {
			continue
		}
		row := p.inverse[i*m : (i+1)*m]
		for _, k := range p.nonzero {
			row[k] -= factor * pivotRow[k]
		}
		p.x[i] -= factor * step
		p.Work += len(p.nonzero)
	}
	p.basic[p.basis[leaving]], p.basic[j] = false, true
	p.basis[leaving], p.x[leaving] = j, step
	return true
}
