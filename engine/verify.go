package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/verify"
)

// A Verification is an independent checker's finding on a plan. A valid plan has no Violations.
type Verification struct {
	Violations []Violation
	// Order lists the planned pods in an order that kube-scheduler accepts, with the machines
	// launched and the evicted pods gone. It leaves out pods for which no such place was found.
	Order []string
	// Chains are Order in parts. Only the order within a chain matters.
	Chains [][]string
	// Misfits says, by pod, why it cannot go where it is planned in any order. Of the pods that overfill a node, it has only the excess.
	Misfits map[string]string
	// Notes say what could be neither proven nor refuted, or holds only on a lenient reading.
	Notes []string
}

// A Violation is one way in which a plan breaks a promise.
type Violation struct {
	Rule    string // a short, stable name such as "resources" or "topology-spread"
	Message string
}

// Verify checks a plan against the input and options that it was made for, with code that shares no
// rule with [Solve]. The input must have been made with [InputOptions.Verifiable].
func Verify(ctx context.Context, in *Input, plan *Plan, opts Options) (*Verification, error) {
	if plan == nil {
		return nil, errors.New("verify: no plan")
	}
	objects, err := objectsToVerify(in, opts)
	if err != nil {
		return nil, err
	}
	return verification(verify.Check(ctx, objects, planToVerify(plan), optionsToVerify(opts)))
}

// VerifyConsolidation checks that the nodes may be removed, that the saving is as stated, and the
// plan for their pods as [Verify] does. It checks the same after each step.
func VerifyConsolidation(ctx context.Context, in *Input, c *Consolidation, opts ConsolidateOptions) (*Verification, error) {
	if c == nil {
		return nil, errors.New("verify: no consolidation")
	}
	objects, err := objectsToVerify(in, opts.Options)
	if err != nil {
		return nil, err
	}
	checked := &verify.Consolidation{
		Step:     stepToVerify(Step{Removals: c.Removals, Plan: c.Plan, SavingPerHour: c.SavingPerHour}),
		MaxNodes: opts.MaxNodes, MaxPods: opts.MaxPods, MaxSteps: opts.MaxSteps,
		MinSavingPercent: opts.minSavingPercent(), MoveCost: opts.moveCost(),
	}
	for _, step := range c.Steps {
		checked.Steps = append(checked.Steps, stepToVerify(step))
	}
	for _, k := range c.Kept {
		checked.Kept = append(checked.Kept, k.Node)
	}
	return verification(verify.CheckConsolidation(ctx, objects, checked, optionsToVerify(opts.Options)))
}

func stepToVerify(step Step) verify.Step {
	out := verify.Step{Plan: planToVerify(cmp.Or(step.Plan, &Plan{})), Saving: step.SavingPerHour, PodsMoved: step.PodsMoved}
	for _, r := range step.Removals {
		out.Removals = append(out.Removals, verify.Removal{Node: r.Node, Price: r.PricePerHour, Pods: r.Pods})
	}
	return out
}

// objectsToVerify adds the sample catalogue where a plan may use it, and the node groups as provisioners.
func objectsToVerify(in *Input, opts Options) ([]manifest.Object, error) {
	objects, err := in.objects()
	if err != nil {
		return nil, err
	}
	inventory, err := in.store.Inventory(intake.Overlay)
	if err != nil {
		return nil, inputError(err)
	}
	findings := new(intake.Findings)
	offered := catalogue.Read(inventory.At(opts.Now), opts.AllowSampleCatalogue, findings)
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool {
		switch o.Value.(type) {
		case *manifest.InstanceType, *manifest.NodeClaim:
			return true
		}
		return false
	})
	for _, t := range offered.Types {
		objects = append(objects, manifest.Object{Value: t})
	}
	for _, claim := range offered.Claims {
		objects = append(objects, manifest.Object{Value: claim})
	}
	for _, pool := range offered.Pools {
		if pool.Group != nil {
			objects = append(objects, manifest.Object{Value: pool})
		}
	}
	return objects, inputError(findings.Err())
}

func optionsToVerify(opts Options) verify.Options {
	out := verify.Options{
		Now: opts.Now, Drain: opts.Drain, DrainSelectors: opts.DrainSelectors, Preempt: opts.Preempt,
		Outage: opts.Outage, OutageSelectors: opts.OutageSelectors,
		AtMinimum: opts.Replicas == ReplicasMin, AtMaximum: opts.Replicas == ReplicasMax, CronJobs: opts.CronJobs,
		CheckMemoryPressure: opts.CheckMemoryPressure, CheckDiskPressure: opts.CheckDiskPressure, CheckPIDPressure: opts.CheckPIDPressure,
		NoInjection: opts.Injection.Disabled, MaxInjected: opts.Injection.MaxPods, SkipControllers: opts.Injection.SkipControllers,
	}
	for _, h := range opts.Headroom {
		out.Headroom = append(out.Headroom, verify.Headroom{Name: h.Name, Replicas: h.Replicas, Requests: h.Requests})
	}
	return out
}

func planToVerify(plan *Plan) *verify.Plan {
	s := plan.Summary
	out := &verify.Plan{
		Price: s.PricePerHour, LowerBound: s.LowerBoundPerHour, Headroom: map[string]int{},
		Counts: verify.Counts{Nominated: s.PodsNominated, OnMachines: s.PodsOnMachines, Unplaced: s.PodsUnplaced, Machines: s.Machines},
	}
	for _, n := range plan.Nominations {
		out.Nominations = append(out.Nominations, verify.Nomination{Node: n.Node, Pods: n.Pods})
	}
	for _, m := range plan.Machines {
		machine := verify.Machine{
			Name: m.Name, Provisioner: m.Provisioner, Zone: m.Zone,
			Choice: verify.Choice{InstanceType: m.InstanceType, CapacityType: m.CapacityType, Price: m.PricePerHour},
			Labels: m.Labels, Pods: m.Pods, Allocatable: m.Allocatable, Requested: m.Requested,
		}
		for _, a := range m.Alternatives {
			machine.Alternatives = append(machine.Alternatives,
				verify.Choice{InstanceType: a.InstanceType, CapacityType: a.CapacityType, Price: a.PricePerHour})
		}
		out.Machines = append(out.Machines, machine)
	}
	for _, e := range plan.Errors {
		out.Errors = append(out.Errors, verify.PodError{Pod: e.Pod, Gated: e.Reason == ReasonGated})
	}
	for _, e := range plan.Evictions {
		out.Evictions = append(out.Evictions, verify.Eviction(e))
	}
	for _, i := range plan.Injections {
		out.Injections = append(out.Injections, verify.Injection(i))
	}
	for _, g := range plan.Devices {
		out.Devices = append(out.Devices, verify.Grant(g))
	}
	for _, h := range plan.Headroom {
		out.Headroom[h.Name] = h.Placed
	}
	return out
}

func verification(report *verify.Report, err error) (*Verification, error) {
	if err != nil {
		return nil, err
	}
	v := &Verification{Order: slices.Concat(report.Chains...), Chains: report.Chains, Misfits: report.Misfits, Notes: report.Notes}
	for _, found := range report.Violations {
		v.Violations = append(v.Violations, Violation{Rule: string(found.Rule), Message: found.Message})
	}
	return v, nil
}
