package validate

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/value"
)

func (c *checker) controller(meta *metav1.ObjectMeta, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	c.metadata(meta)
	c.atLeast("spec.replicas", replicas, 0)
	before := len(c.faults)
	switch c.labelSelector("spec.selector", selector); {
	case selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		c.fail("spec.selector", missing)
	case len(c.faults) == before && !selects(selector, template.Labels):
		c.fail("spec.selector", "does not match spec.template.metadata.labels")
	}
	c.template("spec.template", template)
}

// selects applies a valid selector without building apimachinery's form of it.
func selects(selector *metav1.LabelSelector, labels map[string]string) bool {
	for key, want := range selector.MatchLabels {
		if value, found := labels[key]; !found || value != want {
			return false
		}
	}
	for _, e := range selector.MatchExpressions {
		value, found := labels[e.Key]
		holds := found && (len(e.Values) == 0 || slices.Contains(e.Values, value))
		if holds != (e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists) {
			return false
		}
	}
	return true
}

func (c *checker) template(path string, template *corev1.PodTemplateSpec) {
	c.in(path)
	c.labels("metadata.labels", template.Labels)
	c.podAnnotations("metadata.annotations", template.Annotations)
	c.podSpec(&template.Spec)
	if template.Spec.NodeName != "" {
		c.subdomain("spec.nodeName", template.Spec.NodeName)
	}
	c.out()
}

func (c *checker) statefulSet(set *appsv1.StatefulSet) {
	c.controller(&set.ObjectMeta, set.Spec.Replicas, set.Spec.Selector, &set.Spec.Template)
	if set.Spec.Ordinals != nil {
		c.atLeast("spec.ordinals.start", &set.Spec.Ordinals.Start, 0)
	}
	for i := range set.Spec.VolumeClaimTemplates {
		claim := &set.Spec.VolumeClaimTemplates[i]
		c.inItem("spec.volumeClaimTemplates", i)
		c.subdomain("metadata.name", claim.Name)
		c.claimSpec("spec", &claim.Spec)
		c.out()
	}
}

func (c *checker) job(job *batchv1.Job) {
	c.metadata(&job.ObjectMeta)
	c.atLeast("spec.parallelism", job.Spec.Parallelism, 0)
	c.atLeast("spec.completions", job.Spec.Completions, 0)
	c.labelSelector("spec.selector", job.Spec.Selector)
	c.template("spec.template", &job.Spec.Template)
	c.atLeast("status.succeeded", &job.Status.Succeeded, 0)
	if job.Spec.Scheduling != nil {
		c.warn(finding.CodeNotModelled, "spec.scheduling", "is not modelled, so pods that it has yet to create are planned one by one")
	}
}

func (c *checker) operated(o *manifest.Operated) {
	c.name(o.Meta.Namespace, o.Meta.Name)
	var names firstSeen[string]
	for i := range o.Sets {
		set := &o.Sets[i]
		if own := strings.TrimPrefix(set.Name, o.Meta.Name); own != "" && !isLabelValue(own[1:]) {
			c.fail(set.Path, "is of pods named "+finding.Quote(own[1:])+", and such a name "+labelValueRule)
			continue
		}
		if names.add(set.Name) >= 0 {
			c.fail(set.Path, "is of pods named "+finding.Quote(set.Name)+", as an earlier template is")
		}
		c.labelSelector("spec.selector", set.Selector)
		c.template(set.Path, &set.Template)
	}
}

func (c *checker) quota(quota *corev1.ResourceQuota) {
	c.name(quota.Namespace, quota.Name)
	before := c.mark()
	for name, q := range quota.Spec.Hard {
		if c.inKey("spec.hard", string(name)); q.Sign() < 0 {
			c.fail("", "is "+q.String()+", must be at least 0")
		}
		c.out()
	}
	c.sortSince(before)
	for _, scope := range quota.Spec.Scopes {
		oneOf(c, "spec.scopes", scope, quotaScopes...)
	}
	for i, e := range value.Of(quota.Spec.ScopeSelector).MatchExpressions {
		c.inItem("spec.scopeSelector.matchExpressions", i)
		oneOf(c, "scopeName", e.ScopeName, quotaScopes...)
		oneOf(c, "operator", e.Operator, corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn, corev1.ScopeSelectorOpExists,
			corev1.ScopeSelectorOpDoesNotExist)
		c.out()
	}
}

var quotaScopes = []corev1.ResourceQuotaScope{
	corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating, corev1.ResourceQuotaScopeBestEffort,
	corev1.ResourceQuotaScopeNotBestEffort, corev1.ResourceQuotaScopePriorityClass, corev1.ResourceQuotaScopeCrossNamespacePodAffinity,
	corev1.ResourceQuotaScopeVolumeAttributesClass,
}

func (c *checker) disruptionBudget(budget *policyv1.PodDisruptionBudget) {
	c.name(budget.Namespace, budget.Name)
	spec := &budget.Spec
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		c.fail("spec", "has both minAvailable and maxUnavailable, must have at most one")
	}
	c.countOrPercent("spec.minAvailable", spec.MinAvailable)
	c.countOrPercent("spec.maxUnavailable", spec.MaxUnavailable)
	c.labelSelector("spec.selector", spec.Selector)
	nilOrOneOf(c, "spec.unhealthyPodEvictionPolicy", spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget, policyv1.AlwaysAllow)
	c.atLeast("status.disruptionsAllowed", &budget.Status.DisruptionsAllowed, 0)
}

func (c *checker) countOrPercent(name string, value *intstr.IntOrString) {
	switch {
	case value == nil:
	case value.Type == intstr.Int:
		c.atLeast(name, &value.IntVal, 0)
	default:
		c.rule(name, value.StrVal, isPercent(value.StrVal), `must be a number, or a percentage from "0%" to "100%"`)
	}
}

func isPercent(s string) bool {
	number, found := strings.CutSuffix(s, "%")
	if !found {
		return false
	}
	n, err := strconv.ParseUint(number, 10, 8)
	return err == nil && n <= 100
}
