package validate

import (
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

// tooMany reports a list that is longer than the API server allows, which bounds the work on it.
func (c *checker) tooMany(name string, length, most int) bool {
	if length > most {
		c.fail(name, fmt.Sprintf("has %d entries, must have at most %d", length, most))
	}
	return length > most
}

func (c *checker) deviceSelectors(selectors []resourcev1.DeviceSelector) {
	if c.tooMany("selectors", len(selectors), resourcev1.DeviceSelectorsMaxSize) {
		return
	}
	for i, s := range selectors {
		c.inItem("selectors", i)
		switch {
		case s.CEL == nil:
			c.fail("cel", missing)
		case len(s.CEL.Expression) > resourcev1.CELSelectorExpressionMaxLength:
			c.fail("cel.expression", fmt.Sprintf("has %d bytes, must have at most %d", len(s.CEL.Expression), resourcev1.CELSelectorExpressionMaxLength))
		default:
			if compiled := manifest.Selectors().GetOrCompile(s.CEL.Expression); compiled.Error != nil {
				first, _, _ := strings.Cut(compiled.Error.Detail, "\n")
				c.fail("cel.expression", "is not valid: "+finding.Cut(strings.TrimPrefix(first, "compilation failed: ERROR: <input>:"), 200))
			} else if cost := manifest.CostOf(s.CEL.Expression); cost > resourcev1.CELSelectorExpressionMaxCost {
				c.fail("cel.expression", fmt.Sprintf("may cost %d to evaluate, and the API server's limit is %d", cost, resourcev1.CELSelectorExpressionMaxCost))
			}
		}
		c.out()
	}
}

func (c *checker) deviceClass(class *resourcev1.DeviceClass) {
	c.subdomain("metadata.name", class.Name)
	c.in("spec")
	c.deviceSelectors(class.Spec.Selectors)
	c.out()
}

func (c *checker) deviceClaim(path string, claim *resourcev1.DeviceClaim) {
	c.in(path)
	defer c.out()
	if c.tooMany("requests", len(claim.Requests), resourcev1.DeviceRequestsMaxSize) ||
		c.tooMany("constraints", len(claim.Constraints), resourcev1.DeviceConstraintsMaxSize) {
		return
	}
	var names []string
	for i, r := range claim.Requests {
		c.inItem("requests", i)
		if c.dnsLabel("name", r.Name); slices.Contains(names, r.Name) {
			c.fail("name", "is also that of an earlier request")
		}
		names = append(names, r.Name)
		switch e := r.Exactly; {
		case (e == nil) == (len(r.FirstAvailable) == 0):
			c.fail("", "must have either exactly or firstAvailable")
		case e != nil:
			c.in("exactly")
			c.deviceRequest(&resourcev1.DeviceSubRequest{
				DeviceClassName: e.DeviceClassName, Selectors: e.Selectors, AllocationMode: e.AllocationMode, Count: e.Count, Capacity: e.Capacity,
			})
			c.out()
		case !c.tooMany("firstAvailable", len(r.FirstAvailable), resourcev1.FirstAvailableDeviceRequestMaxSize):
			for j := range r.FirstAvailable {
				c.inItem("firstAvailable", j)
				c.dnsLabel("name", r.FirstAvailable[j].Name)
				c.deviceRequest(&r.FirstAvailable[j])
				names = append(names, r.Name+"/"+r.FirstAvailable[j].Name)
				c.out()
			}
		}
		c.out()
	}
	for i, constraint := range claim.Constraints {
		c.inItem("constraints", i)
		if (constraint.MatchAttribute == nil) == (constraint.DistinctAttribute == nil) {
			c.fail("", "must have either matchAttribute or distinctAttribute")
		}
		c.each("requests", constraint.Requests, func(name string) bool { return slices.Contains(names, name) }, "must name a request of the claim")
		c.out()
	}
}

func (c *checker) deviceRequest(r *resourcev1.DeviceSubRequest) {
	c.subdomain("deviceClassName", r.DeviceClassName)
	c.deviceSelectors(r.Selectors)
	emptyOrOneOf(c, "allocationMode", r.AllocationMode, resourcev1.DeviceAllocationModeExactCount, resourcev1.DeviceAllocationModeAll)
	if r.Count < 0 || r.Count > resourcev1.AllocationResultsMaxSize {
		c.fail("count", fmt.Sprintf("is %d, must be from 1 to %d, which is the most that a claim can hold", r.Count, resourcev1.AllocationResultsMaxSize))
	}
	if r.Capacity != nil {
		deviceAmounts(c, "capacity.requests", r.Capacity.Requests, func(q resource.Quantity) []*resource.Quantity { return []*resource.Quantity{&q} })
	}
}

// mostOfADevice keeps thousandths of an amount, and their sums, within an int64.
const mostOfADevice = 1 << 46

func deviceAmounts[K ~string, V any](c *checker, field string, amounts map[K]V, of func(V) []*resource.Quantity) {
	before := c.mark()
	for name, amount := range amounts {
		for _, q := range of(amount) {
			if q != nil && (q.Sign() < 0 || q.AsApproximateFloat64() > mostOfADevice) {
				c.inKey(field, string(name))
				c.fail("", "must be from 0 to 64Ti")
				c.out()
			}
		}
	}
	c.sortSince(before)
}

func (c *checker) counters(counters map[string]resourcev1.Counter) {
	deviceAmounts(c, "counters", counters, func(counter resourcev1.Counter) []*resource.Quantity { return []*resource.Quantity{&counter.Value} })
}

func amountsOfCapacity(capacity resourcev1.DeviceCapacity) []*resource.Quantity {
	all := []*resource.Quantity{&capacity.Value}
	if policy := capacity.RequestPolicy; policy != nil {
		all = append(all, policy.Default)
		for i := range policy.ValidValues {
			all = append(all, &policy.ValidValues[i])
		}
		if r := policy.ValidRange; r != nil {
			all = append(all, r.Min, r.Max, r.Step)
		}
	}
	return all
}

func (c *checker) resourceSlice(slice *resourcev1.ResourceSlice) {
	c.subdomain("metadata.name", slice.Name)
	s := &slice.Spec
	c.in("spec")
	c.required("pool.name", s.Pool.Name)
	if s.NodeName == nil && s.NodeSelector == nil && s.AllNodes == nil && s.PerDeviceNodeSelection == nil {
		c.fail("", "must have nodeName, nodeSelector, allNodes or perDeviceNodeSelection")
	}
	c.sliceContent(s)
	c.out()
}

// typeSlices are those of an instance type, which are each machine's own.
func (c *checker) typeSlices(specs []resourcev1.ResourceSliceSpec) {
	const mostSlices = 64
	for i := 0; i < len(specs) && (i > 0 || !c.tooMany("spec.resourceSlices", len(specs), mostSlices)); i++ {
		s := &specs[i]
		c.inItem("spec.resourceSlices", i)
		if s.NodeName != nil || s.NodeSelector != nil || s.AllNodes != nil || s.PerDeviceNodeSelection != nil || s.Pool.Name != "" {
			c.fail("", "must name no node and no pool, since each machine has its own")
		}
		c.sliceContent(s)
		c.out()
	}
}

func (c *checker) sliceContent(s *resourcev1.ResourceSliceSpec) {
	c.required("driver", s.Driver)
	if c.tooMany("devices", len(s.Devices), resourcev1.ResourceSliceMaxDevices) {
		return
	}
	for i := range s.SharedCounters {
		c.inItem("sharedCounters", i)
		c.counters(s.SharedCounters[i].Counters)
		c.out()
	}
	for i := range s.Devices {
		d := &s.Devices[i]
		c.inItem("devices", i)
		if c.dnsLabel("name", d.Name); slices.ContainsFunc(s.Devices[:i], func(other resourcev1.Device) bool { return other.Name == d.Name }) {
			c.fail("name", "is also that of an earlier device")
		}
		deviceAmounts(c, "capacity", d.Capacity, amountsOfCapacity)
		for j := range d.ConsumesCounters {
			c.inItem("consumesCounters", j)
			c.counters(d.ConsumesCounters[j].Counters)
			c.out()
		}
		c.out()
	}
}
