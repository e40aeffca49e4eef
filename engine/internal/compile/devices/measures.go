package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A measure is a sum over one driver's devices on a machine: their number, or all gauges of one name. No
// allocation passes it, so the search and its bound can treat it as a resource. Where the devices are
// interchangeable, their number is all that there is to know.
type measure = gauge

// mostMeasures bounds the gauges that become resources. The rest are still checked.
const mostMeasures = 8

// takes returns what one claim on a device adds to each measure, in whole units.
func (shape *Shape) takes(h Held) map[measure]int64 {
	p := &shape.parts[h.device]
	taken, draws := map[measure]int64{}, h.consumes
	if !p.shared { // the claims on a shared device take its counters only once
		taken[measure{driver: p.driver}], draws = 1, p.counters
	}
	for _, draw := range draws {
		taken[shape.gauges[draw.On]] += draw.Amount / 1000
	}
	return taken
}

func (d *Demand) readMeasures() {
	for _, s := range d.selections {
		for _, shape := range d.shapes {
			for _, o := range shape.options[s.id] {
				switch taken := shape.takes(Held{o.device, o.consumes}); {
				case o.tainted:
				case s.least == nil:
					s.least = taken
				default:
					keepLeast(s.least, taken)
				}
			}
		}
	}
	askers := map[measure][]string{}
	for _, n := range d.Needs {
		for _, s := range n.steps {
			for m := range s.least() {
				askers[m] = append(askers[m], fmt.Sprintf("class %s (request %q)", s.request.asks[0].class, s.request.Name))
			}
		}
	}
	gauges := 0
	for _, m := range slices.SortedFunc(maps.Keys(askers), func(a, b measure) int {
		return cmp.Or(strings.Compare(a.driver, b.driver), strings.Compare(a.name, b.name))
	}) {
		whose := "the driver " + m.driver
		if all := slices.Compact(askers[m]); len(all) == 1 {
			whose = all[0]
		}
		name := model.DevicePrefix + "of " + whose
		if m.name != "" {
			if gauges++; gauges > mostMeasures {
				continue
			}
			name = model.DevicePrefix + m.name + " of " + whose
		}
		d.measures, d.Measures = append(d.measures, m), append(d.Measures, name)
	}
	d.markPlain()
}

func keepLeast(least, other map[measure]int64) {
	for m, amount := range least {
		if least[m] = min(amount, other[m]); least[m] == 0 {
			delete(least, m)
		}
	}
}

// least returns what a request takes at the least, whichever alternative and devices it gets.
func (s step) least() (least map[measure]int64) {
	for _, a := range s.request.asks {
		if a.admin || s.claim.Shared != "" {
			return nil
		}
		taken := map[measure]int64{}
		for m, amount := range a.least {
			if amount > 0 {
				taken[m] = amount * int64(min(max(a.count, 1), 1<<10))
			}
		}
		if least == nil && a.least != nil {
			least = taken
		} else if a.least != nil {
			keepLeast(least, taken)
		}
	}
	return least
}

// markPlain finds the drivers whose devices are interchangeable on each machine, and the needs that ask only for those.
func (d *Demand) markPlain() {
	intricate := map[string]bool{}
	for _, shape := range d.shapes {
		for _, s := range d.selections {
			for driver := range s.drivers {
				picked := shape.usable(s)
				intricate[driver] = intricate[driver] || len(s.drivers) > 1 || picked > 0 && (len(shape.plugin) > 0 || picked != shape.wanted(driver)) ||
					slices.ContainsFunc(shape.options[s.id], func(o option) bool { p := &shape.parts[o.device]; return p.shared || len(p.counters) > 0 })
			}
		}
	}
	touches := func(s step, visit func(driver string)) {
		for _, a := range s.request.asks {
			for driver := range a.drivers {
				visit(driver)
			}
		}
	}
	for _, n := range d.Needs {
		for _, s := range n.steps {
			a := s.request.asks[0]
			if len(s.request.asks) > 1 || a.count == 0 || len(a.constraints) > 0 || (s.claim.Shared != "" || n.mayWait) && !a.admin {
				touches(s, func(driver string) { intricate[driver] = true })
			}
		}
	}
	for _, n := range d.Needs {
		n.Plain = true
		for _, s := range n.steps {
			touches(s, func(driver string) { n.Plain = n.Plain && !intricate[driver] })
		}
	}
}

// wanted counts a driver's devices that some selection picks and may use.
func (shape *Shape) wanted(driver string) (count int) {
	for device, is := range shape.wantedDevices() {
		if is && shape.parts[device].driver == driver {
			count++
		}
	}
	return count
}

func (shape *Shape) wantedDevices() []bool {
	wanted := make([]bool, len(shape.parts))
	for _, o := range slices.Concat(shape.options...) {
		wanted[o.device] = wanted[o.device] || !o.tainted
	}
	return wanted
}

// Room returns how much of each measure a machine has, beside the claims that stand.
func (d *Demand) Room(shape *Shape) []int64 {
	total := map[measure]int64{}
	for device, wanted := range shape.wantedDevices() {
		if wanted && !shape.parts[device].shared && shape.start.claims[device] == 0 {
			total[measure{driver: shape.parts[device].driver}]++
		}
	}
	for i, g := range shape.gauges {
		total[g] += (max(0, shape.start.left[i]) + 999) / 1000
	}
	room := d.vector(total)
	if len(shape.plugin) > 0 { // some pods take no device here
		for i := range room {
			room[i] = model.Huge - 1
		}
	}
	return room
}

func (d *Demand) vector(amounts map[measure]int64) []int64 {
	v := make([]int64, len(d.measures))
	for i, m := range d.measures {
		v[i] = amounts[m]
	}
	return v
}

// Least returns what a pod with a need takes of each measure, at the least.
func (d *Demand) Least(n *Need) []int64 {
	total := map[measure]int64{}
	for i := 0; i < len(n.steps) && !n.mayWait; i++ {
		for m, amount := range n.steps[i].least() {
			total[m] = min(total[m]+amount, model.Huge)
		}
	}
	return d.vector(total)
}

// Taken returns what some devices that are held take of each measure.
func (d *Demand) Taken(shape *Shape, held []Held) []int64 {
	total, wanted := map[measure]int64{}, shape.wantedDevices()
	for _, h := range held {
		for m, amount := range shape.takes(h) {
			if m.name != "" || wanted[h.device] {
				total[m] += amount
			}
		}
	}
	return d.vector(total)
}
