package workload

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A quota is a ResourceQuota, with what is left of each of its caps.
type quota struct {
	*corev1.ResourceQuota
	caps []quotaCap // in order of name
}

type quotaCap struct {
	of   *quota
	name corev1.ResourceName
	left int64
}

// A Charge is what one pod takes of its namespace's quotas.
type Charge struct {
	draws   []quotaDraw
	refusal string // why no quota is large enough
}

type quotaDraw struct {
	*quotaCap
	amount int64
}

// Fits returns how many such pods the quotas have room for, and why not one more.
func (ch Charge) Fits() (pods int, why string) {
	if ch.refusal != "" {
		return 0, ch.refusal
	}
	pods, tightest := math.MaxInt, quotaDraw{}
	for _, d := range ch.draws {
		if n := int(max(0, d.left) / d.amount); n < pods {
			pods, tightest = n, d
		}
	}
	if tightest.quotaCap == nil {
		return pods, ""
	}
	name := unitOf(tightest.name)
	left, needed := model.Quantity(string(name), max(0, tightest.left)%tightest.amount), model.Quantity(string(name), tightest.amount)
	return pods, fmt.Sprintf("ResourceQuota %s has %s left of its %s of %s, and a pod takes %s; raise the quota",
		intake.Key(tightest.of.Namespace, tightest.of.Name), &left, tightest.name, new(tightest.of.Spec.Hard[tightest.name]), &needed)
}

// Overdrawn says why a pod that is counted already could not be created again in its own place.
func (ch Charge) Overdrawn() string {
	ch.Add(-1)
	defer ch.Add(1)
	if pods, why := ch.Fits(); pods == 0 {
		return why
	}
	return ""
}

// Take counts one more pod against the quotas, or says why the API server would refuse it.
func (ch Charge) Take() (refusal string) {
	if ch.refusal != "" || slices.ContainsFunc(ch.draws, func(d quotaDraw) bool { return d.amount > d.left }) {
		_, refusal = ch.Fits()
		return refusal
	}
	ch.Add(1)
	return ""
}

// Add counts pods against the quotas, or out of them, without checking.
func (ch Charge) Add(pods int64) {
	for _, d := range ch.draws {
		d.left = max(-model.Huge, min(model.Huge, d.left-pods*d.amount))
	}
}

// unitOf returns the resource that a cap is counted in.
func unitOf(name corev1.ResourceName) corev1.ResourceName {
	if strings.HasSuffix(string(name), string(corev1.ResourceRequestsStorage)) {
		return corev1.ResourceEphemeralStorage
	}
	return corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), "requests."), "limits."))
}

func (c *gatherer) listQuotas() {
	c.quotas = map[string][]*quota{}
	for _, object := range intake.All[corev1.ResourceQuota](c.objects) {
		q, namespace := &quota{ResourceQuota: object}, intake.NamespaceOr(object.Namespace)
		for _, name := range slices.Sorted(maps.Keys(object.Spec.Hard)) {
			q.caps = append(q.caps, quotaCap{of: q, name: name})
		}
		c.quotas[namespace] = append(c.quotas[namespace], q)
	}
}

// readQuotas takes from each quota what exists. Its status may know of more than the input holds.
// That goes through all pods, so it waits until some pod is to be charged.
func (c *gatherer) readQuotas() {
	if c.quotasRead {
		return
	}
	c.quotasRead = true
	var all []*quotaCap
	for _, quotas := range c.quotas {
		for _, q := range quotas {
			for i := range q.caps {
				all = append(all, &q.caps[i])
			}
		}
	}
	c.claims = intake.Keyed(c.objects, func(o *corev1.PersistentVolumeClaim) string { return intake.Key(o.Namespace, o.Name) })
	takeAll := func(pods []*intake.Pod, counts func(*intake.Pod) bool) {
		for _, p := range pods {
			if c.quotas[p.Namespace] != nil && exists(p) && !p.Finished() && counts(p) {
				c.podCharge(p).Add(1)
			}
		}
		for _, claim := range c.claims {
			c.claimCharge(intake.NamespaceOr(claim.Namespace), &claim.Spec).Add(1)
		}
	}
	takeAll(c.objects.Given(), func(*intake.Pod) bool { return true })
	for _, bound := range all {
		unit := unitOf(bound.name)
		unseen := max(0, model.Amount(unit, bound.of.Status.Used[bound.name])+bound.left)
		bound.left = model.Amount(unit, bound.of.Spec.Hard[bound.name]) - unseen
	}
	takeAll(c.objects.Pods(), func(p *intake.Pod) bool {
		return !c.cluster.ByName[p.Node].Vacated() && (!p.Terminating || returns(p, c.owners.of(p)))
	})
}

// exists reports whether the API server has let the pod in already.
func exists(p *intake.Pod) bool { return p.Meta.Admitted || p.Node != "" || p.Unstarted }

