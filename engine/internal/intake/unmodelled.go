package intake

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// takeUnmodelled adds the fields that bear on where a pod may go and that no rule follows, so that the answer can name
// them. It leaves out those at their defaults, which would only tell like pods apart.
func (r *ruleFields) takeUnmodelled(whole *corev1.PodSpec) {
	s := &r.spec
	s.SchedulerName, s.HostUsers = "", nil
	if whole.SchedulerName != corev1.DefaultSchedulerName {
		s.SchedulerName = whole.SchedulerName
	}
	if whole.HostNetwork && whole.HostUsers != nil && !*whole.HostUsers {
		s.HostUsers = whole.HostUsers
	}
	s.Containers = needingFeatures(needingFeatures(s.Containers, whole.InitContainers), whole.Containers)
}

// needingFeatures appends, of each container, the parts that only a node which declares some feature can run.
func needingFeatures(kept, containers []corev1.Container) []corev1.Container {
	for i := range containers {
		c := &containers[i]
		if slices.ContainsFunc(c.RestartPolicyRules, func(rule corev1.ContainerRestartRule) bool {
			return rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers
		}) {
			kept = append(kept, corev1.Container{RestartPolicyRules: c.RestartPolicyRules})
		}
		for j := range c.VolumeMounts {
			if options := c.VolumeMounts[j].BindMountOptions; len(options) > 0 {
				kept = append(kept, corev1.Container{VolumeMounts: []corev1.VolumeMount{{BindMountOptions: options}}})
			}
		}
	}
	return kept
}

// takesByDevices reports whether a pod's devices take from its node more than its requests show.
func takesByDevices(p *Pod, status *corev1.PodStatus) bool {
	return len(status.NodeAllocatableResourceClaimStatuses) > 0 && !p.Finished()
}
