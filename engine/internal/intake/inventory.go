package intake

import (
	"cmp"
	"fmt"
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
	MaxPods  int
	Findings *Findings // of reading; continue them, and add none

	pods, given *podSet
	others      *others
	now         time.Time // as stated
	memo        *memo     // nil unless it stems from a base
	read        *reading  // nil unless what is asked of it is being noted
}

// others are the objects that are no pods.
type others struct {
	given    []Entry
	list     []Entry // by kind and name
	byType   map[reflect.Type][]any
	findings Findings
	replicas [2]int // see mostReplicas
}

// Pods lists the pods, in no order that may reach a plan. After a change to a base that takes as long as there are pods.
func (inv *Inventory) Pods() []*Pod { return inv.pods.all() }

// PodCount is the length of Pods.
func (inv *Inventory) PodCount() int { return inv.pods.count }

// Given returns the pods of the input. They are Pods, but for an inventory that is made from another.
func (inv *Inventory) Given() []*Pod { return inv.given.all() }

// Pod finds a pod, or returns nil.
func (inv *Inventory) Pod(namespace, name string) *Pod {
	return inv.pods.find(podName{namespace, name})
}

// Others returns the objects that are no pods, by kind and name.
func (inv *Inventory) Others() []Entry {
	if inv.read != nil {
		inv.read.all = inv.others
	}
	return inv.others.list
}

// All returns the objects of one type, in order of name.
func All[T any](inv *Inventory) []*T {
	values := inv.others.byType[reflect.TypeFor[*T]()]
	if inv.read != nil {
		inv.read.objects[reflect.TypeFor[*T]()] = values
	}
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

// At returns the inventory with a stated time, which may be zero.
func (inv *Inventory) At(now time.Time) *Inventory {
	timed := *inv
	timed.now = now
	return &timed
}

// Now returns the stated time or else that of the latest snapshot. It is zero if there is neither.
// Work that is remembered asks only when it must, since the time changes from call to call.
func (inv *Inventory) Now() time.Time {
	if inv.read != nil {
		inv.read.now = &inv.now
	}
	now := inv.now
	for _, s := range All[manifest.Snapshot](inv) {
		if inv.now.IsZero() && s.TakenAt.After(now) {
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
	s.mu.Lock()
	defer s.mu.Unlock()
	findings := new(Findings)
	inv := &Inventory{MaxPods: s.maxPods, Findings: findings, others: s.othersUpTo(top), memo: s.base.memo}
	inv.pods = s.podsUpTo(top, findings)
	inv.given = inv.pods
	for _, p := range inv.pods.warned() {
		p.warn(findings)
	}
	findings.Merge(&inv.others.findings)
	for _, w := range s.allWarnings() {
		findings.Warn(w.Code, "%s", w.Message)
	}
	if top == After {
		inv = inv.withoutDeleted(s.pods, readCustoms(layers(s.inherit(s.base.others.given, s.others), Before), new(Findings)))
	}
	return inv, findings.Err()
}

func (s *Store) podsUpTo(top Layer, findings *Findings) *podSet {
	own := newTable(s.podCount)
	for _, layer := range []Layer{After, Before, Overlay, Base} {
		for _, batch := range s.pods {
			for i := 0; i < len(batch) && batch[0].layer == layer && layer.within(top); i++ {
				p := &batch[i]
				if other := own.add(p.hash, p); other != nil && other.layer == layer && !p.same(other) {
					findings.Fault(clash("Pod "+p.Key(), p.origin, other.origin))
				}
			}
		}
	}
	if s.base.pods.count == 0 {
		return wholeSet(own)
	}
	pods := s.base.pods.changed(s.removedPods, own.pods)
	if pods.count > s.maxPods {
		findings.Fault(manifest.Fault{Problem: TooManyPods(s.maxPods)})
	}
	return pods
}

func (s *Store) othersUpTo(top Layer) *others {
	if len(s.others)+len(s.removed) == 0 {
		return s.base.others
	}
	o := &others{given: s.inherit(s.base.others.given, layers(s.others, top))}
	read := readCustoms(o.given, &o.findings)
	o.replicas = [2]int{sumReplicas(read, false), sumReplicas(read, true)}
	return o.take(distinct(read, func(a, b Entry) {
		if !a.Same(b) {
			o.findings.Fault(clash(manifest.Describe(a.Value), a.Origin, b.Origin))
		}
	}))
}

func layers(entries []Entry, top Layer) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.Layer.within(top) })
}

func (o *others) take(list []Entry) *others {
	o.list, o.byType = list, map[reflect.Type][]any{}
	for _, e := range list {
		object := e.listed()
		o.byType[reflect.TypeOf(object)] = append(o.byType[reflect.TypeOf(object)], object)
	}
	return o
}

// listed returns the value as All does, for which a provisioner is a NodePool.
func (e Entry) listed() any {
	if e.named.of == e.Value {
		return e.named.listed
	}
	if provisioner, ok := e.Value.(*manifest.Provisioner); ok {
		return &manifest.NodePool{Provisioner: *provisioner}
	}
	return e.Value
}

// With returns an inventory of other pods and objects. Of two of one kind and name, it takes the first.
func (inv *Inventory) With(pods []*Pod, entries []Entry) *Inventory {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.ID(), b.ID()) })
	entries = slices.CompactFunc(entries, func(a, b Entry) bool { return a.ID() == b.ID() })
	return &Inventory{MaxPods: inv.MaxPods, Findings: inv.Findings, given: inv.given, pods: wholeSet(tableOf(pods)), others: new(others).take(entries)}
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
		slices.DeleteFunc(slices.Clone(inv.Pods()), func(p *Pod) bool { return p.layer != After && wasPod[p] }),
		slices.DeleteFunc(slices.Clone(inv.Others()), func(e Entry) bool { return e.Layer != After && was[e.ID()] }),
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
	if e.named.of == e.Value {
		return e.named.id
	}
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
