package control

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// foresee returns the cluster as it will be once the work in progress is done: every pod with a seat
// is on it, and no pod is pending. Steps that have yet to drain count only if allSteps.
func (l *leader) foresee(ctx context.Context, w *world, allSteps bool) (*world, error) {
	next := w.clone()
	next.unpause()
	for name, claim := range w.claimsByNode() {
		if node := w.nodes[name]; node != nil && !going(node) && claim.GetDeletionTimestamp() != nil {
			next.nodes[name] = deleted(node, claim.GetDeletionTimestamp().Time)
		}
	}
	withPlaceholders := w.withPlaceholders()
	for name, node := range w.nodes {
		if !withPlaceholders[name] && w.awaited(node) && !going(node) { // its room is that of some placeholder
			next.nodes[name] = cordoned(node)
		}
	}
	for _, step := range l.Steps {
		for name := range step.Nodes {
			switch node := w.nodes[name]; {
			case node == nil:
			case !step.Draining.IsZero():
				next.nodes[name] = deleted(node, step.Draining)
			case allSteps:
				next.nodes[name] = cordoned(node)
			}
		}
	}
	for key, s := range l.Seats {
		if s.pod != nil && (s.From == "" || allSteps || !l.stepOf(s.From).Draining.IsZero()) {
			next.pods[key] = placed(s.pod, w.nameOf(s.Host))
		}
	}

	// Karpenter launches for the other pods that need a place. They only take room here.
	others := map[string]*corev1.Pod{}
	for key, pod := range next.pods {
		node := next.nodes[pod.Spec.NodeName]
		if node != nil && !going(node) || node == nil && pod.Spec.NodeName != "" {
			continue
		}
		delete(next.pods, key)
		if note := l.notes[pod.UID]; note != nil && note.gone {
			others[key] = ungated(pod)
		} else if owner := metav1.GetControllerOf(pod); len(pod.Spec.SchedulingGates) == 0 && (owner == nil || owner.Kind != "DaemonSet") {
			others[key] = pod
		}
	}
	if len(others) == 0 {
		return next, nil
	}
	with := next.clone()
	maps.Copy(with.pods, others)
	plan, err := l.solve(ctx, with, l.Shunned, stowagev1.Effort_EFFORT_FAST)
	for _, n := range plan.GetNominations() {
		for _, key := range n.GetPods() {
			if pod := others[key]; pod != nil {
				next.pods[key] = placed(pod, n.GetNode())
			}
		}
	}
	return next, err
}

// placed returns a pod as it will be on a host. It has yet to arrive, so consolidation may not move it.
func placed(pod *corev1.Pod, host string) *corev1.Pod {
	there := ungated(pod)
	there.Spec.NodeName, there.Spec.SchedulingGates, there.DeletionTimestamp = host, nil, nil
	there.Annotations = protected(pod.Annotations)
	return there
}

func protected(annotations map[string]string) map[string]string {
	with := map[string]string{}
	maps.Copy(with, annotations)
	with[doNotDisrupt] = "true"
	return with
}

func deleted(node *corev1.Node, at time.Time) *corev1.Node {
	node = node.DeepCopy()
	node.DeletionTimestamp = &metav1.Time{Time: at}
	return node
}

// cordoned returns a node that takes no more pods, and keeps those that it has.
func cordoned(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	node.DeletionTimestamp, node.Spec.Unschedulable = nil, true
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isDisrupted)
	return node
}
