package lots

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A Backlog is lots, arranged so that "the largest that still fits, of each shape" is quick to find.
type Backlog struct {
	Groups    []*SiteGroup // those with the least choice first
	CapGroups []*CapGroup
	Capped    []*Lot
	Smallest  model.Vector
	Left      int
}

// A SiteGroup holds the lots for one set of sites.
type SiteGroup struct {
	Sites  model.Set
	Shapes []*ShapeGroup
	Demand []float64 // what is left of it, by resource
	Price  []float64 // of one unit of each resource
	Hosts  float64   // machines that it is expected to get

	capped bool // a host takes only so many of its pods
	width  int  // how many sites
}

// choice is lower for a group whose pods have fewer places to go.
func (g *SiteGroup) choice() int {
	if g.capped {
		return 2 * g.width
	}
	return 2*g.width + 1
}

// A ShapeGroup holds those of a site group's lots that have about one shape.
type ShapeGroup struct {
	Lots []*Lot // largest first
	At   int    // lots before it do not fit the host being filled

	share []float64 // by resource: the least of it in one unit of any lot's size
}

// Arrange returns the backlog of the lots, for the sites of the mask.
func Arrange(p *work.Planner, lots []*Lot, mask model.Set) *Backlog {
	type siteKey struct {
		sites  model.SetID
		capped bool
	}
	type shapeKey struct {
		group *SiteGroup
		shape uint64
	}
	type capKey struct {
		rule  CapRule
		sites model.SetID
	}
	b, x, resources := &Backlog{}, p.Index, len(p.State.Resources)
	groups, shapes, caps := map[siteKey]*SiteGroup{}, map[shapeKey]*ShapeGroup{}, map[capKey]*CapGroup{}
	for _, l := range lots {
		if l.Left == 0 {
			continue
		}
		sites, request, capped := x.Suited(l.Class, x.Both(l.Sites, mask)), l.Class.Request, l.Variant.PerHost > 0
		bySites := siteKey{sites.ID(), capped}
		l.Group, l.Size, l.Cap, l.Barred = groups[bySites], request.Worth(x.Scale), nil, 0
		if l.Group == nil {
			l.Group = &SiteGroup{
				Sites: sites, Demand: make([]float64, resources), Price: slices.Clone(x.Scale), capped: capped, width: x.Width(sites),
			}
			groups[bySites], b.Groups = l.Group, append(b.Groups, l.Group)
		}
		if capped {
			byCap := capKey{CapRule{l.Variant.CapGroup, l.Variant.PerHost}, sites.ID()}
			l.Cap = caps[byCap]
			if l.Cap == nil {
				l.Cap = &CapGroup{Rule: byCap.rule, Sites: byCap.sites}
				caps[byCap], b.CapGroups = l.Cap, append(b.CapGroups, l.Cap)
			}
			b.Capped, l.Cap.Least = append(b.Capped, l), work.Lesser(l.Cap.Least, request)
		}
		byShape := shapeKey{l.Group, x.Shape(request)}
		sh := shapes[byShape]
		if sh == nil {
			sh = &ShapeGroup{share: slices.Repeat([]float64{math.Inf(1)}, resources)}
			shapes[byShape], l.Group.Shapes = sh, append(l.Group.Shapes, sh)
		}
		sh.Lots, b.Smallest = append(sh.Lots, l), work.Lesser(b.Smallest, request)
		for r, amount := range request {
			sh.share[r] = min(sh.share[r], float64(amount)/l.Size)
		}
		left := l.Left
		l.Left = 0
		b.Add(l, left)
	}
	p.State.Steps += tuning.StepsPerLot * len(lots)
	for _, g := range b.Groups {
		for _, sh := range g.Shapes {
			slices.SortStableFunc(sh.Lots, func(a, b *Lot) int { return cmp.Compare(b.Size, a.Size) })
		}
	}
	slices.SortStableFunc(b.Groups, func(a, b *SiteGroup) int { return a.choice() - b.choice() })
	return b
}

// Add adds pods to a lot, or takes them.
func (b *Backlog) Add(l *Lot, n int) {
	l.Left += n
	b.Left += n
	for r, amount := range l.Class.Request {
		l.Group.Demand[r] += float64(amount) * float64(n)
	}
	if l.Cap != nil {
		l.Cap.Left += n
	}
}

// Tidy drops what is used up. Nothing taken before it can be put back.
func (b *Backlog) Tidy() {
	spent := func(l *Lot) bool { return l.Left == 0 }
	for _, g := range b.Groups {
		for _, sh := range g.Shapes {
			sh.Lots = slices.DeleteFunc(sh.Lots, spent)
		}
		g.Shapes = slices.DeleteFunc(g.Shapes, func(sh *ShapeGroup) bool { return len(sh.Lots) == 0 })
	}
	b.Groups = slices.DeleteFunc(b.Groups, func(g *SiteGroup) bool { return len(g.Shapes) == 0 })
	b.Capped = slices.DeleteFunc(b.Capped, spent)
	b.CapGroups = slices.DeleteFunc(b.CapGroups, func(c *CapGroup) bool { return c.Left == 0 })
}

// reach returns a size above which no lot of the group fits.
func (sh *ShapeGroup) reach(free model.Vector) float64 {
	reach := math.Inf(1)
	for r, share := range sh.share {
		if room := float64(max(free[r], 0)); room < reach*share {
			reach = room / share
		}
	}
	return reach * (1 + tuning.Rounding)
}

// First returns the index of the largest lot from an index on that is no larger than size and fits.
func (sh *ShapeGroup) First(from int, size float64, free model.Vector, fill int) int {
	lots := sh.Lots
	if from < len(lots) && lots[from].Size > size {
		from += sort.Search(len(lots)-from, func(i int) bool { return lots[from+i].Size <= size })
	}
	for ; from < len(lots); from++ {
		if l := lots[from]; l.Left > 0 && l.Barred != fill && free.Holds(l.Class.Request) {
			break
		}
	}
	return from
}

// Largest returns the largest lot that fits; nil if none does. Room must only have shrunk since At was reset.
func (sh *ShapeGroup) Largest(free model.Vector, fill int) *Lot {
	if sh.At < len(sh.Lots) {
		if l := sh.Lots[sh.At]; l.Left > 0 && l.Barred != fill && free.Holds(l.Class.Request) {
			return l
		}
		sh.At = sh.First(sh.At+1, sh.reach(free), free, fill)
		if sh.At < len(sh.Lots) {
			return sh.Lots[sh.At]
		}
	}
	return nil
}
