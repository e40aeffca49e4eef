package render

import (
	"strings"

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

func costOf(c *stowagev1.Cost) cost {
	name := qualified(c.GetNamespace(), c.GetWorkload())
	if name == "" {
		name = headroomName
	}
	return cost{name, int(c.GetPods()), c.GetPricePerHour()}
}

// qualified names a workload, or with none its namespace.
func qualified(namespace, workload string) string {
	return strings.TrimSuffix(namespace+"/"+workload, "/")
}

// costs leaves out a table that would have one row.
func (p *page) costs(heading string, costs []*stowagev1.Cost) {
	t := newTable(strings.ToUpper(heading), ">PODS", ">HOURLY", ">MONTHLY")
	for _, c := range each(costs, costOf) {
		t.add(c.Name, number(c.Pods), hourly(c.Price), monthly(c.Price))
	}
	if len(costs) > 1 {
		p.section("Cost by "+heading, t)
	}
}

// ratio is part over whole, or 0 if there is no whole.
func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}
