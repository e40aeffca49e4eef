package intake

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/validate"
	"github.com/stowage-project/stowage/internal/kinds"
)

// shapes holds one value for each distinct part of a pod, by fingerprint.
type shapes struct {
	specs  table[Spec]
	rules  table[corev1.PodSpec]
	labels table[LabelSet]
	metas  table[Meta]
}

type table[T any] struct {
	known[T]
	mu     sync.Mutex
	values map[string]*T
}

// intern returns the table's value for the key, and the key as a string that may be kept.
func (t *table[T]) intern(key []byte, build func(serial int) *T) (*T, string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[string]*T{}
	}
	text := string(key)
	value := cmp.Or(t.values[text], t.recent[text], t.most[text])
	if value == nil {
		value = build(len(t.most) + len(t.recent) + len(t.values))
		t.values[text] = value
	}
	return value, text
}

// A digester reduces pods on one goroutine. It validates and builds only parts that it has not
// seen, so a pod like an earlier one costs a fingerprint and three lookups, and no lock.
type digester struct {
	shared *shapes
	specs  map[string]*Spec
	labels map[string]*LabelSet
	metas  map[string]*Meta
	// Pods share one copy of each valid namespace and of each node's name, which later stays in the cache.
	namespaces, nodes stringSet
	print             fingerprint.Print
	rules             ruleFields
	annotation        map[string]string
	local             []string
	trusting          bool // its pods have been validated already
}

type stringSet struct {
	last string
	all  map[string]string
}

// share replaces a string with the set's copy, if there is one.
func (s *stringSet) share(text *string) bool {
	if *text != s.last {
		known, ok := s.all[*text]
		if !ok {
			return false
		}
		s.last = known
	}
	*text = s.last
	return true
}

func (s *stringSet) add(text string) {
	if s.all == nil {
		s.all = map[string]string{}
	}
	s.all[text] = text
}

func newDigester(shared *shapes) *digester {
	return &digester{
		shared: shared, specs: map[string]*Spec{}, labels: map[string]*LabelSet{}, metas: map[string]*Meta{},
		annotation: map[string]string{},
	}
}

// A Trusted reduces pods that are known to be valid, such as those made from a controller's template.
// Like pods that one Trusted reduces share their parts.
type Trusted struct{ digester *digester }

// NewTrusted returns a Trusted, for one goroutine.
func NewTrusted() Trusted {
	d := newDigester(&shapes{})
	d.trusting = true
	return Trusted{d}
}

// Digest reduces a pod.
func (t Trusted) Digest(whole *corev1.Pod) *Pod {
	p, _ := t.digester.digest(whole)
	return &p
}

func (d *digester) digest(whole *corev1.Pod) (Pod, []manifest.Fault) {
	p := Pod{
		Name: whole.Name, Namespace: NamespaceOr(whole.Namespace),
		Node: whole.Spec.NodeName, Nominated: whole.Status.NominatedNodeName,
		Created:   whole.CreationTimestamp.Unix(),
		Succeeded: whole.Status.Phase == corev1.PodSucceeded, Failed: whole.Status.Phase == corev1.PodFailed,
		Terminating: whole.DeletionTimestamp != nil, Unstarted: whole.Status.Phase == corev1.PodPending,
	}
	if whole.Status.StartTime != nil {
		p.Started = whole.Status.StartTime.Unix()
	}
	for i := range whole.Status.Conditions {
		if c := &whole.Status.Conditions[i]; c.Type == corev1.PodReady {
			p.Unready = c.Status != corev1.ConditionTrue
		}
	}
	for i := range whole.Spec.Volumes {
		if claim := whole.Spec.Volumes[i].PersistentVolumeClaim; claim != nil && !slices.Contains(p.Claims, claim.ClaimName) {
			p.Claims = append(p.Claims, claim.ClaimName)
		}
	}
	var faults []manifest.Fault
	if !d.namespaces.share(&p.Namespace) && !d.trusting {
		faults = validate.Namespace("metadata.namespace", whole.Namespace)
		if len(faults) == 0 {
			d.namespaces.add(p.Namespace)
		}
	}
	if p.Node != "" && !d.nodes.share(&p.Node) {
		d.nodes.add(p.Node)
	}
	p.Spec = d.spec(whole, &faults)
	p.Labels = d.labelSet(whole.Labels, &faults)
	p.Meta = d.meta(whole, &faults)
	return p, faults
}

