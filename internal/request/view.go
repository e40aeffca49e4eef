package request

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// HeldTrailer says, in the reply to a request with parts, how many of them the server held before the call.
const HeldTrailer = "stowage-parts-held"

// Digest returns that of a part's content.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// NewPart encodes the objects of a request.
func NewPart(objects *stowagev1.SolveRequest) (*stowagev1.Part, error) {
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(objects)
	return &stowagev1.Part{Digest: Digest(content), Content: content}, err
}

// A View follows objects that change, and gives them as parts: all as they once were, and then the changes.
// The zero value is empty. It is safe for concurrent use.
type View struct {
	mu      sync.Mutex
	objects map[key]runtime.Object
	parts   []*stowagev1.Part
	// told holds what the parts say of each object that has been touched since the last one; nil is nothing.
	told       map[key]runtime.Object
	sinceFirst map[key]bool // those that any part but the first has changed
}

type key struct{ apiVersion, kind, namespace, name string }

// mostChanges is how many parts may follow the first before they are joined.
const mostChanges = 64

func keyOf(object runtime.Object) (key, error) {
	m, named := object.(metav1.Object)
	if isNil(object) || !named || m.GetName() == "" {
		return key{}, fmt.Errorf("the %T has no name", object)
	}
	kind, _ := kindOf(object)
	if kind.Kind == "" {
		return key{}, fmt.Errorf("the %T named %q states no apiVersion and kind", object, m.GetName())
	}
	return key{kind.GroupVersion().String(), kind.Kind, cmp.Or(m.GetNamespace(), metav1.NamespaceDefault), m.GetName()}, nil
}

func keyed(objects []runtime.Object) (map[key]runtime.Object, error) {
	byKey := make(map[key]runtime.Object, len(objects))
	for _, object := range objects {
		k, err := keyOf(object)
		if err != nil {
			return nil, err
		}
		byKey[k] = object
	}
	return byKey, nil
}

// change does nothing if any object has no name.
func (v *View) change(objects []runtime.Object, do func(byKey map[key]runtime.Object)) error {
	byKey, err := keyed(objects)
	if err == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		do(byKey)
	}
	return err
}

func (v *View) putAll(byKey map[key]runtime.Object) {
	for k, object := range byKey {
		v.put(k, object)
	}
}

// Set adds objects, or replaces their namesakes. They must not change afterwards.
func (v *View) Set(objects ...runtime.Object) error { return v.change(objects, v.putAll) }

// Delete takes out the objects' namesakes.
func (v *View) Delete(objects ...runtime.Object) error {
	return v.change(objects, func(byKey map[key]runtime.Object) {
		for k := range byKey {
			v.put(k, nil)
		}
	})
}

// Become makes the objects the view's only ones, and returns its parts.
func (v *View) Become(objects []runtime.Object) (parts []*stowagev1.Part, err error) {
	failed := v.change(objects, func(byKey map[key]runtime.Object) {
		v.putAll(byKey)
		for k := range v.objects {
			if len(v.objects) > len(byKey) && byKey[k] == nil {
				v.put(k, nil)
			}
		}
		parts, err = v.catchUp()
	})
	return parts, cmp.Or(failed, err)
}

func (v *View) put(k key, object runtime.Object) {
	if v.objects == nil {
		v.objects, v.told = map[key]runtime.Object{}, map[key]runtime.Object{}
	}
	was := v.objects[k]
	if was == object {
		return
	}
	if _, touched := v.told[k]; !touched && v.parts != nil {
		v.told[k] = was
	}
	if v.objects[k] = object; object == nil {
		delete(v.objects, k)
		if v.told[k] == nil { // it came and went unseen
			delete(v.told, k)
		}
	}
}

// Parts returns the objects as they are now. Nobody may change the parts.
func (v *View) Parts() ([]*stowagev1.Part, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.catchUp()
}

func (v *View) catchUp() ([]*stowagev1.Part, error) {
	maps.DeleteFunc(v.told, func(k key, was runtime.Object) bool { return readAlike(was, v.objects[k]) })
	keep, changed := v.parts, slices.Collect(maps.Keys(v.told))
	if keep != nil && len(changed) == 0 {
		return slices.Clone(keep), nil
	}
	for _, k := range changed {
		v.sinceFirst[k] = true
	}
	switch {
	case keep == nil || len(v.sinceFirst) > len(v.objects)/2:
		keep, changed = nil, slices.Collect(maps.Keys(v.objects))
	case len(keep) > mostChanges:
		keep, changed = keep[:1], slices.Collect(maps.Keys(v.sinceFirst))
	}
	part, err := v.encode(changed)
	if err != nil {
		return nil, err
	}
	if keep == nil {
		v.sinceFirst = map[key]bool{}
	}
	clear(v.told)
	v.parts = append(slices.Clip(keep), part)
	return slices.Clone(v.parts), nil
}

// readAlike reports whether two states of an object are the same to scheduling, as after a heartbeat.
func readAlike(a, b runtime.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, errX := exactly([]runtime.Object{a})
	y, errY := exactly([]runtime.Object{b})
	return errX == nil && errY == nil && proto.Equal(x, y)
}

func exactly(objects []runtime.Object) (*stowagev1.SolveRequest, error) {
	b := Builder{Ages: true}
	for _, object := range objects {
		if err := b.add(object); err != nil {
			return nil, err
		}
	}
	return b.Request(nil)
}

// encode goes by name, so that like views give the same digest.
func (v *View) encode(keys []key) (*stowagev1.Part, error) {
	slices.SortFunc(keys, func(a, b key) int {
		if a.name != b.name {
			return cmp.Compare(a.name, b.name)
		}
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.kind, b.kind), cmp.Compare(a.apiVersion, b.apiVersion))
	})
	var present []runtime.Object
	var removed []*stowagev1.Reference
	for _, k := range keys {
		if object := v.objects[k]; object != nil {
			present = append(present, object)
		} else {
			removed = append(removed, &stowagev1.Reference{ApiVersion: k.apiVersion, Kind: k.kind, Namespace: k.namespace, Name: k.name})
		}
	}
	objects, err := exactly(present)
	if err != nil {
		return nil, err
	}
	objects.Removed = removed
	return NewPart(objects)
}
