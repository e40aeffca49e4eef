package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// groupBy gathers items of equal key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i = len(groups)
			index[k] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func largestFirst[T any](groups [][]T) [][]T {
	slices.SortStableFunc(groups, func(a, b []T) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

func each[T, U any](items []T, get func(T) U) []U {
	values := make([]U, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	return values
}

// amount reads a quantity of the API. One that is absent is 0.
func amount(quantities map[string]string, name string) float64 {
	q, err := resource.ParseQuantity(quantities[name])
	if err != nil {
		return 0
	}
	return q.AsApproximateFloat64()
}

// A fleet is some machines, taken together.
type fleet []*stowagev1.Machine

func (f fleet) price() float64 {
	total := 0.0
	for _, m := range f {
		total += m.GetPricePerHour()
	}
	return total
}

func (f fleet) pods() int {
	total := 0
	for _, m := range f {
		total += len(m.GetPods())
	}
	return total
}

// fullness is the requested part of a resource, in percent, or "-" if the machines have none.
func (f fleet) fullness(name string) string {
	var requested, allocatable float64
	for _, m := range f {
		requested += amount(m.GetRequested(), name)
		allocatable += amount(m.GetAllocatable(), name)
	}
	if allocatable == 0 {
		return "-"
	}
	return percent(requested / allocatable)
}

// resources lists what is worth showing: cpu, memory and any device, such as a GPU, that a pod asks for.
func (f fleet) resources() []string {
	devices := map[string]bool{}
	for _, m := range f {
		for name := range m.GetRequested() {
			if strings.Contains(name, "/") && amount(m.GetRequested(), name) > 0 {
				devices[name] = true
			}
		}
	}
	return append([]string{"cpu", "memory"}, slices.Sorted(maps.Keys(devices))...)
}

// shortResource drops a device's vendor, unless that is all that tells it from another.
func shortResource(name string, all []string) string {
	_, short, ok := strings.Cut(name, "/")
	if !ok || slices.ContainsFunc(all, func(other string) bool { return other != name && strings.HasSuffix(other, "/"+short) }) {
		return name
	}
	return short
}

// byOffering groups machines by what is bought, the dearest group first.
func (f fleet) byOffering() []fleet {
	groups := each(groupBy(f, func(m *stowagev1.Machine) [4]string {
		return [4]string{m.GetProvisioner(), m.GetInstanceType(), m.GetZone(), m.GetCapacityType()}
	}), func(machines []*stowagev1.Machine) fleet { return machines })
	slices.SortStableFunc(groups, func(a, b fleet) int { return cmp.Compare(b.price(), a.price()) })
	return groups
}

// A failure is the pods that have no place for one cause.
type failure struct {
	Pods      []string
	Reason    stowagev1.Reason
	Message   string
	Diagnosis *stowagev1.Diagnosis
}

// failures has one entry for each diagnosis, the commonest first and gated pods last.
func failures(plan *stowagev1.Plan) []failure {
	diagnoses := map[int32]*stowagev1.Diagnosis{}
	for _, d := range plan.GetDiagnoses() {
		diagnoses[d.GetId()] = d
	}
	type cause struct {
		reason    stowagev1.Reason
		diagnosis int32
		message   string
	}
	groups := largestFirst(groupBy(plan.GetErrors(), func(e *stowagev1.PodError) cause {
		if e.GetDiagnosis() != 0 {
			return cause{reason: e.GetReason(), diagnosis: e.GetDiagnosis()}
		}
		return cause{reason: e.GetReason(), message: e.GetMessage()}
	}))
	var unplaced, gated []failure
	for _, group := range groups {
		first := group[0]
		f := failure{each(group, (*stowagev1.PodError).GetPod), first.GetReason(), first.GetMessage(), diagnoses[first.GetDiagnosis()]}
		if f.Reason == stowagev1.Reason_REASON_GATED {
			gated = append(gated, f)
		} else {
			unplaced = append(unplaced, f)
		}
	}
	return append(unplaced, gated...)
}

// A concession is the pods that gave up the same preferences.
type concession struct {
	Pods        []string
	Preferences string
}

func concessions(plan *stowagev1.Plan) []concession {
	gaveUp := func(r *stowagev1.Relaxation) string { return strings.Join(r.GetPreferences(), "; ") }
	return each(largestFirst(groupBy(plan.GetRelaxations(), gaveUp)), func(group []*stowagev1.Relaxation) concession {
		return concession{each(group, (*stowagev1.Relaxation).GetPod), gaveUp(group[0])}
	})
}

func keptByReason(c *stowagev1.Consolidation) [][]*stowagev1.KeptNode {
	return largestFirst(groupBy(c.GetKept(), (*stowagev1.KeptNode).GetReason))
}

// workloadCounts words each workload's pods as "shop/web x3", the largest first.
func workloadCounts(shares []*stowagev1.WorkloadShare) []string {
	type total struct {
		name string
		pods int32
	}
	totals := each(groupBy(shares, workloadName), func(sizes []*stowagev1.WorkloadShare) total {
		t := total{name: workloadName(sizes[0])}
		for _, share := range sizes {
			t.pods += share.GetPods()
		}
		return t
	})
	slices.SortStableFunc(totals, func(a, b total) int { return cmp.Compare(b.pods, a.pods) })
	return each(totals, func(t total) string {
		if t.pods == 1 {
			return t.name
		}
		return t.name + " x" + number(t.pods)
	})
}
