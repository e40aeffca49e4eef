package verify

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// checkQuotas holds the pods that the plan places, and that have yet to be created, to their namespaces' quotas.
func (l *layout) checkQuotas(r *Report) {
	for _, q := range l.in.quotas {
		there, added := corev1.ResourceList{}, corev1.ResourceList{}
		for _, p := range l.pods {
			if p.exists() && !p.finished() && !p.terminating() {
				l.charge(there, q, p)
			}
		}
		for _, h := range l.hosts {
			for _, p := range h.planned {
				if !p.exists() {
					l.charge(added, q, p)
				}
			}
		}
		for _, name := range amountsOf(q.Spec.Hard).names() {
			total := there[name]
			if total.Add(added[name]); !new(added[name]).IsZero() && total.Cmp(q.Spec.Hard[name]) > 0 {
				r.add(RuleAdmission, "the plan's pods bring %s to %s, past ResourceQuota %s", name, &total, keyOf(q.Namespace, q.Name))
			}
		}
	}
}

func (p *pod) exists() bool {
	return !p.toCome && !p.again && (p.UID != "" || p.Spec.NodeName != "" || p.Status.Phase == corev1.PodPending)
}

// charge adds what a pod takes of a quota. It leaves out scoped quotas, and defaults for limits, so it never says too much.
func (c *cluster) charge(used corev1.ResourceList, q *corev1.ResourceQuota, p *pod) {
	if namespaceOf(q.Namespace) != p.namespace || len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil {
		return
	}
	whole := p.withRequests(p.defaults)
	whole.Spec.Resources = p.podLevelRequests()
	requests, limits := resourcehelper.PodRequests(whole, resourcehelper.PodResourcesOptions{}), resourcehelper.PodLimits(p.Pod, resourcehelper.PodResourcesOptions{})
	for name := range q.Spec.Hard {
		amount := requests[corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))]
		if limit, ok := strings.CutPrefix(string(name), "limits."); ok {
			amount = limits[corev1.ResourceName(limit)]
		} else if name == corev1.ResourcePods || name == "count/pods" {
			amount = resource.MustParse("1")
		}
		sum := used[name]
		sum.Add(amount)
		used[name] = sum
	}
}

// mayBeOverQuota reports whether a quota could be what keeps a controller from making its pods.
func (c *cluster) mayBeOverQuota(k *controller) bool {
	return slices.ContainsFunc(c.in.quotas, func(q *corev1.ResourceQuota) bool { return namespaceOf(q.Namespace) == k.namespace })
}
