package admit

import (
	"math"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A controller is a Deployment with its ReplicaSets, or a ReplicaSet, StatefulSet, Job or DaemonSet.
type controller struct {
	entry
	ownerKey
	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
	selector *metav1.LabelSelector
	children []*appsv1.ReplicaSet
	members  []*pod // those that have not finished; not gathered for a DaemonSet
}

type ownerKey struct {
	namespace, kind, name string
}

func (k ownerKey) String() string { return k.kind + "/" + k.namespace + "/" + k.name }

// matches reports whether a user's "name", "namespace/name" or "Kind/namespace/name" means this object.
func (k ownerKey) matches(reference string) bool {
	switch parts := strings.Split(reference, "/"); len(parts) {
	case 1:
		return k.namespace == corev1.NamespaceDefault && k.name == parts[0]
	case 2:
		return k.namespace == parts[0] && k.name == parts[1]
	case 3:
		return strings.EqualFold(k.kind, parts[0]) && k.namespace == parts[1] && k.name == parts[2]
	}
	return false
}

func newController(e entry) *controller {
	ctl := &controller{entry: e}
	switch o := e.Value.(type) {
	case *appsv1.Deployment:
		ctl.meta, ctl.template, ctl.selector = &o.ObjectMeta, &o.Spec.Template, o.Spec.Selector
	case *appsv1.ReplicaSet:
		ctl.meta, ctl.template, ctl.selector = &o.ObjectMeta, &o.Spec.Template, o.Spec.Selector
	case *appsv1.StatefulSet:
		ctl.meta, ctl.template, ctl.selector = &o.ObjectMeta, &o.Spec.Template, o.Spec.Selector
	case *appsv1.DaemonSet:
		ctl.meta, ctl.template, ctl.selector = &o.ObjectMeta, &o.Spec.Template, o.Spec.Selector
	case *batchv1.Job:
		ctl.meta, ctl.template, ctl.selector = &o.ObjectMeta, &o.Spec.Template, o.Spec.Selector
		if ctl.selector == nil {
			ctl.selector = &metav1.LabelSelector{MatchLabels: map[string]string{legacyJobNameLabel: o.Name}}
		}
	}
	ctl.ownerKey = ownerKey{namespaceOr(ctl.meta.Namespace), reflect.TypeOf(e.Value).Elem().Name(), ctl.meta.Name}
	return ctl
}

const (
	legacyJobNameLabel = "job-name"
	daemonSetKind      = "DaemonSet"
)

// owners says which controller a pod belongs to: the one that owns it or, for a pod without an
// owner, one whose selector matches it.
type owners struct {
	list    []*controller
	byKey   map[ownerKey]*controller // a Deployment also under its ReplicaSets' keys
	index   selectorIndex
	adopted map[labelled]*controller
}

type labelled struct {
	namespace string
	labels    *labelSet
}

func newOwners(entries []entry) *owners {
	o := &owners{byKey: map[ownerKey]*controller{}, adopted: map[labelled]*controller{}}
	var all []*controller
	for _, e := range entries {
		ctl := newController(e)
		all, o.byKey[ctl.ownerKey] = append(all, ctl), ctl
	}
	for _, ctl := range all {
		if set, ok := ctl.Value.(*appsv1.ReplicaSet); ok {
			if owner := ownerOf(ctl.meta); owner != nil && owner.Kind == "Deployment" {
				if parent := o.byKey[ownerKey{ctl.namespace, owner.Kind, owner.Name}]; parent != nil {
					parent.children, o.byKey[ctl.ownerKey] = append(parent.children, set), parent
					continue
				}
			}
		}
		o.list = append(o.list, ctl)
		o.index.add(podSelector{selectorTerm(ctl.selector, ctl.namespace)})
	}
	return o
}

func (o *owners) of(p *pod) *controller {
	if p.meta.ownerKind == "" {
		if !o.index.covers(p.namespace) {
			return nil
		}
		key := labelled{p.namespace, p.labels}
		ctl, known := o.adopted[key]
		if !known {
			if found := o.index.match(p.namespace, p.labels.values, nil); len(found) > 0 {
				ctl = o.list[found[0]]
			}
			o.adopted[key] = ctl
		}
		return ctl
	}
	ctl := o.byKey[ownerKey{p.namespace, p.meta.ownerKind, p.meta.ownerName}]
	if end := strings.LastIndexByte(p.meta.ownerName, '-'); ctl == nil && p.meta.ownerKind == "ReplicaSet" && end > 0 {
		// A ReplicaSet that is not in the input is known by its name, <deployment>-<hash>.
		return o.byKey[ownerKey{p.namespace, "Deployment", p.meta.ownerName[:end]}]
	}
	return ctl
}

// missing returns how many replicas the controller has yet to create.
func (ctl *controller) missing() int {
	alive := 0
	for _, p := range ctl.members {
		// A StatefulSet cannot replace a pod until its name is free.
		if !p.terminating || ctl.kind == "StatefulSet" {
			alive++
		}
	}
	return max(0, wantedReplicas(ctl.Value)-alive)
}

func remainingCompletions(job *batchv1.Job) int {
	ended := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
	switch {
	case ended, deref(job.Spec.Suspend), job.Spec.Completions == nil && job.Status.Succeeded > 0:
		return 0
	case job.Spec.Completions == nil:
		return math.MaxInt32
	}
	return max(0, int(*job.Spec.Completions)-int(job.Status.Succeeded))
}

// revision returns the label that marks pods of the controller's present template. Current is
// false if no pod can be of it, and key is empty if any may be.
func (ctl *controller) revision() (key, value string, current bool) {
	if set, ok := ctl.Value.(*appsv1.StatefulSet); ok && set.Status.UpdateRevision != "" {
		return appsv1.StatefulSetRevisionLabel, set.Status.UpdateRevision, true
	}
	for _, child := range ctl.children {
		if equality.Semantic.DeepEqual(child.Spec.Template.Spec, ctl.template.Spec) && (!current || deref(child.Spec.Replicas) > 0) {
			value, current = child.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey], true
		}
	}
	if value != "" {
		key = appsv1.DefaultDeploymentUniqueLabelKey
	}
	return key, value, current || len(ctl.children) == 0 && !ctl.overlay
}
