package engine

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// reportCosts divides each machine's whole price among its pods, by the largest part that each takes of any
// one resource. So a GPU pod pays for the GPU machine, and the parts add up to the plan's price.
func (r *reporter) reportCosts() {
	costs := make([]Cost, len(r.Workloads)+1) // the last is for machines that hold no pod
	for i, w := range r.Workloads {
		costs[i] = Cost{Namespace: w.Namespace, Workload: w.Name}
	}
	for _, h := range r.state.Machines() {
		if !h.Open {
			continue
		}
		pods, price, sum := r.pods.Of(h), r.Price(h.Site), 0.0
		if len(pods) == 0 {
			costs[len(r.Workloads)].PricePerHour += price
		}
		for _, p := range pods {
			sum += r.dominantShare(p.Class, h)
		}
		for _, p := range pods {
			costs[p.Workload].Pods++
			costs[p.Workload].PricePerHour += price * r.dominantShare(p.Class, h) / sum
		}
	}
	costs = slices.DeleteFunc(costs, func(c Cost) bool { return c.Pods == 0 && c.PricePerHour == 0 })
	r.plan.WorkloadCosts = sumCosts(costs, func(c Cost) string { return c.Workload })
	r.plan.NamespaceCosts = sumCosts(costs, func(Cost) string { return "" })
}

func (r *reporter) dominantShare(c *model.Class, h *constraint.Host) (share float64) {
	for i, has := range r.state.Sites[h.Site].Allocatable {
		if has > 0 {
			share = max(share, float64(c.Request[i])/float64(has))
		}
	}
	return share
}

// sumCosts joins the costs of one namespace and workload, and puts the dearest first.
func sumCosts(costs []Cost, workload func(Cost) string) (sums []Cost) {
	at := make(map[Cost]int, len(costs))
	for _, c := range costs {
		key := Cost{Namespace: c.Namespace, Workload: workload(c)}
		if _, known := at[key]; !known {
			at[key], sums = len(sums), append(sums, key)
		}
		sum := &sums[at[key]]
		sum.Pods, sum.PricePerHour = sum.Pods+c.Pods, sum.PricePerHour+c.PricePerHour
	}
	for i := range sums {
		sums[i].PricePerHour = roundPrice(sums[i].PricePerHour)
	}
	slices.SortFunc(sums, func(a, b Cost) int {
		if a.PricePerHour != b.PricePerHour {
			return cmp.Compare(b.PricePerHour, a.PricePerHour)
		}
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Workload, b.Workload))
	})
	return sums
}

// roundPrice drops the digits that only the order of a sum decides. It never gives a negative zero.
func roundPrice(price float64) float64 { return math.Round(price*1e9)/1e9 + 0 }
