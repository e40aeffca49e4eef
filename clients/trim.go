package clients

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Trimming names the fields to drop, not those to keep, so that a field which Kubernetes adds
// reaches the server. Annotations, an open set, are the exception.

var schedulingAnnotations = []string{
	"stowage.dev/", "karpenter.sh/", "scheduling.", "kueue.", "volcano.sh/", corev1.MirrorPodAnnotationKey,
}

// A podTrimmer makes shallow copies of pods without the fields that scheduling does not read. It
// reuses its memory, so a copy lasts until the next is made.
type podTrimmer struct {
	pod                    corev1.Pod
	annotations            map[string]string
	containers, inits      []corev1.Container
	statuses, initStatuses []corev1.ContainerStatus
	volumes                []corev1.Volume
	conditions             []corev1.PodCondition
}

func (t *podTrimmer) trim(pod *corev1.Pod) *corev1.Pod {
	t.pod = *pod
	t.trimMeta(&t.pod.ObjectMeta)
	t.trimSpec(&t.pod.Spec)
	t.trimStatus(&t.pod.Status, &pod.Spec)

	// A DaemonSet pins each of its pods to a node by name, and none is ever placed again.
	owner := metav1.GetControllerOfNoCopy(pod)
	if affinity := pod.Spec.Affinity; affinity != nil && pod.Spec.NodeName != "" && owner != nil && owner.Kind == "DaemonSet" {
		unpinned := *affinity
		unpinned.NodeAffinity = nil
		t.pod.Spec.Affinity = &unpinned
	}
	return &t.pod
}

func (t *podTrimmer) trimMeta(m *metav1.ObjectMeta) {
	m.ResourceVersion, m.Generation, m.ManagedFields, m.Finalizers = "", 0, nil, nil
	m.DeletionGracePeriodSeconds = nil

	clear(t.annotations)
	for key, value := range m.Annotations {
		if slices.ContainsFunc(schedulingAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			if t.annotations == nil {
				t.annotations = map[string]string{}
			}
			t.annotations[key] = value
		}
	}
	m.Annotations = t.annotations
}

func (t *podTrimmer) trimSpec(s *corev1.PodSpec) {
	t.containers = trimContainers(t.containers[:0], s.Containers)
	t.inits = trimContainers(t.inits[:0], s.InitContainers)
	s.Containers, s.InitContainers, s.EphemeralContainers = t.containers, t.inits, nil

	t.volumes = t.volumes[:0]
	for i := range s.Volumes {
		if v := &s.Volumes[i]; v.Projected == nil && v.Secret == nil && v.ConfigMap == nil &&
			v.DownwardAPI == nil && v.EmptyDir == nil && v.HostPath == nil {
			t.volumes = append(t.volumes, *v)
		}
	}
	s.Volumes = t.volumes

	s.ServiceAccountName, s.DeprecatedServiceAccount, s.AutomountServiceAccountToken = "", "", nil
	s.Hostname, s.Subdomain, s.HostAliases, s.DNSPolicy, s.DNSConfig = "", "", nil, "", nil
	s.SecurityContext, s.ImagePullSecrets, s.ReadinessGates, s.EnableServiceLinks = nil, nil, nil, nil
	s.TerminationGracePeriodSeconds = nil
}

func trimContainers(trimmed, containers []corev1.Container) []corev1.Container {
	trimmed = append(trimmed, containers...)
	for i := range trimmed {
		c := &trimmed[i]
		c.Command, c.Args, c.WorkingDir, c.Env, c.EnvFrom = nil, nil, "", nil, nil
		c.VolumeMounts, c.VolumeDevices, c.SecurityContext, c.ResizePolicy = nil, nil, nil, nil
		c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
		c.TerminationMessagePath, c.TerminationMessagePolicy, c.ImagePullPolicy = "", "", ""
	}
	return trimmed
}

func (t *podTrimmer) trimStatus(s *corev1.PodStatus, spec *corev1.PodSpec) {
	s.HostIP, s.HostIPs, s.PodIP, s.PodIPs = "", nil, "", nil
	s.Message, s.ObservedGeneration, s.EphemeralContainerStatuses = "", 0, nil

	resizing := s.Resize != ""
	t.conditions = t.conditions[:0]
	for _, c := range s.Conditions {
		switch c.Type {
		case corev1.PodInitialized, corev1.ContainersReady, corev1.PodReadyToStartContainers:
			continue
		case corev1.PodResizePending, corev1.PodResizeInProgress:
			resizing = true
		}
		t.conditions = append(t.conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason})
	}
	s.Conditions = t.conditions

	t.statuses = trimStatuses(t.statuses[:0], s.ContainerStatuses, spec.Containers, resizing)
	t.initStatuses = trimStatuses(t.initStatuses[:0], s.InitContainerStatuses, spec.InitContainers, resizing)
	s.ContainerStatuses, s.InitContainerStatuses = t.statuses, t.initStatuses
}

// trimStatuses keeps what containers hold, where a resize makes that differ from what they ask for.
func trimStatuses(trimmed, statuses []corev1.ContainerStatus, containers []corev1.Container, resizing bool) []corev1.ContainerStatus {
	for i := range statuses {
		if s := &statuses[i]; resizing || !holdsItsRequests(s, containers) {
			trimmed = append(trimmed, corev1.ContainerStatus{Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources})
		}
	}
	return trimmed
}

func holdsItsRequests(s *corev1.ContainerStatus, containers []corev1.Container) bool {
	if s.Resources == nil && s.AllocatedResources == nil {
		return true
	}
	var requests corev1.ResourceList
	for i := range containers {
		if containers[i].Name == s.Name {
			requests = containers[i].Resources.Requests
		}
	}
	allocated, actual := s.AllocatedResources, requests
	if allocated == nil {
		allocated = requests
	}
	if s.Resources != nil {
		actual = s.Resources.Requests
	}
	for name, quantity := range requests {
		if !quantity.Equal(allocated[name]) || !quantity.Equal(actual[name]) {
			return false
		}
	}
	return len(allocated) == len(requests) && len(actual) == len(requests)
}

func trimNode(node *corev1.Node) *corev1.Node {
	trimmed := *node
	trimmed.ManagedFields = nil
	s := &trimmed.Status
	s.Images, s.Addresses, s.VolumesInUse = nil, nil, nil
	return &trimmed
}

// trimObject returns a trimmed copy of an object of any kind. The copy is deep because encoding a
// quantity writes to it.
func trimObject(object runtime.Object) runtime.Object {
	object = object.DeepCopyObject()
	if m, ok := object.(metav1.Object); ok {
		m.SetManagedFields(nil)
		if annotations := m.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
			delete(annotations, corev1.LastAppliedConfigAnnotation)
			m.SetAnnotations(annotations)
		}
	}
	if template := podTemplate(object); template != nil {
		var t podTrimmer
		t.trimMeta(&template.ObjectMeta)
		t.trimSpec(&template.Spec)
	}
	return object
}

func podTemplate(object runtime.Object) *corev1.PodTemplateSpec {
	switch controller := object.(type) {
	case *appsv1.DaemonSet:
		return &controller.Spec.Template
	case *appsv1.Deployment:
		return &controller.Spec.Template
	case *appsv1.ReplicaSet:
		return &controller.Spec.Template
	case *appsv1.StatefulSet:
		return &controller.Spec.Template
	case *batchv1.Job:
		return &controller.Spec.Template
	case *batchv1.CronJob:
		return &controller.Spec.JobTemplate.Spec.Template
	}
	return nil
}
