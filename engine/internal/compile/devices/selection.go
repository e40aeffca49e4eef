package devices

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A selection is what a request asks of each of its devices.
type selection struct {
	id          int
	class       string
	ofClass     int // how many of the selectors are the class's
	selectors   []*selector
	tolerations []resourcev1.DeviceToleration
	capacity    map[resourcev1.QualifiedName]resource.Quantity

	// These follow from all the devices.
	furthest   int // the most checks that a device passes: the selectors, the capacity, the taints
	drivers    map[string]bool
	remote     []*Device
	unmodelled string
	failure    error             // on a device that many nodes reach
	least      map[measure]int64 // that one of its devices takes; nil if it has none
}

// A selector is a CEL expression, with its verdict on each kind of device.
type selector struct {
	expression string
	reads      []string // the only attributes and capacities that it looks at; nil if that is not plain
	verdicts   map[string]verdict
}

type verdict struct {
	matches bool
	err     error
}

var (
	deviceMention = regexp.MustCompile(`\bdevice\b`)
	plainMention  = regexp.MustCompile(`\bdevice\.(?:driver\b|allowMultipleAllocations\b|` +
		`(?:attributes|capacity)\[["'][\w.-]+["']\](?:\.(\w+)\b\s*(\(?)|\[["'](\w+)["']\]))`)
)

// newSelector finds out what an expression reads, so that a serial number does not make each device a kind of its own.
func newSelector(expression string) *selector {
	s := &selector{expression: expression, verdicts: map[string]verdict{}}
	mentions := plainMention.FindAllStringSubmatch(expression, -1)
	isCall := func(m []string) bool { return m[2] != "" }
	if len(mentions) == len(deviceMention.FindAllStringIndex(expression, -1)) && !slices.ContainsFunc(mentions, isCall) {
		s.reads = []string{}
		for _, m := range mentions {
			s.reads = append(s.reads, m[1]+m[3])
		}
	}
	return s
}

func (s *selector) judge(d *Device, kind *fingerprint.Print) verdict {
	kind.Reset()
	kind.Text(d.Driver)
	kind.Flag(d.shared())
	read := func(name resourcev1.QualifiedName) bool {
		return s.reads == nil || slices.Contains(s.reads, string(name[strings.LastIndexByte(string(name), '/')+1:]))
	}
	var facts []string
	for name, attribute := range d.Attributes {
		if read(name) {
			facts = append(facts, string(name)+"="+spell(&attribute))
		}
	}
	for name, capacity := range d.Capacity {
		if read(name) {
			facts = append(facts, fmt.Sprint(name, ":", capacity.Value.MilliValue()))
		}
	}
	slices.Sort(facts)
	kind.Text(facts...)
	v, known := s.verdicts[string(kind.Bytes)]
	if !known { // the API's limit on cost bounds the time
		v.matches, _, v.err = manifest.Selectors().GetOrCompile(s.expression).DeviceMatches(context.Background(), cel.Device{
			Driver: d.Driver, AllowMultipleAllocations: d.AllowMultipleAllocations, Attributes: d.Attributes, Capacity: d.Capacity,
		})
		s.verdicts[string(kind.Bytes)] = v
	}
	return v
}

// spell is equal for attributes that a constraint takes to be equal.
func spell(a *resourcev1.DeviceAttribute) string {
	switch {
	case a.IntValue != nil:
		return fmt.Sprint("int ", *a.IntValue)
	case a.BoolValue != nil:
		return fmt.Sprint("bool ", *a.BoolValue)
	case a.VersionValue != nil:
		return "version " + *a.VersionValue
	}
	return "string " + value.Of(a.StringValue)
}

// attribute returns "" if the device lacks it. A name without a domain is in the driver's.
func (d *Device) attribute(name string) string {
	for _, spelt := range []string{name, strings.TrimPrefix(name, d.Driver+"/")} {
		if a, has := d.Attributes[resourcev1.QualifiedName(spelt)]; has {
			return spell(&a)
		}
	}
	return ""
}

// A fit is a device that a selection picks.
type fit struct {
	tainted  bool
	consumes map[resourcev1.QualifiedName]int64 // of a device that claims share
}

// try returns nil if the selection does not pick the device, and an error if kube-scheduler would fail on it.
func (s *selection) try(d *Device, scratch *fingerprint.Print) (*fit, error) {
	for i, selector := range s.selectors {
		v := selector.judge(d, scratch)
		if v.err != nil && d.unmodelled == "" {
			return nil, fmt.Errorf("its selector %q fails on the device %s of %s: %w", selector.expression, d.ID.Name, d.Driver, v.err)
		} else if v.err == nil && !v.matches {
			return nil, nil
		}
		s.furthest = max(s.furthest, i+1)
	}
	if d.unmodelled != "" {
		s.unmodelled = "a device with " + d.unmodelled
		return nil, nil
	}
	f := &fit{consumes: map[resourcev1.QualifiedName]int64{}}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(s.capacity)), maps.Keys(d.Capacity)) {
		capacity, has := d.Capacity[name]
		asked, stated := s.capacity[name]
		n, valid := consumption(asked.MilliValue(), stated, &capacity)
		if !has || !valid {
			return nil, nil
		}
		if d.shared() {
			f.consumes[name] = n
		}
	}
	f.tainted = slices.ContainsFunc(d.taints, func(t resourcev1.DeviceTaint) bool {
		return (t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute) &&
			!slices.ContainsFunc(s.tolerations, func(toleration resourcev1.DeviceToleration) bool { return resourceclaim.ToleratesTaint(toleration, t) })
	})
	s.furthest = max(s.furthest, len(s.selectors)+1)
	if !f.tainted {
		s.furthest, s.drivers[d.Driver] = len(s.selectors)+2, true
	}
	return f, nil
}

// consumption rounds a request up as the capacity's policy says.
func consumption(asked int64, stated bool, capacity *resourcev1.DeviceCapacity) (n int64, valid bool) {
	whole, policy := capacity.Value.MilliValue(), value.Of(capacity.RequestPolicy)
	switch r := policy.ValidRange; {
	case !stated && policy.Default != nil:
		asked = policy.Default.MilliValue()
	case !stated:
		asked = whole
	case r != nil && r.Min != nil:
		least := r.Min.MilliValue()
		if asked = max(asked, least); r.Step != nil && r.Step.MilliValue() > 0 {
			step := r.Step.MilliValue()
			asked = least + (asked-least+step-1)/step*step
		}
		if r.Max != nil {
			whole = min(whole, r.Max.MilliValue())
		}
	case len(policy.ValidValues) > 0:
		at := slices.IndexFunc(policy.ValidValues, func(q resource.Quantity) bool { return q.MilliValue() >= asked })
		if at < 0 {
			return 0, false
		}
		asked = policy.ValidValues[at].MilliValue()
	}
	return asked, asked <= whole
}

// whyNone says which check no device passes. It is empty if some device passes all.
func (s *selection) whyNone() string {
	switch checks := len(s.selectors); {
	case s.furthest < s.ofClass:
		return "no device is of that class"
	case s.furthest < checks:
		return fmt.Sprintf("none matches its selector %q", s.selectors[s.furthest].expression)
	case s.furthest == checks && len(s.capacity) > 0:
		return "none has the capacity that it asks for"
	case s.furthest == checks:
		return "there is none"
	case s.furthest == checks+1:
		return "each has a taint that the request does not tolerate"
	}
	return ""
}
