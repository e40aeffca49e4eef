package lp

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A load that fits, and prices by which no load can be worth more, prove each other optimal.
func TestPackingAndItsPricesAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		rows, items := 1+r.IntN(4), 1+r.IntN(30)
		sizes, most, values := make([]float64, rows*items), make([]float64, items), make([]float64, items)
		for i := range sizes {
			sizes[i] = float64(r.IntN(10)) / 40
		}
		for i := range most {
			most[i] = float64(1 + r.IntN(5))
		}
		p := NewPacking(rows, sizes, most)
		for range 3 { // each time from the last basis
			for i := range values {
				values[i] = float64(r.IntN(4)) * r.Float64()
			}
			if !p.Solve(func(i int) float64 { return values[i] }, 100) {
				t.Fatal("it found no optimum")
			}
			worth, ceiling, used := 0.0, 0.0, make([]float64, rows)
			for i, value := range values {
				worth += value * p.Taken[i]
				for k, price := range p.Prices {
					used[k], value = used[k]+p.Taken[i]*sizes[i*rows+k], value-max(0, price)*sizes[i*rows+k]
				}
				ceiling += most[i] * max(0, value)
			}
			for k, price := range p.Prices {
				if ceiling += max(0, price); used[k] > 1+1e-6 {
					t.Fatalf("the load takes %v of a resource", used[k])
				}
			}
			if math.Abs(worth-ceiling) > 1e-5 {
				t.Fatalf("the load is worth %v, and the prices allow %v", worth, ceiling)
			}
		}
	}
}
