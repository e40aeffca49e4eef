package intake

import (
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

// A podTable holds pods, each name once. It never changes.
type podTable struct {
	pods []*Pod // in no order that may reach a plan

	// A Go map of 150,000 names would take longer to fill than the rest of compiling takes.
	slots  []podSlot
	warned []*Pod
}

type podSlot struct {
	hash uint32
	pod  uint32 // its index in pods plus one; 0 if the slot is free
}

var nameSeed = maphash.MakeSeed()

func hashName(namespace, name string) uint64 {
	return maphash.String(nameSeed, name) + 31*maphash.String(nameSeed, namespace)
}

func newTable(pods int) *podTable {
	return &podTable{pods: make([]*Pod, 0, pods), slots: make([]podSlot, 1<<bits.Len(uint(pods+pods/2)))}
}

// tableOf takes the first of two pods with one name.
func tableOf(pods []*Pod) *podTable {
	t := newTable(len(pods))
	for _, p := range pods {
		t.add(hashName(p.Namespace, p.Name), p)
	}
	return t
}

func (t *podTable) slot(hash uint64, namespace, name string) *podSlot {
	mask := uint64(len(t.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if slot.pod == 0 || slot.hash == uint32(hash>>32) && t.pods[slot.pod-1].Name == name && t.pods[slot.pod-1].Namespace == namespace {
			return slot
		}
	}
}

// add returns the pod that has the name already, if one does.
func (t *podTable) add(hash uint64, p *Pod) *Pod {
	slot := t.slot(hash, p.Namespace, p.Name)
	if slot.pod != 0 {
		return t.pods[slot.pod-1]
	}
	if t.pods = append(t.pods, p); p.warnings != nil {
		t.warned = append(t.warned, p)
	}
	*slot = podSlot{uint32(hash >> 32), uint32(len(t.pods))}
	return nil
}

func (t *podTable) find(name podName) *Pod {
	if slot := t.slot(hashName(name.namespace, name.name), name.namespace, name.name); slot.pod != 0 {
		return t.pods[slot.pod-1]
	}
	return nil
}

type podName struct{ namespace, name string }

// A podSet is a table, or the changes to another set, so that a change to a large cluster costs no more than its own size.
// A base's set is at most one step from a table, and a call's two.
type podSet struct {
	table   *podTable
	under   *podSet
	changes map[podName]podChange
	count   int
	all     func() []*Pod
	memo    *memo // nil unless calls share the set
}

// A podChange has the pod of some name in the set below, and in this one. Either may be nil.
type podChange struct{ was, is *Pod }

func wholeSet(t *podTable) *podSet {
	return &podSet{table: t, count: len(t.pods), all: func() []*Pod { return t.pods }}
}

// changed returns the set without some pods, and then with others in place of their namesakes.
func (s *podSet) changed(removed []podName, added []*Pod) *podSet {
	if len(removed)+len(added) == 0 {
		return s
	}
	next := s.above(len(removed) + len(added))
	for _, name := range removed {
		next.put(name, nil)
	}
	for _, p := range added {
		next.put(podName{p.Namespace, p.Name}, p)
	}
	return next
}

func (s *podSet) above(changes int) *podSet {
	next := &podSet{under: s, changes: make(map[podName]podChange, changes), count: s.count}
	next.all = sync.OnceValue(next.list)
	return next
}

func (s *podSet) put(name podName, p *Pod) {
	if s.find(name) != nil {
		s.count--
	}
	if p != nil {
		s.count++
	}
	if s.changes[name] = (podChange{s.under.find(name), p}); s.changes[name] == (podChange{}) {
		delete(s.changes, name)
	}
}

// mostChanges is how many pods of a base may differ from a table's before a new one is made.
const mostChanges = 2048

// forSharing returns the set as a base keeps it.
func (s *podSet) forSharing() *podSet {
	if s.memo != nil {
		return s
	}
	if last := s.under; last != nil && last.under != nil {
		joined := last.under.above(len(last.changes) + len(s.changes))
		maps.Copy(joined.changes, last.changes)
		joined.count = last.count
		for name, change := range s.changes {
			joined.put(name, change.is)
		}
		s = joined
	}
	if len(s.changes) > mostChanges {
		t := newTable(s.count)
		for _, p := range s.list() {
			t.add(p.hash, p)
		}
		s = wholeSet(t)
	}
	s.memo = new(memo)
	return s
}

func (s *podSet) find(name podName) *Pod {
	if s.under == nil {
		return s.table.find(name)
	}
	if change, changed := s.changes[name]; changed {
		return change.is
	}
	return s.under.find(name)
}

// Changes are how some pods differ from others.
type Changes struct {
	Gone  map[*Pod]bool
	Added []*Pod
}

func (s *podSet) split() Changes {
	c := Changes{Gone: map[*Pod]bool{}}
	for _, change := range s.changes {
		if change.was != nil {
			c.Gone[change.was] = true
		}
		if change.is != nil {
			c.Added = append(c.Added, change.is)
		}
	}
	return c
}

func (s *podSet) list() []*Pod {
	changes, all := s.split(), make([]*Pod, 0, s.count)
	for _, p := range s.under.all() {
		if !changes.Gone[p] {
			all = append(all, p)
		}
	}
	return append(all, changes.Added...)
}

// warned lists the pods that have warnings.
func (s *podSet) warned() []*Pod {
	if s.under == nil {
		return s.table.warned
	}
	pods := slices.DeleteFunc(slices.Clone(s.under.warned()), func(p *Pod) bool { return s.changes[podName{p.Namespace, p.Name}].was == p })
	for _, change := range s.changes {
		if change.is != nil && change.is.warnings != nil {
			pods = append(pods, change.is)
		}
	}
	return pods
}
