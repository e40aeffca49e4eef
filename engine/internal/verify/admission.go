package verify

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// admission adds to a pod what the API server would.
type admission struct {
	defaultRequests map[string]corev1.ResourceList // by namespace
	runtimes        map[string]*nodev1.RuntimeClass
	priorities      map[string]*schedulingv1.PriorityClass // the global default is under ""
}

func newAdmission(in *input) *admission {
	a := &admission{
		defaultRequests: map[string]corev1.ResourceList{},
		runtimes:        map[string]*nodev1.RuntimeClass{},
		priorities: map[string]*schedulingv1.PriorityClass{
			"system-cluster-critical": {Value: 2_000_000_000},
			"system-node-critical":    {Value: 2_000_001_000},
		},
	}
	for _, limitRange := range in.limitRanges {
		// Within a LimitRange the last item wins; between LimitRanges, the first.
		own := corev1.ResourceList{}
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				own = overlay(own, item.Min, item.Max, item.Default, item.DefaultRequest)
			}
		}
		namespace := namespaceOf(limitRange.Namespace)
		a.defaultRequests[namespace] = overlay(own, a.defaultRequests[namespace])
	}
	for _, class := range in.runtimeClasses {
		a.runtimes[class.Name] = class
	}
	for _, class := range in.priorityClasses {
		a.priorities[class.Name] = class
		if other := a.priorities[""]; class.GlobalDefault && (other == nil || class.Value < other.Value) {
			a.priorities[""] = class
		}
	}
	return a
}

// overlay merges maps into a new one. Later ones win.
func overlay[M ~map[K]V, K comparable, V any](layers ...M) M {
	merged := M{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func (a *admission) admit(obj *corev1.Pod) *pod {
	p := &pod{
		Pod: obj, key: keyOf(obj.Namespace, obj.Name), namespace: namespaceOf(obj.Namespace),
		tolerations: obj.Spec.Tolerations, overhead: obj.Spec.Overhead,
		daemon: ownerOf(&obj.ObjectMeta).Kind == "DaemonSet",
	}
	// A LimitRange does not reach pods that the API server has already stored.
	if obj.UID == "" && obj.Spec.NodeName == "" {
		p.defaults = a.defaultRequests[p.namespace]
	}
	if name := obj.Spec.RuntimeClassName; name != nil && a.runtimes[*name] != nil {
		class := a.runtimes[*name]
		if class.Overhead != nil && len(p.overhead) == 0 {
			p.overhead = class.Overhead.PodFixed
		}
		if class.Scheduling != nil {
			p.runtimeNode = class.Scheduling.NodeSelector
			p.tolerations = slices.Concat(p.tolerations, class.Scheduling.Tolerations)
		}
	}
	policy := obj.Spec.PreemptionPolicy
	if class := a.priorities[obj.Spec.PriorityClassName]; class != nil {
		p.priority = class.Value
		if policy == nil {
			policy = class.PreemptionPolicy
		}
	}
	if obj.Spec.Priority != nil {
		p.priority = *obj.Spec.Priority
	}
	p.mayPreempt = policy == nil || *policy != corev1.PreemptNever
	return p
}

// requests is what kube-scheduler charges for the pod.
func (p *pod) requests() amounts {
	if p.cachedRequests == nil {
		defaulted := p.withRequests(p.defaults)
		defaulted.Spec.Resources = p.podLevelRequests()
		list := resourcehelper.PodRequests(defaulted, resourcehelper.PodResourcesOptions{
			UseStatusResources: p.holdsRoom, InPlacePodLevelResourcesVerticalScalingEnabled: true,
		})
		p.cachedRequests = amountsOf(list)
		maps.DeleteFunc(p.cachedRequests, func(_ corev1.ResourceName, n int64) bool { return n == 0 })
		p.cachedRequests[corev1.ResourcePods] = 1
	}
	return p.cachedRequests
}

// withRequests returns a stand-in whose containers' missing requests come from their limits, then
// from the defaults.
func (p *pod) withRequests(defaults corev1.ResourceList) *corev1.Pod {
	fill := func(containers []corev1.Container) []corev1.Container {
		filled := make([]corev1.Container, len(containers))
		for i := range containers {
			c := &containers[i]
			filled[i] = corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy}
			filled[i].Resources.Requests = overlay(defaults, c.Resources.Limits, c.Resources.Requests).DeepCopy()
		}
		return filled
	}
	return &corev1.Pod{
		Spec:   corev1.PodSpec{InitContainers: fill(p.Spec.InitContainers), Containers: fill(p.Spec.Containers), Overhead: p.overhead},
		Status: p.Status,
	}
}

// podLevelRequests defaults a pod-level request that has only a limit: to the containers' own
// requests if they state any, and else to the limit.
func (p *pod) podLevelRequests() *corev1.ResourceRequirements {
	stated := p.Spec.Resources
	if stated == nil || len(stated.Limits) == 0 {
		return stated.DeepCopy()
	}
	containers := resourcehelper.AggregateContainerRequests(p.withRequests(nil), resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(containers, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
	})
	return &corev1.ResourceRequirements{Requests: overlay(stated.Limits, containers, stated.Requests).DeepCopy()}
}

// bestEffort reports whether the pod names no CPU or memory at all. Overhead does not count.
func (p *pod) bestEffort() bool {
	lists := []corev1.ResourceList{p.defaults}
	if r := p.Spec.Resources; r != nil {
		lists = append(lists, r.Requests, r.Limits)
	}
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		lists = append(lists, c.Resources.Requests, c.Resources.Limits)
	}
	return !slices.ContainsFunc(lists, func(l corev1.ResourceList) bool { return !l.Cpu().IsZero() || !l.Memory().IsZero() })
}
