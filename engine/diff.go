package engine

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search"
	"github.com/stowage-project/stowage/engine/internal/search/consolidate"
)

// A DiffReport says what a change does. The messages of the same names in the stowage.v1 API document every field.
type DiffReport struct {
	BeforePerHour, AfterPerHour, DeltaPerHour float64
	// The deltas of either list and OtherDeltaPerHour add up to DeltaPerHour.
	Namespaces, Workloads []Change
	OtherDeltaPerHour     float64
	Rollouts              []Rollout
	Warnings              []Warning
	CutShort              bool
}

// A Change is what becomes of one workload, or of all those of a namespace that change.
type Change struct {
	Namespace, Workload           string
	DeltaPerHour                  float64
	PodsBefore, PodsAfter         int
	UnplacedBefore, UnplacedAfter int
	Lost                          []PodError // the first few, of a workload
	Gained                        []string   // likewise
}

// Diff compares the objects of the sides [Before] and [After], each on top of the input's other objects.
func Diff(ctx context.Context, in *Input, opts Options) (*DiffReport, error) {
	j, err := open(ctx, in, opts, compile.Options{Detailed: true}, opts.refuseScenarios("a diff"))
	if err != nil {
		return nil, err
	}
	d := &differ{job: j, crowdedOut: map[workload.Name][]PodError{}}
	if d.given[0], err = in.store.Inventory(intake.Before); err != nil {
		return nil, inputError(err)
	}
	if d.given[1], err = in.store.Inventory(intake.After); err != nil {
		return nil, inputError(err)
	}
	j.enter(PhaseSearch)
	report, err := d.compare()
	if err != nil {
		return nil, err
	}
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	for layer, name := range map[intake.Layer]string{intake.Before: "before", intake.After: "after"} {
		if !in.store.Holds(layer) { // as when the command that renders it has failed
			report.warn(intake.WarnEmptySide, "the side %s the change holds no object that bears on scheduling", name)
		}
	}
	report.CutShort = j.cutShort
	return report, nil
}

// A differ holds the two sides of a change: before, then after.
type differ struct {
	*job
	given     [2]*intake.Inventory
	revisions map[string]workload.Revision
	sides     [2]side
	// crowdedOut holds the pods of new or altered DaemonSets that nodes have no room for.
	crowdedOut map[workload.Name][]PodError
}

// A side is planned as if the other were not there.
type side struct {
	*planned
	*workload.Census
}

func (d *differ) compare() (*DiffReport, error) {
	d.question.Pods.Scaled = workload.PodCounts(d.given[0], d.question.Pods)
	d.revisions = workload.Revisions(d.given[0], d.given[1], d.question.Pods)
	for i, revisions := range []map[string]workload.Revision{nil, d.revisions} {
		options := d.question.Pods
		options.Revisions = revisions
		p, err := d.planOn(workload.Apply(d.given[0], d.given[i], options), func(q *compile.Options) { q.Pods = options })
		if err != nil {
			return nil, err
		}
		d.sides[i] = side{p, p.Detail.Census()}
	}
	if err := d.makeRoomForDaemons(); err != nil {
		return nil, err
	}
	before, after := d.sides[0], d.sides[1]
	report := &DiffReport{Warnings: after.warnings()}
	for _, w := range d.given[0].Findings.Warnings() {
		report.Warnings = append(report.Warnings, Warning{w.Code, w.Message})
	}
	report.Warnings = joinWarnings(report.Warnings)
	nodes, unpriced := before.priceOfNodes()
	if report.BeforePerHour = roundPrice(nodes + before.plan.Summary.PricePerHour); unpriced > 0 {
		report.warn(intake.WarnEstimated, "%d nodes name no offering of the catalogue, so the totals leave them out", unpriced)
	}
	machines, other := d.changedObjects()
	delta, err := d.launchDelta(machines)
	if err != nil {
		return nil, err
	}
	freed, err := d.freedByChange()
	if err != nil {
		return nil, err
	}
	nodesAfter, _ := after.priceOfNodes()
	d.divide(report, max(-report.BeforePerHour, delta+nodesAfter-nodes-freed), other)
	if gap := before.gap() + after.gap(); machines && gap > 0 && (!before.Exact || !after.Exact) {
		report.warn(intake.WarnEstimated,
			"the change reaches every machine, so each side is planned afresh, and up to %.4f an hour of the difference may be the search's", gap)
	}
	report.AfterPerHour = roundPrice(report.BeforePerHour + report.DeltaPerHour)
	return report, d.playRollouts(report)
}

