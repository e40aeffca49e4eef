package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search"
	"github.com/stowage-project/stowage/engine/internal/search/roster"
)

// A reporter puts names to a finished state.
type reporter struct {
	*job
	state    *constraint.State
	plan     *Plan
	pods     *roster.Roster
	names    []string // by host
	spare    map[*model.Class]bool
	ids      []string // by workload
	machines map[int]*offerReport
}

type offerReport struct {
	compile.Machine
	daemons corev1.ResourceList
}

// report describes an outcome. Final is its state with headroom added, or with less left of the supplies.
func (j *job) report(outcome search.Outcome, final *constraint.State) *reporter {
	r := &reporter{
		job: j, state: final, plan: &Plan{Warnings: j.warnings()}, pods: outcome.Pods, names: make([]string, len(final.Hosts)),
		spare: map[*model.Class]bool{}, ids: make([]string, len(j.Workloads)), machines: map[int]*offerReport{},
	}
	for _, s := range j.Spares {
		r.spare[s.Class] = true
	}
	for _, h := range final.Hosts[:len(final.Nodes)] {
		r.names[h.ID] = final.Sites[h.Site].Name
		r.nominate(r.plan, h.ID, r.pods.On[h.ID])
		for i, gone := range h.Evicted {
			if gone {
				r.plan.Evictions = append(r.plan.Evictions, Eviction{Pod: final.Nodes[h.ID].Occupants[i].Name, Node: r.names[h.ID]})
			}
		}
	}
	r.reportMachines()
	r.plan.Groups = j.resizes(r.plan.Machines, nil)
	r.reportDevices()
	r.reportCosts()
	r.reportErrors(outcome.State)
	r.reportExposures(outcome.State, r.names)
	for _, injection := range j.Injections {
		r.plan.Injections = append(r.plan.Injections, Injection(injection))
	}
	r.plan.sumUp()
	s := &r.plan.Summary
	s.PricePerHour, s.HeadroomPricePerHour = final.Currency(final.Price()), final.Currency(final.Price()-outcome.State.Price())
	s.LowerBoundPerHour, s.CutShort = final.Currency(outcome.Bound), j.cutShort
	if outcome.Bound < outcome.State.Price() {
		s.LowerBoundPerHour = math.Floor(s.LowerBoundPerHour*1e6) / 1e6
	}
	return r
}

// sumUp puts the relaxations in order, and counts the pods and machines.
func (p *Plan) sumUp() {
	slices.SortFunc(p.Relaxations, func(a, b Relaxation) int { return strings.Compare(a.Pod, b.Pod) })
	p.Summary.Machines, p.Summary.PodsUnplaced = len(p.Machines), len(p.Errors)
	for i := range p.Nominations {
		p.Summary.PodsNominated += len(p.Nominations[i].Pods)
	}
	for i := range p.Machines {
		p.Summary.PodsOnMachines += len(p.Machines[i].Pods)
	}
}

func (j *job) warnings() []Warning {
	var warnings []Warning
	for _, w := range j.Warnings {
		warnings = append(warnings, Warning{w.Code, w.Message})
	}
	return warnings
}

func (r *reporter) nominate(plan *Plan, node int, pods []*roster.Pod) {
	if len(pods) > 0 {
		names, shares := r.list(plan, pods)
		plan.Nominations = append(plan.Nominations, Nomination{Node: r.names[node], Pods: names, Workloads: shares})
	}
}

// list names some pods of one host, and adds their relaxations to a plan.
func (r *reporter) list(plan *Plan, pods []*roster.Pod) (names []string, shares []WorkloadShare) {
	var workloads []int
	for _, p := range pods {
		names, workloads = append(names, p.Name), append(workloads, p.Workload)
		var givenUp []string
		for i, preference := range p.Class.Preferences {
			if p.Variant.Dropped&(1<<i) != 0 {
				givenUp = append(givenUp, preference.Text)
			}
		}
		if givenUp != nil {
			plan.Relaxations = append(plan.Relaxations, Relaxation{Pod: p.Name, Preferences: givenUp})
		}
	}
	slices.Sort(names)
	slices.Sort(workloads)
	for i, id := range workloads {
		if i > 0 && id == workloads[i-1] {
			shares[len(shares)-1].Pods++
			continue
		}
		w := &r.Workloads[id]
		if r.ids[id] == "" {
			r.ids[id] = w.ID()
		}
		if shares == nil {
			shares = make([]WorkloadShare, 0, len(workloads))
		}
		shares = append(shares, WorkloadShare{Namespace: w.Namespace, Name: w.Name, ID: r.ids[id], Pods: 1, Requests: w.Requests})
	}
	return names, mergeShares(shares)
}

