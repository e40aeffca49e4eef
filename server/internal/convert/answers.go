package convert

import (
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/fragment"
)

// So many of the longest pod names, or workloads, fit in one fragment of a reply. A longer list is
// spread over several entries here, not when it is sent, so that the plan is the same in the process.
const (
	podsPerEntry      = 2000
	workloadsPerEntry = 500
)

// Plan converts a plan. The message shares its lists of pods and its labels with p.
func Plan(p *engine.Plan) *stowagev1.Plan {
	return &stowagev1.Plan{
		Nominations: slices.Concat(each(p.Nominations, nominations)...),
		Machines:    each(p.Machines, machine),
		Errors:      each(p.Errors, podError),
		Evictions: each(p.Evictions, func(e engine.Eviction) *stowagev1.Eviction {
			return &stowagev1.Eviction{Pod: e.Pod, Node: e.Node}
		}),
		Warnings: each(p.Warnings, warning),
		Summary: &stowagev1.Summary{
			PricePerHour:         p.Summary.PricePerHour,
			LowerBoundPerHour:    p.Summary.LowerBoundPerHour,
			HeadroomPricePerHour: p.Summary.HeadroomPricePerHour,
			CutShort:             p.Summary.CutShort,
			PodsNominated:        int32(p.Summary.PodsNominated),
			PodsOnMachines:       int32(p.Summary.PodsOnMachines),
			PodsUnplaced:         int32(p.Summary.PodsUnplaced),
			Machines:             int32(p.Summary.Machines),
			Exposure:             exposureCounts(p.Summary.Exposure),
			MaxSharePricePerHour: p.Summary.MaxSharePricePerHour,
		},
		Diagnoses: each(p.Diagnoses, func(d engine.Diagnosis) *stowagev1.Diagnosis {
			return &stowagev1.Diagnosis{
				Id:           int32(d.ID),
				Pods:         int32(d.Pods),
				Provisioners: each(d.Provisioners, provisionerVerdict),
				Nodes:        each(d.Nodes, nodeVerdict),
			}
		}),
		Relaxations: each(p.Relaxations, func(r engine.Relaxation) *stowagev1.Relaxation {
			return &stowagev1.Relaxation{Pod: r.Pod, Preferences: r.Preferences}
		}),
		Injections: slices.Concat(each(p.Injections, injections)...),
		Headroom: each(p.Headroom, func(h engine.HeadroomResult) *stowagev1.HeadroomResult {
			return &stowagev1.HeadroomResult{Name: h.Name, Wanted: int32(h.Wanted), Placed: int32(h.Placed), Message: text(h.Message)}
		}),
		Provisioners: each(p.Provisioners, provisioner),
		Exposures: each(p.Exposures, func(e engine.Exposure) *stowagev1.Exposure {
			return &stowagev1.Exposure{
				Namespace: e.Namespace, Name: text(e.Name), Replicas: int32(e.Replicas), Machine: e.Machine, Zone: e.Zone, SpotOnly: e.SpotOnly,
			}
		}),
		WorkloadCosts: each(p.WorkloadCosts, cost), NamespaceCosts: each(p.NamespaceCosts, cost), Groups: each(p.Groups, groupResize),
		Devices: each(p.Devices, func(g engine.DeviceGrant) *stowagev1.DeviceGrant {
			return &stowagev1.DeviceGrant{Pod: g.Pod, Claim: text(g.Claim), Request: g.Request, Driver: text(g.Driver), Pool: text(g.Pool), Device: g.Device}
		}),
	}
}

func groupResize(g engine.GroupResize) *stowagev1.GroupResize {
	resize := &stowagev1.GroupResize{Name: text(g.Name), Id: text(g.ID), FromSize: int32(g.FromSize), ToSize: int32(g.ToSize), MinSize: int32(g.MinSize)}
	if g.MaxSize != nil {
		resize.MaxSize = new(int32(*g.MaxSize))
	}
	return resize
}

func podError(e engine.PodError) *stowagev1.PodError {
	return &stowagev1.PodError{Pod: e.Pod, Reason: reason(e.Reason), Message: text(e.Message), Diagnosis: int32(e.Diagnosis)}
}

func cost(c engine.Cost) *stowagev1.Cost {
	return &stowagev1.Cost{Namespace: c.Namespace, Workload: text(c.Workload), Pods: int32(c.Pods), PricePerHour: c.PricePerHour}
}

func exposureCounts(c engine.ExposureCounts) *stowagev1.ExposureCounts {
	if c == (engine.ExposureCounts{}) {
		return nil
	}
	return &stowagev1.ExposureCounts{
		Single: int32(c.Single), Replicated: int32(c.Replicated),
		OneMachine: int32(c.OneMachine), OneZone: int32(c.OneZone), SpotOnly: int32(c.SpotOnly),
	}
}

func nominations(n engine.Nomination) []*stowagev1.Nomination {
	var entries []*stowagev1.Nomination
	pods, workloads := n.Pods, each(n.Workloads, workloadShare)
	for len(pods) > 0 || len(workloads) > 0 {
		p, w := min(len(pods), podsPerEntry), min(len(workloads), workloadsPerEntry)
		entries = append(entries, &stowagev1.Nomination{Node: n.Node, Pods: pods[:p:p], Workloads: workloads[:w:w]})
		pods, workloads = pods[p:], workloads[w:]
	}
	return entries
}

