package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A knapsack finds the most valuable load for one host by branch and bound. It knows only sizes and
// each lot's own cap, so what it proves holds under every other rule too.
type knapsack struct {
	site int
	room model.Vector
	fits []item
	// blend turns all resources into one, for ordering items and bounding. Each run improves it.
	blend []float64

	items []item // those with a value, the best for their weight first
	free  model.Vector
	load  []int

	best    float64
	pattern []take
	budget  int
	work    int
}

type item struct {
	row           int
	lot           *lot
	most          int
	value, weight float64
}

func newKnapsack(site int, room model.Vector, lots []*lot) *knapsack {
	k := &knapsack{site: site, room: room, blend: make([]float64, len(room)), free: make(model.Vector, len(room))}
	for row, l := range lots {
		if most := min(l.left, room.Times(l.class.Request), cmp.Or(l.variant.PerHost, l.left)); most > 0 && l.sites.Has(site) {
			k.fits = append(k.fits, item{row: row, lot: l, most: most})
		}
	}
	for r, amount := range room {
		if amount > 0 {
			k.blend[r] = 1 / float64(amount)
		}
	}
	return k
}

// price orders the items by the given values, and returns a value that no load exceeds.
func (k *knapsack) price(values []float64) float64 {
	k.items = k.items[:0]
	for _, it := range k.fits {
		if it.value = values[it.row]; it.value > 0 {
			k.items = append(k.items, it)
		}
	}
	return k.order()
}

func (k *knapsack) order() float64 {
	for i := range k.items {
		k.items[i].weight = k.items[i].lot.class.Request.Worth(k.blend)
	}
	slices.SortFunc(k.items, func(a, b item) int {
		if x, y := a.value*b.weight, b.value*a.weight; x != y {
			return cmp.Compare(y, x)
		}
		return a.row - b.row
	})
	k.work += 4 * len(k.items)
	copy(k.free, k.room)
	return k.ceiling(0)
}

// reblend shifts weight to the resources that the fractional optimum overdraws.
func (k *knapsack) reblend(rate float64) {
	used, left := make([]float64, len(k.room)), k.capacity(k.room)
	for _, it := range k.items {
		n := min(float64(it.most), left/it.weight)
		for r, amount := range it.lot.class.Request {
			used[r] += n * float64(amount)
		}
		if left -= n * it.weight; n < float64(it.most) {
			break
		}
	}
	total := 0.0
	for r, amount := range k.room {
		if amount > 0 {
			k.blend[r] *= math.Exp(rate * max(-1, min(1, used[r]/float64(amount)-1)))
			total += k.blend[r] * float64(amount)
		}
	}
	for r, amount := range k.room {
		if amount > 0 {
			k.blend[r] = max(k.blend[r]/total, 1e-3/float64(amount))
		}
	}
}

func (k *knapsack) capacity(room model.Vector) float64 {
	total := 0.0
	for r, amount := range room {
		total += float64(max(amount, 0)) * k.blend[r]
	}
	return total
}

// ceiling returns the most that the items from one on could add to the room that is free.
func (k *knapsack) ceiling(from int) float64 {
	value, left := 0.0, k.capacity(k.free)
	for i := from; i < len(k.items); i++ {
		it := &k.items[i]
		if k.work++; !k.free.Holds(it.lot.class.Request) {
			continue
		}
		n := float64(it.most)
		if it.most > 1 {
			n = min(n, float64(k.free.Times(it.lot.class.Request)))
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
func (k *knapsack) search(floor float64, budget int) (complete bool) {
	k.best, k.pattern, k.budget = floor, nil, budget
	k.load = append(k.load[:0], make([]int, len(k.items))...)
	copy(k.free, k.room)
	k.descend(0, 0)
	return k.budget >= 0
}

func (k *knapsack) descend(from int, value float64) {
	leaf := true
	for i := from; i < len(k.items) && k.budget >= 0; i++ {
		it := &k.items[i]
		if k.work++; !k.free.Holds(it.lot.class.Request) {
			continue
		}
		if k.budget--; value+k.ceiling(i) <= k.best {
			break
		}
		leaf = false
		n := min(it.most, k.free.Times(it.lot.class.Request))
		for k.free.Add(it.lot.class.Request, -n); n > 0; n-- {
			k.load[i] = n
			k.descend(i+1, value+float64(n)*it.value)
			k.free.Add(it.lot.class.Request, 1)
		}
		k.load[i] = 0
	}
	if value > k.best && (leaf || k.budget < 0) {
		k.best, k.pattern = value, k.pattern[:0]
		for i, n := range k.load[:from] {
			if n > 0 {
				k.pattern = append(k.pattern, take{k.items[i].lot, n})
			}
		}
	}
}

// tune prices the items, drops those that another makes needless, and seeks the blend with the
// lowest ceiling, which it returns. It stops once that is down to floor.
func (k *knapsack) tune(values []float64, floor float64) float64 {
	lowest := k.price(values)
	if lowest <= floor {
		return lowest
	}
	k.dropOutdone()
	best := slices.Clone(k.blend)
	for rate := 2.0; rate > 0.1 && lowest > floor; rate *= 0.85 {
		k.reblend(rate)
		if ceiling := k.order(); ceiling < lowest {
			lowest = ceiling
			copy(best, k.blend)
		}
	}
	copy(k.blend, best)
	return k.order()
}

// dropOutdone drops an item if as many of another as fit in its place are worth as much, and there is no end of those.
func (k *knapsack) dropOutdone() {
	kept := k.items[:0]
	var endless []item
	for _, it := range k.items {
		k.work += len(endless)
		if slices.ContainsFunc(endless, func(other item) bool {
			return it.lot.class.Request.Holds(other.lot.class.Request) && float64(it.lot.class.Request.Times(other.lot.class.Request))*other.value >= it.value
		}) {
			continue
		}
		if kept = append(kept, it); it.most == k.room.Times(it.lot.class.Request) {
			endless = append(endless, it)
		}
	}
	k.items = kept
}

// prove returns a value that no load exceeds: floor if it can show that, and else as little more as it can.
func (k *knapsack) prove(values []float64, floor float64, budget int) float64 {
	ceiling := k.tune(values, floor)
	for slack := 0.005; floor < ceiling; slack *= 1.3 {
		if k.search(floor, budget) {
			return k.best
		}
		floor = k.best + ceiling*slack
	}
	return ceiling
}
