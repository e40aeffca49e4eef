package intake

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stowage-project/stowage/engine/internal/value"
)

// applied returns an object as it is once it has been applied over another of its kind and name: with what
// the cluster has added to that, unless it says so itself.
func applied(object, live any) any {
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		if was := live.(*corev1.PersistentVolumeClaim); o.Spec.VolumeName == "" {
			bound := *o
			bound.Annotations, bound.Status = value.Overlaid(was.Annotations, o.Annotations), was.Status
			bound.Spec.VolumeName, bound.Spec.StorageClassName = was.Spec.VolumeName, cmp.Or(o.Spec.StorageClassName, was.Spec.StorageClassName)
			return &bound
		}
	case *batchv1.Job:
		if equality.Semantic.DeepEqual(o.Status, batchv1.JobStatus{}) {
			begun := *o
			begun.Status = live.(*batchv1.Job).Status
			return &begun
		}
	case *corev1.ResourceQuota:
		if o.Status.Used == nil {
			counted := *o
			counted.Status = live.(*corev1.ResourceQuota).Status
			return &counted
		}
	}
	return object
}
