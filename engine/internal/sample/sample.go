// Package sample holds the built-in catalogue, for trying stowage without one's own.
//
// Its machines belong to no cloud and its prices are illustrative: they only keep the proportions
// that are usual between families, zones and capacity types.
package sample

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

const region = "sample-1"

// A family is a line of machines of one shape, priced by the core.
type family struct {
	name, arch   string
	gibPerCore   int64
	coresPerGPU  int64 // 0 if it has none
	pricePerCore float64
	spotShare    float64 // of the on-demand price
	cores        []int64
}

var families = []family{
	{"general", "amd64", 4, 0, 0.048, 0.38, []int64{2, 4, 8, 16, 32, 64}},
	{"compute", "amd64", 2, 0, 0.042, 0.41, []int64{2, 4, 8, 16, 32, 64}},
	{"memory", "amd64", 8, 0, 0.063, 0.34, []int64{2, 4, 8, 16, 32}},
	{"arm", "arm64", 4, 0, 0.039, 0.44, []int64{2, 4, 8, 16, 32}},
	{"gpu", "amd64", 4, 8, 0.125, 0.47, []int64{8, 32, 64}},
}

// Spot prices differ from zone to zone; on-demand prices do not.
var zones = []struct {
	name       string
	spotFactor float64
}{{region + "a", 1}, {region + "b", 1.06}, {region + "c", 0.97}}

// Catalogue returns a fresh copy of the sample instance types.
func Catalogue() []manifest.InstanceType {
	var types []manifest.InstanceType
	for _, f := range families {
		for _, cores := range f.cores {
			types = append(types, f.instanceType(cores))
		}
	}
	return types
}

func (f family) instanceType(cores int64) manifest.InstanceType {
	pods := min(15*cores, 110)
	mib := cores * f.gibPerCore << 10
	it := manifest.InstanceType{
		Name: fmt.Sprintf("%s-%d", f.name, cores),
		Labels: map[string]string{
			corev1.LabelArchStable:        f.arch,
			corev1.LabelOSStable:          "linux",
			corev1.LabelTopologyRegion:    region,
			"stowage.dev/instance-family": f.name,
		},
		Capacity: resources(1000*cores, mib, 100, pods),
		// The system keeps a little of each, and more on larger machines.
		Allocatable: resources(1000*cores-60-5*cores, mib-mib/16-256-8*pods, 90, pods),
	}
	if f.coresPerGPU > 0 {
		gpus := *resource.NewQuantity(cores/f.coresPerGPU, resource.DecimalSI)
		it.Capacity["nvidia.com/gpu"], it.Allocatable["nvidia.com/gpu"] = gpus, gpus
	}
	price := f.pricePerCore * float64(cores)
	for _, zone := range zones {
		it.Offerings = append(it.Offerings,
			manifest.Offering{Zone: zone.name, CapacityType: "on-demand", Price: round(price)},
			manifest.Offering{Zone: zone.name, CapacityType: "spot", Price: round(price * f.spotShare * zone.spotFactor)})
	}
	return it
}

func resources(milliCPU, mib, diskGiB, pods int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(mib<<20, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(diskGiB<<30, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(pods, resource.DecimalSI),
	}
}

func round(price float64) float64 { return math.Round(price*1e4) / 1e4 }
