package render

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Advice writes the groups to create, and their price beside today's.
func Advice(w io.Writer, a *stowagev1.Advice, layout Layout) error {
	p := &page{Layout: layout}
	groups := newTable("TYPE", "ZONE", "CAPACITY", ">SIZE", ">HOURLY", "LABELS AND TAINTS")
	for _, g := range a.GetGroups() {
		marks := each(slices.Sorted(maps.Keys(g.GetLabels())), func(key string) string { return key + "=" + g.GetLabels()[key] })
		for _, t := range g.GetTaints() {
			marks = append(marks, strings.TrimSuffix(t.GetKey()+"="+t.GetValue(), "=")+":"+t.GetEffect())
		}
		groups.add(g.GetInstanceType(), g.GetZone(), g.GetCapacityType(), number(g.GetSize()), hourly(g.GetPricePerHour()), cmp.Or(strings.Join(marks, ", "), "-"))
	}
	p.wholeSection("Node groups to create", groups)

	prices := newTable("ALL PODS", ">HOURLY", ">MONTHLY")
	add := func(what string, price float64) {
		if price > 0 {
			prices.add(what, hourly(price), monthly(price))
		}
	}
	add("as they run now", a.GetCurrentPerHour())
	add("repacked on today's types", a.GetRepackedPerHour())
	add("on these groups", a.GetAdvisedPerHour())
	add("on any number of types", a.GetAnyTypePerHour())
	p.wholeSection("Prices", prices)

	p.gap()
	saving, byTypes := a.GetCurrentPerHour()-a.GetAdvisedPerHour(), a.GetRepackedPerHour()-a.GetAdvisedPerHour()
	switch {
	case len(a.GetGroups()) == 0 && a.GetPodsUnplaced() == 0:
		p.linef("No pod needs a node group.")
	case len(a.GetGroups()) == 0:
		p.linef("No node group would suit any pod.")
	case a.GetPodsUnplaced() != a.GetPodsUnplacedNow():
		p.linef("Today's price is for other pods, so it shows no saving or loss: it leaves out %s.", count(a.GetPodsUnplacedNow(), "pod"))
	case saving <= 0:
		p.linef("These groups save nothing on today's price.")
	case a.GetRepackedPerHour() > 0 && byTypes < saving-1e-9:
		p.linef("These groups save %s a month, %s of it by their types and the rest by packing as planned.", monthly(saving), monthly(max(0, byTypes)))
	default:
		p.linef("These groups save %s a month, if pods are packed as planned.", monthly(saving))
	}
	if unplaced := a.GetPodsUnplaced(); unplaced > 0 {
		p.linef("The advice has no place for %s, which its prices leave out.", count(unplaced, "pod"))
	}
	if a.GetCutShort() {
		p.linef("The time ran out, so better groups may exist.")
	}
	return p.writeTo(w)
}
