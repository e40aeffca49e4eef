// Package devices reads dynamic resource allocation: the devices that machines have, what pods claim, and
// which pods one machine's devices can serve together.
package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// An ID names a device. Its pool is empty on a machine that has yet to publish it.
type ID struct{ Driver, Pool, Name string }

// A Device is one that its pool offers.
type Device struct {
	ID
	*resourcev1.Device
	// Reach picks the nodes that can use it. It is nil for a device of one node.
	Reach [][]match.Requirement

	pool       *pool
	taints     []resourcev1.DeviceTaint
	unmodelled string // the feature that it has, if any
}

func (d *Device) shared() bool { return value.Of(d.AllowMultipleAllocations) }

type pool struct {
	counters map[[2]string]int64 // by set and name, in thousandths
	waits    bool                // it has binding conditions, and so is tried last
}

// A Stock is the devices of one node or instance type, in the order in which kube-scheduler tries them.
type Stock struct {
	Devices []*Device
	Shape   *Shape

	drivers   map[string]bool
	unsettled bool // one of its pools is incomplete or invalid
}

// published holds the devices of the cluster's ResourceSlices.
type published struct {
	byNode map[string]*Stock
	remote []*Device
	rules  []*resourcev1.DeviceTaintRule
}

func readPublished(objects *intake.Inventory, findings *intake.Findings) *published {
	p := &published{byNode: map[string]*Stock{}, rules: intake.All[resourcev1.DeviceTaintRule](objects)}
	pools := map[ID][]*resourcev1.ResourceSliceSpec{}
	for _, slice := range intake.All[resourcev1.ResourceSlice](objects) {
		s := &slice.Spec
		id := ID{Driver: s.Driver, Pool: s.Pool.Name}
		if known := pools[id]; len(known) == 0 || s.Pool.Generation > known[0].Pool.Generation {
			pools[id] = []*resourcev1.ResourceSliceSpec{s}
		} else if s.Pool.Generation == known[0].Pool.Generation {
			pools[id] = append(known, s)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(pools), compareIDs) {
		specs := pools[id]
		devices, fault := p.readPool(id, specs)
		if stated := specs[0].Pool.ResourceSliceCount; stated > 0 && stated != int64(len(specs)) {
			fault = fmt.Sprintf("has %d of its %d ResourceSlices", len(specs), stated)
		}
		for _, s := range specs {
			if s.NodeName != nil {
				stock := p.stockOf(*s.NodeName)
				stock.drivers[id.Driver], stock.unsettled = true, stock.unsettled || fault != ""
			}
		}
		if fault != "" {
			findings.Warn(intake.WarnDevices, "the pool %q of the driver %q %s, so none of its devices is used", id.Pool, id.Driver, fault)
			continue
		}
		p.distribute(devices)
	}
	for _, stock := range p.byNode {
		sortAsTried(stock.Devices)
	}
	sortAsTried(p.remote)
	return p
}

func compareIDs(a, b ID) int {
	return cmp.Or(strings.Compare(a.Driver, b.Driver), strings.Compare(a.Pool, b.Pool))
}

func sortAsTried(devices []*Device) {
	last := map[bool]int{true: 1}
	slices.SortStableFunc(devices, func(a, b *Device) int { return cmp.Or(last[a.pool.waits]-last[b.pool.waits], compareIDs(a.ID, b.ID)) })
}

func (p *published) stockOf(node string) *Stock {
	if p.byNode[node] == nil {
		p.byNode[node] = &Stock{drivers: map[string]bool{}}
	}
	return p.byNode[node]
}

// A placed device has the node selection of its slice, or its own.
type placed struct {
	*Device
	node     string
	selector *corev1.NodeSelector
}

// readPool also says what is wrong with a pool that kube-scheduler would not use.
func (p *published) readPool(id ID, specs []*resourcev1.ResourceSliceSpec) (devices []placed, fault string) {
	own, names, sets := &pool{counters: map[[2]string]int64{}}, map[string]bool{}, map[string]bool{}
	for _, s := range specs {
		for _, set := range s.SharedCounters {
			if sets[set.Name] {
				fault = fmt.Sprintf("has the counter set %q twice", set.Name)
			}
			sets[set.Name] = true
			for name, counter := range set.Counters {
				own.counters[[2]string{set.Name, name}] = counter.Value.MilliValue()
			}
		}
	}
	for _, s := range specs {
		for i := range s.Devices {
			d := p.device(ID{id.Driver, id.Pool, s.Devices[i].Name}, &s.Devices[i], own)
			if names[d.ID.Name] {
				fault = fmt.Sprintf("has the device %q twice", d.ID.Name)
			}
			names[d.ID.Name], own.waits = true, own.waits || len(d.BindingConditions) > 0
			for _, use := range d.ConsumesCounters {
				for name := range use.Counters {
					if _, known := own.counters[[2]string{use.CounterSet, name}]; !known {
						fault = fmt.Sprintf("lacks a counter that the device %q consumes", d.ID.Name)
					}
				}
			}
			devices = append(devices, placed{d, value.Of(cmp.Or(s.NodeName, d.NodeName)), cmp.Or(s.NodeSelector, d.NodeSelector)})
		}
	}
	return devices, fault
}

func (p *published) device(id ID, spec *resourcev1.Device, own *pool) *Device {
	d := &Device{ID: id, Device: spec, pool: own, taints: slices.Clip(spec.Taints)}
	for _, rule := range p.rules {
		names := func(stated *string, has string) bool { return stated == nil || *stated == has }
		if s := rule.Spec.DeviceSelector; s != nil && names(s.Driver, id.Driver) && names(s.Pool, id.Pool) && names(s.Device, id.Name) {
			d.taints = append(d.taints, rule.Spec.Taint)
		}
	}
	if len(spec.NodeAllocatableResources) > 0 {
		d.unmodelled = "nodeAllocatableResources"
	}
	for _, use := range spec.ConsumesCounters {
		if len(use.CompatibilityGroups) > 0 {
			d.unmodelled = "compatibilityGroups"
		}
	}
	for _, a := range spec.Attributes {
		if len(a.IntValues)+len(a.BoolValues)+len(a.StringValues)+len(a.VersionValues) > 0 {
			d.unmodelled = "an attribute that is a list"
		}
	}
	return d
}

// distribute gives a pool's devices to their nodes.
func (p *published) distribute(devices []placed) {
	owners, spans := map[string]string{}, map[string]bool{} // by counter set
	for _, d := range devices {
		for _, use := range d.ConsumesCounters {
			owner, known := owners[use.CounterSet]
			owners[use.CounterSet], spans[use.CounterSet] = d.node, spans[use.CounterSet] || d.node == "" || known && owner != d.node
		}
	}
	for _, d := range devices {
		if slices.ContainsFunc(d.ConsumesCounters, func(use resourcev1.DeviceCounterConsumption) bool { return spans[use.CounterSet] }) {
			d.unmodelled = "counters that several nodes share"
		}
		if d.node != "" {
			stock := p.stockOf(d.node)
			stock.Devices, stock.drivers[d.Driver] = append(stock.Devices, d.Device), true
			continue
		}
		if d.Reach = [][]match.Requirement{{}}; d.selector != nil {
			d.Reach = match.NodeTerms(d.selector)
		}
		if d.shared() && len(d.Capacity) > 0 {
			d.unmodelled = "capacity that several nodes share"
		}
		p.remote = append(p.remote, d.Device)
	}
}

// promise adds to a stock the slices of an instance type, but for drivers that have published their own.
func (p *published) promise(stock *Stock, specs []resourcev1.ResourceSliceSpec) (fault string) {
	byDriver := map[string][]*resourcev1.ResourceSliceSpec{}
	for i := range specs {
		if s := &specs[i]; !stock.drivers[s.Driver] {
			byDriver[s.Driver] = append(byDriver[s.Driver], s)
		}
	}
	for _, driver := range slices.Sorted(maps.Keys(byDriver)) {
		devices, why := p.readPool(ID{Driver: driver}, byDriver[driver])
		for i := 0; i < len(devices) && why == ""; i++ {
			stock.Devices = append(stock.Devices, devices[i].Device)
		}
		fault, stock.unsettled = cmp.Or(fault, why), stock.unsettled || why != ""
	}
	sortAsTried(stock.Devices)
	return fault
}
