package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Place is a host, as a volume that is made for a pod there sees it.
type Place struct{ Name, Zone string }

// Bind returns the pending pods that have a place as they will be once they run there, and the claims and
// volumes that come to be for them.
func (p *Pods) Bind(objects *intake.Inventory, places map[string]Place) (pods []*intake.Pod, others []intake.Entry) {
	limitRanges, specs := limitRangesOf(objects), map[sizeKey]*intake.Spec{}
	claims := intake.Keyed(objects, func(o *corev1.PersistentVolumeClaim) string { return intake.Key(o.Namespace, o.Name) })
	for i := range p.Candidates {
		cand := &p.Candidates[i]
		place, placed := places[cand.FullName]
		if !placed {
			continue
		}
		bound := *cand.Pod.Pod
		if ranges := limitRanges[bound.Namespace]; ranges != nil && !bound.Meta.Admitted && bound.Node == "" {
			key := sizeKey{spec: bound.Spec, namespace: bound.Namespace}
			if specs[key] == nil {
				specs[key] = bound.Spec.Resized(defaulted(bound.Spec, ranges))
			}
			bound.Spec = specs[key]
		}
		bound.Node, bound.Nominated, bound.Unstarted, bound.Unready = place.Name, "", false, false
		pods = append(pods, &bound)
		for _, name := range bound.Claims {
			key := bound.Namespace + "/" + name
			if claims[key] == nil && p.Promised[key] != nil {
				claims[key] = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: bound.Namespace, Name: name}, Spec: *p.Promised[key]}
			}
			if claims[key] != nil && claims[key].Spec.VolumeName == "" {
				claims[key] = claims[key].DeepCopy()
				volume := provision(objects, claims[key], place)
				others = append(others, intake.Entry{Object: manifest.Object{Value: claims[key]}}, intake.Entry{Object: manifest.Object{Value: volume}})
			}
		}
	}
	return pods, others
}

// provision binds a claim to a new volume. One that a single node mounts is taken to be zonal, or local if its class makes none.
func provision(objects *intake.Inventory, claim *corev1.PersistentVolumeClaim, at Place) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: intake.Key(claim.Namespace, claim.Name)}}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	claim.Spec.VolumeName = volume.Name
	key, domain := corev1.LabelTopologyZone, at.Zone
	for _, class := range intake.All[storagev1.StorageClass](objects) {
		switch {
		case class.Name != value.Of(claim.Spec.StorageClassName) && (claim.Spec.StorageClassName != nil || !intake.IsDefault(class)):
		case class.Provisioner == "kubernetes.io/no-provisioner":
			key, domain = corev1.LabelHostname, at.Name
		default:
			volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: volume.Name}
		}
	}
	if modes := claim.Spec.AccessModes; domain != "" && !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany) {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{domain}}},
		}}}}
	}
	return volume
}
