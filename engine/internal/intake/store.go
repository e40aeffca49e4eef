// Package intake gathers objects in any order and from any goroutine. It validates them, and keeps
// of a pod only what scheduling reads: what a fingerprint covers once for all like pods, and the
// rest for each.
package intake

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/validate"
)

// A Copy is a pod that differs from another only in name, node and age.
type Copy struct {
	Name, NodeName   string
	Created, Started int64 // in Unix seconds; 0 is as the original
}

// A Store gathers the objects of one input.
type Store struct {
	Findings // its faults
	maxPods  int
	keep     bool
	shapes   shapes
	base     *Frozen

	mu            sync.Mutex
	pods          [][]Pod
	podCount      int
	others        []Entry
	kept          []Entry
	warnings      []manifest.Warning
	objectFaults  []objectFault
	faultyObjects int
	removed       []ref
	removedPods   []podName
	digesters     []*digester // idle
}

// An Entry is an object with where it came from.
type Entry struct {
	manifest.Object
	Layer Layer

	named names
}

// names are those of one value, which an entry may since have replaced.
type names struct {
	of, listed any
	id         string
	ref        ref
}

func newEntry(o manifest.Object, layer Layer) Entry {
	e := Entry{Object: o, Layer: layer}
	e.named = names{o.Value, e.listed(), e.ID(), e.ref()}
	return e
}

// A Layer ranks objects: one replaces those of the same kind and name in the layers below.
type Layer uint8

// The layers. Before and After are the sides of a change, and an inventory holds at most one of them.
const (
	Base Layer = iota
	Overlay
	Before
	After
)

// within reports whether the layer's objects are in an inventory up to a top layer.
func (l Layer) within(top Layer) bool { return l <= Overlay || l == top }

// NewStore returns a store for up to maxPods pods. With keep, it also holds on to whole objects.
func NewStore(maxPods int, keep bool) *Store {
	return &Store{maxPods: maxPods, keep: keep, base: &Frozen{pods: wholeSet(newTable(0)), others: new(others)}}
}

// Pods returns at least the number of pods that a problem made from the store would hold, with or without autoscalers at their maximum.
func (s *Store) Pods(peak bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	replicas := s.base.others.replicas[map[bool]int{true: 1}[peak]]
	if len(s.others)+len(s.removed) > 0 {
		replicas = sumReplicas(readCustoms(s.inherit(s.base.others.given, s.others), new(Findings)), peak)
	}
	return s.base.pods.count + s.podCount + replicas
}

// Note records a warning of reading.
func (s *Store) Note(w manifest.Warning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, w)
}

// Holds reports whether any object is in the layer.
func (s *Store) Holds(layer Layer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.others, func(e Entry) bool { return e.Layer == layer }) ||
		slices.ContainsFunc(s.pods, func(batch []Pod) bool { return batch[0].layer == layer })
}

// An Intake adds objects to a store from one goroutine.
type Intake struct {
	store    *Store
	layer    Layer
	digester *digester
	checker  validate.PodChecker
	pods     []Pod
	others   []Entry
	kept     []Entry
	full     bool
}

// podBatch is how many pods an intake gathers before it hands them over and learns of the limit.
const podBatch = 1024

// Intake starts adding objects.
func (s *Store) Intake(layer Layer) *Intake {
	in := &Intake{store: s, layer: layer}
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.digesters) - 1; last >= 0 {
		in.digester, s.digesters = s.digesters[last], s.digesters[:last]
	} else {
		in.digester = newDigester(&s.shapes)
	}
	in.full = s.podCount > s.maxPods
	return in
}

// Full reports whether the store has passed its limit on pods, and so takes nothing more.
func (in *Intake) Full() bool { return in.full }

// Add validates an object and keeps what matters of it. Copies are for a pod.
func (in *Intake) Add(o manifest.Object, copies []Copy) {
	if in.full {
		return
	}
	if p, ok := o.Value.(*corev1.Pod); ok {
		in.addPod(o.Origin, p, copies)
		return
	}
	if len(copies) > 0 {
		in.store.Blame(o, []manifest.Fault{{Field: "copies", Problem: "are allowed only on a pod"}})
	}
	if in.blame(o, check(o, in.store.Note), nil) {
		return
	}
	if in.store.keep {
		in.kept = append(in.kept, Entry{Object: o, Layer: in.layer})
	}
	if node, ok := o.Value.(*corev1.Node); ok {
		o.Value = trimNode(node)
	}
	in.others = append(in.others, newEntry(o, in.layer))
}

// check validates an object other than a pod.
func check(o manifest.Object, warn func(manifest.Warning)) []manifest.Fault {
	faults, warnings := validate.Object(o.Value)
	if len(faults) > 0 {
		return faults
	}
	for _, w := range warnings {
		about := manifest.Describe(o.Value)
		warn(manifest.Warning{Code: w.Code, Message: about + ": " + w.Message, About: about})
	}
	return nil
}

