package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/disruption"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search"
	"github.com/stowage-project/stowage/engine/internal/search/consolidate"
)

// ConsolidateOptions bound a consolidation. Its Options may not ask for draining, an outage,
// preemption, headroom or Unsteered.
type ConsolidateOptions struct {
	Options
	MaxNodes, MaxPods int      // 0 is no cap
	MinSavingPercent  *float64 // nil is 5
	// MoveCostPerHour is the saving that pays for restarting one pod; nil is 0.003.
	MoveCostPerHour *float64
	MaxSteps        int // 0 is no cap
}

// A Consolidation is a set of nodes to remove, and the plan for their pods.
type Consolidation struct {
	Removals      []Removal
	Plan          *Plan
	SavingPerHour float64
	Kept          []KeptNode
	// Steps are the same removals and plan, in the order to carry them out.
	Steps []Step
	// LaterSavingPerHour is what more could be saved once the disruption budgets allow it.
	LaterSavingPerHour float64
}

// A Step launches the machines of its plan, and then drains its nodes. It is valid without the later
// steps. The plan of the first also has the pods that were pending.
type Step struct {
	Removals      []Removal
	Plan          *Plan
	SavingPerHour float64
	PodsMoved     int
}

// A Removal is a node to remove.
type Removal struct {
	Node         string
	PricePerHour float64
	Pods         int
}

// A KeptNode stays.
type KeptNode struct {
	Node    string
	Reason  KeepReason
	Message string
	// PricePerHour is nil if its labels name no offering, or it is going.
	PricePerHour *float64
}

// A KeepReason is why a node stays. Its value is the name of the API's enum value.
type KeepReason string

// The reasons to keep a node. More may be added.
const (
	KeepUnmanaged         KeepReason = "KEEP_REASON_UNMANAGED"
	KeepPriceUnknown      KeepReason = "KEEP_REASON_PRICE_UNKNOWN"
	KeepDoNotDisrupt      KeepReason = "KEEP_REASON_DO_NOT_DISRUPT"
	KeepPodBudget         KeepReason = "KEEP_REASON_POD_BUDGET"
	KeepUnownedPod        KeepReason = "KEEP_REASON_UNOWNED_POD"
	KeepProvisionerBudget KeepReason = "KEEP_REASON_PROVISIONER_BUDGET"
	KeepCapReached        KeepReason = "KEEP_REASON_CAP_REACHED"
	KeepNoOtherPlace      KeepReason = "KEEP_REASON_NO_OTHER_PLACE"
	KeepNoSaving          KeepReason = "KEEP_REASON_NO_SAVING"
	KeepReceivesPods      KeepReason = "KEEP_REASON_RECEIVES_PODS"
	KeepInTransition      KeepReason = "KEEP_REASON_IN_TRANSITION"
	KeepDeadline          KeepReason = "KEEP_REASON_DEADLINE"
)

var keepReasons = [...]KeepReason{
	model.KeepUnmanaged: KeepUnmanaged, model.KeepPriceUnknown: KeepPriceUnknown, model.KeepDoNotDisrupt: KeepDoNotDisrupt,
	model.KeepPodBudget: KeepPodBudget, model.KeepUnownedPod: KeepUnownedPod, model.KeepPoolBudget: KeepProvisionerBudget,
	model.KeepCapReached: KeepCapReached, model.KeepNoOtherPlace: KeepNoOtherPlace, model.KeepNoSaving: KeepNoSaving,
	model.KeepReceivesPods: KeepReceivesPods, model.KeepInTransition: KeepInTransition, model.KeepDeadline: KeepDeadline,
}

func (o *ConsolidateOptions) minSavingPercent() float64 {
	if o.MinSavingPercent == nil {
		return 5
	}
	return *o.MinSavingPercent
}

const defaultMoveCost = 0.003

func (o *ConsolidateOptions) moveCost() float64 {
	return *cmp.Or(o.MoveCostPerHour, new(defaultMoveCost))
}

func (o *ConsolidateOptions) faults() (faults optionFaults) {
	faults.within("max_nodes", o.MaxNodes, math.MaxInt32)
	faults.within("max_pods", o.MaxPods, math.MaxInt32)
	if percent := o.minSavingPercent(); math.IsNaN(percent) || percent < 0 || percent > 100 {
		faults.add("min_saving_percent", "is %v, must be from 0 to 100", percent)
	}
	faults.within("max_steps", o.MaxSteps, math.MaxInt32)
	if cost := o.moveCost(); !(cost >= 0 && cost <= 1e12) {
		faults.add("move_cost_per_hour", "is %v, must be from 0 to 1e12", cost)
	}
	return append(faults, o.refuseScenarios("consolidation")...)
}

