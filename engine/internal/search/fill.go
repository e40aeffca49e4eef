package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A filler fills one host at a time from a stock. It takes large pods first, but only while the room
// left keeps a shape that other pods can use up, so that all resources run out together.
type filler struct {
	*planner
	*stock
	taken []take // since the caller last cleared it

	fills  int
	host   *constraint.Host
	open   []*aisle  // those that may use the host
	scarce []int     // the resources that could run out on it
	per    []float64 // by resource: one over the room that it began with
	weight []float64 // by resource: what that room is worth
}

type take struct {
	lot  *lot
	pods int
}

// tolerance is the share of the room left that may stand to be wasted before shape counts for more than size.
const tolerance = 0.12

func (p *planner) newFiller(lots []*lot, mask model.Set) *filler {
	return &filler{planner: p, stock: p.arrange(lots, mask), per: make([]float64, len(p.Resources)), weight: make([]float64, len(p.Resources))}
}

// begin turns to a host, and reports whether any lot may use it.
func (f *filler) begin(h *constraint.Host) bool {
	f.fills++
	f.host, f.open, f.scarce = h, f.open[:0], f.scarce[:0]
	for _, a := range f.aisles {
		if a.sites.Has(h.Site) && a.demand[model.Pods] > 0.5 {
			f.open = append(f.open, a)
			for _, sh := range a.shelves {
				sh.at = 0
			}
		}
	}
	for r, free := range h.Free {
		demand, price := 0.0, 0.0
		for _, a := range f.open {
			demand, price = demand+a.demand[r], price+a.demand[r]*a.price[r]
		}
		if free > 0 && demand > float64(free) {
			f.scarce, f.per[r], f.weight[r] = append(f.scarce, r), 1/float64(free), price/demand*float64(free)
		}
	}
	f.Steps += 1 + len(f.aisles)/8
	return len(f.open) > 0
}

// seat puts up to want pods of a lot on the host.
func (f *filler) seat(l *lot, want int) int {
	n, mark := 0, f.Mark()
	if l.parts == nil {
		if n = f.Takes(l.class, l.variant, f.host, min(want, l.left)); n > 0 {
			f.Add(f.host, l.class, l.variant, n)
		}
	} else if f.reseat(f.host, l.parts) && f.Varied(f.host) {
		n = 1
	} else {
		f.Rollback(mark)
	}
	if n > 0 {
		f.restock(l, -n)
		f.taken = append(f.taken, take{l, n})
	}
	if n == 0 || n == l.variant.PerHost {
		l.barred = f.fills
	}
	return n
}

// putBack returns to the stock what was taken. The caller rolls the state back.
func (f *filler) putBack() {
	for _, t := range f.taken {
		f.restock(t.lot, t.pods)
	}
	f.taken = f.taken[:0]
}

// outlook returns what the host's room is worth once it has a further request, and how much of that
// would be wasted if it were then filled evenly.
func (f *filler) outlook(request model.Vector, times int64) (room, waste float64) {
	free := f.host.Free
	least, total, closed := math.Inf(1), 0.0, false
	for _, r := range f.scarce {
		left := free[r] - request[r]*times
		share := float64(left) * f.per[r]
		if room, total = room+share*f.weight[r], total+f.weight[r]; share < least {
			least = share
		}
		closed = closed || left < f.smallest[r]
	}
	if closed || total == 0 {
		return room, room
	}
	return room, room - least*total
}

// fill seats pods until none fits.
func (f *filler) fill() {
	for f.left > 0 {
		l := f.choose()
		if l == nil {
			return
		}
		// Replicas go several at a time while there is much room.
		want := min(l.left, max(1, f.host.Free.Times(l.class.Request)/3))
		for ; want > 1; want /= 2 {
			if room, waste := f.outlook(l.class.Request, int64(want)); waste <= tolerance*room {
				break
			}
		}
		f.seat(l, want)
	}
}

func (f *filler) choose() *lot {
	free := f.host.Free
	var safest *lot
	leastWaste := math.Inf(1)
	judge := func(l *lot) bool {
		room, waste := f.outlook(l.class.Request, 1)
		if waste < leastWaste {
			safest, leastWaste = l, waste
		}
		return waste <= tolerance*room
	}
	for _, a := range f.open {
		var best *lot
		for _, sh := range a.shelves {
			if l := sh.largest(free, f.fills); l != nil && (best == nil || l.size > best.size) && judge(l) {
				best = l
			}
		}
		if f.Steps += 1 + len(a.shelves)/3; best != nil {
			return best
		}
	}
	if safest == nil {
		return nil
	}
	// The largest of each shape would all skew the room. Smaller ones may mend it.
	for _, a := range f.open {
		for _, sh := range a.shelves {
			for at, tries := sh.at, 0; at < len(sh.lots) && tries < 3; tries++ {
				if at = sh.first(at+1, sh.lots[at].size*0.6, free, f.fills); at < len(sh.lots) {
					judge(sh.lots[at])
				}
				f.Steps++
			}
		}
	}
	return safest
}

// seatFirst gives each of the lots its share of the host before anything else is chosen.
func (f *filler) seatFirst(lots []*lot) {
	for _, l := range lots {
		if l.left > 0 && l.barred != f.fills && l.aisle.sites.Has(f.host.Site) && f.host.Free.Holds(l.class.Request) {
			f.seat(l, min(l.variant.PerHost, int(math.Ceil(float64(l.left)/max(1, l.aisle.hosts)))))
		}
	}
}

func sortByNeed(lots []*lot) {
	slices.SortStableFunc(lots, func(a, b *lot) int { return cmp.Compare(b.crowd.need(), a.crowd.need()) })
}

// fillHosts tops up hosts that are there already, in the order given.
func (f *filler) fillHosts(hosts []*constraint.Host, urgent []*lot) {
	untidy := 0
	for _, h := range hosts {
		if f.left == 0 || f.expired() {
			return
		}
		if h.Open && h.Free.Holds(f.smallest) && f.begin(h) {
			sortByNeed(urgent)
			f.seatFirst(urgent)
			f.fill()
		}
		if untidy, f.taken = untidy+len(f.taken), f.taken[:0]; untidy > 16+f.left/16 {
			f.tidy()
			untidy = 0
		}
	}
}
