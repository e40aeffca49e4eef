package verify

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A daemonSet has one pod that stands for all those still to come.
type daemonSet struct {
	template *pod
	servedBy map[string]bool // nodes that have its pod
}

func (c *cluster) readDaemonSets(members *membership) {
	for _, ds := range c.in.daemonSets {
		spec := ds.Spec.Template.Spec
		spec.NodeName, spec.Tolerations = "", slices.Concat(spec.Tolerations, daemonTolerations(spec.HostNetwork))
		template := c.admission.admit(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: ds.Namespace, Name: ds.Name, Labels: ds.Spec.Template.Labels},
			Spec:       spec,
		})
		template.key, template.daemon, template.pinnedTo = "a pod of DaemonSet "+template.key, true, ds.Spec.Template.Spec.NodeName
		d := &daemonSet{template, map[string]bool{}}
		for _, p := range members.of("DaemonSet", &ds.ObjectMeta, ds.Spec.Selector) {
			p.daemon, d.servedBy[p.Spec.NodeName] = true, true
		}
		if ds.DeletionTimestamp == nil {
			c.daemons = append(c.daemons, d)
		}
	}
}

// daemonTolerations are those that the DaemonSet controller adds to each of its pods.
func daemonTolerations(hostNetwork bool) []corev1.Toleration {
	var tolerations []corev1.Toleration
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if hostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

// addDaemons gives a host the DaemonSet pods that it is still due.
func (c *cluster) addDaemons(h *host) {
	for _, d := range c.daemons {
		if !d.servedBy[h.nodeName] && d.template.untolerated(h) == nil && d.template.selects(h) {
			h.running = append(h.running, d.template)
		}
	}
}
