package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

const cutShortNote = "The time ran out before the search ended. The plan is valid, but more time may improve it."

// Plan writes a plan as tables. The totals come last, where a terminal leaves them in view.
func Plan(w io.Writer, plan *stowagev1.Plan, layout Layout) error {
	p := &page{Layout: layout}
	p.planTables(plan)
	p.gap()
	p.planTotals(plan)
	return p.writeTo(w)
}

// Outcome writes a plan's evictions, failures and totals, to go with output that has no room for them.
func Outcome(w io.Writer, plan *stowagev1.Plan, layout Layout) error {
	p := &page{Layout: layout}
	p.evictions(plan.GetEvictions())
	p.failures(plan)
	p.gap()
	p.planTotals(plan)
	return p.writeTo(w)
}

func (p *page) planTables(plan *stowagev1.Plan) {
	if p.Wide {
		p.eachMachine(plan.GetMachines())
	} else {
		p.machineGroups(plan.GetMachines())
	}
	p.groups(plan.GetGroups())
	p.costs("namespace", plan.GetNamespaceCosts())
	p.costs("workload", plan.GetWorkloadCosts())
	p.nominations(plan.GetNominations())
	p.devices(plan.GetDevices())
	p.evictions(plan.GetEvictions())
	p.headroom(plan.GetHeadroom())
	p.concessions(plan)
	p.exposures(plan)
	p.failures(plan)
}

func (p *page) groups(groups []*stowagev1.GroupResize) {
	t := newTable("GROUP", ">FROM", ">TO", ">MIN", ">MAX")
	for _, g := range groups {
		most := "unknown"
		if g.MaxSize != nil {
			most = number(int(g.GetMaxSize()))
		}
		t.add(g.GetName(), number(int(g.GetFromSize())), number(int(g.GetToSize())), number(int(g.GetMinSize())), most)
	}
	p.wholeSection("Node groups to resize", t)
}

func (p *page) devices(grants []*stowagev1.DeviceGrant) {
	t := newTable("POD", "CLAIM", "REQUEST", "DRIVER", "DEVICE")
	for _, g := range grants {
		t.add(g.GetPod(), g.GetClaim(), g.GetRequest(), g.GetDriver(), g.GetDevice())
	}
	p.section("Devices that pods get", t)
}

func resourceHeadings(resources []string) []string {
	return each(resources, func(name string) string { return ">" + strings.ToUpper(Text(shortResource(name, resources))) })
}

func (p *page) machineGroups(machines fleet) {
	resources := machines.resources()
	t := newTable(slices.Concat(
		[]string{">COUNT", "PROVISIONER", "TYPE", "ZONE", "CAPACITY", ">PODS"},
		resourceHeadings(resources), []string{">HOURLY", ">MONTHLY"})...)
	add := func(f fleet, what ...string) {
		t.add(slices.Concat([]string{number(len(f))}, what, []string{number(f.pods())},
			each(resources, f.fullness), []string{hourly(f.price()), monthly(f.price())})...)
	}
	groups := machines.byOffering()
	shown := groups
	if len(groups) > glanceRows+1 {
		shown = groups[:glanceRows]
	}
	for _, f := range shown {
		add(f, f[0].GetProvisioner(), cmp.Or(f[0].GetInstanceType(), "-"), cmp.Or(f[0].GetZone(), "any"), f[0].GetCapacityType())
	}
	if rest := groups[len(shown):]; len(rest) > 0 {
		add(slices.Concat(rest...), "...", count(len(rest), "more row"), "", "")
	}
	if len(groups) > 1 {
		add(machines, "in all", "", "", "")
	}
	p.wholeSection("Machines to launch", t)
	if len(shown) < len(groups) {
		p.linef("-o wide lists every machine.")
	}
}

func (p *page) eachMachine(machines fleet) {
	resources := machines.resources()
	t := newTable(slices.Concat([]string{"NAME", "TYPE", "ZONE", "CAPACITY", ">PODS"},
		resourceHeadings(resources), []string{">HOURLY", "WORKLOADS"})...)
	for _, m := range machines {
		holds := strings.Join(workloadCounts(m.GetWorkloads()), ", ")
		if m.GetHeadroomOnly() {
			holds = "(headroom)"
		}
		t.add(slices.Concat([]string{m.GetName(), cmp.Or(m.GetInstanceType(), "-"), cmp.Or(m.GetZone(), "any"), m.GetCapacityType(), number(len(m.GetPods()))},
			each(resources, fleet{m}.fullness), []string{hourly(m.GetPricePerHour()), holds})...)
	}
	p.section("Machines to launch", t)
}

