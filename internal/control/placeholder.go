package control

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Cluster Autoscaler launches only for a pod that fits no node. So for each machine of a node group the controller
// creates a placeholder: a pod that fits only a new node of that group, and only one to a node. It stands for the
// machine as a NodeClaim would, and its binding tells which node the machine has become.
const (
	placeholderLabel = "stowage.dev/placeholder"
	groupAnnotation  = "stowage.dev/node-group"
)

func isGroups(plan *stowagev1.Plan, m *stowagev1.Machine) bool {
	return slices.ContainsFunc(plan.GetGroups(), func(g *stowagev1.GroupResize) bool { return g.GetName() == m.GetProvisioner() })
}

func provisionerOf(plan *stowagev1.Plan, m *stowagev1.Machine) *stowagev1.Provisioner {
	return plan.GetProvisioners()[slices.IndexFunc(plan.GetProvisioners(), func(p *stowagev1.Provisioner) bool { return p.GetName() == m.GetProvisioner() })]
}

// selectorFor returns the labels by which the autoscaler can tell a machine's group from others.
func selectorFor(plan *stowagev1.Plan, m *stowagev1.Machine) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, provisionerOf(plan, m).GetLabels())
	if len(selector) == 0 && m.GetInstanceType() != "" {
		selector[corev1.LabelInstanceTypeStable] = m.GetInstanceType()
	}
	if len(selector) > 0 && m.GetZone() != "" { // on GKE, a pool is a group for each zone
		selector[corev1.LabelTopologyZone] = m.GetZone()
	}
	return selector
}

func (l *leader) placeholderFor(w *world, plan *stowagev1.Plan, m *stowagev1.Machine) *corev1.Pod {
	own := map[string]string{placeholderLabel: "true"}
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: m.GetName(), Labels: own, Annotations: map[string]string{
			groupAnnotation: m.GetProvisioner(), "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
		}},
		Spec: corev1.PodSpec{
			NodeSelector: selectorFor(plan, m),
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: own}},
			}}},
			// It need only be bound, so nothing is pulled and nothing runs. If no controller deletes it, it ends.
			Containers: []corev1.Container{{Name: "placeholder", Image: "placeholder", ImagePullPolicy: corev1.PullNever, SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			}}},
			ActiveDeadlineSeconds: new(int64(l.LaunchTimeout.Seconds()) + 1), TerminationGracePeriodSeconds: new(int64), AutomountServiceAccountToken: new(false),
		},
	}
	for _, t := range provisionerOf(plan, m).GetTaints() {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: t.GetKey(), Operator: corev1.TolerationOpExists})
	}
	old := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn}
	for _, node := range w.nodes {
		if name := node.Labels[corev1.LabelHostname]; name != "" && labels.ValidatedSetSelector(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
			old.Values = append(old.Values, name)
		}
	}
	if slices.Sort(old.Values); len(old.Values) > 0 {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{old}}},
		}}
	}
	return pod
}

// asClaim returns what the engine, and the rest of the controller, take a placeholder for.
func asClaim(placeholder *corev1.Pod) *unstructured.Unstructured {
	claim := &unstructured.Unstructured{Object: fields{"status": fields{"nodeName": placeholder.Spec.NodeName}}}
	claim.SetGroupVersionKind(claimResource.GroupVersion().WithKind("NodeClaim"))
	claim.SetName(placeholder.Name)
	claim.SetUID(placeholder.UID)
	claim.SetAnnotations(map[string]string{groupAnnotation: placeholder.Annotations[groupAnnotation]})
	claim.SetDeletionTimestamp(placeholder.DeletionTimestamp)
	return claim
}

// awaits reports whether a placeholder has no node yet, and could get this one.
func awaits(placeholder *corev1.Pod, node *corev1.Node) bool {
	if placeholder.Spec.NodeName != "" || node == nil || !labels.ValidatedSetSelector(placeholder.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
		return false
	}
	if a := placeholder.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, r := range term.MatchExpressions {
				if slices.Contains(r.Values, node.Labels[corev1.LabelHostname]) {
					return false
				}
			}
		}
	}
	return true
}

func (w *world) awaited(node *corev1.Node) bool {
	for _, placeholder := range w.placeholders {
		if awaits(placeholder, node) {
			return true
		}
	}
	return false
}

// withPlaceholders returns the nodes that a placeholder is on.
func (w *world) withPlaceholders() map[string]bool {
	nodes := map[string]bool{}
	for _, placeholder := range w.placeholders {
		nodes[placeholder.Spec.NodeName] = true
	}
	return nodes
}

// clearPlaceholders deletes those whose launch is closed, but for one that keeps another off its node.
func (l *leader) clearPlaceholders(ctx context.Context, w *world) error {
	if l.dirty { // a successor would look for them
		return nil
	}
	var done []*corev1.Pod
	for name, placeholder := range w.placeholders {
		if l.Launches[name] == nil && !w.awaited(w.nodes[placeholder.Spec.NodeName]) {
			done = append(done, placeholder)
		}
	}
	return eachAtOnce(done, func(pod *corev1.Pod) error {
		if err := l.Cluster.Objects(podResource, pod.Namespace).Delete(ctx, pod.Name, pod.UID); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

// dropGroups takes out what shows node groups, so that nothing is planned for them.
func (w *world) dropGroups() {
	for key, object := range w.others {
		switch kind := object.GetObjectKind().GroupVersionKind(); {
		case kind.Kind == "ConfigMap", kind.Kind == "NodeGroup", kind.Group == "cluster.x-k8s.io":
			delete(w.others, key)
		}
	}
	for name := range w.placeholders {
		delete(w.claims, name)
	}
}
