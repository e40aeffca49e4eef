package request

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/kinds"
	"github.com/stowage-project/stowage/internal/parallel"
)

// A group is pods that, once trimmed, differ only in name, node, UID and age.
type group struct {
	key  string
	pods []*corev1.Pod
}

// foldPods encodes one pod of each group, with the others as its copies.
func foldPods(pods []*corev1.Pod, ages, keepStartTimes bool) ([]*stowagev1.Object, error) {
	const worthACore = 256
	blank := folder{ages: ages, keepStartTimes: keepStartTimes || ages}
	groups, err := parallel.Collect(pods, worthACore, func(pods []*corev1.Pod) ([]group, error) {
		f := blank
		return f.group(pods)
	})
	if err != nil {
		return nil, err
	}
	return parallel.Collect(mergeGroups(groups), worthACore, func(groups []group) ([]*stowagev1.Object, error) {
		f := blank
		return f.encode(groups)
	})
}

func mergeGroups(groups []group) []group {
	var merged []group
	index := make(map[string]int, len(groups))
	for _, g := range groups {
		if i, seen := index[g.key]; seen {
			merged[i].pods = append(merged[i].pods, g.pods...)
			continue
		}
		index[g.key] = len(merged)
		merged = append(merged, g)
	}
	return merged
}

// A folder holds one goroutine's working memory.
type folder struct {
	// keepStartTimes is for preemption, which alone reads them, to order its victims.
	keepStartTimes bool
	ages           bool // copies have their own
	scratch        kinds.Scratch
	buffer         []byte
	amounts        []amount
}

type amount struct {
	name     corev1.ResourceName
	quantity resource.Quantity
}

// trim returns a pod without what scheduling never reads, or would make no use of in this one. The
// copy lasts until the next call.
func (f *folder) trim(pod *corev1.Pod) *corev1.Pod {
	trimmed := kinds.Pod.Fields().Drop(pod, &f.scratch).(*corev1.Pod)
	spec, status := &trimmed.Spec, &trimmed.Status
	if !f.keepStartTimes {
		status.StartTime = nil
	}
	// What containers hold matters only where a resize makes it differ from what they ask for.
	if !isResizing(status) && holdRequests(status.ContainerStatuses, spec.Containers) &&
		holdRequests(status.InitContainerStatuses, spec.InitContainers) {
		status.ContainerStatuses, status.InitContainerStatuses = nil, nil
	}
	// A DaemonSet pins each of its pods to a node by name, and none is ever placed again.
	owner := metav1.GetControllerOfNoCopy(pod)
	if spec.Affinity != nil && spec.NodeName != "" && owner != nil && owner.Kind == kinds.DaemonSet.Name {
		unpinned := *spec.Affinity
		unpinned.NodeAffinity = nil
		spec.Affinity = &unpinned
	}
	return trimmed
}

func isResizing(s *corev1.PodStatus) bool {
	return s.Resize != "" || slices.ContainsFunc(s.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodResizePending || c.Type == corev1.PodResizeInProgress
	})
}

func holdRequests(statuses []corev1.ContainerStatus, containers []corev1.Container) bool {
	for i := range statuses {
		s := &statuses[i]
		var requests corev1.ResourceList
		for j := range containers {
			if containers[j].Name == s.Name {
				requests = containers[j].Resources.Requests
			}
		}
		if s.AllocatedResources != nil && !maps.EqualFunc(requests, s.AllocatedResources, resource.Quantity.Equal) ||
			s.Resources != nil && !maps.EqualFunc(requests, s.Resources.Requests, resource.Quantity.Equal) {
			return false
		}
	}
	return true
}