func busiestFirst(nominations []*stowagev1.Nomination) []*stowagev1.Nomination {
	return slices.SortedStableFunc(slices.Values(nominations), func(a, b *stowagev1.Nomination) int {
		return cmp.Compare(len(b.GetPods()), len(a.GetPods()))
	})
}

func (p *page) nominations(nominations []*stowagev1.Nomination) {
	t := newTable("NODE", ">PODS", "WORKLOADS")
	for _, n := range busiestFirst(nominations) {
		workloads := workloadCounts(n.GetWorkloads())
		t.add(n.GetNode(), number(len(n.GetPods())), p.names(workloads, len(workloads)))
	}
	p.section("Pods for existing nodes", t)
}

func (p *page) evictions(evictions []*stowagev1.Eviction) {
	t := newTable("NODE", ">PODS", "VICTIMS")
	for _, victims := range largestFirst(groupBy(evictions, (*stowagev1.Eviction).GetNode)) {
		t.add(victims[0].GetNode(), number(len(victims)), p.names(each(victims, (*stowagev1.Eviction).GetPod), len(victims)))
	}
	p.section("Pods to evict", t)
}

func (p *page) headroom(results []*stowagev1.HeadroomResult) {
	t := newTable("NAME", ">WANTED", ">KEPT", "WHY NOT MORE")
	for _, h := range results {
		t.add(h.GetName(), number(h.GetWanted()), number(h.GetPlaced()), cmp.Or(h.GetMessage(), "-"))
	}
	p.section("Headroom", t)
}

func (p *page) concessions(plan *stowagev1.Plan) {
	t := newTable(">PODS", "SUCH AS", "GAVE UP")
	for _, c := range concessions(plan) {
		t.add(number(len(c.Pods)), c.Pods[0], c.Preferences)
	}
	p.section("Preferences not kept", t)
}

func (p *page) failures(plan *stowagev1.Plan) {
	t := newTable(">PODS", "SUCH AS", "WHY")
	for _, f := range failures(plan) {
		t.add(number(len(f.Pods)), f.Pods[0], enumWords(f.Reason)+": "+f.Message)
		if !p.Wide {
			continue
		}
		for _, v := range f.Diagnosis.GetProvisioners() {
			t.add("", "", "- provisioner "+v.GetProvisioner()+": "+v.GetMessage())
		}
		for _, v := range f.Diagnosis.GetNodes() {
			names := some(v.GetNodes(), int(v.GetCount()), glanceNames)
			t.add("", "", fmt.Sprintf("- %s (%s): %s", count(v.GetCount(), "node"), names, v.GetMessage()))
		}
	}
	p.section("Pods without a place", t)
}

func (p *page) planTotals(plan *stowagev1.Plan) {
	pods, summary := countPods(plan), plan.GetSummary()
	p.linef("%s", podsSentence(pods))
	switch extra := summary.GetHeadroomPricePerHour(); {
	case summary.GetMachines() == 0:
		p.linef("Nothing to launch.")
	case extra > 0:
		p.linef("Launch %s for %s.", count(summary.GetMachines(), "machine"), hourlyAndMonthly(summary.GetPricePerHour()))
		p.linef("Headroom is %s of that; the rest is %s.", hourlyAndMonthly(extra), gap(summary))
	default:
		p.linef("Launch %s for %s, %s.", count(summary.GetMachines(), "machine"), hourlyAndMonthly(summary.GetPricePerHour()), gap(summary))
	}
	if price := summary.GetMaxSharePricePerHour(); price > 0 {
		p.linef("The maximum shares cost %s of that.", hourlyAndMonthly(price))
	}
	if sentence := exposureSentence(summary.GetExposure()); sentence != "" {
		p.linef("%s", sentence)
	}
	if summary.GetCutShort() {
		p.linef(cutShortNote)
	}
}

func podsSentence(pods podCounts) string {
	if pods.Total() == 0 {
		return "No pod is waiting for a place."
	}
	sentence := "Placed " + count(pods.Placed(), "pod")
	if pods.Placed() < pods.Total() {
		sentence = fmt.Sprintf("Placed %s of %s", number(pods.Placed()), count(pods.Total(), "pod"))
	}
	switch {
	case pods.OnNodes > 0 && pods.OnMachines > 0:
		sentence += fmt.Sprintf(": %s on existing nodes, %s on new machines", number(pods.OnNodes), number(pods.OnMachines))
	case pods.OnNodes > 0:
		sentence += " on existing nodes"
	}
	if pods.Unplaced > 0 {
		sentence += fmt.Sprintf("; %s without a place", number(pods.Unplaced))
	}
	if pods.Gated > 0 {
		sentence += fmt.Sprintf("; %s gated", number(pods.Gated))
	}
	return sentence + "."
}
