package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// namedPods is how many pods a Change names.
const namedPods = 10

// An account gathers what a change does to one workload.
type account struct {
	Change
	pods     map[workload.Kind][2]int
	unplaced [2][]PodError
	// worth is what its pods would cost more on the machines that suit them, and weight what those that differ would cost.
	worth, weight float64
}

type accounts map[workload.Name]*account

func (all accounts) of(name workload.Name) *account {
	if all[name] == nil {
		all[name] = &account{Change: Change{Namespace: name.Namespace, Workload: name.Name}, pods: map[workload.Kind][2]int{}}
	}
	return all[name]
}

func (all accounts) count(side int, kind workload.Kind, pods int) {
	a := all.of(kind.Workload)
	counts := a.pods[kind]
	counts[side] += pods
	a.pods[kind] = counts
}

func (d *differ) takeAccounts() accounts {
	all := accounts{}
	for i, s := range d.sides {
		for kind, pods := range s.Pods {
			all.count(i, kind, pods)
		}
		for at, kind := range s.Daemons {
			// How many machines a DaemonSet runs on is not its own change.
			if !slices.Contains(d.sides[1-i].Daemons, kind) {
				all.count(i, kind, s.daemonPods(at))
			}
		}
		for _, e := range s.unplaced() {
			a := all.of(s.Pending[e.Pod].Workload)
			a.unplaced[i] = append(a.unplaced[i], PodError{Pod: e.Pod, Reason: e.Reason, Message: e.Message})
		}
		for _, u := range s.Detail.Uncreated {
			name := s.Detail.NameOf(u.Pods[0])
			all.count(i, workload.Kind{Workload: name}, len(u.Pods))
			for _, p := range u.Pods {
				all[name].unplaced[i] = append(all[name].unplaced[i], PodError{Pod: p.Key(), Reason: ReasonNotAdmitted, Message: u.Why})
			}
		}
	}
	for name, pods := range d.crowdedOut {
		all.of(name).unplaced[1] = append(all.of(name).unplaced[1], pods...)
	}
	return all
}

func (s side) daemonPods(daemon int) int {
	pods := len(s.Detail.Daemons[daemon].Served)
	for _, h := range s.State.Hosts {
		if h.Open && s.Detail.DaemonSites[daemon].Has(h.Site) {
			pods++
		}
	}
	return pods
}

// A trend says whether some pods ask for more of anything after a change, and whether for less.
type trend struct{ more, less bool }

// appraise fills in an account from its counts.
func (a *account) appraise(requests map[string]corev1.ResourceList, worth func(size string) float64) (t trend) {
	totals, rules := map[corev1.ResourceName]float64{}, map[string][2]bool{}
	for _, kind := range slices.SortedFunc(maps.Keys(a.pods), func(a, b workload.Kind) int { return strings.Compare(a.Size+a.Rules, b.Size+b.Rules) }) {
		pods := a.pods[kind]
		a.PodsBefore, a.PodsAfter = a.PodsBefore+pods[0], a.PodsAfter+pods[1]
		more := float64(pods[1] - pods[0])
		if kind.Size == "" { // never created
			continue
		}
		rules[kind.Rules] = [2]bool{rules[kind.Rules][0] || pods[0] > 0, rules[kind.Rules][1] || pods[1] > 0}
		if more != 0 {
			a.worth, a.weight = a.worth+more*worth(kind.Size), a.weight+math.Abs(more)*worth(kind.Size)
			totals[corev1.ResourcePods] += more
			for name, q := range requests[kind.Size] {
				totals[name] += more * float64(model.Amount(name, q))
			}
		}
	}
	for _, total := range totals {
		t.more, t.less = t.more || total > 0, t.less || total < 0
	}
	for _, sides := range rules { // other rules may cost more or less
		t.more, t.less = t.more || !sides[0], t.less || !sides[1]
	}
	a.UnplacedBefore, a.UnplacedAfter = len(a.unplaced[0]), len(a.unplaced[1])
	a.Lost = onlyIn(a.unplaced[1], a.unplaced[0], a.UnplacedAfter-a.UnplacedBefore)
	// A pod that is no longer wanted has gained nothing.
	for _, e := range onlyIn(a.unplaced[0], a.unplaced[1], min(a.UnplacedBefore-a.UnplacedAfter, a.PodsAfter-a.UnplacedAfter-a.PodsBefore+a.UnplacedBefore)) {
		a.Gained = append(a.Gained, e.Pod)
	}
	return t
}

