package place

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A filler fills one host at a time from a backlog. It takes large pods first, but only while the room
// left keeps a shape that other pods can use up, so that all resources run out together.
type filler struct {
	state   *constraint.State
	backlog *lots.Backlog
	taken   []lots.Take // since the caller last cleared it

	fills  int
	host   *constraint.Host
	open   []*lots.SiteGroup // those that may use the host
	scarce []int             // the resources that could run out on it
	per    []float64         // by resource: one over the room that it began with
	weight []float64         // by resource: what that room is worth
}

func newFiller(p *work.Planner, all []*lots.Lot, mask model.Set) *filler {
	resources := len(p.State.Resources)
	return &filler{state: p.State, backlog: lots.Arrange(p, all, mask), per: make([]float64, resources), weight: make([]float64, resources)}
}

// begin turns to a host, and reports whether any lot may use it.
func (f *filler) begin(h *constraint.Host) bool {
	f.fills++
	f.host, f.open, f.scarce = h, f.open[:0], f.scarce[:0]
	for _, g := range f.backlog.Groups {
		if g.Sites.Has(h.Site) && g.Demand[model.Pods] > tuning.HalfUnit {
			f.open = append(f.open, g)
			for _, sh := range g.Shapes {
				sh.At = 0
			}
		}
	}
	for r, free := range h.Free {
		demand, price := 0.0, 0.0
		for _, g := range f.open {
			demand, price = demand+g.Demand[r], price+g.Demand[r]*g.Price[r]
		}
		if free > 0 && demand > float64(free) {
			f.scarce, f.per[r], f.weight[r] = append(f.scarce, r), 1/float64(free), price/demand*float64(free)
		}
	}
	f.state.Steps += 1 + len(f.backlog.Groups)/tuning.SiteGroupsPerStep
	return len(f.open) > 0
}

// seat puts up to want pods of a lot on the host.
func (f *filler) seat(l *lots.Lot, want int) int {
	s := f.state
	n, mark := 0, s.Mark()
	switch {
	case l.Parts == nil:
		n = s.Takes(l.Class, l.Variant, f.host, min(want, l.Left))
		if n > 0 {
			s.Add(f.host, l.Class, l.Variant, n)
		}
	case work.Reseat(s, f.host, l.Parts) && s.Sound(f.host):
		n = 1
	default:
		s.Rollback(mark)
	}
	if n > 0 {
		f.backlog.Add(l, -n)
		f.taken = append(f.taken, lots.Take{Lot: l, Pods: n})
	}
	if n == 0 || n == l.Variant.PerHost {
		l.Barred = f.fills
	}
	return n
}

// seatTake seats as much of a take as the host has room for, and returns how many pods that is.
func (f *filler) seatTake(t lots.Take) (seated int) {
	if t.Lot.Members == nil {
		for n := 1; n > 0 && seated < t.Pods && t.Lot.Left > 0; seated += n {
			n = f.seat(t.Lot, t.Pods-seated)
		}
		return seated
	}
	t.Lot.Members = slices.DeleteFunc(t.Lot.Members, func(l *lots.Lot) bool { return l.Left == 0 })
	for i := 0; i < len(t.Lot.Members) && seated < t.Pods; i++ {
		seated += f.seatTake(lots.Take{Lot: t.Lot.Members[i], Pods: t.Pods - seated})
	}
	return seated
}

// putBack returns to the backlog what was taken. The caller rolls the state back.
func (f *filler) putBack() {
	for _, t := range f.taken {
		f.backlog.Add(t.Lot, t.Pods)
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
		room, total = room+share*f.weight[r], total+f.weight[r]
		if share < least {
			least = share
		}
		closed = closed || left < f.backlog.Smallest[r]
	}
	if closed || total == 0 {
		return room, room
	}
	return room, room - least*total
}

// fill seats pods until none fits.
func (f *filler) fill() {
	for f.backlog.Left > 0 {
		l := f.choose()
		if l == nil {
			return
		}
		// Replicas go several at a time while there is much room.
		want := min(l.Left, max(1, f.host.Free.Times(l.Class.Request)/tuning.ReplicaParts))
		for ; want > 1; want /= 2 {
			if room, waste := f.outlook(l.Class.Request, int64(want)); waste <= tuning.WasteTolerance*room {
				break
			}
		}
		f.seat(l, want)
	}
}

func (f *filler) choose() *lots.Lot {
	free := f.host.Free
	var safest *lots.Lot
	leastWaste := math.Inf(1)
	judge := func(l *lots.Lot) bool {
		room, waste := f.outlook(l.Class.Request, 1)
		if waste < leastWaste {
			safest, leastWaste = l, waste
		}
		return waste <= tuning.WasteTolerance*room
	}
	for _, g := range f.open {
		var best *lots.Lot
		for _, sh := range g.Shapes {
			if l := sh.Largest(free, f.fills); l != nil && (best == nil || l.Size > best.Size) && judge(l) {
				best = l
			}
		}
		f.state.Steps += 1 + len(g.Shapes)/tuning.FillShapesPerStep
		if best != nil {
			return best
		}
	}
	if safest == nil {
		return nil
	}
	// The largest of each shape would all skew the room. Smaller ones may mend it.
	for _, g := range f.open {
		for _, sh := range g.Shapes {
			for at, tries := sh.At, 0; at < len(sh.Lots) && tries < tuning.SmallerTries; tries++ {
				at = sh.First(at+1, sh.Lots[at].Size*tuning.SmallerShare, free, f.fills)
				if at < len(sh.Lots) {
					judge(sh.Lots[at])
				}
				f.state.Steps++
			}
		}
	}
	return safest
}

// seatFirst gives each of the lots its share of the host before anything else is chosen.
func (f *filler) seatFirst(urgent []*lots.Lot) {
	for _, l := range urgent {
		if l.Left > 0 && l.Barred != f.fills && l.Group.Sites.Has(f.host.Site) && f.host.Free.Holds(l.Class.Request) {
			f.seat(l, min(l.Variant.PerHost, int(math.Ceil(float64(l.Left)/max(1, l.Group.Hosts)))))
		}
	}
}
