package convert

import (
	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
)

// DiffReport converts the report on a change.
func DiffReport(r *engine.DiffReport) *stowagev1.DiffReport {
	return &stowagev1.DiffReport{
		BeforePerHour: r.BeforePerHour, AfterPerHour: r.AfterPerHour, DeltaPerHour: &r.DeltaPerHour, OtherDeltaPerHour: r.OtherDeltaPerHour,
		Namespaces: each(r.Namespaces, change), Workloads: each(r.Workloads, change),
		Rollouts: each(r.Rollouts, func(r engine.Rollout) *stowagev1.Rollout {
			return &stowagev1.Rollout{
				Controller: text(r.Controller), Replicas: int32(r.Replicas), Updated: int32(r.Updated),
				Machines: int32(r.Machines), PricePerHour: r.PricePerHour, Reason: reason(r.Reason), Message: text(r.Message),
			}
		}),
		Warnings: each(r.Warnings, warning), CutShort: r.CutShort,
	}
}

func change(c engine.Change) *stowagev1.Change {
	return &stowagev1.Change{
		Namespace: c.Namespace, Workload: text(c.Workload), DeltaPerHour: c.DeltaPerHour,
		PodsBefore: int32(c.PodsBefore), PodsAfter: int32(c.PodsAfter), UnplacedBefore: int32(c.UnplacedBefore), UnplacedAfter: int32(c.UnplacedAfter),
		Lost: each(c.Lost, podError), Gained: c.Gained,
	}
}

// SurvivalReport converts the report on failures.
func SurvivalReport(r *engine.SurvivalReport) *stowagev1.SurvivalReport {
	return &stowagev1.SurvivalReport{
		Failures: each(r.Failures, failure), PodsUnplaced: new(int32(r.PodsUnplaced)), Warnings: each(r.Warnings, warning), CutShort: r.CutShort,
	}
}

func failure(f engine.Failure) *stowagev1.Failure {
	return &stowagev1.Failure{
		Kind: stowagev1.FailureKind(stowagev1.FailureKind_value[string(f.Kind)]), Name: f.Name, Nodes: int32(f.Nodes),
		PodsLost: int32(f.PodsLost), PodsDown: int32(f.PodsDown), Machines: int32(f.Machines), PricePerHour: f.PricePerHour,
		Down: each(f.Down, func(d engine.DownWorkload) *stowagev1.DownWorkload {
			return &stowagev1.DownWorkload{Namespace: d.Namespace, Name: text(d.Name), Pods: int32(d.Pods), Reason: reason(d.Reason), Message: text(d.Message)}
		}),
	}
}

// Advice converts the advice on node groups.
func Advice(a *engine.Advice) *stowagev1.Advice {
	return &stowagev1.Advice{
		Groups: each(a.Groups, func(g engine.AdvisedGroup) *stowagev1.AdvisedGroup {
			return &stowagev1.AdvisedGroup{
				InstanceType: g.InstanceType, Zone: g.Zone, CapacityType: g.CapacityType, Size: int32(g.Size), PricePerHour: g.PricePerHour,
				Labels: g.Labels, Taints: each(g.Taints, taint),
			}
		}),
		CurrentPerHour: a.CurrentPerHour, RepackedPerHour: a.RepackedPerHour, AdvisedPerHour: a.AdvisedPerHour, AnyTypePerHour: a.AnyTypePerHour,
		PodsUnplaced: int32(a.PodsUnplaced), PodsUnplacedNow: int32(a.PodsUnplacedNow), Warnings: each(a.Warnings, warning), CutShort: a.CutShort,
	}
}
