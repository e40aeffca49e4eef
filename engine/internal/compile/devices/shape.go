package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Shape is all that allocation can tell of a stock. Like machines share one.
type Shape struct {
	ID int

	parts     []part     // by device
	options   [][]option // by selection
	failures  []error    // by selection
	gauges    []gauge
	whole     []int64 // by gauge
	start     state   // with the claims that stand
	plugin    []corev1.ResourceName
	unsettled bool
}

type part struct {
	driver   string
	shared   bool
	counters []model.Draw // on gauges
	capacity map[resourcev1.QualifiedName]int
	values   []int // by attribute; 0 if it lacks that
}

// A gauge is a counter, or a capacity that claims share.
type gauge struct{ driver, name string }

// An option is a device that a selection picks.
type option struct {
	device   int
	tainted  bool
	consumes []model.Draw
}

// A state is what is in use on one machine.
type state struct {
	claims []int32 // by device
	left   []int64 // by gauge
	shared []string
}

func (s state) clone() state {
	return state{slices.Clone(s.claims), slices.Clone(s.left), slices.Clip(s.shared)}
}

// A Held is a device that a claim has.
type Held struct {
	device   int
	consumes []model.Draw
}

// hold adds a claim on a device, or takes the latest back. The counters go with its first claim.
func (shape *Shape) hold(s state, h Held, n int32) {
	if s.claims[h.device] == max(0, -n) || !shape.parts[h.device].shared {
		for _, draw := range shape.parts[h.device].counters {
			s.left[draw.On] -= int64(n) * draw.Amount
		}
	}
	for _, draw := range h.consumes {
		s.left[draw.On] -= int64(n) * draw.Amount
	}
	s.claims[h.device] += n
}

func (shape *Shape) usable(s *selection) (count int) {
	for _, o := range shape.options[s.id] {
		if !o.tainted {
			count++
		}
	}
	return count
}

// Resolve returns the devices of an allocation that are the stock's.
func (stock *Stock) Resolve(allocation Allocation) []Held {
	return stock.resolve(stock.Shape, allocation)
}

func (stock *Stock) resolve(shape *Shape, allocation Allocation) (all []Held) {
	for _, r := range allocation {
		at := slices.IndexFunc(stock.Devices, func(d *Device) bool { return d.ID == ID{r.Driver, r.Pool, r.Device} })
		if at < 0 || value.Of(r.AdminAccess) {
			continue
		}
		h := Held{device: at}
		for _, name := range slices.Sorted(maps.Keys(shape.parts[at].capacity)) {
			q := r.ConsumedCapacity[name]
			if r.ShareID == nil { // it was given whole
				q = stock.Devices[at].Capacity[name].Value
			}
			h.consumes = append(h.consumes, model.Draw{On: shape.parts[at].capacity[name], Amount: max(0, min(q.MilliValue(), model.Huge>>8))})
		}
		all = append(all, h)
	}
	return all
}

type shaper struct {
	*Demand
	known    map[string]*Shape
	standing map[ID]Allocation
	kind     fingerprint.Print
}

func newShaper(d *Demand) *shaper {
	s := &shaper{Demand: d, known: map[string]*Shape{}, standing: map[ID]Allocation{}}
	for _, r := range d.standing {
		id := ID{r.Driver, r.Pool, r.Device}
		s.standing[id] = append(s.standing[id], r)
	}
	return s
}

func (s *shaper) of(stock *Stock, allocatable corev1.ResourceList) *Shape {
	shape := &Shape{unsettled: stock.unsettled, options: make([][]option, len(s.selections)), failures: make([]error, len(s.selections))}
	for _, name := range s.Extended() {
		if q := allocatable[name]; !q.IsZero() {
			shape.plugin = append(shape.plugin, name)
		}
	}
	shape.readParts(stock, s.attributes)
	for i, d := range stock.Devices {
		for _, selection := range s.selections {
			f, err := selection.try(d, &s.kind)
			if shape.failures[selection.id] = cmp.Or(shape.failures[selection.id], err); f == nil {
				continue
			}
			o := option{device: i, tainted: f.tainted}
			for _, name := range slices.Sorted(maps.Keys(f.consumes)) {
				o.consumes = append(o.consumes, model.Draw{On: shape.parts[i].capacity[name], Amount: f.consumes[name]})
			}
			shape.options[selection.id] = append(shape.options[selection.id], o)
		}
		for _, h := range stock.resolve(shape, s.standing[d.ID]) {
			shape.hold(shape.start, h, 1)
		}
	}
	key := fmt.Sprint(*shape)
	if s.known[key] == nil {
		shape.ID = len(s.shapes)
		s.known[key], s.shapes = shape, append(s.shapes, shape)
	}
	return s.known[key]
}

func (shape *Shape) readParts(stock *Stock, attributes []string) {
	type counter struct {
		*pool
		name [2]string
	}
	counters, values := map[counter]int{}, map[string]int{"": 0}
	newGauge := func(driver, name string, amount int64) int {
		shape.gauges, shape.start.left = append(shape.gauges, gauge{driver, name}), append(shape.start.left, amount)
		return len(shape.gauges) - 1
	}
	for _, d := range stock.Devices {
		p := part{driver: d.Driver, shared: d.shared(), capacity: map[resourcev1.QualifiedName]int{}}
		for _, use := range d.ConsumesCounters {
			for _, name := range slices.Sorted(maps.Keys(use.Counters)) {
				key, q := counter{d.pool, [2]string{use.CounterSet, name}}, use.Counters[name].Value
				if _, known := counters[key]; !known {
					counters[key] = newGauge(d.Driver, name, d.pool.counters[key.name])
				}
				p.counters = append(p.counters, model.Draw{On: counters[key], Amount: q.MilliValue()})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(d.Capacity)) {
			if q := d.Capacity[name].Value; p.shared {
				p.capacity[name] = newGauge(d.Driver, "shared "+string(name), q.MilliValue())
			}
		}
		for _, name := range attributes {
			text := d.attribute(name)
			if _, known := values[text]; !known {
				values[text] = len(values)
			}
			p.values = append(p.values, values[text])
		}
		shape.parts = append(shape.parts, p)
	}
	shape.start.claims, shape.whole = make([]int32, len(shape.parts)), slices.Clone(shape.start.left)
}
