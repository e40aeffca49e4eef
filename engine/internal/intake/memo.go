package intake

import (
	"reflect"
	"slices"
	"sync"
	"time"
)

// A memo holds what has been worked out from the inventories that stem from one base.
type memo struct {
	mu      sync.Mutex
	results map[reflect.Type][]*result // the latest first
}

// resultsKept is how many of one type a memo holds: enough for callers that take turns with different options.
const resultsKept = 3

type result struct {
	key      any
	read     reading
	findings Findings
	value    any
}

// A reading is what some work has asked of an inventory.
type reading struct {
	objects map[reflect.Type][]any
	all     *others
	now     *time.Time
}

func (r *reading) holdsFor(inv *Inventory) bool {
	for kind, objects := range r.objects {
		if have := inv.others.byType[kind]; len(have) != len(objects) || len(have) > 0 && &have[0] != &objects[0] && !slices.Equal(have, objects) {
			return false
		}
	}
	return (r.all == nil || r.all == inv.others) && (r.now == nil || r.now.Equal(inv.now))
}

// Remember does some work, or repeats its result and findings if it has been done for the same key and
// all that it read is still the same. The work gets no pods, and nobody may change its result.
func Remember[T any](inv *Inventory, key any, findings *Findings, work func(*Inventory, *Findings) T) T {
	return remember(inv.memo, inv, key, findings, work)
}

// RememberPods is Remember for work on the pods that calls share, which is done by a series of changes from the zero
// value. It also returns how the inventory's own pods differ from those.
func RememberPods[T any](inv *Inventory, key any, work func(*Inventory, T, Changes) T) (T, Changes) {
	var on func(*podSet) T
	on = func(s *podSet) T {
		var before T
		return remember(s.memo, inv, key, new(Findings), func(inv *Inventory, _ *Findings) T {
			if s.under == nil {
				return work(inv, before, Changes{Added: s.all()})
			}
			return work(inv, on(s.under), s.split())
		})
	}
	if s := inv.pods; s.memo == nil && s.under != nil {
		return on(s.under), s.split()
	}
	return on(inv.pods), Changes{}
}

// Remembers reports whether other calls may get a result that Remember gives this inventory.
func (inv *Inventory) Remembers() bool { return inv.memo != nil }

func remember[T any](m *memo, inv *Inventory, key any, findings *Findings, work func(*Inventory, *Findings) T) T {
	kind := reflect.TypeFor[T]()
	r := m.find(kind, func(r *result) bool { return r.key == key && r.read.holdsFor(inv) })
	if r == nil {
		r = &result{key: key, read: reading{objects: map[reflect.Type][]any{}}}
		r.value = work(&Inventory{MaxPods: inv.MaxPods, others: inv.others, now: inv.now, read: &r.read}, &r.findings)
	}
	m.keep(kind, r)
	findings.Merge(&r.findings)
	return r.value.(T)
}

func (m *memo) find(kind reflect.Type, holds func(*result) bool) *result {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if at := slices.IndexFunc(m.results[kind], holds); at >= 0 {
		return m.results[kind][at]
	}
	return nil
}

func (m *memo) keep(kind reflect.Type, r *result) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.results == nil {
		m.results = map[reflect.Type][]*result{}
	}
	rest := slices.DeleteFunc(m.results[kind], func(other *result) bool { return other == r })
	m.results[kind] = append([]*result{r}, rest[:min(len(rest), resultsKept-1)]...)
}