func (d *digester) labelSet(labels map[string]string, faults *[]manifest.Fault) *LabelSet {
	d.print.Reset()
	d.print.Labels(labels)
	if known := d.labels[string(d.print.Bytes)]; known != nil {
		return known
	}
	if !d.trusting {
		if found := validate.Labels("metadata.labels", labels); len(found) > 0 {
			*faults = append(*faults, found...)
			return nil
		}
	}
	set, key := d.shared.labels.intern(d.print.Bytes, func(serial int) *LabelSet {
		set := NewLabelSet(labels)
		set.Serial = serial
		return set
	})
	d.labels[key] = set
	return set
}

func (d *digester) meta(whole *corev1.Pod, faults *[]manifest.Fault) *Meta {
	m := Meta{GenerateName: whole.GenerateName, Admitted: whole.UID != ""}
	if owner := OwnerOf(&whole.ObjectMeta); owner != nil {
		m.OwnerKind, m.OwnerName = owner.Kind, owner.Name
	}
	if len(d.annotation) > 0 {
		d.annotation = map[string]string{}
	}
	if len(whole.Annotations) > 0 {
		annotations := kinds.Pod.Fields().Part("metadata").Part("annotations")
		for key, value := range whole.Annotations {
			if annotations.ReadsKey(key) {
				d.annotation[key] = value
			}
		}
	}
	d.print.Reset()
	d.print.Text(m.OwnerKind, m.OwnerName, m.GenerateName)
	d.print.Flag(m.Admitted)
	d.print.Labels(d.annotation)
	d.local = d.local[:0]
	for i := range whole.Spec.Volumes {
		if v := &whole.Spec.Volumes[i]; v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory {
			d.local = append(d.local, v.Name)
		}
	}
	d.print.Text(d.local...)
	if known := d.metas[string(d.print.Bytes)]; known != nil {
		return known
	}
	if m.LocalVolumes = slices.Clone(d.local); len(d.annotation) > 0 {
		m.Annotations = d.annotation
		if found := validate.Annotations("metadata.annotations", m.Annotations); len(found) > 0 && !d.trusting {
			*faults = append(*faults, found...)
			return nil
		}
	}
	shared, key := d.shared.metas.intern(d.print.Bytes, func(int) *Meta { kept := m; return &kept })
	d.metas[key] = shared
	return shared
}

// OwnerOf returns the controlling owner or, as hand-written files often mark none, the first.
func OwnerOf(o *metav1.ObjectMeta) *metav1.OwnerReference {
	for i := range o.OwnerReferences {
		if owner := &o.OwnerReferences[i]; owner.Controller != nil && *owner.Controller {
			return owner
		}
	}
	if len(o.OwnerReferences) > 0 {
		return &o.OwnerReferences[0]
	}
	return nil
}

func (d *digester) spec(whole *corev1.Pod, faults *[]manifest.Fault) *Spec {
	d.print.Reset()
	d.print.Message(d.rules.take(&whole.Spec))
	rulesEnd := len(d.print.Bytes)
	printSize(&d.print, whole)
	if known := d.specs[string(d.print.Bytes)]; known != nil {
		return known
	}
	var warnings []manifest.Warning
	if !d.trusting {
		var found []manifest.Fault
		found, warnings = validate.PodShape(whole)
		if len(found) > 0 {
			*faults = append(*faults, found...)
			return nil
		}
	}
	s := &Spec{Resources: whole.Spec.Resources, Overhead: whole.Spec.Overhead, Held: heldResources(whole), warnings: warnings}
	s.Containers, s.InitContainers = trimContainers(whole.Spec.Containers), trimContainers(whole.Spec.InitContainers)
	s.Rules, _ = d.shared.rules.intern(d.print.Bytes[:rulesEnd], func(int) *corev1.PodSpec { return new(ruleFields).take(&whole.Spec) })
	s, key := d.shared.specs.intern(d.print.Bytes, func(serial int) *Spec { s.Serial = serial; return s })
	d.specs[key] = s
	return s
}
