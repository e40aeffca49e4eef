package workload

import "math/bits"

// A recent is a map for keys that are asked for once for each pod, where hashing would cost more
// than all else. Each key comes with a small number that few others share, and the first key of
// each number is found by it alone.
type recent[K comparable, V any] struct {
	slots []recentSlot[K, V]
	rest  map[K]*V
	under *recent[K, V] // has further keys; may be nil
}

type recentSlot[K comparable, V any] struct {
	key   K
	value *V
}

func newRecent[K comparable, V any](pods int) recent[K, V] {
	const mostSlots = 1 << 14
	return recent[K, V]{slots: make([]recentSlot[K, V], 1<<bits.Len(uint(min(pods, mostSlots-1)))), rest: map[K]*V{}}
}

func (r *recent[K, V]) get(serial int, key K) *V {
	for ; r != nil && len(r.slots) > 0; r = r.under {
		switch slot := &r.slots[serial&(len(r.slots)-1)]; {
		case slot.value == nil:
		case slot.key == key:
			return slot.value
		case r.rest[key] != nil:
			return r.rest[key]
		}
	}
	return nil
}

func (r *recent[K, V]) put(serial int, key K, value *V) {
	if slot := &r.slots[serial&(len(r.slots)-1)]; slot.value == nil {
		*slot = recentSlot[K, V]{key, value}
	} else {
		r.rest[key] = value
	}
}
