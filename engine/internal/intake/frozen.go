package intake

import (
	"maps"
	"slices"
	"strings"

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
	faults       []objectFault
	shapes       knownShapes
	memo         *memo
	maxPods      int
	keepsObjects bool
}

// Freeze returns the objects of the Base layer so far. The fault of one object is kept until a later store removes or replaces
// that, or else reports it. The error, for any other fault, is an *Error.
func (s *Store) Freeze() (*Frozen, error) {
	if s.faultCount() > len(s.objectFaults) {
		return nil, s.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	findings := new(Findings)
	b := &Frozen{
		pods: s.podsUpTo(Base, findings).forSharing(), others: s.othersUpTo(Base), kept: s.inherit(s.base.kept, layers(s.kept, Base)),
		faults: append(s.standingFaults(), s.objectFaults...), warnings: s.allWarnings(), shapes: s.shapes.freeze(), memo: s.base.memo, maxPods: s.maxPods, keepsObjects: s.keep,
	}
	if b.memo == nil {
		b.memo = new(memo)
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

// touched returns the descriptions of all objects that the store says anything about.
func (s *Store) touched() map[string][]string {
	touched := s.outdated(s.others, true)
	for _, batch := range s.pods {
		for i := range batch {
			touched["Pod "+batch[i].Key()] = nil
		}
	}
	for _, w := range s.warnings {
		touched[w.About] = nil
	}
	for _, f := range s.objectFaults {
		for _, object := range f.objects {
			touched[object] = nil
		}
	}
	return touched
}

// An objectFault stands for as long as any of some objects does: the one that it names, and its copies.
type objectFault struct {
	manifest.Fault
	objects []string
}

// Fault records a fault of something that was given with the copies.
func (in *Intake) Fault(fault manifest.Fault, copies []Copy) {
	s := in.store
	s.Fault(fault)
	kind, name, named := strings.Cut(fault.Object, " ")
	if namespace, _, _ := strings.Cut(name, "/"); named {
		f := objectFault{fault, []string{fault.Object}}
		for _, c := range copies {
			f.objects = append(f.objects, kind+" "+Key(namespace, c.Name))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.faultyObjects += len(f.objects); s.faultyObjects <= mostFaultyObjects {
			s.objectFaults = append(s.objectFaults, f)
		}
	}
}

const mostFaultyObjects = 100_000

func (in *Intake) blame(o manifest.Object, faults []manifest.Fault, copies []Copy) bool {
	for _, fault := range faults {
		fault.Origin, fault.Object = o.Origin, manifest.Describe(o.Value)
		in.Fault(fault, copies)
	}
	return len(faults) > 0
}

func (s *Store) standingFaults() (standing []objectFault) {
	if len(s.base.faults) == 0 {
		return nil
	}
	touched := s.touched()
	for _, f := range s.base.faults {
		f.objects = slices.DeleteFunc(slices.Clone(f.objects), func(object string) bool { _, gone := touched[object]; return gone })
		if len(f.objects) > 0 {
			f.Object = f.objects[0]
			standing = append(standing, f)
		}
	}
	return standing
}

// Err returns an *Error if anything that has been added is at fault, or anything that is left of the base.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.Continued()
	for _, f := range s.standingFaults() {
		all.Fault(f.Fault)
	}
	return all.Err()
}

// allWarnings returns those of reading. The base's go with the objects that they are about.
func (s *Store) allWarnings() []manifest.Warning {
	if len(s.base.warnings) == 0 {
		return s.warnings
	}
	outdated := s.touched()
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
	case len(k.recent)+len(more) <= mostChanges:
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
