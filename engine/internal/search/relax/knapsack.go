package relax

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/lp"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
)

// A Knapsack finds the most valuable load for one host by branch and bound. It knows only sizes and
// each lot's own cap, so what it proves holds under every other rule too.
type Knapsack struct {
	site int
	room model.Vector
	fits []item
	// blend turns all resources into one, for ordering items and bounding. It is the prices of the best load in fractions.
	blend     []float64
	fractions *lp.Packing

	items []item // those with a value, the best for their weight first
	free  model.Vector
	load  []int

	best    float64
	pattern []lots.Take
	budget  int
	work    int
}

type item struct {
	row           int
	lot           *lots.Lot
	most, whole   int // whole is what the best load in fractions has
	value, weight float64
}

// NewKnapsack returns the knapsack of so much room on a site.
func NewKnapsack(site int, room model.Vector, all []*lots.Lot) *Knapsack {
	k := &Knapsack{site: site, room: room, blend: make([]float64, len(room)), free: make(model.Vector, len(room))}
	for row, l := range all {
		if most := min(l.Left, room.Times(l.Class.Request), cmp.Or(l.Variant.PerHost, l.Left)); most > 0 && l.Sites.Has(site) {
			k.fits = append(k.fits, item{row: row, lot: l, most: most})
		}
	}
	return k
}

// relax solves the knapsack in fractions, and returns about what that load is worth.
func (k *Knapsack) relax(values []float64) (worth float64) {
	if k.fractions == nil {
		sizes, most := make([]float64, 0, (len(k.fits)+len(k.room))*len(k.room)), make([]float64, len(k.fits), len(k.fits)+len(k.room))
		for i, it := range k.fits {
			for r, amount := range it.lot.Class.Request {
				sizes = append(sizes, float64(amount)/float64(max(1, k.room[r])))
			}
			most[i] = float64(it.most)
		}
		k.fractions = lp.NewPacking(len(k.room), sizes, most)
	}
	k.fractions.Solve(func(i int) float64 { return values[k.fits[i].row] }, tuning.PackingPivots)
	k.work, k.fractions.Work = k.work+k.fractions.Work, 0
	total := tuning.Rounding
	for _, price := range k.fractions.Prices {
		total += max(0, price)
	}
	for r, price := range k.fractions.Prices {
		k.blend[r] = max(price/total, tuning.LeastBlend) / float64(max(1, k.room[r]))
	}
	for i, it := range k.fits {
		worth += k.fractions.Taken[i] * values[it.row]
	}
	return worth
}

// price orders the items by the values that were last relaxed, and returns a value that no load exceeds.
func (k *Knapsack) price(values []float64) float64 {
	k.items = k.items[:0]
	for i, it := range k.fits {
		if it.value = values[it.row]; it.value > 0 {
			it.weight, it.whole = it.lot.Class.Request.Worth(k.blend), int(k.fractions.Taken[i]+tuning.SolverTolerance)
			k.items = append(k.items, it)
		}
	}
	slices.SortFunc(k.items, func(a, b item) int {
		if x, y := a.value*b.weight, b.value*a.weight; x != y {
			return cmp.Compare(y, x)
		}
		return a.row - b.row
	})
	k.work += tuning.WorkPerEntry * len(k.items)
	copy(k.free, k.room)
	return k.ceiling(0)
}

func (k *Knapsack) capacity(room model.Vector) float64 {
	total := 0.0
	for r, amount := range room {
		total += float64(max(amount, 0)) * k.blend[r]
	}
	return total
}

// ceiling returns the most that the items from one on could add to the room that is free.
func (k *Knapsack) ceiling(from int) float64 {
	value, left := 0.0, k.capacity(k.free)
	for i := from; i < len(k.items); i++ {
		it := &k.items[i]
		k.work++
		if !k.free.Holds(it.lot.Class.Request) {
			continue
		}
		n := float64(it.most)
		if it.most > 1 {
			n = min(n, float64(k.free.Times(it.lot.Class.Request)))
		}
		if n*it.weight >= left {
			return value + it.value*left/it.weight
		}
		value, left = value+n*it.value, left-n*it.weight
	}
	return value
}

// search looks for a load worth more than floor, among the items as last priced. It reports whether
// it tried them all within the budget. The best that it found, if any, is in pattern.
func (k *Knapsack) search(floor float64, budget int) (complete bool) {
	k.best, k.pattern = floor, nil
	k.load = append(k.load[:0], make([]int, len(k.items))...)
	// Among many small pods, the best load is close to the whole part of the best in fractions.
	value := 0.0
	copy(k.free, k.room)
	for i := range k.items {
		it := &k.items[i]
		k.load[i] = min(it.whole, k.free.Times(it.lot.Class.Request))
		k.free.Add(it.lot.Class.Request, -k.load[i])
		value += it.value * float64(k.load[i])
	}
	k.budget = tuning.QuickBranches
	k.descend(0, value)
	clear(k.load)
	copy(k.free, k.room)
	k.budget = budget
	k.descend(0, 0)
	return k.budget >= 0
}

func (k *Knapsack) descend(from int, value float64) {
	leaf := true
	for i := from; i < len(k.items) && k.budget >= 0; i++ {
		it := &k.items[i]
		k.work++
		if k.load[i] == it.most || !k.free.Holds(it.lot.Class.Request) {
			continue
		}
		k.budget--
		if value+k.ceiling(i) <= k.best {
			break
		}
		leaf = false
		n := min(it.most-k.load[i], k.free.Times(it.lot.Class.Request))
		k.free.Add(it.lot.Class.Request, -n)
		for k.load[i] += n; n > 0; n-- {
			k.descend(i+1, value+float64(n)*it.value)
			k.free.Add(it.lot.Class.Request, 1)
			k.load[i]--
		}
	}
	if value > k.best && (leaf || k.budget < 0) {
		k.best, k.pattern = value, k.pattern[:0]
		for i, n := range k.load {
			if n > 0 {
				k.pattern = append(k.pattern, lots.Take{Lot: k.items[i].lot, Pods: n})
			}
		}
	}
}

// dropOutdone drops an item if as many of another as fit in its place are worth as much, and there is no end of those.
func (k *Knapsack) dropOutdone() {
	kept := k.items[:0]
	var endless []item
	for _, it := range k.items {
		k.work += len(endless)
		if slices.ContainsFunc(endless, func(other item) bool {
			large, small := it.lot.Class.Request, other.lot.Class.Request
			return large.Holds(small) && float64(large.Times(small))*other.value >= it.value
		}) {
			continue
		}
		kept = append(kept, it)
		if it.most == k.room.Times(it.lot.Class.Request) {
			endless = append(endless, it)
		}
	}
	k.items = kept
}

// Prove returns a value that no load exceeds: floor if it can show that, and else as little more as it can.
func (k *Knapsack) Prove(values []float64, floor float64, budget int) float64 {
	k.relax(values)
	ceiling := k.price(values)
	if floor < ceiling {
		k.dropOutdone()
	}
	for slack := tuning.ProofSlack; floor < ceiling; slack *= tuning.ProofSlackGrowth {
		if k.search(floor, budget) {
			return k.best
		}
		floor = k.best + ceiling*slack
	}
	return ceiling
}
