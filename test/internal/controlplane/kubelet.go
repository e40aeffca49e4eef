//go:build e2e

package controlplane

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PlayKubelet makes a bound pod run or end, with no delay.
func (c *Cluster) PlayKubelet(ctx context.Context, pod *corev1.Pod) (err error) {
	switch client := c.Client.CoreV1().Pods(pod.Namespace); {
	case pod.Spec.NodeName == "":
	case pod.DeletionTimestamp != nil:
		err = client.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Status.Phase == corev1.PodPending:
		running := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"phase": "Running", "startTime": %[2]q,
			"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": %[2]q}]}}`, pod.UID, time.Now().UTC().Format(time.RFC3339))
		_, err = client.Patch(ctx, pod.Name, types.StrategicMergePatchType, running, metav1.PatchOptions{}, "status")
	}
	return err
}
