package generate

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

type instanceType struct {
	name                  string
	labels                map[string]string
	capacity, allocatable corev1.ResourceList
	volumeLimit           int // 0 is none
	offerings             []offering
}

type offering struct{ zone, capacityType string }

// addCatalogue draws the instance types. Nodes are cut from them even where they are not on offer.
func (g *generator) addCatalogue() {
	offered := g.mostly(Catalogue, 90)
	for i := range g.between(1, g.cfg.MaxInstanceTypes) {
		t := g.instanceType(i)
		spec := fields{"capacity": resourceFields(t.capacity), "allocatable": resourceFields(t.allocatable)}
		if t.volumeLimit > 0 {
			spec["volumeLimits"] = fields{csiDriver: int64(t.volumeLimit)}
		}
		spec["offerings"] = g.offerings(&t)
		g.types = append(g.types, t)
		if offered {
			u := custom("stowage.dev/v1", "InstanceType", "", t.name, spec)
			u.SetLabels(t.labels)
			g.add(u)
		}
	}
}

func (g *generator) instanceType(index int) instanceType {
	cores, family := pick(g, 2, 4, 4, 8, 1), pick(g, "m", "c")
	memory := cores * map[string]int{"m": 4096, "c": 2048}[family]
	t := instanceType{
		name: fmt.Sprintf("%s%d.x%d", family, index+1, cores),
		labels: map[string]string{
			corev1.LabelOSStable: "linux",
			archKey:              pick(g, "amd64", "amd64", "arm64"),
			familyKey:            family,
			generationKey:        strconv.Itoa(g.between(4, 6)),
		},
		capacity: corev1.ResourceList{
			corev1.ResourceCPU:    count(cores),
			corev1.ResourceMemory: mebibytes(memory),
			corev1.ResourcePods:   count(pick(g, 20, 8, 5, 3)),
		},
	}
	if g.sometimes(ExtendedResources, 50) {
		t.capacity[gpu] = count(pick(g, 1, 2, 4))
	}
	if g.sometimes(ExtendedResources, 50) {
		t.capacity[hugePages] = mebibytes(pick(g, 256, 512))
	}
	if g.sometimes(ExtendedResources, 80) {
		t.capacity[corev1.ResourceEphemeralStorage] = mebibytes(pick(g, 10240, 20480))
	}
	t.allocatable = t.capacity.DeepCopy()
	if g.percent(40) {
		t.allocatable[corev1.ResourceCPU] = millicores(cores*1000 - 100)
		t.allocatable[corev1.ResourceMemory] = mebibytes(memory - 512)
	}
	if g.sometimes(Volumes, 60) {
		t.volumeLimit = g.between(1, 3)
	}
	return t
}

func (g *generator) offerings(t *instanceType) []any {
	// Prices are drawn in thousandths, so that ties happen.
	base := int(t.capacity.Cpu().Value())*pick(g, 40, 50, 35, 60) + 10*g.between(0, 3)
	if gpus, ok := t.capacity[gpu]; ok {
		base += 200 * int(gpus.Value())
	}
	zones := g.zones
	if g.percent(30) {
		zones = some(g, g.zones...)
	}
	var list []any
	for _, capacityType := range pick(g, capacityTypes[:1], capacityTypes) {
		for _, zone := range zones {
			price := base + pick(g, 0, 0, 5, 10)
			if capacityType == "spot" {
				price = price * pick(g, 4, 6) / 10
			}
			f := fields{"zone": zone, "capacityType": capacityType, "price": float64(price) / 1000}
			if g.sometimes(OfferingCounts, 60) {
				f["available"] = int64(pick(g, 2, 1, 1, 0))
			}
			list = append(list, f)
			t.offerings = append(t.offerings, offering{zone, capacityType})
		}
	}
	return list
}

func (g *generator) typeNames() []string {
	names := make([]string, len(g.types))
	for i, t := range g.types {
		names[i] = t.name
	}
	return names
}