// Consolidate finds the nodes to remove or replace.
func Consolidate(ctx context.Context, in *Input, opts ConsolidateOptions) (*Consolidation, error) {
	moving := compile.Options{Pods: workload.Options{Moving: true}, Caps: disruption.Caps{Nodes: opts.MaxNodes, Pods: opts.MaxPods}}
	j, err := begin(ctx, in, opts.Options, moving, opts.faults())
	if err != nil {
		return nil, err
	}
	outcome, err := j.search()
	if err != nil {
		return nil, err
	}
	if c, err := j.pendingPodsFirst(outcome); c != nil || err != nil {
		return c, err
	}
	outcome, found := search.Consolidate(ctx, outcome, j.effort(), consolidate.Options{
		MinSaving: opts.minSavingPercent() / 100, MoveCost: opts.moveCost() * j.Rules.PriceScale, MostSteps: opts.MaxSteps, Spread: !opts.NoSpread,
	})
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	r, saving := j.report(outcome, found.Tightest), int64(0)
	c := &Consolidation{Plan: r.plan, Steps: r.steps(found.Steps), LaterSavingPerHour: j.Rules.Currency(found.Later)}
	for i, step := range found.Steps {
		c.Removals, saving = append(c.Removals, c.Steps[i].Removals...), saving+step.Saving
	}
	c.SavingPerHour = j.Rules.Currency(saving)
	slices.SortFunc(c.Removals, func(a, b Removal) int { return strings.Compare(a.Node, b.Node) })
	c.Plan.Groups = j.resizes(c.Plan.Machines, c.Removals)
	c.Kept = j.kept(found.Kept, found.Stuck)
	return c, nil
}

// pendingPodsFirst returns an answer that removes nothing, if that gives more pending pods a place. A plan that
// must hold whichever nodes go is the stricter: more domains count for spread, and running pods' rules bind.
func (j *job) pendingPodsFirst(strict search.Outcome) (*Consolidation, error) {
	if len(unplacedPriorities(strict)) == 0 || j.expired() {
		return nil, nil
	}
	plain := *j
	plain.question.Pods.Moving, plain.question.Pods.Displaced = false, nil
	if err := plain.compile(); err != nil {
		return nil, err
	}
	outcome, err := plain.search()
	if err != nil || slices.Compare(unplacedPriorities(outcome), unplacedPriorities(strict)) >= 0 {
		return nil, err
	}
	if err := plain.endSearch(); err != nil {
		return nil, err
	}
	pins := make([]model.Pin, len(j.Rules.Nodes))
	for i := range pins {
		pins[i] = cmp.Or(j.Rules.Nodes[i].Pinned,
			model.Pin{Reason: model.KeepNoOtherPlace, Text: "a pending pod has a place only while no node goes; ask again once it runs"})
	}
	return &Consolidation{Plan: plain.report(outcome, outcome.State).plan, Kept: j.kept(pins, make([]*model.Class, len(pins)))}, nil
}

// unplacedPriorities lists the priorities of the pods without a place, highest first.
func unplacedPriorities(outcome search.Outcome) (priorities []int32) {
	for _, p := range slices.Concat(outcome.Pods.Waiting...) {
		priorities = append(priorities, p.Class.Priority)
	}
	slices.SortFunc(priorities, func(a, b int32) int { return cmp.Compare(b, a) })
	return priorities
}

// kept words why each node stays. Stuck holds the class that a pin is about, if it is about one.
func (j *job) kept(pins []model.Pin, stuck []*model.Class) (kept []KeptNode) {
	for i, pin := range pins {
		if stuck[i] != nil && pin.Reason == model.KeepNoOtherPlace {
			pod, occupants := "a pod planned on it", j.Rules.Nodes[i].Occupants
			if at := slices.IndexFunc(occupants, func(o model.Occupant) bool { return o.Moves == stuck[i] }); at >= 0 {
				pod = occupants[at].Name
			}
			pin.Text = pod + " " + pin.Text
		}
		if pin.Reason == model.KeepNot {
			continue
		}
		site := &j.Rules.Sites[i]
		node := KeptNode{Node: site.Name, Reason: keepReasons[pin.Reason], Message: pin.Text}
		if site.Price != model.None {
			node.PricePerHour = new(j.Rules.Currency(site.Price))
		}
		kept = append(kept, node)
	}
	for _, name := range j.Going {
		kept = append(kept, KeptNode{Node: name, Reason: KeepInTransition, Message: "it is already being deleted"})
	}
	slices.SortFunc(kept, func(a, b KeptNode) int { return strings.Compare(a.Node, b.Node) })
	return kept
}