// mergeShares joins shares of one ID: pods that are written differently and come to the same size.
func mergeShares(shares []WorkloadShare) []WorkloadShare {
	slices.SortFunc(shares, func(a, b WorkloadShare) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return strings.Compare(a.ID, b.ID)
	})
	merged := shares[:0]
	for _, share := range shares {
		if last := len(merged) - 1; last >= 0 && merged[last].ID == share.ID {
			merged[last].Pods += share.Pods
		} else {
			merged = append(merged, share)
		}
	}
	return merged
}

func (r *reporter) reportMachines() {
	sites := r.state.Sites
	hosts := slices.DeleteFunc(slices.Clone(r.state.Machines()), func(h *constraint.Host) bool { return !h.Open })
	slices.SortStableFunc(hosts, func(a, b *constraint.Host) int { return cmp.Or(sites[a.Site].Pool-sites[b.Site].Pool, b.Site-a.Site) })
	number := 0
	var alternatives []int // like machines come in runs, and share them
	for i, h := range hosts {
		site := &sites[h.Site]
		pool := r.Pools[site.Pool]
		if i == 0 || sites[hosts[i-1].Site].Pool != site.Pool {
			number, r.plan.Provisioners = 0, append(r.plan.Provisioners, pool.Provisioner)
		}
		offer := r.offer(h.Site)
		m := Machine{
			Provisioner: pool.Name, InstanceType: site.Name, Zone: site.Zone, CapacityType: site.CapacityType, PricePerHour: offer.Price,
			Labels: maps.Clone(offer.Labels), Allocatable: maps.Clone(offer.Allocatable), Requested: r.requested(h, offer),
		}
		for m.Name == "" || r.Taken[m.Name] {
			number++
			m.Name = pool.Name + "-" + strconv.Itoa(number)
			if len(m.Name) > validation.LabelValueMaxLength && pool.Group != nil { // it is its hostname too
				m.Name = "group-" + strconv.Itoa(site.Pool+1) + "-" + strconv.Itoa(number)
			}
		}
		m.Labels[corev1.LabelHostname] = m.Name
		r.names[h.ID] = m.Name
		m.Pods, m.Workloads = r.list(r.plan, r.pods.Of(h))
		m.HeadroomOnly = len(m.Pods) == 0
		if i == 0 || hosts[i-1].Site != h.Site || !slices.Equal(hosts[i-1].Seats, h.Seats) || h.HasChosen() || hosts[i-1].HasChosen() {
			alternatives = r.state.Alternatives(h, mostAlternatives)
		}
		for _, other := range alternatives {
			m.Alternatives = append(m.Alternatives, Alternative{sites[other].Name, sites[other].CapacityType, r.Price(other)})
		}
		r.plan.Machines = append(r.plan.Machines, m)
	}
}

// mostAlternatives is how many are listed, unless minValues call for more.
const mostAlternatives = 5

func (r *reporter) offer(site int) *offerReport {
	if r.machines[site] == nil {
		offer := &offerReport{Machine: r.Machine(site), daemons: corev1.ResourceList{}}
		for _, requests := range offer.Daemons {
			addQuantity(offer.daemons, corev1.ResourcePods, model.Quantity(string(corev1.ResourcePods), 1))
			for name, q := range requests {
				addQuantity(offer.daemons, name, q)
			}
		}
		r.machines[site] = offer
	}
	return r.machines[site]
}

func addQuantity(list corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) {
	if !q.IsZero() {
		sum := list[name].DeepCopy()
		sum.Add(q)
		list[name] = sum
	}
}

func (r *reporter) requested(h *constraint.Host, offer *offerReport) corev1.ResourceList {
	load := make(model.Vector, len(r.state.Resources))
	for _, seat := range h.Seats {
		if !r.spare[seat.Class] {
			load.Add(seat.Class.Request, seat.Pods)
		}
	}
	requested := maps.Clone(offer.daemons)
	for i, name := range r.state.Resources {
		if !strings.HasPrefix(name, model.AttachmentPrefix) && !strings.HasPrefix(name, model.DevicePrefix) {
			addQuantity(requested, corev1.ResourceName(name), model.Quantity(name, load[i]))
		}
	}
	return requested
}
