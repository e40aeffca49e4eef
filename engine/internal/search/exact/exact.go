// Package exact tries every arrangement of a few pods, by branch and bound, and says whether it finished.
package exact

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// An exhaustive search tries every way to share pods out among nodes and machines. A machine always
// has the best offer that holds its pods so far, so the state's score never overstates what can
// become of it. Order, limits and counts are checked once every pod has been dealt with.
type exhaustive struct {
	planner  *work.Planner
	state    *constraint.State // the one that pods are dealt on
	base     *constraint.State // as it was before any pod was placed
	start    constraint.Mark
	pods     []*model.Class
	variants [][]*constraint.Variant // by class, the cheapest first
	bins     []*bin
	twins    [][]int // the offers of each twin
	skipped  []int   // by level
	// complete is false if some way was left untried.
	complete bool
	bound    bool // some rule judges machines as a whole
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

// Solve replaces the planner's state if it finds a better plan for the pods that base has left, and
// reports whether there can be none better than what it leaves.
func Solve(p *work.Planner, base *constraint.State, steps int) bool {
	s := base.Clone()
	e := &exhaustive{
		planner: p, state: s, base: base.Clone(), start: s.Mark(), best: p.State.Score(), complete: true,
		skipped: make([]int, s.Levels), variants: make([][]*constraint.Variant, len(s.Classes)),
	}
	for _, c := range p.On(s).Waiting(s.Classes) {
		e.pods = append(e.pods, slices.Repeat([]*model.Class{c}, s.Left[c.ID])...)
		e.variants[c.ID] = variantsOf(s, c)
		e.complete = e.complete && len(c.Preferences) <= tuning.ExactPreferences && s.Exhaustive(c.Profile)
	}
	for _, h := range s.Hosts {
		if slices.ContainsFunc(e.pods, func(c *model.Class) bool { return c.Sites.Has(h.Site) && h.Free.Holds(c.Request) }) {
			e.bins = append(e.bins, &bin{host: h})
		}
	}
	byTwin := map[int]int{}
	for _, site := range p.Offers.Sites {
		if s.Launchable(site).Refused() {
			continue
		}
		twin, known := byTwin[s.Sites[site].Twin]
		if !known {
			twin, e.twins = len(e.twins), append(e.twins, nil)
			byTwin[s.Sites[site].Twin] = twin
		}
		e.twins[twin] = append(e.twins[twin], site)
		e.bound = e.bound || s.Bound(site)
	}
	e.end = s.Steps + steps
	e.deal(0, 0)
	if e.found != nil {
		p.State = e.found
	}
	return e.complete && !e.bound && !p.Expired()
}

func variantsOf(s *constraint.State, c *model.Class) []*constraint.Variant {
	variants := []*constraint.Variant{s.Loosest(c.Profile)}
	for kept := uint32(1); kept < 1<<min(len(c.Preferences), tuning.ExactPreferences); kept++ {
		variants = append(variants, s.Variant(c.Profile, variants[0].Dropped&^kept))
	}
	slices.SortStableFunc(variants, func(a, b *constraint.Variant) int { return a.Cost - b.Cost })
	return variants
}

// deal tries each place for one pod. Like pods take places in order, so that no arrangement is
// tried twice: from is the first bin that this one may use.
func (e *exhaustive) deal(pod, from int) {
	s := e.state
	if s.Steps > e.end || s.Steps%tuning.DeadlineSteps == 0 && e.planner.Expired() {
		e.complete, e.end = false, 0
		return
	}
	s.Steps++
	if s.CompareAs(e.skipped, e.best) >= 0 {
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
	for _, v := range e.variants[c.ID] {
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
	s, c, b := e.state, e.pods[pod], e.bins[at]
	mark, saved := s.Mark(), *b
	if b.offers != nil {
		// Of two like machines that one class opened in a row, the first has no fewer of it.
		if last := e.bins[max(at-1, 0)]; at > 0 && b.opener == c && last.opener == c && len(e.variants[c.ID]) == 1 &&
			last.opened == b.opened && s.Sites[last.host.Site].Twin == s.Sites[b.host.Site].Twin {
			return
		}
		if b.opener == c {
			b.opened++
		}
		b.offers = holding(s, b.offers, v, s.LoadWith(b.host, c))
		if b.offers == nil || !s.KeepsNeeds(b.host, b.offers[0]) {
			*b = saved
			return
		}
		s.Retype(b.host, b.offers[0])
	}
	if v.Sites.Has(b.host.Site) {
		e.seat(pod, at, v)
	}
	*b = saved
	s.Rollback(mark)
}

// seat puts a pod in a bin and deals the rest. What is chosen for the pod may tie a machine to some of its offers,
// and then the others get a turn of their own.
func (e *exhaustive) seat(pod, at int, v *constraint.Variant) {
	s, c, b := e.state, e.pods[pod], e.bins[at]
	for offers := b.offers; ; s.Retype(b.host, offers[0]) {
		mark, ties := s.Mark(), len(offers) > 1 && s.Chooses(c.Profile)
		loosens := func(site int) bool { return !s.KeepsNeeds(b.host, site) }
		var rest []int
		if s.Coexists(c, v, b.host) {
			if s.Add(b.host, c, v, 1); ties {
				rest = slices.DeleteFunc(slices.Clone(offers), func(site int) bool { return !loosens(site) })
				offers = slices.DeleteFunc(slices.Clone(offers), loosens)
			}
			b.offers = offers
			e.deal(pod+1, at)
		} else if ties && !b.host.HasChosen() {
			rest = offers[1:]
		}
		if s.Rollback(mark); len(rest) == 0 {
			return
		}
		offers = rest
	}
}

func (e *exhaustive) open(pod int, v *constraint.Variant, offers []int) {
	s, c := e.state, e.pods[pod]
	offers = holding(s, offers, v, c.Request)
	if offers == nil {
		return
	}
	mark := s.Mark()
	h := s.Launch(offers[0])
	if s.Shares(c.Profile) { // what it takes depends on the machine's DaemonSets
		offers = holding(s, offers, v, s.LoadWith(h, c))
		if offers != nil {
			s.Retype(h, offers[0])
		}
	}
	if offers != nil {
		e.bins = append(e.bins, &bin{host: h, offers: offers, opener: c, opened: 1})
		e.seat(pod, len(e.bins)-1, v)
		e.bins = e.bins[:len(e.bins)-1]
	}
	s.Rollback(mark)
}

// holding returns those of the offers that hold a load, or nil. It copies the list only if it must.
func holding(s *constraint.State, offers []int, v *constraint.Variant, load model.Vector) []int {
	unfit := func(site int) bool { return !v.Sites.Has(site) || !s.Sites[site].Room.Holds(load) }
	s.Steps += len(offers) / tuning.SizedOffersPerStep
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

func (e *exhaustive) conclude() {
	s := e.state
	s.Steps += tuning.StepsPerOrder
	if !s.Ordered(e.start) {
		return
	}
	if !e.planner.Index.AnyScarce && !e.bound {
		e.best, e.found = s.Score(), s.Clone()
		return
	}
	// The machines may not all get their first choice, so they are launched again under the limits.
	mark := e.base.Mark()
	e.relaunch(e.bins, mark)
	e.base.Rollback(mark)
	s.Steps, e.base.Steps = s.Steps+e.base.Steps, 0
}

func (e *exhaustive) relaunch(bins []*bin, start constraint.Mark) {
	dealt, s := e.state, e.base
	dealt.Steps += tuning.StepsPerRelaunch
	if dealt.Steps+s.Steps > e.end {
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
		if s.Launchable(site).Refused() || !dealt.KeepsNeeds(bins[0].host, site) {
			continue
		}
		// The dealing state has every other machine at its best, so it bounds what can come of this choice.
		asDealt := dealt.Mark()
		dealt.Retype(bins[0].host, site)
		promising := dealt.Compare(e.best) < 0
		if promising {
			seat(s.Launch(site))
			e.relaunch(bins[1:], start)
			s.Rollback(mark)
		}
		dealt.Rollback(asDealt)
		if !promising || site == first && !s.Scarce(site) && !e.bound {
			return
		}
	}
}
