package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Up to fewPods, trying everything nearly always finishes. Up to mostExactPods it has a chance, if
// they are of few classes.
const (
	fewPods       = 10
	mostExactPods = 32
)

// An exhaustive search tries every way to share pods out among nodes and machines. A machine always
// has the best offer that holds its pods so far, so the state's score never overstates what can
// become of it. Order, limits and counts are checked once every pod has been dealt with.
type exhaustive struct {
	*planner
	base    *constraint.State // as it was before any pod was placed
	start   constraint.Mark
	pods    []*model.Class
	ways    [][]*constraint.Variant // by class: its variants, the cheapest first
	bins    []*bin
	twins   [][]int // the offers of each twin
	skipped []int   // by level
	// complete is false if some way was left untried.
	complete bool
	varied   bool // some provisioner has minValues
	end      int

	best  constraint.Score
	found *constraint.State
}

type bin struct {
	host   *constraint.Host
	offers []int        // those that hold its pods; nil for a node
	opener *model.Class // the class of its first pod
	opened int          // how many of that class it has
}

// solveExactly looks for a better plan than the planner's for the pods that base has left, and
// reports whether there can be none better than what it leaves.
func (p *planner) solveExactly(base *constraint.State, steps int) bool {
	q := p.on(base.Clone())
	e := &exhaustive{planner: q, base: base.Clone(), start: q.Mark(), skipped: make([]int, p.Levels), ways: make([][]*constraint.Variant, len(p.Classes)), best: p.Score(), complete: true}
	for _, c := range q.waiting(p.Classes) {
		e.pods, e.ways[c.ID] = append(e.pods, slices.Repeat([]*model.Class{c}, q.Left[c.ID])...), e.variants(c)
		e.complete = e.complete && len(c.Claims) == 0
	}
	for _, h := range q.Hosts {
		if slices.ContainsFunc(e.pods, func(c *model.Class) bool { return c.Sites.Has(h.Site) && h.Free.Holds(c.Request) }) {
			e.bins = append(e.bins, &bin{host: h})
		}
	}
	byTwin := map[int]int{}
	for _, site := range p.offers {
		if q.Launchable(site).Refused() {
			continue
		}
		twin, known := byTwin[p.Sites[site].Twin]
		if !known {
			twin, e.twins = len(e.twins), append(e.twins, nil)
			byTwin[p.Sites[site].Twin] = twin
		}
		e.twins[twin] = append(e.twins[twin], site)
		e.varied = e.varied || len(p.Pools[p.Sites[site].Pool].MinValues) > 0
	}
	e.end = q.Steps + steps
	if e.deal(0, 0); e.found != nil {
		p.State = e.found
	}
	return e.complete && !e.varied && !p.expired()
}

func (e *exhaustive) variants(c *model.Class) []*constraint.Variant {
	const mostWeighed = 4
	ways := []*constraint.Variant{e.Loosest(c.Profile)}
	n := len(c.Preferences)
	e.complete = e.complete && n <= mostWeighed
	for kept := uint32(1); kept < 1<<min(n, mostWeighed); kept++ {
		ways = append(ways, e.Variant(c.Profile, ways[0].Dropped&^kept))
	}
	slices.SortStableFunc(ways, func(a, b *constraint.Variant) int { return a.Cost - b.Cost })
	return ways
}

// deal tries each place for one pod. Like pods take places in order, so that no arrangement is
// tried twice: from is the first bin that this one may use.
func (e *exhaustive) deal(pod, from int) {
	if e.Steps > e.end || e.Steps&63 == 0 && e.expired() {
		e.complete, e.end = false, 0
		return
	}
	if e.Steps++; e.CompareAs(e.skipped, e.best) >= 0 {
		return
	}
	if pod == len(e.pods) {
		e.conclude()
		return
	}
	c := e.pods[pod]
	if pod == 0 || e.pods[pod-1] != c {
		from = 0
	}
	for _, v := range e.ways[c.ID] {
		for i := from; i < len(e.bins); i++ {
			e.join(pod, i, v)
		}
		for _, offers := range e.twins {
			e.open(pod, v, offers)
		}
	}
	// If this pod gets no place, then neither do the rest of its class.
	rest := pod + 1
	for rest < len(e.pods) && e.pods[rest] == c {
		rest++
	}
	e.skipped[c.Level] += rest - pod
	e.deal(rest, 0)
	e.skipped[c.Level] -= rest - pod
}

