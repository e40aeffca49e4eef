// Package catalogue makes InstanceTypes of what a user can export: what AWS, Google Cloud or Azure list, a
// spreadsheet, or a cluster's nodes and a price list. It also holds a dated table of EC2's types.
//
// It never invents a price or a zone. What it has to leave out draws a warning, what it could read
// in two ways is an error, and the engine accepts every catalogue that it returns.
package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Options say how to import. Not every source reads every one.
type Options struct {
	// Zones are the only ones to offer, and stand in where a source names none.
	Zones   []string
	Machine Machine
	// DecimalMark is "." or ",". If it is empty, a table's own numbers have to show which.
	DecimalMark string
	// KeepLabels are further labels of nodes that belong to their instance type.
	KeepLabels []string
}

// A Catalogue holds instance types in the order of their names.
type Catalogue struct {
	Types    []InstanceType
	Warnings []string
}

// An InstanceType is the manifest of that kind.
type InstanceType struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       spec     `json:"spec"`
}

type metadata struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
}

type spec struct {
	Capacity       corev1.ResourceList `json:"capacity"`
	Allocatable    corev1.ResourceList `json:"allocatable"`
	VolumeLimits   map[string]int32    `json:"volumeLimits,omitempty"`
	ZoneIDs        map[string]string   `json:"zoneIDs,omitempty"`
	Offerings      []offering          `json:"offerings"`
	ResourceSlices []slice             `json:"resourceSlices,omitempty"`
}

type offering struct {
	Zone         string  `json:"zone"`
	CapacityType string  `json:"capacityType"`
	Price        float64 `json:"price"`
	Available    *int32  `json:"available,omitempty"`
}

const (
	onDemand          = "on-demand"
	spot              = "spot"
	capacityTypeLabel = "karpenter.sh/capacity-type"
	nvidiaGPU         = "nvidia.com/gpu"
	amdGPU            = "amd.com/gpu"
	unpriced          = "with no price"
	maxFaults         = 20
)

// A draft is an instance type before it is checked.
type draft struct {
	origin                string
	name                  string
	labels                map[string]string
	capacity, allocatable amounts
	volumeLimits          map[string]int32
	offerings             []offering
	slices                []slice
}

// A builder gathers one import's results.
type builder struct {
	Options
	catalogue Catalogue
	faults    []error
	leftOut   map[string][]string // names, by the reason
	zoneIDs   map[string]string   // by zone
}

func (b *builder) fail(format string, args ...any) {
	b.faults = append(b.faults, fmt.Errorf(format, args...))
}

func (b *builder) warn(format string, args ...any) {
	b.catalogue.Warnings = append(b.catalogue.Warnings, fmt.Sprintf(format, args...))
}

func (b *builder) leaveOut(name, reason string) {
	if b.leftOut == nil {
		b.leftOut = map[string][]string{}
	}
	b.leftOut[reason] = append(b.leftOut[reason], name)
}

// addOfCloud adds a type whose GPUs a DRA driver may offer as well as a device plugin.
func (b *builder) addOfCloud(d draft) {
	d.slices = gpuSlices(&d)
	b.add(d)
}

func (b *builder) add(d draft) {
	if err := d.check(); err != nil {
		b.fail("%s: instance type %s: %w", d.origin, quote(d.name), err)
		return
	}
	priced := len(d.offerings) > 0
	d.offerings = slices.DeleteFunc(d.offerings, func(o offering) bool { return len(b.Zones) > 0 && !slices.Contains(b.Zones, o.Zone) })
	slices.SortFunc(d.offerings, func(x, y offering) int {
		return cmp.Or(strings.Compare(x.CapacityType, y.CapacityType), strings.Compare(x.Zone, y.Zone))
	})
	switch {
	case !priced:
		b.leaveOut(d.name, unpriced)
	case len(d.offerings) == 0:
		b.leaveOut(d.name, "offered in none of --zones")
	case min(d.allocatable[corev1.ResourceCPU], d.allocatable[corev1.ResourceMemory], d.allocatable[corev1.ResourcePods]) <= 0:
		b.leaveOut(d.name, "with no cpu, memory or pods left after what is reserved")
	default:
		b.catalogue.Types = append(b.catalogue.Types, InstanceType{
			APIVersion: "stowage.dev/v1", Kind: "InstanceType", Metadata: metadata{d.name, d.labels},
			Spec: spec{d.capacity.list(), d.allocatable.list(), d.volumeLimits, b.idsOfZones(d.offerings), d.offerings, d.slices},
		})
	}
}

