package admit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// inject returns the replicas that controllers have yet to create.
func (c *compiler) inject() []*pod {
	for _, reference := range c.options.SkipControllers {
		if !slices.ContainsFunc(c.owners.list, func(ctl *controller) bool { return ctl.matches(reference) }) {
			c.Warn(warnNoMatch, "no controller %q to skip", reference)
		}
	}
	if c.options.NoInjection {
		return nil
	}
	counts, total, dropped := make([]int, len(c.owners.list)), 0, 0
	for i, ctl := range c.owners.list {
		if slices.ContainsFunc(c.options.SkipControllers, ctl.matches) {
			continue
		}
		counts[i] = ctl.missing()
		if most := c.options.MaxInjected; most > 0 && total+counts[i] > most {
			dropped += total + counts[i] - most
			counts[i] = most - total
		}
		if total += counts[i]; len(c.pods)+total > c.maxPods {
			c.blame(ctl.Object, []manifest.Fault{{Field: "spec", Problem: tooManyPods(c.maxPods)}})
			return nil
		}
	}
	if dropped > 0 {
		c.Warn(warnInjectionCapped, "%d missing replicas are left out, beyond the cap of %d injected pods", dropped, c.options.MaxInjected)
	}
	injected := make([]*pod, 0, total)
	for i, ctl := range c.owners.list {
		if counts[i] == 0 {
			continue
		}
		injection := Injection{Controller: ctl.String()}
		for _, p := range c.replicas(ctl, counts[i]) {
			injected, injection.Pods = append(injected, p), append(injection.Pods, p.key())
		}
		c.result.Injections = append(c.result.Injections, injection)
	}
	return injected
}

// replicas makes a controller's next n pods.
func (c *compiler) replicas(ctl *controller, n int) []*pod {
	model := c.modelReplica(ctl)
	set, stateful := ctl.Value.(*appsv1.StatefulSet)
	prefix, number := ctl.name+"-new", c.lastReplica[ctl.namespace+"/"+ctl.name]+1
	if stateful {
		prefix, number = ctl.name+"-", int(deref(set.Spec.Ordinals).Start)
	}
	pods, made := make([]pod, n), make([]*pod, 0, n)
	for ; len(made) < n; number++ {
		name := prefix + strconv.Itoa(number)
		if taken := c.pod(ctl.namespace, name); taken != nil && (!stateful || !taken.finished()) {
			continue
		}
		p := &pods[len(made)]
		*p = model
		if p.name = name; stateful {
			c.makeStateful(p, set, model.name, number)
		} else {
			c.lastReplica[ctl.namespace+"/"+ctl.name] = number // controllers of two kinds may share a name
		}
		if node := ctl.template.Spec.NodeName; node != "" {
			c.boundTo[p] = node
		}
		made = append(made, p)
	}
	return made
}

// modelReplica returns what the controller's next pod will be like. A live pod is the better
// model, since it shows what admission webhooks add to the template.
func (c *compiler) modelReplica(ctl *controller) pod {
	key, value, current := ctl.revision()
	var newest *pod
	for _, p := range ctl.members {
		if current && (key == "" || p.labels.values[key] == value) &&
			(newest == nil || cmp.Or(cmp.Compare(p.created, newest.created), comparePods(p, newest)) > 0) {
			newest = p
		}
	}
	if newest != nil {
		like := *newest.meta
		like.admitted = like.admitted || newest.node != ""
		return pod{name: newest.name, namespace: newest.namespace, spec: newest.spec, labels: newest.labels, meta: &like, claims: newest.claims}
	}
	labels := map[string]string{}
	if key != "" {
		labels[key] = value
	}
	if ctl.kind == "Job" {
		labels[legacyJobNameLabel], labels[batchv1.JobNameLabel] = ctl.name, ctl.name
	}
	maps.Copy(labels, ctl.template.Labels)
	return c.fromTemplate(ctl, labels, ctl.template.Spec)
}

