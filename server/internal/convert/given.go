package convert

import (
	"cmp"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/stepentries"
)

// EnginePlan converts what a verifier checks of a plan. What only explains the plan (diagnoses,
// warnings, costs, workload shares and the provisioners' echo) is left out.
func EnginePlan(p *stowagev1.Plan) (*engine.Plan, error) {
	var faults Faults
	summary, counts := p.GetSummary(), p.GetSummary().GetExposure()
	plan := &engine.Plan{
		Nominations: each(p.GetNominations(), func(n *stowagev1.Nomination) engine.Nomination {
			return engine.Nomination{Node: n.GetNode(), Pods: n.GetPods()}
		}),
		Machines: each(p.GetMachines(), func(m *stowagev1.Machine) engine.Machine { return engineMachine(m, &faults) }),
		Errors: each(p.GetErrors(), func(e *stowagev1.PodError) engine.PodError {
			return engine.PodError{
				Pod: e.GetPod(), Reason: engine.Reason(enumName(e.GetReason())), Message: e.GetMessage(), Diagnosis: int(e.GetDiagnosis()),
			}
		}),
		Evictions: each(p.GetEvictions(), func(e *stowagev1.Eviction) engine.Eviction {
			return engine.Eviction{Pod: e.GetPod(), Node: e.GetNode()}
		}),
		Devices: each(p.GetDevices(), func(g *stowagev1.DeviceGrant) engine.DeviceGrant {
			return engine.DeviceGrant{Pod: g.GetPod(), Claim: g.GetClaim(), Request: g.GetRequest(), Driver: g.GetDriver(), Pool: g.GetPool(), Device: g.GetDevice()}
		}),
		Summary: engine.Summary{
			PricePerHour:         summary.GetPricePerHour(),
			LowerBoundPerHour:    summary.GetLowerBoundPerHour(),
			HeadroomPricePerHour: summary.GetHeadroomPricePerHour(),
			CutShort:             summary.GetCutShort(),
			PodsNominated:        int(summary.GetPodsNominated()),
			PodsOnMachines:       int(summary.GetPodsOnMachines()),
			PodsUnplaced:         int(summary.GetPodsUnplaced()),
			Machines:             int(summary.GetMachines()),
			MaxSharePricePerHour: summary.GetMaxSharePricePerHour(),
			Exposure: engine.ExposureCounts{
				Single: int(counts.GetSingle()), Replicated: int(counts.GetReplicated()),
				OneMachine: int(counts.GetOneMachine()), OneZone: int(counts.GetOneZone()), SpotOnly: int(counts.GetSpotOnly()),
			},
		},
		Relaxations: each(p.GetRelaxations(), func(r *stowagev1.Relaxation) engine.Relaxation {
			return engine.Relaxation{Pod: r.GetPod(), Preferences: r.GetPreferences()}
		}),
		Exposures: each(p.GetExposures(), func(e *stowagev1.Exposure) engine.Exposure {
			return engine.Exposure{
				Namespace: e.GetNamespace(), Name: e.GetName(), Replicas: int(e.GetReplicas()),
				Machine: e.GetMachine(), Zone: e.GetZone(), SpotOnly: e.GetSpotOnly(),
			}
		}),
		Injections: each(p.GetInjections(), func(i *stowagev1.Injection) engine.Injection {
			return engine.Injection{Controller: i.GetController(), Pods: i.GetPods()}
		}),
		Headroom: each(p.GetHeadroom(), func(h *stowagev1.HeadroomResult) engine.HeadroomResult {
			return engine.HeadroomResult{Name: h.GetName(), Wanted: int(h.GetWanted()), Placed: int(h.GetPlaced()), Message: h.GetMessage()}
		}),
	}
	return plan, faults.Err()
}

func engineMachine(m *stowagev1.Machine, faults *Faults) engine.Machine {
	at := engine.Fault{Source: "plan", Object: "machine " + m.GetName(), Field: "allocatable"}
	allocatable, _ := parseResources(m.GetAllocatable(), at, faults)
	at.Field = "requested"
	requested, _ := parseResources(m.GetRequested(), at, faults)
	return engine.Machine{
		Name:         m.GetName(),
		Provisioner:  m.GetProvisioner(),
		InstanceType: m.GetInstanceType(),
		Zone:         m.GetZone(),
		CapacityType: m.GetCapacityType(),
		PricePerHour: m.GetPricePerHour(),
		Labels:       m.GetLabels(),
		Pods:         m.GetPods(),
		Alternatives: each(m.GetAlternatives(), func(a *stowagev1.Alternative) engine.Alternative {
			return engine.Alternative{InstanceType: a.GetInstanceType(), CapacityType: a.GetCapacityType(), PricePerHour: a.GetPricePerHour()}
		}),
		Allocatable:  allocatable,
		Requested:    requested,
		HeadroomOnly: m.GetHeadroomOnly(),
	}
}

// EngineConsolidation converts what a verifier checks of a consolidation.
func EngineConsolidation(c *stowagev1.Consolidation) (*engine.Consolidation, error) {
	plan, err := EnginePlan(c.GetPlan())
	var steps []engine.Step
	for _, step := range stepentries.Merge(c.GetSteps()) {
		stepPlan, stepErr := EnginePlan(step.GetPlan())
		err = cmp.Or(err, stepErr)
		steps = append(steps, engine.Step{
			Removals: each(step.GetRemovals(), engineRemoval), Plan: stepPlan, SavingPerHour: step.GetSavingPerHour(), PodsMoved: int(step.GetPodsMoved()),
		})
	}
	return &engine.Consolidation{
		Steps:              steps,
		LaterSavingPerHour: c.GetLaterSavingPerHour(),
		Removals:           each(c.GetRemovals(), engineRemoval),
		Plan:               plan,
		SavingPerHour:      c.GetSavingPerHour(),
		Kept: each(c.GetKept(), func(k *stowagev1.KeptNode) engine.KeptNode {
			why := engine.KeepReason(enumName(k.GetReason()))
			return engine.KeptNode{Node: k.GetNode(), Reason: why, Message: k.GetMessage(), PricePerHour: k.PricePerHour}
		}),
	}, err
}

func engineRemoval(r *stowagev1.Removal) engine.Removal {
	return engine.Removal{Node: r.GetNode(), PricePerHour: r.GetPricePerHour(), Pods: int(r.GetPods())}
}

// enumName is the engine's spelling of an enum value, in which the unspecified one is empty.
func enumName[E interface {
	~int32
	String() string
}](value E) string {
	if value == 0 {
		return ""
	}
	return value.String()
}
