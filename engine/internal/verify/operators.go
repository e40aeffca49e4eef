package verify

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// scaled returns how many replicas an object has under its autoscaler, or else under the given bounds.
func (c *cluster) scaled(kind string, meta *metav1.ObjectMeta, stated *int32, running int, bounds *manifest.Autoscaler) int32 {
	for _, o := range c.in.operated {
		if kind == "Deployment" && o.Sets[0].Supersedes == meta.Name && o.Meta.Namespace == namespaceOf(meta.Namespace) {
			return 0
		}
	}
	var found *manifest.Autoscaler
	for _, a := range c.in.autoscalers {
		if a.TargetName == meta.Name && a.TargetKind == kind && a.Namespace == namespaceOf(meta.Namespace) && (found == nil || a.KEDA && !found.KEDA) {
			found = a
		}
	}
	switch a, replicas := cmp.Or(found, bounds), ptr.Deref(stated, 1); {
	case a == nil, a.Paused, replicas == 0 && !a.KEDA && a.Min > 0:
		return replicas
	case c.opts.AtMinimum:
		return a.Min
	case c.opts.AtMaximum:
		return a.Max
	default:
		return min(max(ptr.Deref(stated, int32(max(running, 1))), a.Min), a.Max)
	}
}

func alive(pods []*pod) int { return len(slices.DeleteFunc(slices.Clone(pods), (*pod).terminating)) }

// readOperated adds a controller for each set of an operator's object. It returns a test for the
// controllers that such an object works through, which then make no pods of their own.
func (c *cluster) readOperated() (through func(*metav1.ObjectMeta, *corev1.PodTemplateSpec) bool) {
	objects := slices.DeleteFunc(slices.Clone(c.in.operated), func(o *manifest.Operated) bool { return o.Kind == manifest.CronJobKind && !c.opts.CronJobs })
	parents := map[string]metav1.OwnerReference{}
	for _, rs := range c.in.replicaSets {
		parents["ReplicaSet/"+keyOf(rs.Namespace, rs.Name)] = ownerOf(&rs.ObjectMeta)
	}
	for _, job := range c.in.jobs {
		parents["Job/"+keyOf(job.Namespace, job.Name)] = ownerOf(&job.ObjectMeta)
	}
	for _, s := range c.in.statefulSets {
		parents["StatefulSet/"+keyOf(s.Namespace, s.Name)] = ownerOf(&s.ObjectMeta)
	}
	setOf := func(meta *metav1.ObjectMeta, own labels.Set) *manifest.PodSet {
		owner := ownerOf(meta)
		parent, given := parents[ownerKey(meta.Namespace, owner)]
		if !given && owner.Kind == "ReplicaSet" && own.Has("rollouts-pod-template-hash") {
			parent = metav1.OwnerReference{Kind: "Rollout", Name: withoutSuffix(owner.Name)}
		}
		for _, o := range objects {
			owned := owner.Kind == o.Kind && owner.Name == o.Meta.Name || parent.Kind == o.Kind && parent.Name == o.Meta.Name
			for i := 0; i < len(o.Sets) && o.Meta.Namespace == namespaceOf(meta.Namespace); i++ {
				if set := &o.Sets[i]; set.Labels != nil && labels.SelectorFromValidatedSet(set.Labels).Matches(own) ||
					owned && (len(o.Sets) == 1 || labels.SelectorFromValidatedSet(set.Template.Labels).Matches(own)) ||
					owner.Kind == "" && asSelector(set.Selector).Matches(own) {
					return set
				}
			}
		}
		return nil
	}
	members, succeeded := map[*manifest.PodSet][]*pod{}, map[*manifest.PodSet]int32{}
	for i := 0; i < len(c.pods) && len(objects) > 0; i++ {
		if p, set := c.pods[i], setOf(&c.pods[i].ObjectMeta, c.pods[i].Labels); p.Status.Phase == corev1.PodSucceeded {
			succeeded[set]++
		} else if set != nil && !p.finished() {
			members[set], p.workload, p.recreated, p.retired = append(members[set], p), set.Name, true, true
		}
	}
	for _, o := range objects {
		for i := range o.Sets {
			set, meta, kind := &o.Sets[i], o.Meta, o.Kind
			if !set.Scales {
				kind = ""
			}
			wanted := c.scaled(kind, &o.Meta, set.Replicas, alive(members[set])/int(max(1, set.Each)), set.Bounds) * set.Each
			if meta.Name = set.Name; o.Ends {
				wanted -= succeeded[set]
			}
			c.addController(o.Kind, &meta, &set.Template, wanted, members[set], anyRevision)
		}
	}
	return func(meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) bool {
		return len(meta.OwnerReferences) > 0 && setOf(meta, template.Labels) != nil
	}
}
