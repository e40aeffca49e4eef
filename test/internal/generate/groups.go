package generate

import (
	"strconv"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// addGroupRules may make a workload of that size a gang, or put it under a placement policy.
func (g *generator) addGroupRules(w *workload, size int) {
	if size == 0 {
		return
	}
	annotate := func(key, value string) { metav1.SetMetaDataAnnotation(&w.template.ObjectMeta, key, value) }
	if g.sometimes(Gangs, 30) {
		minimum := fields{"minMember": int64(size - g.between(0, size-1))}
		switch g.between(0, 2) {
		case 0:
			annotate("scheduling.k8s.io/group-name", w.name)
			g.add(custom("scheduling.volcano.sh/v1beta1", "PodGroup", w.namespace, w.name, minimum))
		case 1:
			w.template.Labels["scheduling.x-k8s.io/pod-group"] = w.name
			g.add(custom("scheduling.x-k8s.io/v1alpha1", "PodGroup", w.namespace, w.name, minimum))
		default:
			w.template.Labels["kueue.x-k8s.io/pod-group-name"] = w.name
			annotate("kueue.x-k8s.io/pod-group-total-count", strconv.Itoa(size))
		}
	}
	if g.sometimes(Policies, 25) {
		annotate("stowage.dev/policy", pick(g, "quorum", "store"))
		annotate("stowage.dev/policy-group", w.name)
		annotate("stowage.dev/policy-replicas", strconv.Itoa(size))
		if g.percent(50) {
			annotate("stowage.dev/policy-topology-key", zoneKey)
		}
	} else if len(g.hosts) > 0 && g.sometimes(Policies, 10) {
		annotate("stowage.dev/previous-node", pick(g, g.hosts...).node.Name)
	}
}

// addBudget may add a PodDisruptionBudget, with the status that its controller would give it.
func (g *generator) addBudget(w *workload) {
	var healthy int32
	for _, pod := range w.pods {
		if pod.Spec.NodeName != "" {
			healthy++
		}
	}
	if healthy == 0 || !g.sometimes(Budgets, 50) {
		return
	}
	allowed := min(healthy, pick[int32](g, 1, 0, 2))
	g.add(&policyv1.PodDisruptionBudget{
		TypeMeta:   typeMeta("policy/v1", "PodDisruptionBudget"),
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: w.name, Generation: 1},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: w.selector(), MinAvailable: new(intstr.FromInt32(healthy - allowed))},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, DisruptionsAllowed: allowed,
			CurrentHealthy: healthy, DesiredHealthy: healthy - allowed, ExpectedPods: int32(len(w.pods)),
		},
	})
}
