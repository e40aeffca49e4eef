package intake

import (
	"hash/maphash"
	"maps"
	"math/bits"
	"sync"
)

// A Table holds pods, each name once. It never changes.
type Table struct {
	Pods []*Pod // in no order that may reach a plan

	// A Go map of 150,000 names would take longer to fill than the rest of compiling takes.
	slots  []podSlot
	warned []*Pod
	memo   *memo // nil unless calls share the table
}

type podSlot struct {
	hash uint32
	pod  uint32 // its index in Pods plus one; 0 if the slot is free
}

var nameSeed = maphash.MakeSeed()

func hashName(namespace, name string) uint64 {
	return maphash.String(nameSeed, name) + 31*maphash.String(nameSeed, namespace)
}

func newTable(pods int) *Table {
	return &Table{Pods: make([]*Pod, 0, pods), slots: make([]podSlot, 1<<bits.Len(uint(pods+pods/2)))}
}

// tableOf takes the first of two pods with one name.
func tableOf(pods []*Pod) *Table {
	t := newTable(len(pods))
	for _, p := range pods {
		t.add(hashName(p.Namespace, p.Name), p)
	}
	return t
}

func (t *Table) slot(hash uint64, namespace, name string) *podSlot {
	mask := uint64(len(t.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if slot.pod == 0 || slot.hash == uint32(hash>>32) && t.Pods[slot.pod-1].Name == name && t.Pods[slot.pod-1].Namespace == namespace {
			return slot
		}
	}
}

// add returns the pod that has the name already, if one does.
func (t *Table) add(hash uint64, p *Pod) *Pod {
	slot := t.slot(hash, p.Namespace, p.Name)
	if slot.pod != 0 {
		return t.Pods[slot.pod-1]
	}
	if t.Pods = append(t.Pods, p); p.warnings != nil {
		t.warned = append(t.warned, p)
	}
	*slot = podSlot{uint32(hash >> 32), uint32(len(t.Pods))}
	return nil
}

func (t *Table) find(name podName) *Pod {
	if slot := t.slot(hashName(name.namespace, name.name), name.namespace, name.name); slot.pod != 0 {
		return t.Pods[slot.pod-1]
	}
	return nil
}

type podName struct{ namespace, name string }

// A podSet is a table and the changes to it, so that a change to a large cluster costs no more than its own size.
type podSet struct {
	table   *Table
	changes map[podName]podChange
	count   int
	all     func() []*Pod
}

// A podChange has the table's pod of some name and the set's. Either may be nil.
type podChange struct{ was, is *Pod }

func wholeSet(t *Table) *podSet {
	return &podSet{table: t, count: len(t.Pods), all: func() []*Pod { return t.Pods }}
}

// changed returns the set without some pods, and then with others in place of their namesakes.
func (s *podSet) changed(removed []podName, added []*Pod) *podSet {
	if len(removed)+len(added) == 0 {
		return s
	}
	next := &podSet{table: s.table, changes: make(map[podName]podChange, len(s.changes)+len(added)), count: s.count}
	maps.Copy(next.changes, s.changes)
	put := func(name podName, p *Pod) {
		if next.find(name) != nil {
			next.count--
		}
		if p != nil {
			next.count++
		}
		if next.changes[name] = (podChange{s.table.find(name), p}); next.changes[name] == (podChange{}) {
			delete(next.changes, name)
		}
	}
	for _, name := range removed {
		put(name, nil)
	}
	for _, p := range added {
		put(podName{p.Namespace, p.Name}, p)
	}
	next.all = sync.OnceValue(next.list)
	return next
}

// within returns the set as a table of its own if it has more than so many changes.
func (s *podSet) within(changes int) *podSet {
	if len(s.changes) <= changes {
		return s
	}
	t := newTable(s.count)
	for _, p := range s.list() {
		t.add(p.hash, p)
	}
	return wholeSet(t)
}

func (s *podSet) find(name podName) *Pod {
	if change, changed := s.changes[name]; changed {
		return change.is
	}
	return s.table.find(name)
}

func (s *podSet) split() (gone map[*Pod]bool, added []*Pod) {
	gone = make(map[*Pod]bool, len(s.changes))
	for _, change := range s.changes {
		if change.was != nil {
			gone[change.was] = true
		}
		if change.is != nil {
			added = append(added, change.is)
		}
	}
	return gone, added
}

func (s *podSet) list() []*Pod {
	gone, added := s.split()
	all := make([]*Pod, 0, s.count)
	for _, p := range s.table.Pods {
		if !gone[p] {
			all = append(all, p)
		}
	}
	return append(all, added...)
}

func (s *podSet) warn(findings *Findings) {
	for _, p := range s.table.warned {
		if _, changed := s.changes[podName{p.Namespace, p.Name}]; !changed {
			p.warn(findings)
		}
	}
	for _, change := range s.changes {
		if change.is != nil && change.is.warnings != nil {
			change.is.warn(findings)
		}
	}
}
