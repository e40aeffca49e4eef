package workload

import (
	"maps"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/intake"
)

// A ShapeIndex finds shapes by some of their keys without going through all. Calls share what is filed under it, so it must be a
// package's variable.
type ShapeIndex[K comparable] struct {
	Keys func(*Shape) []K
}

// A filing holds the shapes of one index, up to some number.
type filing[K comparable] struct {
	byKey map[K][]int32
	upTo  int
}

// filings are by index.
type filings map[any]any

func (x *ShapeIndex[K]) lookUp(all *filings, shapes []*Shape, from int, key K) []int32 {
	f, _ := (*all)[x].(*filing[K])
	if f == nil {
		if f = (&filing[K]{map[K][]int32{}, from}); *all == nil {
			*all = filings{}
		}
		(*all)[x] = f
	}
	for ; f.upTo < len(shapes); f.upTo++ {
		for _, k := range x.Keys(shapes[f.upTo]) {
			f.byKey[k] = append(f.byKey[k], int32(f.upTo))
		}
	}
	return f.byKey[key]
}

func (x *ShapeIndex[K]) settled(s *settlement, key K) []int32 {
	if s == nil || s.shapes == nil {
		return nil
	}
	from := 0
	if s.before != nil {
		from = len(s.before.shapes)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(x.settled(s.before, key), x.lookUp(&s.filings, s.shapes, from, key))
}

// Find returns the shapes that have a key, in order. It is for the goroutine that compiles.
func (x *ShapeIndex[K]) Find(p *Pods, key K) (found []*Shape) {
	for _, at := range append(x.settled(p.settled, key), x.lookUp(&p.filings, p.Shapes, len(p.settled.shapes), key)...) {
		if int(at) >= len(p.settled.shapes) || p.population.ofShape[at] > 0 {
			found = append(found, p.Shapes[at])
		}
	}
	return found
}

// Unsettled returns the shapes that only this call has. Those of all candidates and daemons are among them.
func (p *Pods) Unsettled() []*Shape { return p.Shapes[len(p.settled.shapes):] }

var (
	byNamespace = &ShapeIndex[string]{func(s *Shape) []string { return []string{s.Namespace} }}
	byLabelSet  = &ShapeIndex[*intake.LabelSet]{func(s *Shape) []*intake.LabelSet { return []*intake.LabelSet{s.Labels} }}
)

// runningIn returns the shapes of the running pods in the namespaces that have some controller which passes a test.
func (c *gatherer) runningIn(test func(*controller) bool) (shapes []*Shape) {
	namespaces := map[string]bool{}
	for _, ctl := range c.owners.list {
		if test(ctl) {
			namespaces[ctl.namespace] = true
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		shapes = append(shapes, byNamespace.Find(c.Pods, namespace)...)
	}
	return shapes
}
