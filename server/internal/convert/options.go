package convert

import (
	"fmt"
	"slices"
	"time"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
)

var efforts = map[stowagev1.Effort]engine.Effort{
	stowagev1.Effort_EFFORT_UNSPECIFIED: engine.EffortDefault,
	stowagev1.Effort_EFFORT_FAST:        engine.EffortFast,
	stowagev1.Effort_EFFORT_DEFAULT:     engine.EffortDefault,
	stowagev1.Effort_EFFORT_THOROUGH:    engine.EffortThorough,
}

var replicas = map[stowagev1.Replicas]engine.Replicas{
	stowagev1.Replicas_REPLICAS_UNSPECIFIED: engine.ReplicasCurrent,
	stowagev1.Replicas_REPLICAS_CURRENT:     engine.ReplicasCurrent,
	stowagev1.Replicas_REPLICAS_MIN:         engine.ReplicasMin,
	stowagev1.Replicas_REPLICAS_MAX:         engine.ReplicasMax,
}

// Options returns the engine's options and the timeout, which is 0 if there is none.
func Options(o *stowagev1.Options) (engine.Options, time.Duration, error) {
	var faults Faults
	effort, known := efforts[o.GetEffort()]
	if !known {
		faults.Add(engine.Fault{
			Field:   "options.effort",
			Problem: fmt.Sprintf("is %d, must be EFFORT_FAST, EFFORT_DEFAULT or EFFORT_THOROUGH", o.GetEffort()),
		})
	}
	scale, known := replicas[o.GetReplicas()]
	if !known {
		faults.Add(engine.Fault{
			Field:   "options.replicas",
			Problem: fmt.Sprintf("is %d, must be REPLICAS_CURRENT, REPLICAS_MIN or REPLICAS_MAX", o.GetReplicas()),
		})
	}
	timeout := o.GetTimeout().AsDuration()
	if o.GetTimeout() != nil && timeout <= 0 {
		faults.Add(engine.Fault{
			Field:   "options.timeout",
			Problem: fmt.Sprintf("is %v, must be above 0; leave it unset for no limit", timeout),
		})
	}
	opts := engine.Options{
		Effort:              effort,
		Drain:               o.GetDrain(),
		DrainSelectors:      o.GetDrainSelectors(),
		Outage:              o.GetOutage(),
		OutageSelectors:     o.GetOutageSelectors(),
		Replicas:            scale,
		CronJobs:            o.GetCronJobs(),
		IgnorePreferences:   o.GetIgnorePreferences(),
		Preempt:             o.GetPreempt(),
		CheckMemoryPressure: o.GetCheckMemoryPressure(),
		CheckDiskPressure:   o.GetCheckDiskPressure(),
		CheckPIDPressure:    o.GetCheckPidPressure(),
		Injection: engine.InjectionOptions{
			Disabled:        o.GetInjection().GetDisabled(),
			MaxPods:         int(o.GetInjection().GetMaxPods()),
			SkipControllers: o.GetInjection().GetSkipControllers(),
		},
		AllowSampleCatalogue: o.GetAllowSampleCatalogue(),
		Unsteered:            o.GetUnsteered(),
		NoSpread:             o.GetNoSpread(),
		MaxShares: each(o.GetMaxShares(), func(s *stowagev1.MaxShare) engine.MaxShare {
			return engine.MaxShare{Key: s.GetKey(), Percent: s.GetPercent()}
		}),
	}
	if now := o.GetNow(); now != nil {
		if opts.Now = now.AsTime(); !now.IsValid() {
			faults.Add(engine.Fault{Field: "options.now", Problem: "is no time between the years 1 and 9999"})
		}
	}
	for i, h := range o.GetHeadroom() {
		requests, _ := parseResources(h.GetRequests(), engine.Fault{Field: fmt.Sprintf("options.headroom[%d].requests", i)}, &faults)
		opts.Headroom = append(opts.Headroom, engine.Headroom{
			Name: h.GetName(), Replicas: int(h.GetReplicas()), Requests: requests, Like: h.GetLike(),
		})
	}
	return opts, timeout, faults.Err()
}

// ConsolidateOptions adds a consolidation's bounds to the options of its input.
func ConsolidateOptions(req *stowagev1.ConsolidateRequest, o engine.Options) engine.ConsolidateOptions {
	opts := engine.ConsolidateOptions{Options: o, MaxNodes: int(req.GetMaxNodes()), MaxPods: int(req.GetMaxPods()), MaxSteps: int(req.GetMaxSteps())}
	if req != nil {
		opts.MinSavingPercent, opts.MoveCostPerHour = req.MinSavingPercent, req.MoveCostPerHour
	}
	return opts
}

// EngineCopies converts the copies of a pod.
func EngineCopies(copies []*stowagev1.Copy) []engine.Copy {
	return each(copies, func(c *stowagev1.Copy) engine.Copy {
		return engine.Copy{Name: c.GetName(), NodeName: c.GetNodeName()}
	})
}

// EngineAges returns nil if no copy has an age of its own.
func EngineAges(copies []*stowagev1.Copy) []engine.Age {
	if !slices.ContainsFunc(copies, func(c *stowagev1.Copy) bool { return c.GetCreated() != 0 || c.GetStarted() != 0 }) {
		return nil
	}
	return each(copies, func(c *stowagev1.Copy) engine.Age {
		return engine.Age{Created: c.GetCreated(), Started: c.GetStarted()}
	})
}
