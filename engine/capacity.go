package engine

import (
	"cmp"
	"context"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/explain"
	"github.com/stowage-project/stowage/engine/internal/search"
)

// CapacityOptions name the workload to count replicas of.
type CapacityOptions struct {
	Options
	// Workload is a controller or pod of the input, as "name", "namespace/name" or "Kind/namespace/name".
	Workload string
	// MaxReplicas is where to stop counting; 0 means 10,000.
	MaxReplicas int
}

// A CapacityReport says how many more replicas fit, once the pending pods have their places.
type CapacityReport struct {
	Workload                      string
	OnExistingNodes, WithinLimits Fit
	Warnings                      []Warning
	CutShort                      bool
}

// A Fit is a number of replicas and what stops the next. Reason is empty if the count reached its maximum.
type Fit struct {
	Replicas     int
	Reason       Reason
	Message      string
	PricePerHour float64
}

// Capacity counts how many more replicas of a workload fit.
func Capacity(ctx context.Context, in *Input, opts CapacityOptions) (*CapacityReport, error) {
	var faults optionFaults
	faults.within("max_replicas", opts.MaxReplicas, in.maxPods)
	if opts.Workload == "" {
		faults.add("workload", "is missing")
	}
	spares := []workload.SpareRequest{{Field: "workload", Like: opts.Workload}}
	j, err := begin(ctx, in, opts.Options, compile.Options{Pods: workload.Options{Spares: spares}}, faults)
	if err != nil {
		return nil, err
	}
	outcome, err := j.search()
	if err != nil {
		return nil, err
	}
	spare, most := j.Spares[0], cmp.Or(opts.MaxReplicas, 10_000)
	admitted, overQuota := spare.Charge.Fits()
	plan, _ := j.keepHeadroom(outcome.State)
	fit := func(launch bool) Fit {
		tried := min(most, admitted)
		fit := j.fit(plan, search.Extend(ctx, plan, spare.Class, tried, launch), tried, launch)
		if fit.Reason == "" && admitted < most {
			fit.Reason, fit.Message = ReasonNotAdmitted, "would not be created: "+overQuota
		}
		return fit
	}
	report := &CapacityReport{Workload: spare.Like, OnExistingNodes: fit(false), WithinLimits: fit(true), Warnings: j.warnings()}
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	report.CutShort = j.cutShort
	return report, nil
}

func (j *job) fit(plan, more *constraint.State, most int, launch bool) Fit {
	class := j.Spares[0].Class
	fit := Fit{Replicas: most - more.Left[class.ID], PricePerHour: plan.Currency(more.Price() - plan.Price()),
		Message: "the count stopped at its maximum"}
	if fit.Replicas < most {
		d := orDeadline(explain.New(more).Diagnose(class, launch))
		fit.Reason, fit.Message = reasons[d.Reason], d.Text
	}
	return fit
}
