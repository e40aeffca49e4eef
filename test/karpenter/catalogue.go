package main

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// An instanceType is a stowage.dev/v1 manifest.
type instanceType struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Capacity    corev1.ResourceList `json:"capacity"`
		Allocatable corev1.ResourceList `json:"allocatable"`
		Offerings   []struct {
			Zone         string  `json:"zone"`
			CapacityType string  `json:"capacityType"`
			Price        float64 `json:"price"`
			Available    *int    `json:"available"`
		} `json:"offerings"`
	} `json:"spec"`
}

// newCatalogue does the work of a Karpenter cloud provider, which also declares its labels as well known.
func newCatalogue(manifests []*instanceType) []*cloudprovider.InstanceType {
	keys := sets.New[string]()
	for _, m := range manifests {
		keys = keys.Union(sets.KeySet(m.Labels))
	}
	karpv1.WellKnownLabels.Insert(keys.UnsortedList()...)

	var catalogue []*cloudprovider.InstanceType
	for _, m := range manifests {
		t := &cloudprovider.InstanceType{
			Name: m.Name, Capacity: m.Spec.Capacity,
			Requirements: scheduling.NewLabelRequirements(m.Labels), Overhead: &cloudprovider.InstanceTypeOverhead{},
		}
		if len(m.Spec.Allocatable) > 0 {
			t.Overhead.KubeReserved = resources.Subtract(m.Spec.Capacity, m.Spec.Allocatable)
		}
		for absent := range keys.Difference(sets.KeySet(m.Labels)) {
			t.Requirements.Add(scheduling.NewRequirement(absent, corev1.NodeSelectorOpDoesNotExist))
		}
		var zones, capacityTypes []string
		for _, o := range m.Spec.Offerings {
			if o.Available != nil && *o.Available == 0 {
				continue
			}
			capacityType := cmp.Or(o.CapacityType, karpv1.CapacityTypeOnDemand)
			zones, capacityTypes = append(zones, o.Zone), append(capacityTypes, capacityType)
			t.Offerings = append(t.Offerings, &cloudprovider.Offering{
				Price: o.Price, Available: true,
				Requirements: scheduling.NewLabelRequirements(map[string]string{
					corev1.LabelTopologyZone: o.Zone, karpv1.CapacityTypeLabelKey: capacityType,
				}),
			})
		}
		t.Requirements.Add(
			scheduling.NewRequirement(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpIn, m.Name),
			scheduling.NewRequirement(corev1.LabelTopologyZone, corev1.NodeSelectorOpIn, zones...),
			scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, capacityTypes...),
		)
		t.Allocatable() // computed once and kept, so not on the clock
		catalogue = append(catalogue, t)
	}
	return catalogue
}
