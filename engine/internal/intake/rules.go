package intake

import corev1 "k8s.io/api/core/v1"

// ruleFields holds the fields of a pod's spec that say where it may go. Pods share their Rules when
// these are equal, and a rule sees no others, so a field cannot be read without telling pods apart.
type ruleFields struct {
	spec corev1.PodSpec
}

// take fills in the fields from a pod, in place of the last pod's.
func (r *ruleFields) take(whole *corev1.PodSpec) *corev1.PodSpec {
	s := &r.spec
	s.NodeSelector, s.Affinity, s.TopologySpreadConstraints = whole.NodeSelector, whole.Affinity, whole.TopologySpreadConstraints
	s.Tolerations, s.RuntimeClassName, s.HostNetwork = whole.Tolerations, whole.RuntimeClassName, whole.HostNetwork
	s.PriorityClassName, s.Priority, s.PreemptionPolicy = whole.PriorityClassName, whole.Priority, whole.PreemptionPolicy
	s.SchedulingGates, s.SchedulingGroup, s.ResourceClaims = whole.SchedulingGates, whole.SchedulingGroup, whole.ResourceClaims
	if s.ActiveDeadlineSeconds = nil; whole.ActiveDeadlineSeconds != nil {
		s.ActiveDeadlineSeconds = &anyDeadline
	}
	s.Containers, s.InitContainers = listeners(s.Containers[:0], whole.Containers), listeners(s.InitContainers[:0], whole.InitContainers)
	r.takeUnmodelled(whole)
	s.Volumes = s.Volumes[:0]
	for i := range whole.Volumes {
		if v := &whole.Volumes[i]; v.PersistentVolumeClaim == nil && !isAnywhere(&v.VolumeSource) {
			s.Volumes = append(s.Volumes, *v)
		}
	}
	return s
}

// anyDeadline stands for every deadline, since only having one matters.
var anyDeadline int64 = 1

func listeners(kept, containers []corev1.Container) []corev1.Container {
	for i := range containers {
		if c := &containers[i]; len(c.Ports) > 0 {
			kept = append(kept, corev1.Container{Ports: c.Ports, RestartPolicy: c.RestartPolicy})
		}
	}
	return kept
}

// isAnywhere reports whether every node can give a pod the volume.
func isAnywhere(v *corev1.VolumeSource) bool {
	return v.Projected != nil || v.Secret != nil || v.ConfigMap != nil || v.DownwardAPI != nil || v.EmptyDir != nil || v.HostPath != nil
}
