package control

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stowage-project/stowage/internal/cluster"
)

// gateName is the scheduling gate. Neither kube-scheduler nor Karpenter acts for a pod that has it.
const gateName = "stowage.dev/plan"

type fields = map[string]any

func isOurGate(g corev1.PodSchedulingGate) bool { return g.Name == gateName }

func held(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Spec.SchedulingGates, isOurGate)
}

// ungated returns a held pod as kube-scheduler will see it.
func ungated(pod *corev1.Pod) *corev1.Pod {
	plain := *pod
	plain.Spec.SchedulingGates = slices.DeleteFunc(slices.Clone(pod.Spec.SchedulingGates), isOurGate)
	plain.Status.NominatedNodeName = ""
	return &plain
}

// lift lets a pod go, to a node if one is named. kube-scheduler tries a nominated node first, and
// the others if the pod does not fit there, so a wrong nomination strands nothing.
func lift(ctx context.Context, client *cluster.Client, pod *corev1.Pod, node string) (err error) {
	pods, same := client.Objects(podResource, pod.Namespace), fields{"uid": pod.UID}
	if node != "" {
		err = pods.Patch(ctx, pod.Name, types.MergePatchType, fields{"metadata": same, "status": fields{"nominatedNodeName": node}}, "status")
	}
	if err == nil || refused(err) {
		without := fields{"schedulingGates": []fields{{"$patch": "delete", "name": gateName}}}
		err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, fields{"metadata": same, "spec": without})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// refused reports whether the API server has turned a write down, and would again.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
