package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A controller is a Deployment, ReplicaSet, StatefulSet, Job or operator's set of pods, with the replicas that it lacks.
type controller struct {
	kind, namespace, name string
	meta                  *metav1.ObjectMeta
	template              *corev1.PodTemplateSpec
	sample                *pod // the live pod that replicas copy, if there is one
	statefulSet           *appsv1.StatefulSet

	// A StatefulSet may lack more names than pods, when members outside its range still run.
	atLeast, atMost int
}

func (k *controller) String() string { return k.kind + "/" + k.namespace + "/" + k.name }

// membership finds a controller's unfinished pods: those it owns, and ownerless ones that it selects.
type membership struct {
	owned map[string][]*pod // by "Kind/namespace/name"
	loose *podIndex[*pod]
}

func ownerKey(namespace string, owner metav1.OwnerReference) string {
	return owner.Kind + "/" + keyOf(namespace, owner.Name)
}

func (c *cluster) newMembership() *membership {
	parents := map[string]metav1.OwnerReference{}
	for _, rs := range c.in.replicaSets {
		parents[keyOf(rs.Namespace, rs.Name)] = ownerOf(&rs.ObjectMeta)
	}
	m := &membership{owned: map[string][]*pod{}}
	var loose []*pod
	for _, p := range c.pods {
		owner := ownerOf(&p.ObjectMeta)
		p.workload = cmp.Or(owner.Name, p.Labels["app.kubernetes.io/name"], p.Labels["app"], p.Name)
		p.recreated = owner.Kind != ""
		if p.finished() {
			continue
		}
		if owner.Kind == "" {
			loose = append(loose, p)
			continue
		}
		m.owned[ownerKey(p.namespace, owner)] = append(m.owned[ownerKey(p.namespace, owner)], p)
		if owner.Kind != "ReplicaSet" {
			continue
		}
		parent, given := parents[keyOf(p.namespace, owner.Name)]
		if !given { // a Deployment names its ReplicaSets <name>-<hash>
			parent = metav1.OwnerReference{Kind: "Deployment", Name: withoutSuffix(owner.Name)}
		}
		if parent.Kind == "Deployment" && parent.Name != "" {
			p.workload = parent.Name
			m.owned[ownerKey(p.namespace, parent)] = append(m.owned[ownerKey(p.namespace, parent)], p)
		}
	}
	m.loose = newPodIndex(loose, func(p *pod) *pod { return p })
	return m
}

func withoutSuffix(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }

func (m *membership) of(kind string, meta *metav1.ObjectMeta, selector *metav1.LabelSelector) []*pod {
	owned := m.owned[kind+"/"+keyOf(meta.Namespace, meta.Name)]
	members := slices.Concat(owned, m.loose.find(namespaceOf(meta.Namespace), asSelector(selector)))
	for _, p := range members {
		p.workload, p.recreated, p.controller = meta.Name, true, meta
	}
	return members
}

func (c *cluster) readControllers() {
	members := c.newMembership()
	c.readDaemonSets(members)
	operated := c.readOperated()

	children := map[string][]*appsv1.ReplicaSet{}
	for _, d := range c.in.deployments {
		children["Deployment/"+keyOf(d.Namespace, d.Name)] = nil
	}
	for _, rs := range c.in.replicaSets {
		parent := ownerKey(rs.Namespace, ownerOf(&rs.ObjectMeta))
		if _, given := children[parent]; given {
			children[parent] = append(children[parent], rs)
			continue
		}
		if !operated(&rs.ObjectMeta, &rs.Spec.Template) {
			pods := members.of("ReplicaSet", &rs.ObjectMeta, rs.Spec.Selector)
			wanted := c.scaled("ReplicaSet", &rs.ObjectMeta, rs.Spec.Replicas, alive(pods), nil)
			c.addController("ReplicaSet", &rs.ObjectMeta, &rs.Spec.Template, wanted, pods, anyRevision)
		}
	}
	for _, d := range c.in.deployments {
		if !operated(&d.ObjectMeta, &d.Spec.Template) {
			template, current := currentRevision(d, children["Deployment/"+keyOf(d.Namespace, d.Name)])
			pods := members.of("Deployment", &d.ObjectMeta, d.Spec.Selector)
			c.addController("Deployment", &d.ObjectMeta, template, c.scaled("Deployment", &d.ObjectMeta, d.Spec.Replicas, alive(pods), nil), pods, current)
		}
	}
	for _, s := range c.in.statefulSets {
		if !operated(&s.ObjectMeta, &s.Spec.Template) {
			pods, scaled := members.of("StatefulSet", &s.ObjectMeta, s.Spec.Selector), *s
			scaled.Spec.Replicas = new(c.scaled("StatefulSet", &s.ObjectMeta, s.Spec.Replicas, len(pods), nil))
			c.addStatefulSet(&scaled, pods)
		}
	}
	for _, job := range c.in.jobs {
		if operated(&job.ObjectMeta, &job.Spec.Template) {
			continue
		}
		template := job.Spec.Template
		template.Labels = overlay(map[string]string{"job-name": job.Name, batchv1.JobNameLabel: job.Name}, template.Labels)
		selector := cmp.Or(job.Spec.Selector, &metav1.LabelSelector{MatchLabels: map[string]string{"job-name": job.Name}})
		c.addController("Job", &job.ObjectMeta, &template, jobWants(job), members.of("Job", &job.ObjectMeta, selector), anyRevision)
	}
}

func anyRevision(*pod) bool { return true }

