package render

import (
	"cmp"
	"maps"
	"slices"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// headroomName bears the cost of machines that hold no pod. No namespace or workload has such a name.
const headroomName = "(headroom)"

// A cost is the part of a plan's price that one workload or namespace causes.
type cost struct {
	Name  string
	Pods  int
	Price float64
}

// costs divides each machine's whole price among its workloads, by the largest part that each takes
// of any one resource. So a GPU pod pays for the GPU machine, and the parts add up to the plan's
// price. The dearest comes first.
func (f fleet) costs(name func(*stowagev1.WorkloadShare) string) []cost {
	totals := map[string]cost{}
	charge := func(name string, pods int32, price float64) {
		c := totals[name]
		totals[name] = cost{name, c.Pods + int(pods), c.Price + price}
	}
	for _, m := range f {
		if len(m.GetWorkloads()) == 0 {
			charge(headroomName, 0, m.GetPricePerHour())
			continue
		}
		weights := each(m.GetWorkloads(), func(w *stowagev1.WorkloadShare) float64 { return dominantShare(w, m) })
		sum := 0.0
		for _, weight := range weights {
			sum += weight
		}
		for i, w := range m.GetWorkloads() {
			part := 1 / float64(len(weights))
			if sum > 0 {
				part = weights[i] / sum
			}
			charge(name(w), w.GetPods(), part*m.GetPricePerHour())
		}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b cost) int {
		return cmp.Or(cmp.Compare(b.Price, a.Price), cmp.Compare(a.Name, b.Name))
	})
}

func dominantShare(w *stowagev1.WorkloadShare, m *stowagev1.Machine) float64 {
	share := ratio(float64(w.GetPods()), amount(m.GetAllocatable(), "pods"))
	for name := range w.GetRequests() {
		share = max(share, ratio(amount(w.GetRequests(), name), amount(m.GetAllocatable(), name)))
	}
	return share
}

// ratio is part over whole, or 0 if there is no whole.
func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}
