package engine

import (
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/rehearse"
)

// A Rollout is the replacing of one controller's pods. The message of the same name in the stowage.v1 API documents every field.
type Rollout struct {
	Controller        string
	Replicas, Updated int
	Machines          int
	PricePerHour      float64
	Reason            Reason // empty unless it sticks
	Message           string
}

// playRollouts starts from the side before, as it runs once its plan is carried out.
func (d *differ) playRollouts(report *DiffReport) error {
	if len(d.revisions) == 0 {
		return nil
	}
	options := d.question.Pods
	options.Revisions, options.Rolling, options.Evicting = d.revisions, true, true
	objects := workload.Apply(d.given[0], d.sides[0].carryOut(d.given[1]), options)
	p, err := d.planOn(objects, func(q *compile.Options) { q.Pods = options })
	if err != nil {
		return err
	}
	report.Warnings = joinWarnings(report.Warnings, p.warnings())
	played, occupants := make([]*rehearse.Rollout, len(p.Detail.Rollouts)), p.occupants()
	for i := range played {
		played[i] = p.cast(&p.Detail.Rollouts[i], occupants)
	}
	stage := rehearse.New(d.ctx, p.State)
	stage.Roll(played)
	explainer := p.newDiagnoser(stage.State)
	for i, r := range played {
		given := &p.Detail.Rollouts[i]
		told := Rollout{Controller: given.Controller, Replicas: given.Wanted, Updated: r.Running, Machines: r.Machines, PricePerHour: p.Rules.Currency(r.Price)}
		switch waiting := p.firstError(given.Pending); {
		case given.Daemon != model.None:
			p.rollDaemon(given, &told)
		case waiting != nil:
			told.Reason, told.Message = waiting.Reason, "no pod is replaced until "+waiting.Pod+" runs, which "+waiting.Message
		case given.Unready != "":
			told.Reason, told.Message = ReasonNotReady, "no pod is replaced until "+given.Unready+" is ready"
		case r.Done():
		case r.Pending == 0 && r.Refused != "":
			told.Reason, told.Message = ReasonNotAdmitted, "the next pod is not created: "+r.Refused
		case r.Pending == 0:
			told.Reason, told.Message = ReasonDeadline, "the deadline came before it was played to its end"
		default:
			found := explainer.diagnose(r.Next.Class)
			told.Reason, told.Message = reasons[found.Reason], "the next pod "+found.Text+remedy(stage, r)
		}
		report.Rollouts = append(report.Rollouts, told)
	}
	return nil
}

func remedy(stage *rehearse.Stage, r *rehearse.Rollout) string {
	switch {
	case r.New == nil:
		return fmt.Sprintf("; the pod that it replaces is gone by then, and %d more wait for it", len(r.Old))
	case stage.BlockedByOld(r):
		return fmt.Sprintf("; it has a place once an old pod is gone, which maxUnavailable of %d does not allow", r.Unavailable)
	}
	return ""
}

func (p *planned) occupants() map[string]rehearse.OldPod {
	byName := map[string]rehearse.OldPod{}
	for node := range p.Rules.Nodes {
		for i, o := range p.Rules.Nodes[node].Occupants {
			byName[o.Name] = rehearse.OldPod{Node: node, Occupant: i}
		}
	}
	return byName
}

func (p *planned) firstError(pods []string) *PodError {
	for i := 0; len(pods) > 0 && i < len(p.plan.Errors); i++ {
		if _, found := slices.BinarySearch(pods, p.plan.Errors[i].Pod); found {
			return &p.plan.Errors[i]
		}
	}
	return nil
}

// cast gives a rollout its pods in the problem.
func (p *planned) cast(given *workload.Rollout, occupants map[string]rehearse.OldPod) *rehearse.Rollout {
	if given.Daemon != model.None || given.Unready != "" || p.firstError(given.Pending) != nil {
		return &rehearse.Rollout{}
	}
	newPod := func(n *workload.NewPod) *rehearse.NewPod {
		if n == nil {
			return nil
		}
		return &rehearse.NewPod{Class: p.Detail.Classes[n.Candidate], Create: n.Charge.Take}
	}
	r := &rehearse.Rollout{Wanted: given.Wanted, Surge: given.Surge, Unavailable: given.Unavailable, Recreate: given.Recreate, New: newPod(given.New)}
	for _, o := range given.Old {
		if old, runs := occupants[o.Key()]; runs {
			old.Ready, old.Delete, old.Namesake = !o.Unready && !o.Unstarted, func() { o.Charge.Add(-1) }, newPod(o.Namesake)
			r.Old = append(r.Old, old)
		}
	}
	if r.New == nil {
		r.Wanted, given.Wanted = len(r.Old), len(r.Old)
	}
	return r
}
