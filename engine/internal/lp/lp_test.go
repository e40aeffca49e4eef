package lp

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomProgram(r *rand.Rand, rows, columns int) (*Program, []float64, []Column) {
	rhs, penalties := make([]float64, rows), make([]float64, rows)
	for i := range rhs {
		rhs[i], penalties[i] = float64(1+r.IntN(20)), 100
	}
	p := New(rhs, penalties)
	var all []Column
	for range columns {
		c := Column{Cost: float64(1 + r.IntN(9))}
		for i := range rows {
			if r.IntN(3) == 0 {
				c.Rows, c.Values = append(c.Rows, int32(i)), append(c.Values, float64(1+r.IntN(4)))
			}
		}
		all = append(all, c)
	}
	return p, rhs, all
}

// A solution and prices that are both feasible and worth the same prove each other optimal.
func TestSolutionAndPricesAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		p, rhs, columns := randomProgram(r, 1+r.IntN(12), r.IntN(40))
		for i, c := range columns {
			if p.Add(c); i%10 == 0 {
				p.Solve(1000) // columns may be added to a solved program
			}
		}
		if !p.Solve(1000) {
			t.Fatal("no optimum")
		}
		covered, cost, worth := make([]float64, len(rhs)), 0.0, 0.0
		for j, x := range p.Solution() {
			value := 0.0
			for k, row := range columns[j].Rows {
				covered[row] += x * columns[j].Values[k]
				value += p.Duals()[row] * columns[j].Values[k]
			}
			if cost += x * columns[j].Cost; value > columns[j].Cost+1e-6 {
				t.Fatalf("column %d is worth %v and costs %v", j, value, columns[j].Cost)
			}
		}
		for i, y := range p.Duals() {
			if cost, worth = cost+100*max(0, rhs[i]-covered[i]), worth+y*rhs[i]; y < -1e-6 || y > 100+1e-6 {
				t.Fatalf("row %d has the price %v", i, y)
			}
		}
		if math.Abs(cost-worth) > 1e-4 {
			t.Fatalf("the solution costs %v, and the prices come to %v", cost, worth)
		}
	}
}

func TestACapMovesTheOptimum(t *testing.T) {
	// Cover 10 with a cheap column that is capped at 4, and a dear one.
	p := New([]float64{10, -4}, []float64{100, 100})
	p.Add(Column{1, []int32{0, 1}, []float64{1, -1}})
	p.Add(Column{3, []int32{0}, []float64{1}})
	if p.Solve(100); math.Abs(p.Objective()-22) > 1e-6 || math.Abs(p.Duals()[1]-2) > 1e-6 {
		t.Errorf("the cost is %v and the cap's price %v, want 22 and 2", p.Objective(), p.Duals()[1])
	}
}

func BenchmarkSolve(b *testing.B) {
	for b.Loop() {
		p, _, columns := randomProgram(rand.New(rand.NewPCG(1, 1)), 40, 400)
		for _, c := range columns {
			p.Add(c)
		}
		p.Solve(1000)
	}
}
