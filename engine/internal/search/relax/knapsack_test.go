package relax

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
)

func randomLots(r *rand.Rand, n int) (all []*lots.Lot, values []float64) {
	for range n {
		request := model.Vector{1, int64(r.IntN(12)), int64(r.IntN(12)), int64(r.IntN(3) / 2)}
		all = append(all, &lots.Lot{
			Class: &model.Class{Request: request}, Variant: &constraint.Variant{PerHost: r.IntN(3)},
			Sites: model.SetOf(1, func(int) bool { return true }), Left: 1 + r.IntN(8),
		})
		values = append(values, r.Float64()*float64(1+request[1]+request[2]))
	}
	return all, values
}

func bestLoad(room model.Vector, all []*lots.Lot, values []float64) float64 {
	if len(all) == 0 {
		return 0
	}
	best, l := 0.0, all[0]
	room = slices.Clone(room)
	for n := 0; n <= l.Left && (l.Variant.PerHost == 0 || n <= l.Variant.PerHost) && slices.Min(room) >= 0; n++ {
		best = max(best, float64(n)*values[0]+bestLoad(room, all[1:], values[1:]))
		room.Add(l.Class.Request, -1)
	}
	return best
}

// The lower bound on the price is true only if this ceiling is.
func TestProveNeverUnderstates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		all, values := randomLots(r, 1+r.IntN(7))
		room := model.Vector{int64(1 + r.IntN(8)), int64(r.IntN(30)), int64(r.IntN(30)), int64(r.IntN(3))}
		want := bestLoad(room, all, values)
		if got := NewKnapsack(0, room, all).Prove(values, 0, 1_000_000); math.Abs(got-want) > 1e-9 {
			t.Fatalf("with no limit on work it proves %v, and the best load is worth %v", got, want)
		}
		if got := NewKnapsack(0, room, all).Prove(values, 0, 2); got < want-1e-9 {
			t.Fatalf("with little work it proves %v, and a load is worth %v", got, want)
		}
	}
}

func BenchmarkKnapsack(b *testing.B) {
	all, values := randomLots(rand.New(rand.NewPCG(1, 1)), 200)
	k := NewKnapsack(0, model.Vector{20, 60, 60, 4}, all)
	for b.Loop() {
		k.price(values)
		k.search(0, 40)
	}
}
