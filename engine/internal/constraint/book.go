package constraint

import (
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Book is a problem with what follows from its rules. States on any goroutine may share one.
type Book struct {
	*model.Problem

	// knots holds, by tally, the group of tallies whose pods must be put in order together, or
	// None if no order matters to it.
	knots     []int
	knotCount int
	strands   []int   // by knot: how many profiles are in it
	watches   []watch // by scope
	watched   []int   // the scopes whose domains are tracked
	strict    []*Variant

	mu       sync.Mutex
	variants map[variantKey]*Variant
	sets     model.SetPool
}

// A watch says who minds a scope's set of domains.
type watch struct {
	knots    []int
	reckoned []int32 // domains that every spread guard of the scope counts even while they have no host
}

// A Variant is a profile with some preferences given up and the others made into rules.
type Variant struct {
	Profile *model.Profile
	Dropped uint32 // by index in Profile.Preferences
	Cost    int
	Sites   model.Set
	// Narrow guards look at one host, and wide guards at domains of many.
	Narrow, Wide []model.Guard
	// PerHost is the most pods that its own rules allow on one host; 0 is no cap.
	PerHost int

	knot int
}

type variantKey struct {
	profile *model.Profile
	dropped uint32
}

// NewBook prepares a problem for states. It completes the problem's spread guards, so it must be
// called once, before the problem is shared. When consolidating, a domain also counts if the pod
// could get a machine there once every node that may go has gone.
func NewBook(p *model.Problem, consolidating bool) *Book {
	openDomains(p, consolidating)
	return newBook(p)
}

func newBook(p *model.Problem) *Book {
	b := &Book{Problem: p, variants: map[variantKey]*Variant{}}
	b.tieKnots()
	b.watchScopes()
	b.strands = make([]int, b.knotCount)
	for _, profile := range p.Profiles {
		v := b.newVariant(profile, 0)
		if b.strict = append(b.strict, v); v.Ordered() {
			b.strands[v.knot]++
		}
	}
	return b
}

// Variant returns the profile with the given preferences dropped.
func (b *Book) Variant(p *model.Profile, dropped uint32) *Variant {
	if dropped == 0 {
		return b.strict[p.Index]
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	key := variantKey{p, dropped}
	if b.variants[key] == nil {
		b.variants[key] = b.newVariant(p, dropped)
	}
	return b.variants[key]
}

// Loosest returns the profile with every preference dropped.
func (b *Book) Loosest(p *model.Profile) *Variant {
	return b.Variant(p, uint32(uint64(1)<<len(p.Preferences)-1))
}

// Relax returns the profile with as many preferences as pass the test, the most important first,
// or nil if not even the loosest variant passes.
func (b *Book) Relax(p *model.Profile, test func(*Variant) bool) *Variant {
	if v := b.strict[p.Index]; test(v) {
		return v
	}
	best := b.Loosest(p)
	if len(p.Preferences) == 0 || !test(best) {
		return nil
	}
	for i := range p.Preferences {
		if dropped := best.Dropped &^ (1 << i); dropped != 0 {
			if v := b.Variant(p, dropped); test(v) {
				best = v
			}
		}
	}
	return best
}

func (b *Book) newVariant(p *model.Profile, dropped uint32) *Variant {
	v := &Variant{Profile: p, Dropped: dropped, Sites: p.Sites, knot: b.knotOf(p)}
	if len(p.Ports) > 0 {
		v.PerHost = 1
	}
	guards := slices.Clip(p.Guards)
	for i, preference := range p.Preferences {
		switch {
		case dropped&(1<<i) != 0:
			v.Cost += preference.Weight
		case preference.Sites != nil:
			v.Sites = v.Sites.And(preference.Sites)
		default:
			guards = append(guards, preference.Guard)
		}
	}
	v.Sites = b.sets.Intern(v.Sites)
	for _, g := range guards {
		if !b.Label(g.Tally).PerHost {
			v.Wide = append(v.Wide, g)
			continue
		}
		v.Narrow = append(v.Narrow, g)
		if limit := b.HostCap(v, &g); limit > 0 && (v.PerHost == 0 || limit < v.PerHost) {
			v.PerHost = limit
		}
	}
	return v
}

// HostCap returns how many of the variant's pods a narrow guard allows on one host, or 0 if that is
// not fixed.
func (b *Book) HostCap(v *Variant, g *model.Guard) int {
	switch {
	case !g.Self || !v.Sites.Within(b.Scopes[b.Tallies[g.Tally].Scope].Sites):
		return 0
	case g.Rule == model.AntiAffinity:
		return 1
	case g.Rule == model.Spread && g.Floor, g.Rule == model.Quorum:
		return g.Limit
	}
	return 0
}

// allGuards yields a profile's guards, preferred ones included.
func allGuards(p *model.Profile, yield func(*model.Guard)) {
	for i := range p.Guards {
		yield(&p.Guards[i])
	}
	for i := range p.Preferences {
		if p.Preferences[i].Sites == nil {
			yield(&p.Preferences[i].Guard)
		}
	}
}

// tieKnots groups the tallies that one pod joins or reads. Required anti-affinity between hosts is
// left out: it holds in every order or in none, and is checked on every add.
func (b *Book) tieKnots() {
	parent := make([]int, len(b.Tallies))
	for t := range parent {
		parent[t] = model.None
	}
	for _, p := range b.Profiles {
		allGuards(p, func(g *model.Guard) {
			if g.Rule != model.AntiAffinity || !b.Label(g.Tally).PerHost {
				parent[g.Tally] = g.Tally
			}
		})
	}
	root := func(t int) int {
		for parent[t] != t {
			parent[t] = parent[parent[t]]
			t = parent[t]
		}
		return t
	}
	for _, p := range b.Profiles {
		first := model.None
		tie := func(t int) {
			if parent[t] == model.None {
				return
			}
			if first == model.None {
				first = t
			}
			parent[root(t)] = root(first)
		}
		allGuards(p, func(g *model.Guard) { tie(g.Tally) })
		for _, t := range p.Counts {
			tie(t)
		}
	}
	b.knots = make([]int, len(parent))
	for t := range parent {
		if b.knots[t] = model.None; parent[t] == t {
			b.knots[t] = b.knotCount
			b.knotCount++
		}
	}
	for t := range parent {
		if parent[t] != model.None {
			b.knots[t] = b.knots[root(t)]
		}
	}
}

func (b *Book) knotOf(p *model.Profile) int {
	knot := model.None
	allGuards(p, func(g *model.Guard) { knot = max(knot, b.knots[g.Tally]) })
	for _, t := range p.Counts {
		knot = max(knot, b.knots[t])
	}
	return knot
}

func (b *Book) watchScopes() {
	b.watches = make([]watch, len(b.Scopes))
	for _, p := range b.Profiles {
		allGuards(p, func(g *model.Guard) {
			if g.Rule != model.Spread || g.Floor {
				return
			}
			scope := b.Tallies[g.Tally].Scope
			w := &b.watches[scope]
			if len(w.knots) == 0 {
				b.watched = append(b.watched, scope)
				w.reckoned = slices.Clone(g.Open)
			}
			w.reckoned = slices.DeleteFunc(w.reckoned, func(d int32) bool { return !slices.Contains(g.Open, d) })
			w.knots = append(w.knots, b.knots[g.Tally])
		})
	}
}

// Ordered reports whether the place of the variant's pods can matter to the order of any pod.
func (v *Variant) Ordered() bool { return v.knot != model.None }

// Tangled reports whether the variant's pods must be put in order together with those of another profile.
func (b *Book) Tangled(v *Variant) bool { return v.Ordered() && b.strands[v.knot] > 1 }

// Tied reports whether the two variants' pods must be put in order together.
func (v *Variant) Tied(w *Variant) bool { return v.Ordered() && v.knot == w.knot }
