package engine

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stowage-project/stowage/engine/internal/intake"
)

// A Base holds objects that many inputs begin with, such as a cluster and its catalogue. Those inputs
// share what is compiled of them, and get the same answers as if each had read them all.
// It is safe for concurrent use, and its objects never change.
type Base struct {
	base    *intake.Frozen
	options InputOptions
	bytes   int64
}

// Base returns the input's objects, but for overlays and the sides of a change. The fault of one object stays with it:
// an input that begins with the base has it, unless it removes or replaces the object. Any other is returned, as an *InputError.
func (in *Input) Base() (*Base, error) {
	base, err := in.store.Freeze()
	if err != nil {
		return nil, inputError(err)
	}
	return &Base{base, in.options, in.store.Footprint()}, nil
}

// Input returns an input that begins with the base's objects. An object that is added to it replaces
// the base's of the same kind and name. The limits on bytes and objects are for what is added.
func (b *Base) Input() *Input { return newInput(b.options, b.base.Next()) }

// Bytes estimates the memory that the base takes beyond that of the base which its input began with.
func (b *Base) Bytes() int64 { return b.bytes }

// Remove takes out an object of the [Base] that the input began with, if that has it.
func (in *Input) Remove(kind schema.GroupKind, namespace, name string) {
	in.store.Remove(kind.Group, kind.Kind, namespace, name)
}
