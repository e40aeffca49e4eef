// Package convert translates between the API's messages and the engine's types.
//
// It finds only the faults that have no form in the engine's types, such as a quantity that does
// not parse. What the values mean is the engine's to check.
package convert

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine"
)

const maxFaults = 20

// Faults collects what is wrong with a message. It is safe for concurrent use, and which faults it
// lists does not depend on their order.
type Faults struct {
	mu      sync.Mutex
	listed  []engine.Fault
	omitted int
}

// Add records a fault.
func (f *Faults) Add(fault engine.Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, _ := slices.BinarySearchFunc(f.listed, fault, func(a, b engine.Fault) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field))
	})
	f.listed = slices.Insert(f.listed, at, fault)
	if len(f.listed) > maxFaults {
		f.listed = f.listed[:maxFaults]
		f.omitted++
	}
}

// Err returns an *engine.InputError, or nil if there is no fault.
func (f *Faults) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.listed) == 0 {
		return nil
	}
	return &engine.InputError{Faults: slices.Clone(f.listed), Omitted: f.omitted}
}

// each converts a list, and keeps an empty one nil.
func each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}
