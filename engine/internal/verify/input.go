package verify

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// input holds the objects by kind, sorted so that findings do not depend on their order.
type input struct {
	pods            []*corev1.Pod
	nodes           []*corev1.Node
	namespaces      []*corev1.Namespace
	volumes         []*corev1.PersistentVolume
	claims          []*corev1.PersistentVolumeClaim
	limitRanges     []*corev1.LimitRange
	quotas          []*corev1.ResourceQuota
	daemonSets      []*appsv1.DaemonSet
	deployments     []*appsv1.Deployment
	replicaSets     []*appsv1.ReplicaSet
	statefulSets    []*appsv1.StatefulSet
	jobs            []*batchv1.Job
	storageClasses  []*storagev1.StorageClass
	csiNodes        []*storagev1.CSINode
	csiDrivers      []*storagev1.CSIDriver
	capacities      []*storagev1.CSIStorageCapacity
	priorityClasses []*schedulingv1.PriorityClass
	runtimeClasses  []*nodev1.RuntimeClass
	budgets         []*policyv1.PodDisruptionBudget
	deviceClasses   []*resourcev1.DeviceClass
	taintRules      []*resourcev1.DeviceTaintRule
	slices          []*resourcev1.ResourceSlice
	deviceClaims    []*resourcev1.ResourceClaim
	claimTemplates  []*resourcev1.ResourceClaimTemplate

	pools         []*manifest.NodePool
	instanceTypes []*manifest.InstanceType
	nodeClaims    []*manifest.NodeClaim
	nodeClasses   []*manifest.NodeClass
	overlays      []*manifest.NodeOverlay
	podGroups     []*manifest.PodGroup
	workloads     []*manifest.Workload
	tidbClusters  []*manifest.TidbCluster
	autoscalers   []*manifest.Autoscaler
	operated      []*manifest.Operated
}

func sortInput(objects []manifest.Object) *input {
	in := &input{
		pods:            kubernetes[*corev1.Pod](objects),
		nodes:           kubernetes[*corev1.Node](objects),
		namespaces:      kubernetes[*corev1.Namespace](objects),
		volumes:         kubernetes[*corev1.PersistentVolume](objects),
		claims:          kubernetes[*corev1.PersistentVolumeClaim](objects),
		limitRanges:     kubernetes[*corev1.LimitRange](objects),
		quotas:          kubernetes[*corev1.ResourceQuota](objects),
		daemonSets:      kubernetes[*appsv1.DaemonSet](objects),
		deployments:     kubernetes[*appsv1.Deployment](objects),
		replicaSets:     kubernetes[*appsv1.ReplicaSet](objects),
		statefulSets:    kubernetes[*appsv1.StatefulSet](objects),
		jobs:            kubernetes[*batchv1.Job](objects),
		storageClasses:  kubernetes[*storagev1.StorageClass](objects),
		csiNodes:        kubernetes[*storagev1.CSINode](objects),
		csiDrivers:      kubernetes[*storagev1.CSIDriver](objects),
		capacities:      kubernetes[*storagev1.CSIStorageCapacity](objects),
		priorityClasses: kubernetes[*schedulingv1.PriorityClass](objects),
		runtimeClasses:  kubernetes[*nodev1.RuntimeClass](objects),
		budgets:         kubernetes[*policyv1.PodDisruptionBudget](objects),
		deviceClasses:   kubernetes[*resourcev1.DeviceClass](objects),
		taintRules:      kubernetes[*resourcev1.DeviceTaintRule](objects),
		slices:          kubernetes[*resourcev1.ResourceSlice](objects),
		deviceClaims:    kubernetes[*resourcev1.ResourceClaim](objects),
		claimTemplates:  kubernetes[*resourcev1.ResourceClaimTemplate](objects),

		pools:         ofType(objects, func(p *manifest.NodePool) string { return p.Name }),
		instanceTypes: ofType(objects, func(t *manifest.InstanceType) string { return t.Name }),
		nodeClaims:    ofType(objects, func(c *manifest.NodeClaim) string { return c.Name }),
		nodeClasses:   ofType(objects, func(c *manifest.NodeClass) string { return c.Kind + " " + c.Name }),
		overlays:      ofType(objects, func(o *manifest.NodeOverlay) string { return o.Name }),
		podGroups:     ofType(objects, func(g *manifest.PodGroup) string { return g.APIGroup + "/" + keyOf(g.Namespace, g.Name) }),
		workloads:     ofType(objects, func(w *manifest.Workload) string { return keyOf(w.Namespace, w.Name) }),
		tidbClusters:  ofType(objects, func(t *manifest.TidbCluster) string { return keyOf(t.Namespace, t.Name) }),
		autoscalers:   ofType(objects, func(a *manifest.Autoscaler) string { return manifest.Describe(a) }),
		operated:      ofType(objects, func(o *manifest.Operated) string { return manifest.Describe(o) + " " + o.Group }),
	}
	for _, p := range ofType(objects, func(p *manifest.Provisioner) string { return p.Name }) {
		in.pools = append(in.pools, &manifest.NodePool{Provisioner: *p})
	}
	return in
}

func kubernetes[T metav1.Object](objects []manifest.Object) []T {
	return ofType(objects, func(obj T) string { return keyOf(obj.GetNamespace(), obj.GetName()) })
}

// ofType returns the objects of one type in the order of their keys, and of equal keys only one.
func ofType[T any](objects []manifest.Object, key func(T) string) []T {
	type keyed struct {
		key   string
		value T
	}
	var found []keyed
	for _, obj := range objects {
		if value, ok := obj.Value.(T); ok {
			found = append(found, keyed{key(value), value})
		}
	}
	slices.SortFunc(found, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	found = slices.CompactFunc(found, func(a, b keyed) bool { return a.key == b.key })
	values := make([]T, len(found))
	for i, f := range found {
		values[i] = f.value
	}
	return values
}