func (e *exhaustive) join(pod, at int, v *constraint.Variant) {
	c, b, mark := e.pods[pod], e.bins[at], e.Mark()
	saved := *b
	if b.offers != nil {
		// Of two like machines that one class opened in a row, the first has no fewer of it.
		if last := e.bins[max(at-1, 0)]; at > 0 && b.opener == c && last.opener == c && len(e.ways[c.ID]) == 1 &&
			last.opened == b.opened && e.Sites[last.host.Site].Twin == e.Sites[b.host.Site].Twin {
			return
		}
		if b.opener == c {
			b.opened++
		}
		if b.offers = e.holding(b.offers, v, e.LoadWith(b.host, c)); b.offers == nil {
			*b = saved
			return
		}
		if !e.KeepsLocalVolumes(b.host, b.offers[0]) {
			*b = saved
			return
		}
		e.Retype(b.host, b.offers[0])
	}
	if v.Sites.Has(b.host.Site) && e.Coexists(c, v, b.host) {
		e.Add(b.host, c, v, 1)
		e.deal(pod+1, at)
	}
	*b = saved
	e.Rollback(mark)
}

func (e *exhaustive) open(pod int, v *constraint.Variant, offers []int) {
	c, mark := e.pods[pod], e.Mark()
	if offers = e.holding(offers, v, c.Request); offers == nil {
		return
	}
	h := e.Launch(offers[0])
	if len(c.Shared) > 0 { // what it must attach depends on the machine's DaemonSets
		if offers = e.holding(offers, v, e.LoadWith(h, c)); offers != nil {
			e.Retype(h, offers[0])
		}
	}
	if offers != nil && e.Coexists(c, v, h) {
		e.Add(h, c, v, 1)
		e.bins = append(e.bins, &bin{host: h, offers: offers, opener: c, opened: 1})
		e.deal(pod+1, len(e.bins)-1)
		e.bins = e.bins[:len(e.bins)-1]
	}
	e.Rollback(mark)
}

// holding returns those of the offers that hold a load, or nil. It copies the list only if it must.
func (e *exhaustive) holding(offers []int, v *constraint.Variant, load model.Vector) []int {
	unfit := func(site int) bool { return !v.Sites.Has(site) || !e.Sites[site].Room.Holds(load) }
	e.Steps += len(offers) / 8
	for len(offers) > 0 && unfit(offers[0]) {
		offers = offers[1:]
	}
	if len(offers) == 0 {
		return nil
	}
	if slices.ContainsFunc(offers, unfit) {
		return slices.DeleteFunc(slices.Clone(offers), unfit)
	}
	return offers
}

// leafSteps is the fixed cost of looking for an order.
const leafSteps = 20

func (e *exhaustive) conclude() {
	if e.Steps += leafSteps; !e.Ordered(e.start) {
		return
	}
	if !e.anyScarce && !e.varied {
		e.best, e.found = e.Score(), e.Clone()
		return
	}
	// The machines may not all get their first choice, so they are launched again under the limits.
	mark := e.base.Mark()
	e.relaunch(e.bins, mark)
	e.base.Rollback(mark)
	e.Steps, e.base.Steps = e.Steps+e.base.Steps, 0
}

func (e *exhaustive) relaunch(bins []*bin, start constraint.Mark) {
	s := e.base
	if e.Steps += 2; e.Steps+s.Steps > e.end {
		e.complete = false
		return
	}
	if len(bins) == 0 {
		if s.Compare(e.best) < 0 && s.Valid(start) {
			e.best, e.found = s.Score(), s.Clone()
		}
		return
	}
	seat := func(h *constraint.Host) {
		for _, seat := range bins[0].host.Seats {
			s.Add(h, seat.Class, seat.Variant, seat.Pods)
		}
	}
	if bins[0].offers == nil {
		seat(s.Hosts[bins[0].host.ID])
		e.relaunch(bins[1:], start)
		return
	}
	mark, first := s.Mark(), bins[0].host.Site
	for _, site := range bins[0].offers {
		if s.Launchable(site).Refused() || !e.KeepsLocalVolumes(bins[0].host, site) {
			continue
		}
		// The dealing state has every other machine at its best, so it bounds what can come of this choice.
		dealt := e.Mark()
		e.Retype(bins[0].host, site)
		promising := e.Compare(e.best) < 0
		if promising {
			seat(s.Launch(site))
			e.relaunch(bins[1:], start)
			s.Rollback(mark)
		}
		if e.Rollback(dealt); !promising || site == first && !e.Scarce(site) && !e.varied {
			return
		}
	}
}
