//go:build e2e

package bed

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const kubeletWorkers = 8

// watch follows pods and nodes, for the record and for the kubelets.
func (b *Bed) watch(t testing.TB) {
	t.Helper()
	factory := informers.NewSharedInformerFactory(b.Client, 0)
	pods, nodes := factory.Core().V1().Pods(), factory.Core().V1().Nodes()
	b.record = newRecord(pods.Lister(), nodes.Lister(), b.Types)

	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second))
	context.AfterFunc(t.Context(), queue.ShutDown)
	changed := func(object any) {
		b.note(object)
		queue.Add(cache.MetaObjectToName(object.(metav1.Object)))
	}
	for _, informer := range []cache.SharedIndexInformer{pods.Informer(), nodes.Informer()} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: b.note,
		})
		check(t, err)
	}
	for range kubeletWorkers {
		go func() {
			for name, over := queue.Get(); !over; name, over = queue.Get() {
				if err := b.playKubelet(t.Context(), name); err != nil && !apierrors.IsNotFound(err) {
					queue.AddRateLimited(name)
				}
				queue.Done(name)
			}
		}()
	}
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
}

// playKubelet makes a node Ready, and a bound pod run or end, with no delay.
func (b *Bed) playKubelet(ctx context.Context, name cache.ObjectName) error {
	if name.Namespace == "" {
		node, err := b.nodes.Get(name.Name)
		if booting := func(t corev1.Taint) bool { return t.Key == bootTaint }; err == nil && slices.ContainsFunc(node.Spec.Taints, booting) {
			node = node.DeepCopy()
			node.Labels[corev1.LabelHostname], node.Spec.Taints = node.Name, slices.DeleteFunc(node.Spec.Taints, booting)
			_, err = b.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
			return err
		}
		if err != nil || len(node.Status.Conditions) > 0 {
			return err
		}
		node = node.DeepCopy()
		node.Status.Capacity = b.types[node.Labels[corev1.LabelInstanceTypeStable]].Capacity
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
		_, err = b.Client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	}
	pod, err := b.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	return b.PlayKubelet(ctx, pod)
}
