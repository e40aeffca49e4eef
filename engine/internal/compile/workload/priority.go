package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/stowage-project/stowage/engine/internal/value"
)

// Priorities that every cluster has.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

// prioritize gives a shape its priority, and reports whether its class is known.
func (c *gatherer) prioritize(s *Shape) bool {
	r := s.Rules
	name, policy := c.priorityClassOf(r), r.PreemptionPolicy
	priority, known := systemPriorities[name]
	for _, class := range c.priorities {
		if class.Name == name {
			priority, known, policy = class.Value, true, cmp.Or(r.PreemptionPolicy, class.PreemptionPolicy)
		}
	}
	s.Priority, s.Preempts = *cmp.Or(r.Priority, &priority), value.Of(policy) != corev1.PreemptNever
	return known || r.Priority != nil || r.PriorityClassName == ""
}

// priorityClassOf returns the name of the class that admission leaves a pod with, if any.
func (c *gatherer) priorityClassOf(r *corev1.PodSpec) string {
	var lowest *schedulingv1.PriorityClass // of several defaults, the API server takes that
	for _, class := range c.priorities {
		if r.PriorityClassName == "" && r.Priority == nil && class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	if lowest == nil {
		return r.PriorityClassName
	}
	return lowest.Name
}
