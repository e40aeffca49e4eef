//go:build e2e

package controlplane

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

const selectedNode = "volume.kubernetes.io/selected-node"

// startVolumeBinder completes the bindings that kube-scheduler begins and then waits for. Errors
// are dropped: they mean that the objects have been cleared, or else they show as an unbound pod.
func (c *Cluster) startVolumeBinder(t testing.TB) {
	ctx := t.Context()
	c.OnChange(ctx, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, func(o runtime.Object) {
		if claim := o.(*corev1.PersistentVolumeClaim); claim.Spec.VolumeName == "" && claim.Annotations[selectedNode] != "" {
			_ = c.provision(ctx, claim)
		}
	})
	c.OnChange(ctx, "persistentvolumes", &corev1.PersistentVolume{}, func(o runtime.Object) {
		if volume := o.(*corev1.PersistentVolume); volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.UID != "" {
			_ = c.bind(ctx, volume.Spec.ClaimRef, volume.Name)
		}
	})
}

// OnChange calls changed, from one goroutine, for each object of a core resource that is added or
// updated before the context ends.
func (c *Cluster) OnChange(ctx context.Context, resource string, like runtime.Object, changed func(runtime.Object)) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.rest(), resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    like,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { changed(o.(runtime.Object)) },
			UpdateFunc: func(_, o any) { changed(o.(runtime.Object)) },
		},
	})
	go informer.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
}

// provision makes a volume in the zone of the node that was chosen for the claim.
func (c *Cluster) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	node, err := c.Client.CoreV1().Nodes().Get(ctx, claim.Annotations[selectedNode], metav1.GetOptions{})
	if err != nil {
		return err
	}
	class, err := c.Client.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	ref := &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: class.Name, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, ClaimRef: ref,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: strings.ReplaceAll(class.Provisioner, "/", "."), VolumeHandle: name},
			},
		},
	}
	if zone, ok := node.Labels[corev1.LabelTopologyZone]; ok {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
			}}},
		}}
	}
	if err := c.Load(ctx, volume); err != nil {
		return err
	}
	return c.bind(ctx, ref, name)
}

func (c *Cluster) bind(ctx context.Context, ref *corev1.ObjectReference, volume string) error {
	claims := c.Client.CoreV1().PersistentVolumeClaims(ref.Namespace)
	claim, err := claims.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || claim.UID != ref.UID || claim.Spec.VolumeName != "" {
		return err
	}
	claim.Spec.VolumeName = volume
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, bindCompleted, "yes")
	if claim, err = claims.Update(ctx, claim, metav1.UpdateOptions{}); err != nil {
		return err
	}
	claim.Status.Phase = corev1.ClaimBound
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}
