// Package kinds is the one table of what scheduling reads: a row for each kind of object, with its
// versions and the use of each field.
//
// Whatever reads or sends objects takes its list from here. A snapshot is made to be handed to others, so it
// keeps only what the table asks for. A request must lose nothing, so it drops only what the table rules out.
package kinds

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Kind is one row of the table.
type Kind struct {
	Name string
	schema.GroupResource
	Versions []string // best first
	Fields   func() *Field
	OnlyName string // if set, objects of other names are never read, listed or sent
	traits   Trait
}

// A Trait is something that holds of some kinds.
type Trait int

// The traits.
const (
	Namespaced Trait = 1 << iota
	// Watched kinds are those that the extender and the expander follow.
	Watched
	// Optional kinds came after the first release, so a user's role may not grant them.
	Optional
	// FilesOnly kinds are never read from a cluster.
	FilesOnly
	// Foresees is of kinds that bear only on pods which do not exist yet. The controller does without them.
	Foresees

	clusterScoped Trait = 0
)

// row takes the resource as a role or kubectl names it, such as "daemonsets.apps".
func row(name, resource, versions string, traits Trait, rules ...rule) *Kind {
	return &Kind{name, schema.ParseGroupResource(resource), strings.Fields(versions), lazily(object, all(rules...)), "", traits}
}

func (k *Kind) named(name string) *Kind {
	k.OnlyName = name
	return k
}

func lazily(rules ...rule) func() *Field {
	return sync.OnceValue(func() *Field {
		root := &Field{}
		all(rules...)(root)
		return root
	})
}

// Is reports whether the kind has a trait.
func (k *Kind) Is(t Trait) bool { return k.traits&t != 0 }

// In names the kind in one of its versions.
func (k *Kind) In(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: version, Kind: k.Name}
}

// All returns the rows, in the order in which to read them from a cluster.
func All() []*Kind { return slices.Clone(table) }

// FieldsOf returns the fields of a kind. Of one that the table lacks, only the metadata are known.
func FieldsOf(kind schema.GroupVersionKind) *Field {
	for _, k := range table {
		if k.Name == kind.Kind && k.Group == kind.Group && slices.Contains(k.Versions, kind.Version) {
			return k.Fields()
		}
	}
	return anyObject()
}

var anyObject = lazily(object)