func (r *DiffReport) warn(code, format string, args ...any) {
	r.Warnings = joinWarnings(r.Warnings, []Warning{{code, fmt.Sprintf(format, args...)}})
}

func (p *planned) gap() float64 {
	return p.plan.Summary.PricePerHour - p.plan.Summary.LowerBoundPerHour
}

func (p *planned) priceOfNodes() (price float64, unpriced int) {
	for _, node := range p.Rules.Sites[:len(p.Rules.Nodes)] {
		if node.Price == model.None {
			unpriced++
		} else {
			price += p.Rules.Currency(node.Price)
		}
	}
	return price, unpriced
}

// changedObjects reports whether the change alters what machines there are and hold, and whether it does so other than by DaemonSets.
func (d *differ) changedObjects() (machines, other bool) {
	var shaping [2][]intake.Entry
	for i, objects := range d.given {
		for _, e := range objects.Others() {
			switch e.Value.(type) {
			case *corev1.Node, *manifest.NodeClaim, *manifest.NodePool, *manifest.Provisioner, *manifest.NodeClass, *manifest.NodeOverlay,
				*manifest.InstanceType, *manifest.NodeGroup, *manifest.MachineGroup, *manifest.AutoscalerStatus:
				shaping[i] = append(shaping[i], e)
			}
		}
	}
	other = !slices.EqualFunc(shaping[0], shaping[1], intake.Entry.Same)
	return other || !slices.Equal(d.sides[0].Daemons, d.sides[1].Daemons), other
}

// mostNoise is the share of a plan's price by which that of a nearly equal input is taken to differ by chance, if its bound allows as much.
const mostNoise = 0.01

// launchDelta returns how much more the machines to launch cost after the change.
//
// Two plans differ by the search's noise, which may be far more than a small change costs. So the pods that both
// sides have are planned once, and each side adds its own to that plan. That packs worse than starting
// afresh, so the result is held to within the noise of what the two sides' own plans differ by.
func (d *differ) launchDelta(machinesChange bool) (float64, error) {
	before, after := d.sides[0], d.sides[1]
	afresh := after.plan.Summary.PricePerHour - before.plan.Summary.PricePerHour
	common := map[string]bool{}
	for name, kind := range before.Pending {
		if after.Pending[name] == kind {
			common[name] = true
		}
	}
	if machinesChange || len(common) == 0 || before.Exact && after.Exact {
		return afresh, nil
	}
	core, err := before.planned, error(nil)
	if len(common) < len(before.Pending) {
		if core, err = before.planOn(before.objects, func(q *compile.Options) { q.Pods.Only = common }); err != nil {
			return 0, err
		}
	}
	var added [2]Summary
	for i, s := range d.sides {
		p, err := s.planOn(core.carryOut(s.objects), nil)
		if err != nil {
			return 0, err
		}
		if added[i] = p.plan.Summary; added[i].PodsUnplaced != s.plan.Summary.PodsUnplaced {
			return afresh, nil
		}
	}
	noise := func(s side) float64 { return min(s.gap(), mostNoise*s.plan.Summary.PricePerHour) }
	return min(max(added[1].PricePerHour-added[0].PricePerHour, afresh-noise(after)), afresh+noise(before)), nil
}

// freedByChange returns how much more consolidation saves after the change, on the nodes that it takes pods from.
func (d *differ) freedByChange() (float64, error) {
	among := map[string]bool{}
	for site, running := range d.sides[0].Detail.Running {
		for _, p := range running {
			if next := d.sides[1].objects.Pod(p.Namespace, p.Name); next == nil || next.Node != p.Node {
				among[d.sides[0].Rules.Sites[site].Name] = true
			}
		}
	}
	var savings [2]float64
	for i := 0; i < len(savings) && len(among) > 0; i++ {
		p, err := d.sides[i].planOn(d.sides[i].objects, func(q *compile.Options) { q.Pods.Moving, q.Caps.Among = true, among })
		if err != nil {
			return 0, err
		}
		_, found := search.Consolidate(d.ctx, p.Outcome, d.effort(), consolidate.Options{})
		saving := found.Later
		for _, step := range found.Steps {
			saving += step.Saving
		}
		savings[i] = p.Rules.Currency(saving)
	}
	return max(0, savings[1]-savings[0]), nil
}
