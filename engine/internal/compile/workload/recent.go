package workload

import "math/bits"

// A recent is a map for keys that are asked for once for each pod, where hashing would cost more
// than all else. Each key comes with a small number that few others share, and the first key of
// each number is found by it alone.
type recent[K comparable, V any] struct {
	slots []recentSlot[K, V]
	rest  map[K]*V
}

type recentSlot[K comparable, V any] struct {
	key   K
	value *V
}

func newRecent[K comparable, V any](pods int) recent[K, V] {
	const mostSlots = 1 << 14
	return recent[K, V]{make([]recentSlot[K, V], 1<<bits.Len(uint(min(pods, mostSlots-1)))), map[K]*V{}}
}

func (r *recent[K, V]) get(serial int, key K) *V {
	if len(r.slots) == 0 {
		return nil
	}
	switch slot := &r.slots[serial&(len(r.slots)-1)]; {
	case slot.value == nil, slot.key == key:
		return slot.value
	}
	return r.rest[key]
}

func (r *recent[K, V]) put(serial int, key K, value *V) {
	if slot := &r.slots[serial&(len(r.slots)-1)]; slot.value == nil {
		*slot = recentSlot[K, V]{key, value}
	} else {
		r.rest[key] = value
	}
}
