package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// A drawing is the data from which report/machines.js draws the machines. Drawing only those in
// view keeps the page quick however many there are.
type drawing struct {
	Resources []string        `json:"resources"`
	Workloads []drawnWorkload `json:"workloads"` // the dearest first
	Zones     []drawnZone     `json:"zones"`
}

type drawnWorkload struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
}

type drawnZone struct {
	Name   string       `json:"name"`
	Totals string       `json:"totals"`
	Groups []drawnGroup `json:"groups"`
}

// A drawnGroup is the machines of one offering and provisioner.
type drawnGroup struct {
	Type        string     `json:"type"`
	Capacity    string     `json:"capacity"`
	Provisioner string     `json:"provisioner"`
	Each        string     `json:"each"`
	Monthly     string     `json:"monthly"`
	Allocatable []string   `json:"allocatable"` // by resource; empty if it has none
	Mixes       []drawnMix `json:"mixes"`
}

// A drawnMix is the machines of a group that hold the same. Parts are thousandths of allocatable, by resource.
type drawnMix struct {
	Names        []string  `json:"names"`
	Used         []float64 `json:"used"`
	Alternatives string    `json:"alternatives"`
	// Each share is a workload's index, its pods, and then its parts.
	Shares [][]float64 `json:"shares"`
}

// The dearest workloads get strong colours that differ also in lightness. The others share pale ones.
var (
	strongColours = []string{"#2f6fde", "#f08c2e", "#17a398", "#d9486e", "#7d5bd0", "#e6c229", "#4bb3ea", "#5a9e3a", "#c46bc0", "#a9683f"}
	paleColours   = []string{"#9dbbea", "#f2c08f", "#8fd0c7", "#e9a5b6", "#bcaae3", "#dfd290", "#add29b"}
)

func colour(rank int) string {
	if rank < len(strongColours) {
		return strongColours[rank]
	}
	return paleColours[rank%len(paleColours)]
}

func newDrawing(machines fleet, workloads []cost) drawing {
	resources := machines.resources()
	d := drawing{Resources: each(resources, func(name string) string { return Text(shortResource(name, resources)) })}
	ranks := map[string]int{}
	for rank, w := range workloads {
		ranks[w.Name] = rank
		d.Workloads = append(d.Workloads, drawnWorkload{Text(w.Name), colour(rank)})
	}
	for _, inZone := range groupBy(machines, (*stowagev1.Machine).GetZone) {
		f := fleet(inZone)
		d.Zones = append(d.Zones, drawnZone{
			Name:   Text(cmp.Or(f[0].GetZone(), "no zone")),
			Totals: fmt.Sprintf("%s · %s · %s a month", count(len(f), "machine"), count(f.pods(), "pod"), monthly(f.price())),
			Groups: each(f.byOffering(), func(group fleet) drawnGroup { return drawGroup(group, resources, ranks) }),
		})
	}
	slices.SortFunc(d.Zones, func(a, b drawnZone) int { return cmp.Compare(a.Name, b.Name) })
	return d
}

func drawGroup(f fleet, resources []string, ranks map[string]int) drawnGroup {
	mixes := each(f, func(m *stowagev1.Machine) drawnMix { return drawMachine(m, resources, ranks) })
	alike := groupBy(mixes, func(m drawnMix) string { return fmt.Sprint(m.Used, m.Shares, m.Alternatives) })
	return drawnGroup{
		Type: Text(f[0].GetInstanceType()), Capacity: Text(f[0].GetCapacityType()), Provisioner: Text(f[0].GetProvisioner()),
		Each: briefHourly(f[0].GetPricePerHour()), Monthly: monthly(f.price()),
		Allocatable: each(resources, func(name string) string {
			if amount(f[0].GetAllocatable(), name) == 0 {
				return ""
			}
			return f[0].GetAllocatable()[name]
		}),
		Mixes: each(largestFirst(alike), func(same []drawnMix) drawnMix {
			mix := same[0]
			mix.Names = each(same, func(m drawnMix) string { return m.Names[0] })
			return mix
		}),
	}
}

func drawMachine(m *stowagev1.Machine, resources []string, ranks map[string]int) drawnMix {
	parts := func(quantities map[string]string) []float64 {
		return each(resources, func(name string) float64 {
			return math.Round(10000*ratio(amount(quantities, name), amount(m.GetAllocatable(), name))) / 10
		})
	}
	shares := each(m.GetWorkloads(), func(w *stowagev1.WorkloadShare) []float64 {
		return append([]float64{float64(ranks[workloadName(w)]), float64(w.GetPods())}, parts(w.GetRequests())...)
	})
	slices.SortFunc(shares, slices.Compare)
	alternatives := each(m.GetAlternatives(), func(a *stowagev1.Alternative) string {
		if a.GetCapacityType() == m.GetCapacityType() {
			return a.GetInstanceType()
		}
		return a.GetInstanceType() + " (" + a.GetCapacityType() + ")"
	})
	return drawnMix{[]string{Text(m.GetName())}, parts(m.GetRequested()), Text(strings.Join(alternatives, ", ")), shares}
}
