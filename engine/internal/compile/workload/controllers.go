package workload

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A controller is a Deployment with its ReplicaSets; a ReplicaSet, StatefulSet, Job or DaemonSet; or one set of an operator's object.
type controller struct {
	intake.Entry
	ownerKey
	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
	selector *metav1.LabelSelector
	replicas *int32 // nil if it states no number
	set      *manifest.PodSet
	children []*appsv1.ReplicaSet

	// These are not worked out for a DaemonSet.
	loose  []*intake.Pod // its pods that are not settled, and have not finished
	shapes []*Shape      // of those that are
	alive  int           // the members that stand for a replica
	done   int           // pods that have succeeded, and are not made again
	wanted int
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

// object names the object that the controller is, or is a part of.
func (ctl *controller) object() ownerKey { return ownerKey{ctl.namespace, ctl.kind, ctl.meta.Name} }

// controllersOf returns none for an object that makes no pods.
func controllersOf(e *intake.Entry, cronJobs bool) (all []*controller) {
	add := func(meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec, selector *metav1.LabelSelector) *controller {
		ctl := &controller{Entry: *e, meta: meta, template: template, selector: selector, replicas: intake.StatedReplicas(e.Value)}
		ctl.ownerKey, all = ownerKey{intake.NamespaceOr(meta.Namespace), reflect.TypeOf(e.Value).Elem().Name(), meta.Name}, append(all, ctl)
		return ctl
	}
	switch o := e.Value.(type) {
	case *appsv1.Deployment:
		add(&o.ObjectMeta, &o.Spec.Template, o.Spec.Selector)
	case *appsv1.ReplicaSet:
		add(&o.ObjectMeta, &o.Spec.Template, o.Spec.Selector)
	case *appsv1.StatefulSet:
		add(&o.ObjectMeta, &o.Spec.Template, o.Spec.Selector)
	case *appsv1.DaemonSet:
		add(&o.ObjectMeta, &o.Spec.Template, o.Spec.Selector)
	case *batchv1.Job:
		add(&o.ObjectMeta, &o.Spec.Template, cmp.Or(o.Spec.Selector, &metav1.LabelSelector{MatchLabels: map[string]string{legacyJobNameLabel: o.Name}}))
	case *manifest.Operated:
		for i := 0; i < len(o.Sets) && (o.Kind != manifest.CronJobKind || cronJobs); i++ {
			set := &o.Sets[i]
			ctl := add(&o.Meta, &set.Template, set.Selector)
			ctl.kind, ctl.name, ctl.replicas, ctl.set = o.Kind, set.Name, set.Replicas, set
		}
	}
	return all
}

const (
	legacyJobNameLabel = "job-name"
	daemonSetKind      = "DaemonSet"
)

func (ctl *controller) statefulSet() *appsv1.StatefulSet {
	set, _ := ctl.Value.(*appsv1.StatefulSet)
	return set
}

func (ctl *controller) admit(p *intake.Pod) {
	if o, operated := ctl.Value.(*manifest.Operated); p.Succeeded && operated && o.Ends {
		ctl.done++
	} else if !p.Finished() {
		ctl.loose = append(ctl.loose, p)
		ctl.countAlive(p.Terminating, 1)
	}
}

func (ctl *controller) countAlive(terminating bool, pods int) {
	// A StatefulSet cannot replace a pod until its name is free.
	if !terminating || ctl.statefulSet() != nil {
		ctl.alive += pods
	}
}

// members lists a controller's pods that have not finished.
func (c *gatherer) members(ctl *controller) []*intake.Pod {
	pods := slices.Clone(ctl.loose)
	for _, shape := range ctl.shapes {
		for site, i := range c.RunningOf(shape) {
			if !c.cluster.Hosts[site].Down { // those are loose
				pods = append(pods, c.Running[site][i].Pod.Pod)
			}
		}
	}
	return pods
}

// missing returns how many replicas the controller has yet to create.
func (ctl *controller) missing() int { return max(0, ctl.wanted-ctl.alive-ctl.done) }

// hashLabel returns the label by which the controller tells its templates' pods apart.
func (ctl *controller) hashLabel() string {
	switch {
	case ctl.statefulSet() != nil:
		return appsv1.StatefulSetRevisionLabel
	case ctl.set != nil:
		return intake.ArgoHashLabel
	}
	return appsv1.DefaultDeploymentUniqueLabelKey
}

// revision returns the label that marks pods of the controller's present template. Current is
// false if no pod can be of it, and key is empty if any may be.
func (ctl *controller) revision() (key, hash string, current bool) {
	if set := ctl.statefulSet(); set != nil && set.Status.UpdateRevision != "" {
		return ctl.hashLabel(), set.Status.UpdateRevision, true
	}
	for _, child := range ctl.children {
		if equality.Semantic.DeepEqual(child.Spec.Template.Spec, ctl.template.Spec) && (!current || value.Of(child.Spec.Replicas) > 0) {
			hash, current = child.Spec.Template.Labels[ctl.hashLabel()], true
		}
	}
	if hash != "" {
		key = ctl.hashLabel()
	}
	// A side of a change, like an operator's object, lacks the defaults that a ReplicaSet's template has got.
	return key, hash, current || ctl.Layer >= intake.Before || ctl.Layer == intake.Base && (len(ctl.children) == 0 || ctl.set != nil)
}

// ordinalOf returns a StatefulSet's pod's place among its replicas. It is negative for any other pod.
func (ctl *controller) ordinalOf(p *intake.Pod) int {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(p.Name, ctl.name+"-"))
	if err != nil || ctl.statefulSet() == nil {
		return -1
	}
	return ordinal - int(value.Of(ctl.statefulSet().Spec.Ordinals).Start)
}