// chargeOf returns what creating a pod takes, with the claims that come with it.
func (c *gatherer) chargeOf(p *intake.Pod) Charge {
	if c.quotas[p.Namespace] == nil {
		return Charge{}
	}
	ch := c.podCharge(p)
	for _, name := range p.Claims {
		if key := p.Namespace + "/" + name; c.Promised[key] != nil && c.claims[key] == nil {
			ch.draws = slices.Clone(ch.draws)
			for _, more := range c.claimCharge(p.Namespace, c.Promised[key]).draws {
				if at := slices.IndexFunc(ch.draws, func(d quotaDraw) bool { return d.quotaCap == more.quotaCap }); at >= 0 {
					ch.draws[at].amount = min(model.Huge, ch.draws[at].amount+more.amount)
				} else {
					ch.draws = append(ch.draws, more)
				}
			}
		}
	}
	return ch
}

func (ch *Charge) draw(q *quota, usage corev1.ResourceList) {
	for i := range q.caps {
		if amount := model.Amount(unitOf(q.caps[i].name), usage[q.caps[i].name]); amount > 0 {
			ch.draws = append(ch.draws, quotaDraw{&q.caps[i], amount})
		}
	}
}

var one = model.Quantity("", 1)

func (c *gatherer) claimCharge(namespace string, spec *corev1.PersistentVolumeClaimSpec) (ch Charge) {
	usage := corev1.ResourceList{"count/persistentvolumeclaims": one}
	for _, prefix := range []corev1.ResourceName{"", corev1.ResourceName(value.Of(spec.StorageClassName)) + ".storageclass.storage.k8s.io/"} {
		usage[prefix+corev1.ResourcePersistentVolumeClaims], usage[prefix+corev1.ResourceRequestsStorage] = one, *spec.Resources.Requests.Storage()
	}
	for _, q := range c.quotas[namespace] {
		if len(scopesOf(q)) == 0 {
			ch.draw(q, usage)
		}
	}
	return ch
}

func (c *gatherer) podCharge(p *intake.Pod) Charge {
	if c.quotas[p.Namespace] == nil {
		return Charge{}
	}
	c.readQuotas()
	key := sizeKey{spec: p.Spec, namespace: p.Namespace, held: exists(p)}
	ch, known := c.charges[key]
	if known {
		return ch
	}
	var ranges []*corev1.LimitRange
	if !exists(p) {
		ranges = c.limitRanges[p.Namespace]
	}
	size, whole := c.sizeOf(p, false), defaulted(p.Spec, ranges)
	whole.Spec.Overhead = c.overheadOf(p)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, q := range size.List {
		if usage["requests."+name] = q; !strings.Contains(string(name), "/") {
			usage[name] = q
		}
	}
	for name, q := range helpers.PodLimits(whole, helpers.PodResourcesOptions{}) {
		usage["limits."+name] = q
	}
	for _, q := range c.quotas[p.Namespace] {
		if !slices.ContainsFunc(scopesOf(q), func(s corev1.ScopedResourceSelectorRequirement) bool { return !c.inScope(s, p, size) }) {
			if ch.draw(q, usage); ch.refusal == "" {
				ch.refusal = unstated(q, whole)
			}
		}
	}
	c.charges[key] = ch
	return ch
}

// unstated applies the rule that a quota on cpu or memory makes every container state its own.
func unstated(q *quota, whole *corev1.Pod) string {
	for _, bound := range q.caps {
		name := unitOf(bound.name)
		if whole.Spec.Resources != nil || name != corev1.ResourceCPU && name != corev1.ResourceMemory {
			continue
		}
		for _, container := range slices.Concat(whole.Spec.Containers, whole.Spec.InitContainers) {
			stated := container.Resources.Requests
			if strings.HasPrefix(string(bound.name), "limits.") {
				stated = container.Resources.Limits
			}
			if _, ok := stated[name]; !ok {
				return fmt.Sprintf("ResourceQuota %s caps %s, which container %s does not state; state it, or give a default in a LimitRange",
					intake.Key(q.Namespace, q.Name), bound.name, container.Name)
			}
		}
	}
	return ""
}

func scopesOf(q *quota) []corev1.ScopedResourceSelectorRequirement {
	scopes := slices.Clip(value.Of(q.Spec.ScopeSelector).MatchExpressions)
	for _, scope := range q.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	return scopes
}

func (c *gatherer) inScope(s corev1.ScopedResourceSelectorRequirement, p *intake.Pod, size *Size) bool {
	switch rules := p.Spec.Rules; s.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (rules.ActiveDeadlineSeconds != nil) == (s.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return size.BestEffort == (s.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := c.priorityClassOf(rules)
		named := class != "" && (len(s.Values) == 0 || slices.Contains(s.Values, class))
		return named == (s.Operator == corev1.ScopeSelectorOpIn || s.Operator == corev1.ScopeSelectorOpExists)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(value.Of(rules.Affinity))
	}
	return false
}

func crossesNamespaces(a corev1.Affinity) bool {
	seeks, shuns := value.Of(a.PodAffinity), value.Of(a.PodAntiAffinity)
	terms := slices.Concat(seeks.RequiredDuringSchedulingIgnoredDuringExecution, shuns.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, t := range slices.Concat(seeks.PreferredDuringSchedulingIgnoredDuringExecution, shuns.PreferredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, t.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil })
}