func onlyIn(these, others []PodError, most int) []PodError {
	named := map[string]bool{}
	for _, e := range others {
		named[e.Pod] = true
	}
	these = slices.DeleteFunc(slices.Clone(these), func(e PodError) bool { return named[e.Pod] })
	return these[:max(0, min(most, namedPods, len(these)))]
}

// divide gives a delta to the workloads that change. Each gets what its pods are worth, and a part of what is left,
// unless something other than workloads changes.
func (d *differ) divide(report *DiffReport, delta float64, other bool) {
	all, requests, worths := d.takeAccounts(), maps.Clone(d.sides[0].Requests), map[string]float64{}
	maps.Copy(requests, d.sides[1].Requests)
	worthOf := d.sides[1].Worth()
	worth := func(size string) float64 {
		if _, known := worths[size]; !known {
			worths[size] = worthOf(requests[size])
		}
		return worths[size]
	}
	var changed []*account
	var whole trend
	var weight, rest float64
	for _, name := range slices.SortedFunc(maps.Keys(all), func(a, b workload.Name) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	}) {
		a := all[name]
		t := a.appraise(requests, worth)
		if t != (trend{}) || a.weight > 0 || a.PodsBefore != a.PodsAfter || a.UnplacedBefore != a.UnplacedAfter {
			changed, weight, rest = append(changed, a), weight+a.weight, rest-a.worth
			whole = trend{whole.more || t.more, whole.less || t.less}
		}
	}
	switch {
	case other:
	case whole.more && !whole.less:
		delta = max(delta, 0)
	case whole.less && !whole.more:
		delta = min(delta, 0)
	}
	report.DeltaPerHour = roundPrice(delta)
	if !other {
		shareOut(changed, rest+report.DeltaPerHour)
	}
	left := report.DeltaPerHour
	for _, a := range changed {
		a.DeltaPerHour = roundPrice(a.worth)
		left = roundPrice(left - a.DeltaPerHour)
		report.Workloads = append(report.Workloads, a.Change)
	}
	slices.SortStableFunc(report.Workloads, byEffect)
	if report.OtherDeltaPerHour = left; !other && weight > 0 { // it is only rounding
		report.OtherDeltaPerHour, report.Workloads[0].DeltaPerHour = 0, roundPrice(report.Workloads[0].DeltaPerHour+left)
	}
	report.Namespaces = byNamespace(report.Workloads)
}

// shareOut adds an amount to the accounts' worth, so that as few as can be change their sign: it first brings those
// of the other sign towards zero, and gives what is then left to the others.
func shareOut(all []*account, amount float64) {
	var opposed, weight float64
	along := slices.DeleteFunc(slices.Clone(all), func(a *account) bool { return a.worth*amount < 0 || a.weight == 0 })
	if len(along) == 0 {
		along = all
	}
	for _, a := range all {
		if a.worth*amount < 0 {
			opposed -= a.worth
		}
	}
	for _, a := range all {
		if a.worth*amount < 0 {
			a.worth *= max(0, 1-amount/opposed)
		}
	}
	for _, a := range along {
		weight += a.weight
	}
	for _, a := range along {
		if math.Abs(amount) > math.Abs(opposed) && weight > 0 {
			a.worth += (amount - opposed) * a.weight / weight
		}
	}
}

func byEffect(a, b Change) int {
	return cmp.Compare(math.Abs(b.DeltaPerHour), math.Abs(a.DeltaPerHour))
}

func byNamespace(workloads []Change) (sums []Change) {
	at := map[string]int{}
	for _, w := range workloads {
		if _, known := at[w.Namespace]; !known {
			at[w.Namespace], sums = len(sums), append(sums, Change{Namespace: w.Namespace})
		}
		sum := &sums[at[w.Namespace]]
		sum.DeltaPerHour = roundPrice(sum.DeltaPerHour + w.DeltaPerHour)
		sum.PodsBefore, sum.PodsAfter = sum.PodsBefore+w.PodsBefore, sum.PodsAfter+w.PodsAfter
		sum.UnplacedBefore, sum.UnplacedAfter = sum.UnplacedBefore+w.UnplacedBefore, sum.UnplacedAfter+w.UnplacedAfter
	}
	slices.SortStableFunc(sums, byEffect)
	return sums
}
