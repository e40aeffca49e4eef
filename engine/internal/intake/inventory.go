package intake

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// An Inventory holds each object of a store once. It never changes.
type Inventory struct {
	Pods    []*Pod // in no order that may reach a plan
	MaxPods int
	Others  []Entry // by kind and name
	// Given are the pods of the input. They are Pods, but for an inventory that is made from another.
	Given    []*Pod
	Findings *Findings // of reading; continue them, and add none

	named  podIndex
	byType map[reflect.Type][]any
}

// All returns the objects of one type, in order of name.
func All[T any](inv *Inventory) []*T {
	values := inv.byType[reflect.TypeFor[*T]()]
	typed := make([]*T, len(values))
	for i, object := range values {
		typed[i] = object.(*T)
	}
	return typed
}

// Keyed returns the objects of one type under a key of the caller's.
func Keyed[T any](inv *Inventory, key func(*T) string) map[string]*T {
	keyed := map[string]*T{}
	for _, object := range All[T](inv) {
		keyed[key(object)] = object
	}
	return keyed
}

// Now returns the stated time or else that of the latest snapshot. It is zero if there is neither.
func (inv *Inventory) Now(stated time.Time) time.Time {
	now := stated
	for _, s := range All[manifest.Snapshot](inv) {
		if stated.IsZero() && s.TakenAt.After(now) {
			now = s.TakenAt
		}
	}
	return now
}

// Key returns "namespace/name".
func Key(namespace, name string) string { return NamespaceOr(namespace) + "/" + name }

// Inventory lists what has been added so far, up to a layer. What Before has and After lacks is not in
// the inventory of After, whatever the layers below hold. Its error is an *Error.
func (s *Store) Inventory(top Layer) (*Inventory, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	findings := s.Continued()
	s.mu.Lock()
	batches, others, podCount := s.pods, s.others, s.podCount
	s.mu.Unlock()

	inv := &Inventory{MaxPods: s.maxPods, Findings: findings, named: podIndex{seed: s.seed}}
	inv.takePods(batches, podCount, top)
	inv.Given = inv.Pods
	inv.takeOthers(distinct(readCustoms(layers(others, top), findings), func(a, b Entry) {
		if !a.Same(b) {
			findings.Fault(clash(manifest.Describe(a.Value), a.Origin, b.Origin))
		}
	}))
	if top == After {
		inv = inv.withoutDeleted(batches, readCustoms(layers(others, Before), new(Findings)))
	}
	return inv, findings.Err()
}

func layers(entries []Entry, top Layer) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.Layer.within(top) })
}

func (inv *Inventory) takeOthers(others []Entry) {
	inv.Others, inv.byType = others, map[reflect.Type][]any{}
	for _, e := range others {
		object := e.Value
		if provisioner, ok := object.(*manifest.Provisioner); ok {
			object = &manifest.NodePool{Provisioner: *provisioner}
		}
		inv.byType[reflect.TypeOf(object)] = append(inv.byType[reflect.TypeOf(object)], object)
	}
}

// With returns an inventory of other pods and objects. Of two of one kind and name, it takes the first.
func (inv *Inventory) With(pods []*Pod, others []Entry) *Inventory {
	next := &Inventory{MaxPods: inv.MaxPods, Given: inv.Given, Findings: inv.Findings, named: podIndex{seed: inv.named.seed}}
	next.makeRoom(len(pods))
	for _, p := range pods {
		hash := hashName(next.named.seed, p.Namespace, p.Name)
		if slot := next.slot(hash, p.Namespace, p.Name); slot.pod == 0 {
			next.fill(slot, hash, p)
		}
	}
	others = slices.Clone(others)
	slices.SortStableFunc(others, func(a, b Entry) int { return strings.Compare(a.ID(), b.ID()) })
	next.takeOthers(slices.CompactFunc(others, func(a, b Entry) bool { return a.ID() == b.ID() }))
	return next
}

func (inv *Inventory) withoutDeleted(batches [][]Pod, before []Entry) *Inventory {
	was, wasPod := map[string]bool{}, map[*Pod]bool{}
	for _, e := range before {
		was[e.ID()] = was[e.ID()] || e.Layer == Before
	}
	for _, batch := range batches {
		for i := 0; i < len(batch) && batch[i].layer == Before; i++ {
			wasPod[inv.Pod(batch[i].Namespace, batch[i].Name)] = true
		}
	}
	return inv.With(
		slices.DeleteFunc(slices.Clone(inv.Pods), func(p *Pod) bool { return p.layer != After && wasPod[p] }),
		slices.DeleteFunc(inv.Others, func(e Entry) bool { return e.Layer != After && was[e.ID()] }),
	)
}

// Same reports whether two entries mean the same.
func (e Entry) Same(other Entry) bool {
	return e.Value == other.Value || sameMeaning.DeepEqual(comparableForm(e.Value), comparableForm(other.Value))
}

