package search

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A lot is like pods that may go on any of some sites, with no rule left to mind but those of one host.
type lot struct {
	class   *model.Class
	variant *constraint.Variant
	sites   model.Set
	left    int
	// parts makes it a bundle: one item, of pods that go together. Its class then has only a size.
	parts []constraint.Seat

	// These are the packer's.
	size   float64
	aisle  *aisle
	crowd  *crowd // nil if any number may share a host
	barred int    // the fill in which the host last refused it
}

type lotKey struct {
	seatKey
	sites model.SetID
}

// Lots are stored so that "the largest that still fits, of each shape" is quick to find: an aisle
// holds the lots for one set of sites, and each of its shelves those of about one shape.

type aisle struct {
	sites   model.Set
	capped  bool // its lots may not crowd one host
	width   int  // how many sites
	shelves []*shelf
	demand  []float64 // what is left of it, by resource
	price   []float64 // of one unit of each resource
	hosts   float64   // machines that it is expected to get
}

// choice is lower for an aisle whose pods have fewer places to go.
func (a *aisle) choice() int {
	if a.capped {
		return 2 * a.width
	}
	return 2*a.width + 1
}

type shelf struct {
	lots  []*lot    // largest first
	share []float64 // by resource: the least of it in one unit of any lot's size
	at    int       // lots before it do not fit the host being filled
}

// A crowd is pods of which one host takes only so many together.
type crowd struct {
	crowdKey
	left  int
	least model.Vector // of its pods' requests
}

type crowdKey struct {
	rule  crowdRule
	sites model.SetID
}

type crowdRule struct {
	tally int // None for a port
	port  model.Port
	most  int
}

// need returns how many hosts the crowd still takes.
func (c *crowd) need() float64 { return math.Ceil(float64(c.left) / float64(c.rule.most)) }

// tightestRule returns the rule that lets the fewest of a lot's pods share a host.
func (p *planner) tightestRule(l *lot) crowdRule {
	for i := range l.variant.Narrow {
		if g := &l.variant.Narrow[i]; p.HostCap(l.variant, g) == l.variant.PerHost {
			return crowdRule{tally: g.Tally, most: l.variant.PerHost}
		}
	}
	return crowdRule{tally: model.None, port: l.class.Ports[0], most: 1}
}

// A stock is lots, arranged for packing.
type stock struct {
	aisles   []*aisle // those with the least choice first
	crowds   []*crowd
	capped   []*lot
	smallest model.Vector
	left     int
}

// arrange shelves the lots for the sites of the mask.
func (p *planner) arrange(lots []*lot, mask model.Set) *stock {
	type aisleKey struct {
		sites  model.SetID
		capped bool
	}
	type shelfKey struct {
		aisle *aisle
		shape uint64
	}
	s := &stock{}
	aisles, shelves, crowds := map[aisleKey]*aisle{}, map[shelfKey]*shelf{}, map[crowdKey]*crowd{}
	width := len(p.Resources)
	for _, l := range lots {
		if l.left == 0 {
			continue
		}
		sites, request := p.suited(l.class, p.both(l.sites, mask)), l.class.Request
		key := aisleKey{sites.ID(), l.variant.PerHost > 0}
		if l.aisle = aisles[key]; l.aisle == nil {
			l.aisle = &aisle{sites: sites, capped: key.capped, width: sites.Len(), demand: make([]float64, width), price: slices.Clone(p.scale)}
			aisles[key], s.aisles = l.aisle, append(s.aisles, l.aisle)
		}
		if l.size, l.crowd, l.barred = request.Worth(p.scale), nil, 0; key.capped {
			key := crowdKey{p.tightestRule(l), sites.ID()}
			if l.crowd = crowds[key]; l.crowd == nil {
				l.crowd = &crowd{crowdKey: key}
				crowds[key], s.crowds = l.crowd, append(s.crowds, l.crowd)
			}
			s.capped, l.crowd.least = append(s.capped, l), lesser(l.crowd.least, request)
		}
		place := shelfKey{l.aisle, p.shape(request)}
		sh := shelves[place]
		if sh == nil {
			sh = &shelf{share: slices.Repeat([]float64{math.Inf(1)}, width)}
			shelves[place], l.aisle.shelves = sh, append(l.aisle.shelves, sh)
		}
		sh.lots, s.smallest = append(sh.lots, l), lesser(s.smallest, request)
		for r, amount := range request {
			sh.share[r] = min(sh.share[r], float64(amount)/l.size)
		}
		left := l.left
		l.left = 0
		s.restock(l, left)
	}
	p.Steps += 2 * len(lots)
	for _, a := range s.aisles {
		for _, sh := range a.shelves {
			slices.SortStableFunc(sh.lots, func(a, b *lot) int { return cmp.Compare(b.size, a.size) })
		}
	}
	slices.SortStableFunc(s.aisles, func(a, b *aisle) int {
		return a.choice() - b.choice()
	})
	return s
}

