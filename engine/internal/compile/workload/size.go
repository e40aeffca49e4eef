package workload

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Size is what the scheduler charges for a pod.
type Size struct {
	Index      int                 // in Pods.Sizes
	List       corev1.ResourceList // it may hold zeros
	BestEffort bool
}

// Amount returns how much of a resource the pod takes.
func (s *Size) Amount(resource string) int64 {
	if name := corev1.ResourceName(resource); name != corev1.ResourcePods {
		return model.Amount(name, s.List[name])
	}
	return 1
}

type sizeKey struct {
	spec      *intake.Spec
	namespace string // only if its LimitRanges apply
	held      bool   // its status counts too
}

// sizeOf charges a pod that stays where it runs for what it still holds during a resize. One that
// is placed again starts afresh.
func (c *gatherer) sizeOf(p *intake.Pod, running bool) *Size {
	key := sizeKey{spec: p.Spec, held: running && p.Spec.Held != nil}
	if len(c.limitRanges) > 0 && !p.Meta.Admitted && p.Node == "" && c.limitRanges[p.Namespace] != nil {
		key.namespace = p.Namespace
	}
	sizes := &c.sizes
	if running {
		if known := c.settled.bySize.get(p.Spec.Serial, key); known != nil {
			return known
		}
		sizes = &c.runningSizes
	}
	if known := sizes.get(p.Spec.Serial, key); known != nil {
		return known
	}
	defaults, _ := containerDefaults(c.limitRanges[key.namespace])
	s := newSize(p.Spec, defaults, c.overheadOf(p), key.held)
	s.Index, c.Sizes = len(c.Sizes), append(c.Sizes, s)
	sizes.put(p.Spec.Serial, key, s)
	return s
}

func (c *gatherer) overheadOf(p *intake.Pod) corev1.ResourceList {
	if class := c.runtimes[value.Of(p.Spec.Rules.RuntimeClassName)]; len(p.Spec.Overhead) == 0 && class != nil && class.Overhead != nil {
		return class.Overhead.PodFixed
	}
	return p.Spec.Overhead
}

// withDefaults returns list with the entries that it lacks. It changes neither argument.
func withDefaults(list, defaults corev1.ResourceList) corev1.ResourceList {
	if len(defaults) == 0 {
		return list
	}
	return value.Overlaid(defaults, list)
}

func newSize(s *intake.Spec, defaults, overhead corev1.ResourceList, held bool) *Size {
	whole := corev1.Pod{Spec: corev1.PodSpec{Overhead: overhead}}
	if held {
		whole.Status = *s.Held
	}
	whole.Spec.Containers, whole.Spec.InitContainers = admitted(s.Containers, defaults), admitted(s.InitContainers, defaults)
	if s.Resources != nil {
		whole.Spec.Resources = &corev1.ResourceRequirements{Requests: podLevelRequests(s)}
	}
	sized := &Size{BestEffort: s.Resources == nil || !namesCPUOrMemory(s.Resources.Requests) && !namesCPUOrMemory(s.Resources.Limits)}
	for i, c := range slices.Concat(s.Containers, s.InitContainers) {
		sized.BestEffort = sized.BestEffort && !namesCPUOrMemory(c.Requests) && !namesCPUOrMemory(c.Limits) &&
			(i > 0 || !namesCPUOrMemory(defaults))
	}
	if len(s.Containers) == 1 && len(s.InitContainers) == 0 && s.Resources == nil && len(overhead) == 0 && !held {
		sized.List = whole.Spec.Containers[0].Resources.Requests // the sum of one
	} else {
		options := helpers.PodResourcesOptions{UseStatusResources: held, InPlacePodLevelResourcesVerticalScalingEnabled: true}
		sized.List = helpers.PodRequests(&whole, options)
	}
	return sized
}

func admitted(containers []intake.Container, defaults corev1.ResourceList) []corev1.Container {
	whole := make([]corev1.Container, len(containers))
	for i, c := range containers {
		whole[i].Name, whole[i].Resources.Requests = c.Name, withDefaults(withDefaults(c.Requests, c.Limits), defaults)
		if c.Sidecar {
			whole[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
	return whole
}

// podLevelRequests fills in a request for each pod-level limit: the containers' sum if they state
// one, and else the limit. Huge pages cannot be overcommitted, so theirs is always the limit.
func podLevelRequests(s *intake.Spec) corev1.ResourceList {
	stated := corev1.Pod{Spec: corev1.PodSpec{Containers: admitted(s.Containers, nil), InitContainers: admitted(s.InitContainers, nil)}}
	sum := helpers.PodRequests(&stated, helpers.PodResourcesOptions{})
	defaults := maps.Clone(s.Resources.Limits)
	for name := range defaults {
		if q, ok := sum[name]; ok && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			defaults[name] = q
		}
	}
	return withDefaults(s.Resources.Requests, defaults)
}

func namesCPUOrMemory(list corev1.ResourceList) bool {
	cpu, memory := list[corev1.ResourceCPU], list[corev1.ResourceMemory]
	return !cpu.IsZero() || !memory.IsZero()
}
