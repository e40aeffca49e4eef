package manifest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

type instanceTypeManifest struct {
	manifestHead
	Spec struct {
		Capacity       corev1.ResourceList            `json:"capacity"`
		Allocatable    corev1.ResourceList            `json:"allocatable"`
		VolumeLimits   map[string]int32               `json:"volumeLimits"`
		ZoneIDs        map[string]string              `json:"zoneIDs"`
		ResourceSlices []resourcev1.ResourceSliceSpec `json:"resourceSlices"`
		Offerings      []struct {
			Zone         string   `json:"zone"`
			CapacityType string   `json:"capacityType"`
			Price        *float64 `json:"price"`
			Available    *int32   `json:"available"`
		} `json:"offerings"`
	} `json:"spec"`
}

func (m *instanceTypeManifest) convert(_ typeMeta, f *finding.List) any {
	it := &InstanceType{
		Name: m.Metadata.Name, Labels: m.Metadata.Labels,
		Capacity: m.Spec.Capacity, Allocatable: m.Spec.Allocatable, VolumeLimits: m.Spec.VolumeLimits, ZoneIDs: m.Spec.ZoneIDs,
		ResourceSlices: m.Spec.ResourceSlices,
	}
	for i, o := range m.Spec.Offerings {
		if o.Price == nil { // taken for 0, it would win every plan
			f.FailField(fmt.Sprintf("spec.offerings[%d].price", i), "is missing; write 0 for a machine that costs nothing")
			continue
		}
		it.Offerings = append(it.Offerings, Offering{o.Zone, o.CapacityType, *o.Price, o.Available})
	}
	return it
}

// TypeNamed looks among types that are in order of name. It returns nil if there is no such type.
func TypeNamed(types []*InstanceType, name string) *InstanceType {
	at, found := slices.BinarySearchFunc(types, name, func(t *InstanceType, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return nil
	}
	return types[at]
}
