package constraint

import (
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A place is where a pod is, as far as tallies can tell.
type place struct {
	site    int
	machine int // the host's ID, or None for a node
}

func domain(l *model.Label, at place) int {
	if l.PerHost && at.machine != model.None {
		return len(l.Values) + at.machine
	}
	return int(l.Of[at.site])
}

// A counter holds a number for each domain, in pages, since most tallies touch few of many hosts.
type counter []*[pageSize]int32

const pageSize = 32

func (c counter) get(domain int) int {
	if page := domain / pageSize; page < len(c) && c[page] != nil {
		return int(c[page][domain%pageSize])
	}
	return 0
}

// add returns how the number of domains above zero changes.
func (c *counter) add(domain, n int) int {
	page := domain / pageSize
	if page >= len(*c) {
		*c = append(*c, make(counter, page+1-len(*c))...)
	}
	if (*c)[page] == nil {
		(*c)[page] = new([pageSize]int32)
	}
	count := &(*c)[page][domain%pageSize]
	*count += int32(n)
	switch *count {
	case 0:
		return -1
	case int32(n):
		return 1
	}
	return 0
}

// counts holds the tallies of a state, and gives the guards' verdicts.
type counts struct {
	*Rules
	tallies []tally
	scopes  []scope
	steps   *int
}

type tally struct {
	counts   counter
	occupied int // domains with a pod
	least    int // over the domains that have a host
	leastAt  int // the scope's version when least was found, plus one; 0 if counts changed since
}

type scope struct {
	hosts   counter
	size    int // domains with a host
	span    int // above the highest domain ever seen
	version int
}

func (s *counts) count(p *model.Profile, at place, n int) {
	for _, id := range p.Counts {
		s.countIn(id, at, n)
	}
}

func (s *counts) countIn(id int, at place, n int) {
	if sc := &s.Scopes[s.Tallies[id].Scope]; sc.Sites.Has(at.site) {
		t := &s.tallies[id]
		t.occupied += t.counts.add(domain(sc.Label, at), n)
		t.leastAt = 0
	}
}

// enterDomains counts a host into its domains, or out of them. It reports whether a domain came or
// went that some spread guard had not reckoned with.
func (s *counts) enterDomains(at place, n int) (unsettles bool) {
	for _, id := range s.watched {
		unsettles = s.enterDomain(id, at, n) || unsettles
	}
	return unsettles
}

func (s *counts) enterDomain(id int, at place, n int) (unsettles bool) {
	if !s.Scopes[id].Sites.Has(at.site) {
		return false
	}
	sc, d := &s.scopes[id], domain(s.Scopes[id].Label, at)
	sc.span = max(sc.span, d+1)
	change := sc.hosts.add(d, n)
	if change == 0 {
		return false
	}
	sc.size += change
	sc.version++
	return !slices.Contains(s.watches[id].reckoned, int32(d))
}

func (s *counts) checkAll(guards []model.Guard, at place) Refusal {
	for i := range guards {
		if r := s.check(&guards[i], at); r.Refused() {
			return r
		}
	}
	return Refusal{}
}

func (s *counts) check(g *model.Guard, at place) Refusal {
	d := domain(s.Label(g.Tally), at)
	if d == model.None {
		if g.Reason == model.AntiAffinity || g.Reason == model.Share {
			return Refusal{}
		}
		return Refusal{Reason: g.Reason, Guard: g, Item: model.None}
	}
	count := s.tallies[g.Tally].counts.get(d)
	if g.Reason == model.Affinity {
		if count > 0 || s.mayBeFirst(g) {
			return Refusal{}
		}
		return Refusal{Reason: g.Reason, Guard: g, Item: d}
	}
	if ceiling := s.ceiling(g); count > ceiling {
		return Refusal{Reason: g.Reason, Guard: g, Item: d, Got: int64(count), Limit: int64(ceiling)}
	}
	return Refusal{}
}

// ceiling returns the most pods that a domain may already hold for the guard to let one more in.
func (s *counts) ceiling(g *model.Guard) int {
	switch g.Reason {
	case model.Spread:
		// A pod outside its own selector adds nothing, yet a crowded domain still refuses it.
		if !g.Self {
			return s.least(g) + g.Limit
		}
		return s.least(g) + g.Limit - 1
	case model.Store:
		// A store's copies must reach three domains before any domain takes a second.
		if s.tallies[g.Tally].occupied < storeDomains {
			return 0
		}
		return g.Limit - 1
	case model.Quorum, model.Share:
		return g.Limit - 1
	}
	return 0
}

const storeDomains = 3

// slack returns how many pods in a row a guard that allows one allows at least.
func (s *counts) slack(g *model.Guard, at place) int {
	d := domain(s.Label(g.Tally), at)
	if !g.Self || g.Reason == model.Affinity || d == model.None {
		return math.MaxInt
	}
	return s.ceiling(g) - s.tallies[g.Tally].counts.get(d) + 1
}

func (s *counts) mayBeFirst(g *model.Guard) bool {
	return g.Self && !slices.ContainsFunc(g.Peers, func(id int) bool { return s.tallies[id].occupied > 0 })
}

// least returns the count of a spread guard's least-loaded domain.
func (s *counts) least(g *model.Guard) int {
	if g.Floor {
		return 0
	}
	t, sc := &s.tallies[g.Tally], &s.scopes[s.Tallies[g.Tally].Scope]
	least, domains := math.MaxInt32, sc.size
	for _, d := range g.Open {
		if sc.hosts.get(int(d)) == 0 {
			least = min(least, t.counts.get(int(d)))
			domains++
		}
	}
	if least == 0 || domains == 0 || domains < g.MinDomains || t.occupied < sc.size {
		return 0
	}
	if t.leastAt != sc.version+1 {
		t.least, t.leastAt = math.MaxInt32, sc.version+1
		for d := range sc.span {
			if sc.hosts.get(d) > 0 {
				t.least = min(t.least, t.counts.get(d))
			}
		}
		*s.steps += sc.span / 8
	}
	return min(least, t.least)
}

func (s *State) placeOf(h *Host) place {
	if s.IsNode(h.ID) {
		return place{h.Site, model.None}
	}
	return place{h.Site, h.ID - len(s.Nodes)}
}

// Reserve counts n pods into the wide domains of a site, or out of them, without seating them. It
// is not journaled: the caller takes back what it reserves before anything else changes.
func (s *State) Reserve(p *model.Profile, site, n int) {
	for _, id := range p.Counts {
		if !s.Label(id).PerHost {
			s.counts.countIn(id, place{site, model.None}, n)
		}
	}
}

// Count returns a tally's count in the host's domain.
func (s *State) Count(tally int, h *Host) int {
	if d := domain(s.Label(tally), s.placeOf(h)); d != model.None {
		return s.counts.tallies[tally].counts.get(d)
	}
	return 0
}

// Occupied returns how many domains hold a pod of the tally.
func (s *State) Occupied(tally int) int { return s.counts.tallies[tally].occupied }