func (c *compiler) fromTemplate(ctl *controller, labels map[string]string, spec corev1.PodSpec) pod {
	spec.NodeName = ""
	p, _ := c.templates.digest(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: ctl.name, Namespace: ctl.namespace, GenerateName: ctl.name + "-", Labels: labels, Annotations: ctl.template.Annotations,
			OwnerReferences: []metav1.OwnerReference{{Kind: ctl.kind, Name: ctl.name}},
		},
		Spec: spec,
	})
	return p
}

// makeStateful gives a replica its own labels and claims in place of its model's.
func (c *compiler) makeStateful(p *pod, set *appsv1.StatefulSet, modelName string, ordinal int) {
	labels := map[string]string{}
	maps.Copy(labels, p.labels.values)
	labels[appsv1.StatefulSetPodNameLabel], labels[appsv1.PodIndexLabel] = p.name, strconv.Itoa(ordinal)
	p.labels = newLabelSet(labels)
	p.claims = slices.Clone(p.claims)
	for i := range set.Spec.VolumeClaimTemplates {
		template := &set.Spec.VolumeClaimTemplates[i]
		shadowed := ""
		for _, v := range set.Spec.Template.Spec.Volumes {
			if v.Name == template.Name && v.PersistentVolumeClaim != nil {
				shadowed = v.PersistentVolumeClaim.ClaimName
			}
		}
		p.claims = slices.DeleteFunc(p.claims, func(name string) bool { return name == template.Name+"-"+modelName || name == shadowed })
		p.claims = append(p.claims, template.Name+"-"+p.name)
		c.storage.promise(p.namespace+"/"+template.Name+"-"+p.name, &template.Spec)
	}
}

// withOneMore finds the pending pod that Options.OneMore stands for, and makes it if need be.
func (c *compiler) withOneMore(pending []*pod) []*pod {
	slices.SortFunc(pending, comparePods)
	at := slices.IndexFunc(pending, func(p *pod) bool { return ownerKey{p.namespace, "Pod", p.name}.matches(c.options.OneMore) })
	for _, ctl := range c.owners.list {
		if at >= 0 || ctl.kind == daemonSetKind || !ctl.matches(c.options.OneMore) {
			continue
		}
		if at = slices.IndexFunc(pending, func(p *pod) bool { return c.owners.of(p) == ctl }); at < 0 {
			at, pending = len(pending), append(pending, c.replicas(ctl, 1)...)
		}
	}
	if at >= 0 {
		c.result.OneMore = pending[at].key()
	}
	return pending
}

// spare returns a pod of the shape that a Spare asks for, or nil if it names nothing in the input.
func (c *compiler) spare(s Spare) (p *pod, like string) {
	if s.Like == "" {
		made := digestAlone(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "spare", UID: "spare"}, // with a UID, no LimitRange adds to it
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: s.Requests}}}},
		})
		return &made, ""
	}
	for _, ctl := range c.owners.list {
		if ctl.kind != daemonSetKind && ctl.matches(s.Like) {
			// No ordinal will do for all replicas: claims left from a scale-down would speak for the rest.
			replica := c.modelReplica(ctl)
			modelName := replica.name
			if replica.name = ctl.name + "-spare"; ctl.template.Spec.NodeName != "" {
				c.boundTo[&replica] = ctl.template.Spec.NodeName
			}
			if set, ok := ctl.Value.(*appsv1.StatefulSet); ok {
				c.makeStateful(&replica, set, modelName, wantedReplicas(set))
			}
			return &replica, ctl.String()
		}
	}
	for _, p := range c.pods {
		if key := (ownerKey{p.namespace, "Pod", p.name}); strings.HasSuffix(s.Like, p.name) && key.matches(s.Like) {
			like := *p.meta
			like.admitted = like.admitted || p.node != ""
			return &pod{name: p.name + "-spare", namespace: p.namespace, spec: p.spec, labels: p.labels, meta: &like, claims: p.claims}, key.String()
		}
	}
	return nil, ""
}
