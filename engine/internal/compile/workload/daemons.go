package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Daemon is a DaemonSet, with one pod that stands for all those still to come.
type Daemon struct {
	Pod
	BoundTo string // the node that its template names
	Served  []int  // the hosts that have its pod
}

// HasHostPort reports whether two of its pods cannot share a node.
func (d *Daemon) HasHostPort() bool {
	return slices.ContainsFunc(d.Shape.Rules.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 || d.Shape.Rules.HostNetwork })
	})
}

func (c *gatherer) gatherDaemons() {
	daemons := map[*controller]*Daemon{}
	for _, ctl := range c.owners.list {
		if ctl.kind == daemonSetKind && ctl.meta.DeletionTimestamp == nil {
			spec := ctl.template.Spec
			spec.Tolerations = slices.Concat(spec.Tolerations, daemonTolerations(spec.HostNetwork))
			daemons[ctl] = &Daemon{Pod: Pod{Pod: new(c.fromTemplate(ctl, ctl.template.Labels, spec))}, BoundTo: spec.NodeName}
			c.Daemons = append(c.Daemons, daemons[ctl])
		}
	}
	for _, shape := range c.runningIn(func(ctl *controller) bool { return daemons[ctl] != nil }) {
		if d := daemons[c.owners.ofLike(shape.Likeness)]; d != nil {
			for site := range c.RunningOf(shape) {
				d.Served = append(d.Served, site)
			}
		}
	}
}

// daemonTolerations are those that the DaemonSet controller adds.
func daemonTolerations(hostNetwork bool) []corev1.Toleration {
	keys := []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable}
	if hostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	tolerations := []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	}
	for _, key := range keys {
		tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists,
			Effect: corev1.TaintEffectNoSchedule})
	}
	return tolerations
}
