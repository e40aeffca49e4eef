package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// inject returns the replicas that controllers have yet to create.
func (c *gatherer) inject() []*intake.Pod {
	for _, reference := range c.options.SkipControllers {
		if !slices.ContainsFunc(c.owners.list, func(ctl *controller) bool { return ctl.matches(reference) }) {
			c.Warn(intake.WarnNoMatch, "no controller %q to skip", reference)
		}
	}
	if c.options.NoInjection {
		return nil
	}
	counts, total, dropped := make([]int, len(c.owners.list)), 0, 0
	for i, ctl := range c.owners.list {
		if slices.ContainsFunc(c.options.SkipControllers, ctl.matches) || c.rolls(ctl) && ctl.statefulSet() == nil && ctl.alive > 0 {
			continue
		}
		counts[i] = ctl.missing()
		if most := c.options.MaxInjected; most > 0 && total+counts[i] > most {
			dropped += total + counts[i] - most
			counts[i] = most - total
		}
		total += counts[i]
		if c.objects.PodCount()+total > c.objects.MaxPods {
			c.Blame(ctl.Object, []manifest.Fault{{Field: "spec", Problem: intake.TooManyPods(c.objects.MaxPods)}})
			return nil
		}
	}
	if dropped > 0 {
		c.Warn(intake.WarnInjectionCapped, "%d missing replicas are left out, beyond the cap of %d injected pods", dropped,
			c.options.MaxInjected)
	}
	made := make([][]*intake.Pod, len(counts))
	for i, ctl := range c.owners.list {
		if counts[i] > 0 {
			made[i] = c.replicas(ctl, counts[i])
		}
	}
	c.holdToQuotas(made)
	for i, pods := range made {
		if len(pods) > 0 {
			c.Injections = append(c.Injections, Injection{c.owners.list[i].String(), keysOf(pods)})
		}
	}
	return slices.Concat(made...)
}

func keysOf(pods []*intake.Pod) []string {
	keys := make([]string, len(pods))
	for i, p := range pods {
		keys[i] = p.Key()
	}
	return keys
}

// chargeNewPods counts against the quotas those pods of the input that have yet to be created, for the first time or again.
func (c *gatherer) chargeNewPods(pending []*intake.Pod) {
	if len(c.quotas) == 0 {
		return
	}
	for _, p := range slices.SortedFunc(slices.Values(pending), comparePods) {
		if !exists(p) || p.Node != "" {
			c.overQuota[p] = c.chargeOf(p).Take()
		}
	}
}

// holdToQuotas cuts off each controller's replicas where a quota refuses one. Controllers race for a quota, so they take turns.
func (c *gatherer) holdToQuotas(made [][]*intake.Pod) {
	var racing []int
	for i, ctl := range c.owners.list {
		if len(made[i]) > 0 && c.quotas[ctl.namespace] != nil {
			racing = append(racing, i)
		}
	}
	for turn := 0; len(racing) > 0; turn++ {
		racing = slices.DeleteFunc(racing, func(i int) bool {
			if why := c.chargeOf(made[i][turn]).Take(); why != "" {
				c.Warn(intake.WarnOverQuota, "%s will not create %d of its replicas: %s", c.owners.list[i], len(made[i])-turn, why)
				c.Uncreated, made[i] = append(c.Uncreated, Uncreated{made[i][turn:], why}), made[i][:turn]
			}
			return turn+1 >= len(made[i])
		})
	}
}

// replicas makes a controller's next n pods.
func (c *gatherer) replicas(ctl *controller, n int) []*intake.Pod {
	model := c.modelReplica(ctl)
	set, stateful := ctl.Value.(*appsv1.StatefulSet)
	prefix, number := ctl.name+"-new", c.lastReplica[ctl.namespace+"/"+ctl.name]+1
	if stateful {
		prefix, number = ctl.name+"-", int(value.Of(set.Spec.Ordinals).Start)
	}
	pods, made := make([]intake.Pod, n), make([]*intake.Pod, 0, n)
	for ; len(made) < n; number++ {
		name := prefix + strconv.Itoa(number)
		if taken := c.objects.Pod(ctl.namespace, name); taken != nil && (!stateful || !taken.Finished()) {
			continue
		}
		p := &pods[len(made)]
		*p = model
		p.Name = name
		if stateful {
			c.makeStateful(p, set, model.Name, number)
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
func (c *gatherer) modelReplica(ctl *controller) intake.Pod {
	key, hash, current := ctl.revision()
	if c.options.Revisions != nil && c.options.Revisions[ctl.String()].Reshapes {
		return c.revised(ctl)
	}
	var newest *intake.Pod
	for _, p := range c.members(ctl) {
		if current && (key == "" || p.Labels.Values[key] == hash) &&
			(newest == nil || cmp.Or(cmp.Compare(p.Created, newest.Created), comparePods(p, newest)) > 0) {
			newest = p
		}
	}
	if newest != nil {
		return anotherLike(newest, newest.Name)
	}
	labels := map[string]string{}
	if key != "" {
		labels[key] = hash
	}
	if ctl.kind == "Job" && ctl.set == nil {
		labels[legacyJobNameLabel], labels[batchv1.JobNameLabel] = ctl.name, ctl.name
	}
	maps.Copy(labels, ctl.template.Labels)
	return c.fromTemplate(ctl, labels, ctl.template.Spec)
}

func (c *gatherer) fromTemplate(ctl *controller, labels map[string]string, spec corev1.PodSpec) intake.Pod {
	spec.NodeName = ""
	p := c.templates.Digest(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: ctl.name, Namespace: ctl.namespace, GenerateName: ctl.name + "-", Labels: labels, Annotations: ctl.template.Annotations,
			OwnerReferences: []metav1.OwnerReference{{Kind: ctl.kind, Name: ctl.name}},
		},
		Spec: spec,
	})
	c.withAdded(ctl, p)
	return *p
}

// makeStateful gives a replica its own labels and claims in place of its model's.
func (c *gatherer) makeStateful(p *intake.Pod, set *appsv1.StatefulSet, modelName string, ordinal int) {
	labels := map[string]string{}
	maps.Copy(labels, p.Labels.Values)
	labels[appsv1.StatefulSetPodNameLabel], labels[appsv1.PodIndexLabel] = p.Name, strconv.Itoa(ordinal)
	p.Labels = intake.NewLabelSet(labels)
	p.Claims = slices.Clone(p.Claims)
	for i := range set.Spec.VolumeClaimTemplates {
		template := &set.Spec.VolumeClaimTemplates[i]
		shadowed := ""
		for _, v := range set.Spec.Template.Spec.Volumes {
			if v.Name == template.Name && v.PersistentVolumeClaim != nil {
				shadowed = v.PersistentVolumeClaim.ClaimName
			}
		}
		p.Claims = slices.DeleteFunc(p.Claims, func(name string) bool { return name == template.Name+"-"+modelName || name == shadowed })
		p.Claims = append(p.Claims, template.Name+"-"+p.Name)
		c.Promised[p.Namespace+"/"+template.Name+"-"+p.Name] = &template.Spec
	}
}

// anotherLike returns a pending pod like one of the input.
func anotherLike(p *intake.Pod, name string) intake.Pod {
	meta := *p.Meta
	meta.Admitted = meta.Admitted || p.Node != ""
	return intake.Pod{Name: name, Namespace: p.Namespace, Spec: p.Spec, Labels: p.Labels, Meta: &meta, Claims: p.Claims}
}