// distinct returns one entry for each kind and name, in that order, and calls twice for two of
// which neither overlays the other.
func distinct(entries []Entry, twice func(a, b Entry)) []Entry {
	type identified struct {
		id    string
		entry *Entry
	}
	sorted := make([]identified, len(entries))
	for i := range entries {
		sorted[i] = identified{entries[i].ID(), &entries[i]}
	}
	slices.SortFunc(sorted, func(a, b identified) int { return strings.Compare(a.id, b.id) })
	unique := make([]Entry, 0, len(entries))
	for start, end := 0, 0; start < len(sorted); start = end {
		winner := *sorted[start].entry
		for end = start + 1; end < len(sorted) && sorted[end].id == sorted[start].id; end++ {
			if sorted[end].entry.Layer > winner.Layer {
				winner = *sorted[end].entry
			}
		}
		for _, other := range sorted[start+1 : end] {
			if other.entry.Layer == winner.Layer {
				twice(winner, *other.entry)
			}
		}
		if at := slices.IndexFunc(sorted[start:end], func(o identified) bool { return o.entry.Layer == Base }); at >= 0 && winner.Layer != Base {
			winner.Value = applied(winner.Value, sorted[start+at].entry.Value)
		}
		unique = append(unique, winner)
	}
	return unique
}

// ID is the same for entries of one kind and name.
func (e Entry) ID() string {
	switch o := e.Value.(type) {
	case *manifest.NodePool:
		return "provisioner " + o.Name
	case *manifest.Provisioner:
		return "provisioner " + o.Name
	case *manifest.PodGroup:
		return manifest.Describe(o) + " " + o.APIGroup
	case *manifest.Operated:
		return manifest.Describe(o) + " " + o.Group
	case *manifest.WorkloadKind:
		return "WorkloadKind for " + o.Kind + " " + o.Group
	}
	return manifest.Describe(e.Value)
}

// sameMeaning adds the types on which Kubernetes' comparison panics.
var sameMeaning = func() conversion.Equalities {
	e := equality.Semantic.Copy()
	utilruntime.Must(e.AddFuncs(time.Time.Equal, func(a, b manifest.Part) bool { return reflect.DeepEqual(a, b) }))
	return e
}()

// comparableForm clears what may differ between two readings of one object.
func comparableForm(value any) any {
	if s, ok := value.(*manifest.Snapshot); ok {
		return metav1.NewTime(s.TakenAt) // equality.Semantic panics on a bare time.Time
	}
	object, ok := value.(runtime.Object)
	if !ok {
		return value
	}
	object = object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(metav1.Unversioned.WithKind(""))
	if o, ok := object.(metav1.Object); ok {
		o.SetNamespace(NamespaceOr(o.GetNamespace()))
		o.SetResourceVersion("")
		o.SetManagedFields(nil)
	}
	return object
}

func clash(object string, a, b manifest.Origin) manifest.Fault {
	if cmp.Or(strings.Compare(a.Source, b.Source), cmp.Compare(a.Line, b.Line)) > 0 {
		a, b = b, a
	}
	other := cmp.Or(a.Source, "the input")
	if a.Line > 0 {
		other = fmt.Sprintf("%s:%d", other, a.Line)
	}
	return manifest.Fault{Origin: b, Object: object, Field: "metadata.name", Problem: "is also the name of a different object in " + other}
}

func (inv *Inventory) takePods(batches [][]Pod, count int, top Layer) {
	inv.makeRoom(count)
	for _, layer := range []Layer{After, Before, Overlay, Base} {
		for _, batch := range batches {
			if batch[0].layer != layer || !layer.within(top) {
				continue
			}
			for i := range batch {
				p := &batch[i]
				switch slot := inv.slot(p.hash, p.Namespace, p.Name); {
				case slot.pod == 0:
					inv.fill(slot, p.hash, p)
				case inv.Pods[slot.pod-1].layer == layer && !p.same(inv.Pods[slot.pod-1]):
					inv.Findings.Fault(clash("Pod "+p.Key(), p.origin, inv.Pods[slot.pod-1].origin))
				}
			}
		}
	}
}

func (inv *Inventory) makeRoom(pods int) {
	inv.Pods, inv.named.slots = make([]*Pod, 0, pods), make([]podSlot, 1<<bits.Len(uint(pods+pods/2)))
}

func (inv *Inventory) fill(slot *podSlot, hash uint64, p *Pod) {
	inv.Pods = append(inv.Pods, p)
	*slot = podSlot{uint32(hash >> 32), uint32(len(inv.Pods))}
}

// A podIndex finds pods by name. A Go map of 150,000 names would take longer to fill than the rest
// of compiling takes.
type podIndex struct {
	seed  maphash.Seed
	slots []podSlot
}

type podSlot struct {
	hash uint32
	pod  uint32 // its index in Inventory.Pods plus one; 0 if the slot is free
}

func hashName(seed maphash.Seed, namespace, name string) uint64 {
	return maphash.String(seed, name) + 31*maphash.String(seed, namespace)
}

func (inv *Inventory) slot(hash uint64, namespace, name string) *podSlot {
	mask := uint64(len(inv.named.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := &inv.named.slots[at]
		if slot.pod == 0 || slot.hash == uint32(hash>>32) && inv.Pods[slot.pod-1].Name == name && inv.Pods[slot.pod-1].Namespace == namespace {
			return slot
		}
	}
}

// Pod finds a pod, or returns nil.
func (inv *Inventory) Pod(namespace, name string) *Pod {
	if slot := inv.slot(hashName(inv.named.seed, namespace, name), namespace, name); slot.pod != 0 {
		return inv.Pods[slot.pod-1]
	}
	return nil
}
