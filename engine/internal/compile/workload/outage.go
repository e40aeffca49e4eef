package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// warnOfDelay tells of a pod on a failed node that Kubernetes does not replace by itself. The plan takes it to be gone.
func (c *gatherer) warnOfDelay(p *intake.Pod) {
	const remedy = "; the plan holds once that node is deleted, or tainted node.kubernetes.io/out-of-service"
	rules, name := p.Spec.Rules, p.Namespace+"/"+c.ownerOf(p).name
	affinity := value.Of(rules.Affinity)
	terms := slices.Concat(value.Of(affinity.PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution,
		value.Of(affinity.PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution)
	switch owner := c.ownerOf(p); {
	case owner.kind == "":
		c.Warn(intake.WarnNotReplaced, "%s/%s has no controller, so someone must create it again after a failure", p.Namespace, p.Workload())
	case slices.ContainsFunc(rules.Tolerations, outlastsNode):
		c.Warn(intake.WarnNotReplaced, "%s tolerates an unreachable node for ever, so its pod there is not replaced until that node is deleted", name)
	case owner.kind == "StatefulSet":
		c.Warn(intake.WarnNotReplaced, "StatefulSet %s does not replace a pod while its node is unreachable%s", name, remedy)
	case slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return t.TopologyKey != corev1.LabelHostname }):
		c.Warn(intake.WarnNotReplaced, "the pod affinity or anti-affinity of %s still counts its pods on an unreachable node%s", name, remedy)
	}
}

func outlastsNode(t corev1.Toleration) bool {
	return t.TolerationSeconds == nil && (t.Key == "" || t.Key == corev1.TaintNodeUnreachable) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute)
}