func (in *Intake) addPod(origin manifest.Origin, whole *corev1.Pod, copies []Copy) {
	p, faults := in.digester.digest(whole)
	rest, warnings := in.checker.Rest(whole)
	faults = append(faults, rest...)
	if len(whole.Name) > 0 || whole.GenerateName == "" {
		faults = append(faults, validate.Name("metadata.name", whole.Name)...)
	} else {
		faults = append(faults, manifest.Fault{Field: "metadata.name",
			Problem: "is missing; a plan needs it to name the pod, so generateName will not do"})
	}
	if in.blame(manifest.Object{Origin: origin, Value: whole}, faults, copies) {
		return
	}
	if found := (podWarnings{append(warnings, p.Spec.warnings...), takesByDevices(&p, &whole.Status)}); len(found.pending) > 0 || found.devices {
		p.warnings = new(found)
	}
	p.origin, p.layer = origin, in.layer
	in.keepPod(p, whole)
	created, started := p.Created, p.Started
	for i, c := range copies {
		faults := validate.Name("name", c.Name)
		if c.NodeName != "" {
			faults = append(faults, validate.Name("node_name", c.NodeName)...)
		}
		if len(faults) > 0 {
			faults[0].Field = fmt.Sprintf("copies[%d].%s", i, faults[0].Field)
			in.store.Blame(manifest.Object{Origin: origin, Value: whole}, faults[:1])
			continue
		}
		p.Name, p.Node = c.Name, c.NodeName
		p.Created, p.Started = cmp.Or(c.Created, created), cmp.Or(c.Started, started)
		in.keepPod(p, whole)
		if in.full {
			return
		}
	}
}

func (in *Intake) keepPod(p Pod, whole *corev1.Pod) {
	if in.store.keep {
		if p.Name != whole.Name || p.Node != whole.Spec.NodeName {
			like := *whole
			like.Name, like.Spec.NodeName = p.Name, p.Node
			if like.CreationTimestamp.Unix() != p.Created {
				like.CreationTimestamp = metav1.Unix(p.Created, 0)
			}
			if p.Started != 0 {
				like.Status.StartTime = new(metav1.Unix(p.Started, 0))
			}
			whole = &like
		}
		in.kept = append(in.kept, Entry{Object: manifest.Object{Origin: p.origin, Value: whole}, Layer: in.layer})
	}
	p.hash = hashName(p.Namespace, p.Name)
	in.pods = append(in.pods, p)
	if len(in.pods) == podBatch {
		in.flush(p.origin)
		in.pods = make([]Pod, 0, podBatch)
	}
}

func (in *Intake) flush(origin manifest.Origin) {
	s := in.store
	s.mu.Lock()
	wasFull := s.podCount > s.maxPods
	if len(in.pods) > 0 {
		s.pods, s.podCount = append(s.pods, in.pods), s.podCount+len(in.pods)
	}
	in.full = s.podCount > s.maxPods
	s.others, s.kept = append(s.others, in.others...), append(s.kept, in.kept...)
	s.mu.Unlock()
	in.pods, in.others, in.kept = nil, nil, nil
	if in.full && !wasFull {
		s.Fault(manifest.Fault{Origin: manifest.Origin{Source: origin.Source}, Problem: TooManyPods(s.maxPods)})
	}
}

// Close hands over what was added.
func (in *Intake) Close() {
	var origin manifest.Origin
	if len(in.pods) > 0 {
		origin = in.pods[0].origin
	}
	in.flush(origin)
	in.store.mu.Lock()
	defer in.store.mu.Unlock()
	in.store.digesters = append(in.store.digesters, in.digester)
}

// TooManyPods words the fault of passing the limit.
func TooManyPods(limit int) string {
	return fmt.Sprintf("the input passes the limit of %d pods, copies and replicas included", limit)
}

// Objects returns the whole objects of a store that keeps them, with overlays applied.
func (s *Store) Objects() ([]manifest.Object, error) {
	if _, err := s.Inventory(Overlay); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []manifest.Object
	for _, e := range distinct(readCustoms(s.inherit(s.base.kept, layers(s.kept, Overlay)), new(Findings)), func(_, _ Entry) {}) {
		objects = append(objects, e.Object)
	}
	return objects, nil
}

// trimNode drops the bulk of a Node, above all its list of images.
func trimNode(n *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: n.Name, Labels: n.Labels, Annotations: n.Annotations,
			CreationTimestamp: n.CreationTimestamp, DeletionTimestamp: n.DeletionTimestamp,
		},
		Spec:   corev1.NodeSpec{ProviderID: n.Spec.ProviderID, Unschedulable: n.Spec.Unschedulable, Taints: n.Spec.Taints},
		Status: corev1.NodeStatus{Capacity: n.Status.Capacity, Allocatable: n.Status.Allocatable},
	}
	for _, c := range n.Status.Conditions {
		trimmed.Status.Conditions = append(trimmed.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
	}
	return trimmed
}
