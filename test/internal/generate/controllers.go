package generate

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addController adds the controller that owns the workload's pods and wants its missing ones.
func (g *generator) addController(w *workload) {
	if w.kind == "" {
		return
	}
	replicas := new(int32(len(w.pods) + w.missing))
	kind, meta := typeMeta("apps/v1", w.kind), ownerMeta(w.kind, w.namespace, w.name)
	template := *w.template.DeepCopy()
	switch w.kind {
	case "ReplicaSet":
		g.add(replicaSet(w, meta, replicas))
	case "Deployment":
		g.add(&appsv1.Deployment{TypeMeta: kind, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Selector: w.selector(), Template: template,
		}})
		if len(w.pods) > 0 {
			set := replicaSet(w, ownerMeta("ReplicaSet", w.namespace, w.name+"-5d8f"), replicas)
			set.OwnerReferences = ownedBy(kind, meta)
			g.add(set)
			kind, meta = set.TypeMeta, set.ObjectMeta
		}
	case "StatefulSet":
		set := &appsv1.StatefulSet{TypeMeta: kind, ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: w.selector(), Template: template,
			ServiceName: w.name, PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
		if w.storage.class != "" && !w.storage.shared {
			set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
				ObjectMeta: metav1.ObjectMeta{Name: volumeName}, Spec: w.storage.claimSpec(),
			}}
		}
		g.add(set)
	case "Job":
		kind.APIVersion = "batch/v1"
		g.add(&batchv1.Job{TypeMeta: kind, ObjectMeta: meta, Spec: batchv1.JobSpec{
			Parallelism: replicas, Completions: new(*replicas + pick[int32](g, 0, 5)), Template: template,
		}})
	}
	for _, pod := range w.pods {
		pod.OwnerReferences = ownedBy(kind, meta)
	}
	g.controllers = append(g.controllers, w.kind+"/"+w.namespace+"/"+w.name)
}

func replicaSet(w *workload, meta metav1.ObjectMeta, replicas *int32) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{TypeMeta: typeMeta("apps/v1", "ReplicaSet"), ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{
		Replicas: replicas, Selector: w.selector(), Template: *w.template.DeepCopy(),
	}}
}
