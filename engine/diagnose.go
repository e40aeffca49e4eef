package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/explain"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search"
)

var reasons = [...]Reason{
	model.Gated: ReasonGated, model.Unsupported: ReasonUnsupported, model.NodeAffinity: ReasonNodeAffinity, model.Taint: ReasonTaint,
	model.Pressure: ReasonNodePressure, model.Volume: ReasonVolume, model.Resources: ReasonInsufficientResources,
	model.HostPort: ReasonHostPort,
	model.Affinity: ReasonPodAffinity, model.AntiAffinity: ReasonPodAntiAffinity, model.Spread: ReasonTopologySpread,
	model.Quorum: ReasonPlacementPolicy, model.Store: ReasonPlacementPolicy, model.MinTypes: ReasonMinValues, model.SoldOut: ReasonSoldOut,
	model.Limit: ReasonLimitReached, model.Ganged: ReasonGang, model.Deadline: ReasonDeadline, model.NothingOffered: ReasonNothingOffered,
	model.NotAdmitted: ReasonNotAdmitted, model.Device: ReasonDevice,
}

// namedNodes is how many nodes a Diagnosis names for each verdict.
const namedNodes = 5

// orDeadline blames the deadline for a pod that has no place although something would take it.
func orDeadline(d explain.Diagnosis) explain.Diagnosis {
	if d.Reason == model.Accepted {
		return explain.Diagnosis{Verdict: explain.Verdict{Reason: model.Deadline,
			Text: "the deadline came before it was placed; allow more time or use less effort"}}
	}
	return d
}

// reportErrors gives each pod without a place its reason. Like pods are diagnosed once.
func (r *reporter) reportErrors(state *constraint.State) {
	var d *diagnoser
	ids := map[string]int{}
	for class, pods := range r.pods.Waiting {
		if len(pods) == 0 {
			continue
		}
		if d == nil {
			d = r.newDiagnoser(state)
		}
		found := d.diagnose(state.Classes[class])
		diagnosis := Diagnosis{Provisioners: provisionerVerdicts(state, found), Nodes: nodeVerdicts(state, found, namedNodes)}
		key := fmt.Sprint(found.Reason, found.Text, diagnosis)
		if ids[key] == 0 {
			diagnosis.ID = len(r.plan.Diagnoses) + 1
			ids[key], r.plan.Diagnoses = diagnosis.ID, append(r.plan.Diagnoses, diagnosis)
		}
		r.plan.Diagnoses[ids[key]-1].Pods += len(pods)
		for _, p := range pods {
			r.plan.Errors = append(r.plan.Errors,
				PodError{Pod: p.Name, Reason: reasons[found.Reason], Message: found.Text, Diagnosis: ids[key]})
		}
	}
	slices.SortFunc(r.plan.Errors, func(a, b PodError) int { return strings.Compare(a.Pod, b.Pod) })
}

type diagnoser struct {
	*explain.Explainer
	job     *job
	trier   *search.GangTrier
	members map[int][]*model.Class
	gangs   map[int]explain.Diagnosis
}

func (j *job) newDiagnoser(state *constraint.State) *diagnoser {
	d := &diagnoser{Explainer: explain.New(state), job: j, members: map[int][]*model.Class{}, gangs: map[int]explain.Diagnosis{}}
	for _, c := range state.Classes {
		if c.Gang != model.None {
			d.members[c.Gang] = append(d.members[c.Gang], c)
		}
	}
	return d
}

func (d *diagnoser) diagnose(c *model.Class) explain.Diagnosis {
	if d.job.cutShort && d.Left[c.ID] > 0 {
		return orDeadline(explain.Diagnosis{})
	}
	if c.Gang == model.None || d.Whole(c.Gang) || slices.ContainsFunc(c.Screens, func(s *model.Screen) bool { return s.Whole }) {
		return orDeadline(d.Diagnose(c, true))
	}
	if _, known := d.gangs[c.Gang]; !known {
		d.gangs[c.Gang] = orDeadline(d.diagnoseGang(c.Gang))
	}
	return d.gangs[c.Gang]
}

func (d *diagnoser) diagnoseGang(gang int) explain.Diagnosis {
	if d.trier == nil {
		d.trier = search.NewGangTrier(context.WithoutCancel(d.job.ctx), d.State)
	}
	defer d.Rollback(d.Mark())
	before := map[*model.Class]int{}
	for _, c := range d.members[gang] {
		before[c] = d.Left[c.ID]
	}
	d.trier.Try(gang)
	return d.DiagnoseGang(gang, d.members[gang], func(c *model.Class) int { return c.Pods - (before[c] - d.Left[c.ID]) })
}

func provisionerVerdicts(state *constraint.State, d explain.Diagnosis) []ProvisionerVerdict {
	var verdicts []ProvisionerVerdict
	for pool, v := range d.Pools {
		verdicts = append(verdicts, ProvisionerVerdict{Provisioner: state.Pools[pool].Name, Reason: reasons[v.Reason], Message: v.Text})
	}
	return verdicts
}

func nodeVerdicts(state *constraint.State, d explain.Diagnosis, named int) []NodeVerdict {
	var verdicts []NodeVerdict
	for _, group := range d.Nodes {
		v := NodeVerdict{Reason: reasons[group.Reason], Message: group.Text, Count: len(group.Nodes)}
		for _, site := range group.Nodes[:min(named, len(group.Nodes))] {
			v.Nodes = append(v.Nodes, state.Sites[site].Name)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}