func (f *folder) group(pods []*corev1.Pod) ([]group, error) {
	var groups []group
	index := map[string]int{}
	for _, pod := range pods {
		key, err := f.key(pod)
		if err != nil {
			return nil, fmt.Errorf("encoding pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
		i, seen := index[string(key)]
		if !seen {
			i = len(groups)
			groups = append(groups, group{key: string(key)})
			index[groups[i].key] = i
		}
		groups[i].pods = append(groups[i].pods, pod)
	}
	return groups, nil
}

// key is the pod's encoding with what may differ in a group masked. It lasts until the next call.
func (f *folder) key(pod *corev1.Pod) ([]byte, error) {
	masked := f.trim(pod)
	// A copy cannot lack a time that its original has.
	if masked.CreationTimestamp = (metav1.Time{}); f.ages && pod.CreationTimestamp.Unix() > 0 {
		masked.CreationTimestamp = someTime
	}
	if f.ages && pod.Status.StartTime != nil && pod.Status.StartTime.Unix() > 0 {
		masked.Status.StartTime = &someTime
	}
	masked.Name, masked.Spec.NodeName = mask(masked.Name), mask(masked.Spec.NodeName)
	// The claim of an ephemeral volume names its pod by UID.
	if !slices.ContainsFunc(masked.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
		masked.UID = mask(masked.UID)
	}

	// Kubernetes' encoder would spend half of its time on the containers' quantities.
	f.buffer = f.buffer[:0]
	for _, containers := range [][]corev1.Container{masked.Spec.InitContainers, masked.Spec.Containers} {
		for i := range containers {
			r := &containers[i].Resources
			f.appendResources(r.Requests)
			f.appendResources(r.Limits)
			r.Requests, r.Limits = nil, nil
		}
	}
	f.buffer = append(f.buffer, 0xff) // no list begins so

	start, size := len(f.buffer), masked.Size()
	f.buffer = slices.Grow(f.buffer, size)[:start+size]
	_, err := masked.MarshalToSizedBuffer(f.buffer[start:])
	return f.buffer, err
}

func (f *folder) appendResources(list corev1.ResourceList) {
	f.amounts = f.amounts[:0]
	for name, quantity := range list {
		f.amounts = append(f.amounts, amount{name, quantity})
	}
	slices.SortFunc(f.amounts, func(a, b amount) int { return cmp.Compare(a.name, b.name) })

	key := append(f.buffer, '{')
	for i := range f.amounts {
		a := &f.amounts[i]
		key = append(binary.AppendUvarint(append(key, '"'), uint64(len(a.name))), a.name...)
		var exponent int32
		key, exponent = a.quantity.AsCanonicalBytes(key)
		key = binary.AppendVarint(append(key, 'e'), int64(exponent))
		key = append(key, a.quantity.Format...)
	}
	f.buffer = append(key, '}')
}

var someTime = metav1.Unix(1, 0)

// mask keeps only whether there is a value.
func mask[S ~string](value S) S {
	if value == "" {
		return ""
	}
	return "*"
}

func (f *folder) encode(groups []group) ([]*stowagev1.Object, error) {
	var objects []*stowagev1.Object
	for _, g := range groups {
		for _, pods := range f.divide(g.pods) {
			encoded, err := f.trim(pods[0]).Marshal()
			if err != nil {
				return nil, fmt.Errorf("encoding pod %s/%s: %w", pods[0].Namespace, pods[0].Name, err)
			}
			objects = append(objects, &stowagev1.Object{Form: &stowagev1.Object_Protobuf{Protobuf: encoded}, Copies: f.copies(pods[1:])})
		}
	}
	return objects, nil
}

// divide cuts a group into sets that can each be sent as its first pod and copies of it.
//
// Without ages, copies take their original's age. Age decides only which of a controller's pods is the newest, so
// it is enough that a group's newest pods keep theirs and that the rest stay older.
func (f *folder) divide(pods []*corev1.Pod) [][]*corev1.Pod {
	if pods[0].Name == "" { // a copy needs a name
		return slices.Collect(slices.Chunk(pods, 1))
	}
	if f.ages || len(pods[0].OwnerReferences) == 0 {
		return [][]*corev1.Pod{pods}
	}
	latest := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var newest, older []*corev1.Pod
	for _, pod := range pods {
		if pod.CreationTimestamp.Unix() == latest.CreationTimestamp.Unix() { // the encoding keeps whole seconds
			newest = append(newest, pod)
		} else {
			older = append(older, pod)
		}
	}
	if len(older) == 0 {
		return [][]*corev1.Pod{newest}
	}
	return [][]*corev1.Pod{newest, older}
}

func (f *folder) copies(pods []*corev1.Pod) []*stowagev1.Copy {
	values, list := make([]stowagev1.Copy, len(pods)), make([]*stowagev1.Copy, len(pods))
	for i, pod := range pods {
		values[i].Name, values[i].NodeName = pod.Name, pod.Spec.NodeName
		if list[i] = &values[i]; f.ages {
			values[i].Created = max(0, pod.CreationTimestamp.Unix())
		}
		if f.ages && pod.Status.StartTime != nil {
			values[i].Started = max(0, pod.Status.StartTime.Unix())
		}
	}
	return list
}
