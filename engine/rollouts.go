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
	if given.Daemon != model.None || p.firstError(given.Pending) != nil {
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

// rollDaemon judges a DaemonSet's rollout node by node. The problem keeps room for its new pods in place of the old.
func (p *planned) rollDaemon(given *workload.Rollout, told *Rollout) {
	daemon, short, evicting := p.Detail.Daemons[given.Daemon], "", 0
	for node := range p.Rules.Nodes {
		if !p.Detail.DaemonSites[given.Daemon].Has(node) {
			continue
		}
		lacks := p.lackOnNode(node, daemon, given.Surge > 0)
		yields := func(o model.Occupant) bool {
			return o.Priority < daemon.Shape.Priority && !o.Fixed && daemon.Shape.Preempts
		}
		switch told.Replicas++; {
		case lacks == "":
			told.Updated++
		case slices.ContainsFunc(p.Rules.Nodes[node].Occupants, yields):
			told.Updated, evicting = told.Updated+1, evicting+1
		case short == "":
			short = fmt.Sprintf("node %s has too little %s left", p.Rules.Sites[node].Name, lacks)
		}
	}
	switch {
	case given.Surge > 0 && daemon.HasHostPort() && told.Replicas > 0:
		told.Updated, told.Reason, told.Message = 0, ReasonHostPort, "the old pod on each node holds the new one's host port; set maxSurge to 0"
	case short != "":
		told.Reason = ReasonInsufficientResources
		told.Message = fmt.Sprintf("its new pod does not fit on %d nodes: %s; give it a priority above the other pods'", told.Replicas-told.Updated, short)
	case evicting > 0:
		told.Message = fmt.Sprintf("on %d nodes it makes room by preempting other pods", evicting)
	}
}

// lackOnNode names a resource that a DaemonSet's new pod finds too little of. With surge, the old pod is taken to be as large.
func (p *planned) lackOnNode(node int, daemon *workload.Daemon, surge bool) string {
	for r, name := range p.Rules.Resources {
		need, room := daemon.Size.Amount(name), p.Rules.Sites[node].Room[r]
		if need > 0 && (room < 0 || surge && room < need) {
			return name
		}
	}
	return ""
}