func injections(in engine.Injection) []*stowagev1.Injection {
	var entries []*stowagev1.Injection
	for pods := range slices.Chunk(in.Pods, podsPerEntry) {
		entries = append(entries, &stowagev1.Injection{Controller: in.Controller, Pods: pods})
	}
	return entries
}

func machine(m engine.Machine) *stowagev1.Machine {
	return &stowagev1.Machine{
		Name:         m.Name,
		Provisioner:  m.Provisioner,
		InstanceType: m.InstanceType,
		Zone:         m.Zone,
		CapacityType: m.CapacityType,
		PricePerHour: m.PricePerHour,
		Labels:       m.Labels,
		Pods:         m.Pods,
		Alternatives: each(m.Alternatives, func(a engine.Alternative) *stowagev1.Alternative {
			return &stowagev1.Alternative{InstanceType: a.InstanceType, CapacityType: a.CapacityType, PricePerHour: a.PricePerHour}
		}),
		Allocatable:  formatResources(m.Allocatable),
		Requested:    formatResources(m.Requested),
		Workloads:    each(m.Workloads, workloadShare),
		HeadroomOnly: m.HeadroomOnly,
	}
}

// workloadShare turns the engine's requests of one pod into the API's total.
func workloadShare(w engine.WorkloadShare) *stowagev1.WorkloadShare {
	return &stowagev1.WorkloadShare{
		Namespace: w.Namespace, Name: text(w.Name), Id: w.ID, Pods: int32(w.Pods), Requests: formatTimes(w.Requests, w.Pods),
	}
}

// Consolidation converts a consolidation.
func Consolidation(c *engine.Consolidation) *stowagev1.Consolidation {
	var steps []*stowagev1.Step
	for i, s := range c.Steps {
		whole := &stowagev1.Step{Removals: each(s.Removals, removal), Plan: Plan(s.Plan), SavingPerHour: s.SavingPerHour, PodsMoved: int32(s.PodsMoved)}
		_ = fragment.Send(whole, func(entry *stowagev1.Step) error { // this sender never fails
			entry.Number, steps = int32(i+1), append(steps, entry)
			return nil
		})
	}
	return &stowagev1.Consolidation{
		Steps:              steps,
		LaterSavingPerHour: c.LaterSavingPerHour,
		Removals:           each(c.Removals, removal),
		Plan:               Plan(c.Plan),
		SavingPerHour:      c.SavingPerHour,
		Kept: each(c.Kept, func(k engine.KeptNode) *stowagev1.KeptNode {
			why := stowagev1.KeepReason(stowagev1.KeepReason_value[string(k.Reason)])
			return &stowagev1.KeptNode{Node: k.Node, Reason: why, Message: text(k.Message), PricePerHour: k.PricePerHour}
		}),
	}
}

func removal(r engine.Removal) *stowagev1.Removal {
	return &stowagev1.Removal{Node: r.Node, PricePerHour: r.PricePerHour, Pods: int32(r.Pods)}
}

// CapacityReport converts a capacity report.
func CapacityReport(r *engine.CapacityReport) *stowagev1.CapacityReport {
	return &stowagev1.CapacityReport{
		Workload:        r.Workload,
		OnExistingNodes: fit(r.OnExistingNodes),
		WithinLimits:    fit(r.WithinLimits),
		Warnings:        each(r.Warnings, warning),
		CutShort:        r.CutShort,
	}
}

func fit(f engine.Fit) *stowagev1.Fit {
	return &stowagev1.Fit{Replicas: int32(f.Replicas), Reason: reason(f.Reason), Message: text(f.Message), PricePerHour: f.PricePerHour}
}

// Explanation converts an explanation.
func Explanation(e *engine.Explanation) *stowagev1.Explanation {
	return &stowagev1.Explanation{
		Pod:          e.Pod,
		Requests:     formatResources(e.Requests),
		Provisioners: each(e.Provisioners, provisionerVerdict),
		Nodes:        each(e.Nodes, nodeVerdict),
		Placement:    e.Placement,
		Reason:       reason(e.Reason),
		Message:      text(e.Message),
		Warnings:     each(e.Warnings, warning),
	}
}

func provisionerVerdict(v engine.ProvisionerVerdict) *stowagev1.ProvisionerVerdict {
	return &stowagev1.ProvisionerVerdict{Provisioner: v.Provisioner, Reason: reason(v.Reason), Message: text(v.Message)}
}

func nodeVerdict(v engine.NodeVerdict) *stowagev1.NodeVerdict {
	return &stowagev1.NodeVerdict{Reason: reason(v.Reason), Message: text(v.Message), Count: int32(v.Count), Nodes: v.Nodes}
}

func warning(w engine.Warning) *stowagev1.Warning {
	return &stowagev1.Warning{Code: w.Code, Message: text(w.Message)}
}

func reason(r engine.Reason) stowagev1.Reason {
	return stowagev1.Reason(stowagev1.Reason_value[string(r)])
}

// text makes a sentence fit for a protobuf string. It may quote a file name or a field of the
// input, which can be of any length and need not be UTF-8.
func text(s string) string { return Shorten(s, 8<<10) }

// Shorten returns valid UTF-8 of about limit bytes at most.
func Shorten(s string, limit int) string {
	if len(s) > limit {
		s = s[:limit] + "..."
	}
	return strings.ToValidUTF8(s, "?")
}