func (c *cluster) addController(
	kind string, meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec, wanted int32, members []*pod, current func(*pod) bool,
) *controller {
	k := &controller{kind: kind, namespace: namespaceOf(meta.Namespace), name: meta.Name, meta: meta, template: template}
	c.controllers = append(c.controllers, k)
	missing := int(wanted)
	for _, p := range members {
		// A StatefulSet cannot replace a pod until its name is free.
		if !p.terminating() || kind == "StatefulSet" {
			missing--
		}
		if !p.terminating() && current(p) && (k.sample == nil || !p.CreationTimestamp.Before(&k.sample.CreationTimestamp)) {
			k.sample = p
		}
	}
	if c.injects(k, meta) {
		k.atLeast, k.atMost = max(0, missing), max(0, missing)
	}
	return k
}

func (c *cluster) injects(k *controller, meta *metav1.ObjectMeta) bool {
	skipped := slices.Contains(c.opts.SkipControllers, k.String()) || slices.Contains(c.opts.SkipControllers, keyOf(k.namespace, k.name))
	return !c.opts.NoInjection && !skipped && meta.DeletionTimestamp == nil
}

// currentRevision returns the template of a Deployment's next pod, and a test for pods made from it.
func currentRevision(d *appsv1.Deployment, replicaSets []*appsv1.ReplicaSet) (*corev1.PodTemplateSpec, func(*pod) bool) {
	for _, rs := range replicaSets {
		template := rs.Spec.Template
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		if equality.Semantic.DeepEqual(template.Spec, d.Spec.Template.Spec) && maps.Equal(template.Labels, d.Spec.Template.Labels) {
			return &rs.Spec.Template, func(p *pod) bool { return ownerOf(&p.ObjectMeta).Name == rs.Name }
		}
	}
	return &d.Spec.Template, func(*pod) bool { return len(replicaSets) == 0 }
}

func (c *cluster) addStatefulSet(s *appsv1.StatefulSet, members []*pod) {
	replicas := ptr.Deref(s.Spec.Replicas, 1)
	k := c.addController("StatefulSet", &s.ObjectMeta, &s.Spec.Template, replicas, members, func(p *pod) bool {
		return s.Status.UpdateRevision == "" || p.Labels[appsv1.StatefulSetRevisionLabel] == s.Status.UpdateRevision
	})
	k.statefulSet = s
	for _, p := range members {
		p.retired = !k.mayName(p.Name) || s.DeletionTimestamp != nil
		c.storage.expectClaims(p, s.Spec.VolumeClaimTemplates)
	}
	if !c.injects(k, &s.ObjectMeta) {
		return
	}
	k.atMost = 0
	for i := range int(replicas) {
		if p := c.podByKey[fmt.Sprintf("%s/%s-%d", k.namespace, k.name, k.firstOrdinal()+i)]; p == nil || p.finished() {
			k.atMost++
		}
	}
	k.atLeast = min(k.atLeast, k.atMost)
}

func (k *controller) firstOrdinal() int {
	if k.statefulSet.Spec.Ordinals == nil {
		return 0
	}
	return int(k.statefulSet.Spec.Ordinals.Start)
}

func jobWants(job *batchv1.Job) int32 {
	ended := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	switch {
	case ended, ptr.Deref(job.Spec.Suspend, false), job.Spec.Completions == nil && job.Status.Succeeded > 0:
		return 0
	case job.Spec.Completions == nil:
		return parallelism
	}
	return min(parallelism, *job.Spec.Completions-job.Status.Succeeded)
}

// mayName reports whether the controller could give a replica this name.
func (k *controller) mayName(name string) bool {
	suffix, ok := strings.CutPrefix(name, k.name+"-")
	if !ok || k.statefulSet == nil {
		return ok && suffix != ""
	}
	ordinal, err := strconv.Atoi(suffix)
	offset := ordinal - k.firstOrdinal()
	return err == nil && strconv.Itoa(ordinal) == suffix && offset >= 0 && offset < int(ptr.Deref(k.statefulSet.Spec.Replicas, 1))
}

// replica returns the pod that the controller would make under a name.
func (c *cluster) replica(k *controller, name string) *pod {
	obj := &corev1.Pod{Spec: k.template.Spec}
	obj.Labels, obj.Annotations = k.template.Labels, k.template.Annotations
	if k.sample != nil {
		obj.Spec, obj.Labels, obj.Annotations = k.sample.Spec, k.sample.Labels, k.sample.Annotations
	}
	obj.Namespace, obj.Name, obj.GenerateName, obj.Spec.NodeName = k.namespace, name, k.name+"-", ""
	var claimTemplates []corev1.PersistentVolumeClaim
	if k.statefulSet != nil {
		claimTemplates = k.statefulSet.Spec.VolumeClaimTemplates
		giveIdentity(obj, claimTemplates)
	}
	p := c.admission.admit(obj)
	p.workload, p.pinnedTo, p.controller, p.toCome = k.name, k.template.Spec.NodeName, k.meta, true
	if k.sample != nil {
		p.defaults = k.sample.defaults
	}
	c.storage.expectClaims(p, claimTemplates)
	return p
}

// giveIdentity sets the labels and claims that are a StatefulSet replica's own.
func giveIdentity(obj *corev1.Pod, claimTemplates []corev1.PersistentVolumeClaim) {
	obj.Labels = overlay(obj.Labels, map[string]string{
		appsv1.StatefulSetPodNameLabel: obj.Name,
		appsv1.PodIndexLabel:           strings.TrimPrefix(obj.Name, obj.GenerateName),
	})
	volumes := slices.Clone(obj.Spec.Volumes)
	for _, t := range claimTemplates {
		volumes = slices.DeleteFunc(volumes, func(v corev1.Volume) bool { return v.Name == t.Name })
		volumes = append(volumes, corev1.Volume{Name: t.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: t.Name + "-" + obj.Name},
		}})
	}
	obj.Spec.Volumes = volumes
}
