package intake

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Frozen is what a store came to hold, for other stores to begin with. It never changes.
type Frozen struct {
	pods         *podSet
	others       *others
	kept         []Entry
	warnings     []manifest.Warning
	shapes       knownShapes
	memo         *memo
	maxPods      int
	keepsObjects bool
}

// How many pods may differ from a table's before a new one is made: for a base, whose changes each call goes through,
// and for one call, which would lose what is remembered of the table.
const (
	mostBaseChanges = 2048
	mostCallChanges = 16384
)

// Freeze returns the objects of the Base layer so far. Its error is an *Error.
func (s *Store) Freeze() (*Frozen, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	findings := new(Findings)
	b := &Frozen{
		pods: s.podsUpTo(Base, findings).within(mostBaseChanges), others: s.othersUpTo(Base), kept: s.inherit(s.base.kept, layers(s.kept, Base)),
		warnings: s.allWarnings(), shapes: s.shapes.freeze(), memo: s.base.memo, maxPods: s.maxPods, keepsObjects: s.keep,
	}
	if b.memo == nil {
		b.memo = new(memo)
	}
	if b.pods.table.memo == nil {
		b.pods.table.memo = new(memo)
	}
	return b, findings.Err()
}

// Next returns a store that begins with the base's objects. What is added to it replaces those of the same kind and name.
func (b *Frozen) Next() *Store {
	s := NewStore(b.maxPods, b.keepsObjects)
	s.base = b
	s.shapes.begin(b.shapes)
	return s
}

// Remove takes an object of the base out of the store, if there is one.
func (s *Store) Remove(group, kind, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if group == "" && kind == "Pod" {
		s.removedPods = append(s.removedPods, podName{NamespaceOr(namespace), name})
		return
	}
	// Only the kind's own entry knows whether it has namespaces.
	s.removed = append(s.removed, ref{kind + " " + Key(namespace, name), group}, ref{kind + " " + name, group})
}

// A ref names an object as it was given.
type ref struct {
	described string
	group     string // anyGroup where no other group's kind of that name is read
}

const anyGroup = "*"

func (e Entry) ref() ref {
	if e.named.of == e.Value {
		return e.named.ref
	}
	group, known := manifest.GroupOf(e.Value)
	if !known {
		group = anyGroup
	}
	return ref{manifest.Describe(e.Value), group}
}

// outdated returns the groups of the objects that the store removes or replaces, by description.
func (s *Store) outdated(own []Entry, pods bool) map[string][]string {
	groups := map[string][]string{}
	for _, r := range s.removed {
		groups[r.described] = append(groups[r.described], r.group)
	}
	for _, e := range own {
		if r := e.ref(); e.Layer == Base {
			groups[r.described] = append(groups[r.described], r.group)
		}
	}
	for i := 0; pods && i < len(s.removedPods); i++ {
		groups["Pod "+Key(s.removedPods[i].namespace, s.removedPods[i].name)] = []string{""}
	}
	return groups
}

// inherit returns the base's entries that still stand, and then the store's own.
func (s *Store) inherit(earlier, own []Entry) []Entry {
	if len(earlier) == 0 {
		return own
	}
	outdated, all := s.outdated(own, s.keep), make([]Entry, 0, len(earlier)+len(own))
	for _, e := range earlier {
		r := e.ref()
		if groups := outdated[r.described]; groups == nil || r.group != anyGroup && !slices.Contains(groups, r.group) {
			all = append(all, e)
		}
	}
	return append(all, own...)
}

// allWarnings returns those of reading. The base's go with the objects that they are about.
func (s *Store) allWarnings() []manifest.Warning {
	if len(s.base.warnings) == 0 {
		return s.warnings
	}
	outdated := s.outdated(s.others, true)
	for _, batch := range s.pods {
		for i := range batch {
			outdated["Pod "+batch[i].Key()] = nil
		}
	}
	for _, w := range s.warnings {
		outdated[w.About] = nil
	}
	standing := slices.DeleteFunc(slices.Clone(s.base.warnings), func(w manifest.Warning) bool {
		_, gone := outdated[w.About]
		return gone && w.About != ""
	})
	return append(standing, s.warnings...)
}

// knownShapes are those of the stores before one, so that like pods share their parts whichever store read them.
type knownShapes struct {
	specs  known[Spec]
	rules  known[corev1.PodSpec]
	labels known[LabelSet]
	metas  known[Meta]
}

// A known is a map that is cheap to copy with a few more entries.
type known[T any] struct{ most, recent map[string]*T }

func (k known[T]) with(more map[string]*T) known[T] {
	switch {
	case len(more) == 0:
		return k
	case len(k.recent)+len(more) <= mostBaseChanges:
		return known[T]{k.most, value.Overlaid(k.recent, more)}
	}
	all := value.Overlaid(k.most, k.recent)
	maps.Copy(all, more)
	return known[T]{most: all}
}

func (s *shapes) begin(k knownShapes) {
	s.specs.known, s.rules.known, s.labels.known, s.metas.known = k.specs, k.rules, k.labels, k.metas
}

func (s *shapes) freeze() knownShapes {
	return knownShapes{s.specs.with(s.specs.values), s.rules.with(s.rules.values), s.labels.with(s.labels.values), s.metas.with(s.metas.values)}
}

// Footprint estimates the bytes that the store's own objects take, with what calls will remember of them.
func (s *Store) Footprint() int64 {
	const perPod, perShape, perObject, perOffer = 350, 1500, 4000, 300
	s.mu.Lock()
	defer s.mu.Unlock()
	var pools, offerings, newPools, newOfferings int64
	count := func(entries []Entry, pools, offerings *int64) {
		for _, e := range entries {
			switch o := e.Value.(type) {
			case *manifest.NodePool, *manifest.Provisioner:
				*pools++
			case *manifest.InstanceType:
				*offerings += int64(len(o.Offerings))
			}
		}
	}
	if count(s.others, &newPools, &newOfferings); newPools+newOfferings > 0 {
		count(s.base.others.given, &pools, &offerings)
	}
	shapes := len(s.shapes.specs.values) + len(s.shapes.rules.values) + len(s.shapes.labels.values) + len(s.shapes.metas.values)
	return perPod*int64(s.podCount) + perShape*int64(shapes) + perObject*int64(len(s.others)+len(s.kept)) +
		perOffer*((pools+newPools)*(offerings+newOfferings)-pools*offerings)
}
