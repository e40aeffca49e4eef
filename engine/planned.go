package engine

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/search"
)

// A planned is a job with its plan, for the questions that take several.
type planned struct {
	*job
	search.Outcome
	plan *Plan
}

// on compiles other objects, or the same for another question.
func (j *job) on(objects *intake.Inventory, amend func(*compile.Options)) (*job, error) {
	next := &job{ctx: j.ctx, opts: j.opts, objects: objects, question: j.question}
	if amend != nil {
		amend(&next.question)
	}
	return next, next.compile()
}

// planOn is on with a search.
func (j *job) planOn(objects *intake.Inventory, amend func(*compile.Options)) (*planned, error) {
	next, err := j.on(objects, amend)
	if err != nil {
		return nil, err
	}
	return next.plan()
}

func (j *job) plan() (*planned, error) {
	outcome, err := j.search()
	if err != nil {
		return nil, err
	}
	j.cutShort = j.expired()
	return &planned{j, outcome, j.report(outcome, outcome.State).plan}, j.cancelled()
}

// carryOut returns some objects as they will be once the plan's machines are up and its pods run.
func (p *planned) carryOut(objects *intake.Inventory) *intake.Inventory {
	places := map[string]workload.Place{}
	var claims []intake.Entry
	for _, n := range p.plan.Nominations {
		place := workload.Place{Name: n.Node, Zone: p.Rules.Sites[p.Detail.Cluster.ByName[n.Node].Site].Zone}
		for _, pod := range n.Pods {
			places[pod] = place
		}
	}
	pools := map[string]*manifest.NodePool{}
	for _, pool := range p.Pools {
		pools[pool.Name] = pool
	}
	for _, m := range p.plan.Machines {
		claim := &manifest.NodeClaim{Name: m.Name, ProviderID: "planned://" + m.Name, Labels: m.Labels, Taints: pools[m.Provisioner].Taints}
		if pools[m.Provisioner].Group != nil {
			claim.Planned, claim.Annotations = true, map[string]string{manifest.NodeGroupAnnotation: m.Provisioner}
		}
		claims = append(claims, intake.Entry{Object: manifest.Object{Value: claim}})
		for _, pod := range m.Pods {
			places[pod] = workload.Place{Name: m.Name, Zone: m.Zone}
		}
	}
	pods, volumes := p.Detail.Bind(objects, places)
	if len(pods)+len(claims) == 0 {
		return objects
	}
	return objects.With(slices.Concat(pods, objects.Pods()), slices.Concat(claims, volumes, objects.Others()))
}

// unplaced returns the errors of the pods that want a place and have none.
func (p *planned) unplaced() []PodError {
	return slices.DeleteFunc(slices.Clone(p.plan.Errors), func(e PodError) bool { return e.Reason == ReasonGated })
}

// refuseScenarios is for the questions that have a scenario of their own.
func (o *Options) refuseScenarios(question string) (faults optionFaults) {
	refuse := func(field string, set bool) {
		if set {
			faults.add(field, "cannot be combined with %s", question)
		}
	}
	refuse("drain", len(o.Drain) > 0)
	refuse("drain_selectors", len(o.DrainSelectors) > 0)
	refuse("outage", len(o.Outage) > 0)
	refuse("outage_selectors", len(o.OutageSelectors) > 0)
	refuse("preempt", o.Preempt)
	refuse("headroom", len(o.Headroom) > 0)
	refuse("unsteered", o.Unsteered)
	return faults
}