func (b *builder) idsOfZones(offerings []offering) map[string]string {
	ids := map[string]string{}
	for _, o := range offerings {
		if id := b.zoneIDs[o.Zone]; id != "" {
			ids[o.Zone] = id
		}
	}
	return ids
}

// machineLabels differ between the machines of one type, so the engine sets them.
var machineLabels = []string{corev1.LabelHostname, corev1.LabelInstanceTypeStable, corev1.LabelTopologyZone, capacityTypeLabel}

const labelValueRule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`

func isLabelValue(s string) bool { return s != "" && len(validation.IsValidLabelValue(s)) == 0 }

func isLabelKey(s string) bool { return len(validation.IsQualifiedName(s)) == 0 }

func (d *draft) check() error {
	if !isLabelValue(d.name) {
		return errors.New("the name must be " + labelValueRule)
	}
	for _, key := range sortedKeys(d.labels) {
		if !isLabelKey(key) || slices.Contains(machineLabels, key) {
			return fmt.Errorf("%s cannot be a label of an instance type", quote(key))
		}
		if value := d.labels[key]; value != "" && !isLabelValue(value) {
			return fmt.Errorf("the label %s is %s, must be %s", key, quote(value), labelValueRule)
		}
	}
	for _, name := range sortedKeys(d.capacity) {
		if !isLabelKey(string(name)) {
			return fmt.Errorf("%s cannot be the name of a resource", quote(string(name)))
		}
		if d.allocatable[name] > d.capacity[name] {
			return fmt.Errorf("its allocatable %s is more than its capacity", name)
		}
	}
	for _, o := range d.offerings {
		if !isLabelValue(o.Zone) {
			return fmt.Errorf("the zone %s must be %s", quote(o.Zone), labelValueRule)
		}
	}
	return nil
}

func (b *builder) finish() (*Catalogue, error) {
	if ids := slices.Collect(maps.Values(b.zoneIDs)); len(distinct(ids)) < len(ids) {
		b.fail("two zones have the same id; ids differ between accounts, so import from one account at a time")
	}
	if extra := len(b.faults) - maxFaults; extra > 0 {
		b.faults = append(b.faults[:maxFaults], fmt.Errorf("and %d more", extra))
	}
	if len(b.faults) > 0 {
		return nil, errors.Join(b.faults...)
	}
	for _, reason := range sortedKeys(b.leftOut) {
		names := firstFew(b.leftOut[reason])
		if reason == unpriced { // each of these could be had, once it is given a price
			names = strings.Join(b.leftOut[reason], ", ")
		}
		b.warn("left out, %s: %s", reason, names)
	}
	if len(b.catalogue.Types) == 0 {
		return nil, errors.New(strings.Join(append([]string{"no instance type was found"}, b.catalogue.Warnings...), "\n"))
	}
	slices.SortFunc(b.catalogue.Types, func(x, y InstanceType) int { return strings.Compare(x.Metadata.Name, y.Metadata.Name) })
	return &b.catalogue, nil
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func linuxLabels(region string) map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux", corev1.LabelTopologyRegion: region}
}

func firstFew(names []string) string {
	const few = 5
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

func quote(s string) string { return fmt.Sprintf("%.80q", s) }

// architectures maps the clouds' spellings, in lower case, to Kubernetes'.
var architectures = map[string]string{
	"amd64": "amd64", "x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "x86": "amd64",
	"arm64": "arm64", "aarch64": "arm64", "arm": "arm64", "ppc64le": "ppc64le", "s390x": "s390x", "riscv64": "riscv64",
}
