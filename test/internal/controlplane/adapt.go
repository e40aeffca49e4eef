//go:build e2e

package controlplane

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/test/internal/generate"
)

const bindCompleted = "pv.kubernetes.io/bind-completed"

// adapt makes an object fit to be created, whether it was written by hand or saved from another
// cluster. It changes nothing that decides where a pod may go.
func (c *Cluster) adapt(it item) {
	it.SetUID("")
	it.SetResourceVersion("")
	it.SetManagedFields(nil)
	it.SetFinalizers(nil)
	it.SetDeletionTimestamp(nil)
	it.SetDeletionGracePeriodSeconds(nil)

	c.mu.Lock()
	defer c.mu.Unlock()
	owners := it.GetOwnerReferences()
	for i, owner := range owners {
		owners[i].UID = cmp.Or(c.uids[path.Join(owner.Kind, it.GetNamespace(), owner.Name)], owner.UID, "unknown")
		owners[i].APIVersion = cmp.Or(owner.APIVersion, "apps/v1")
	}
	it.SetOwnerReferences(owners)

	switch o := it.object.(type) {
	case *corev1.Pod:
		completeContainers(&o.Spec)
		unmergeLabelKeys(o)
		c.resolvePriority(&o.Spec)
	case *appsv1.DaemonSet:
		completeContainers(&o.Spec.Template.Spec)
	case *corev1.PersistentVolumeClaim:
		if o.Spec.VolumeName != "" {
			metav1.SetMetaDataAnnotation(&o.ObjectMeta, bindCompleted, "yes")
		}
	case *corev1.PersistentVolume:
		if o.Spec.ClaimRef != nil {
			o.Spec.ClaimRef.UID = ""
		} else if o.Status.Phase == "" {
			o.Status.Phase = corev1.VolumeAvailable
		}
	}
}

// completeContainers adds what validation demands and scheduling ignores.
func completeContainers(spec *corev1.PodSpec) {
	for list, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Name, c.Image = cmp.Or(c.Name, fmt.Sprintf("c%d-%d", list, i)), cmp.Or(c.Image, "none")
			for name, q := range c.Resources.Requests {
				exact := strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
				if _, limited := c.Resources.Limits[name]; exact && !limited {
					if c.Resources.Limits == nil {
						c.Resources.Limits = corev1.ResourceList{}
					}
					c.Resources.Limits[name] = q
				}
			}
		}
	}
}

// unmergeLabelKeys drops the label keys that an API server has already merged into their selector,
// since merging them twice is refused.
func unmergeLabelKeys(pod *corev1.Pod) {
	unmerged := func(keys []string, selector *metav1.LabelSelector) []string {
		return slices.DeleteFunc(keys, func(key string) bool {
			return selector != nil && slices.ContainsFunc(selector.MatchExpressions,
				func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
		})
	}
	for i := range pod.Spec.TopologySpreadConstraints {
		c := &pod.Spec.TopologySpreadConstraints[i]
		c.MatchLabelKeys = unmerged(c.MatchLabelKeys, c.LabelSelector)
	}
	for _, term := range generate.AffinityTerms(pod) {
		term.MatchLabelKeys = unmerged(term.MatchLabelKeys, term.LabelSelector)
		term.MismatchLabelKeys = unmerged(term.MismatchLabelKeys, term.LabelSelector)
	}
}

// resolvePriority does the work of the Priority admission plugin, for a pod that states none.
func (c *Cluster) resolvePriority(spec *corev1.PodSpec) {
	if spec.Priority != nil {
		return
	}
	for _, class := range c.priorities {
		if class.Name == spec.PriorityClassName || class.GlobalDefault && spec.PriorityClassName == "" {
			spec.Priority = new(class.Value)
			spec.PreemptionPolicy = cmp.Or(spec.PreemptionPolicy, class.PreemptionPolicy)
		}
	}
}