// shape is equal for requests whose resources stand in about the same proportion to their CPU.
func (a *atlas) shape(request model.Vector) uint64 {
	cpu := float64(request[model.CPU])*a.scale[model.CPU] + 1e-12
	shape := uint64(0)
	for r := model.Memory; r < len(request); r++ {
		_, octave := math.Frexp(float64(request[r]) * a.scale[r] / cpu)
		if octave = max(-5, min(5, octave)); r > model.Memory {
			octave /= 3
		}
		if shape *= 13; request[r] > 0 {
			shape += uint64(octave + 6)
		}
	}
	return shape
}

// restock adds pods to a lot, or takes them.
func (s *stock) restock(l *lot, n int) {
	l.left += n
	s.left += n
	for r, amount := range l.class.Request {
		l.aisle.demand[r] += float64(amount) * float64(n)
	}
	if l.crowd != nil {
		l.crowd.left += n
	}
}

// tidy drops what is used up. Nothing taken before it can be put back.
func (s *stock) tidy() {
	spent := func(l *lot) bool { return l.left == 0 }
	for _, a := range s.aisles {
		for _, sh := range a.shelves {
			sh.lots = slices.DeleteFunc(sh.lots, spent)
		}
		a.shelves = slices.DeleteFunc(a.shelves, func(sh *shelf) bool { return len(sh.lots) == 0 })
	}
	s.aisles = slices.DeleteFunc(s.aisles, func(a *aisle) bool { return len(a.shelves) == 0 })
	s.capped = slices.DeleteFunc(s.capped, spent)
	s.crowds = slices.DeleteFunc(s.crowds, func(c *crowd) bool { return c.left == 0 })
}

// reach returns a size above which no lot of the shelf fits.
func (sh *shelf) reach(free model.Vector) float64 {
	reach := math.Inf(1)
	for r, share := range sh.share {
		if room := float64(max(free[r], 0)); room < reach*share {
			reach = room / share
		}
	}
	return reach * (1 + 1e-9)
}

// first returns the index of the largest lot from an index on that is no larger than size and fits.
func (sh *shelf) first(from int, size float64, free model.Vector, fill int) int {
	lots := sh.lots
	if from < len(lots) && lots[from].size > size {
		from += sort.Search(len(lots)-from, func(i int) bool { return lots[from+i].size <= size })
	}
	for ; from < len(lots); from++ {
		if l := lots[from]; l.left > 0 && l.barred != fill && free.Holds(l.class.Request) {
			break
		}
	}
	return from
}

// largest returns the largest lot that fits; nil if none does. Room must only have shrunk since at was reset.
func (sh *shelf) largest(free model.Vector, fill int) *lot {
	if sh.at < len(sh.lots) {
		if l := sh.lots[sh.at]; l.left > 0 && l.barred != fill && free.Holds(l.class.Request) {
			return l
		}
		if sh.at = sh.first(sh.at+1, sh.reach(free), free, fill); sh.at < len(sh.lots) {
			return sh.lots[sh.at]
		}
	}
	return nil
}
