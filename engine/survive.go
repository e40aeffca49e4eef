package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/rehearse"
)

// A SurvivalReport says what each failure does to a cluster whose pending pods have got their places. The
// messages of the same names in the stowage.v1 API document every field.
type SurvivalReport struct {
	Failures     []Failure
	PodsUnplaced int // before any failure
	Warnings     []Warning
	CutShort     bool
}

// A Failure is the loss of a zone, of all spot capacity, or of one node.
type Failure struct {
	Kind               FailureKind
	Name               string
	Nodes              int
	PodsLost, PodsDown int
	Down               []DownWorkload
	Machines           int
	PricePerHour       float64
}

// A FailureKind says what fails. Its value is the name of the API's enum value.
type FailureKind string

// The kinds of failure. More may be added.
const (
	FailureZone FailureKind = "FAILURE_KIND_ZONE"
	FailureSpot FailureKind = "FAILURE_KIND_SPOT"
	FailureNode FailureKind = "FAILURE_KIND_NODE"
)

// A DownWorkload has pods that get no new place after a failure.
type DownWorkload struct {
	Namespace, Name string
	Pods            int
	Reason          Reason
	Message         string
}

// A node's failure is played with one quick pass, which may miss a place or a lower price. So the worst get a whole
// plan each, as far as these bounds on their number, and on the pods of their inputs together, allow.
const (
	mostReplans   = 32
	replannedPods = 100_000
)

// Survive plans for the pending pods, and then tries each failure on the cluster that results.
func Survive(ctx context.Context, in *Input, opts Options) (*SurvivalReport, error) {
	j, err := begin(ctx, in, opts, compile.Options{Detailed: true}, opts.refuseScenarios("survival"))
	if err != nil {
		return nil, err
	}
	first, err := j.plan()
	if err != nil {
		return nil, err
	}
	cluster := first.carryOut(j.objects)
	cluster = cluster.With(slices.DeleteFunc(slices.Clone(cluster.Pods()), func(p *intake.Pod) bool {
		h := j.Detail.Cluster.ByName[p.Node]
		return p.Node == "" || h != nil && h.Drained
	}), cluster.Others())
	j.question.Pods.NoInjection, j.question.Pods.Displaced, j.question.Detailed, j.opts.NoSpread = true, nil, false, true
	moving, err := j.on(cluster, func(q *compile.Options) { q.Pods.Moving, q.Pods.Failing, q.Rules.Failing = true, true, true })
	if err != nil {
		return nil, err
	}
	report := &SurvivalReport{PodsUnplaced: len(first.unplaced()), Warnings: joinWarnings(j.warnings(), moving.warnings())}
	for _, wide := range wideFailures(moving.Rules.Problem) {
		p, err := j.planOn(cluster, func(q *compile.Options) {
			q.Hosts.Outage, q.Hosts.OutageSelectors = wide.nodes, []string{wide.selector}
		})
		if err != nil {
			return nil, err
		}
		report.Failures = append(report.Failures, p.recovery(wide.Failure))
	}
	nodes := moving.failEachNode()
	for i := 0; i < min(len(nodes), mostReplans, replannedPods/(1+cluster.PodCount())) && !j.expired(); i++ {
		if f := nodes[i]; f.PodsDown+f.Machines > 0 {
			p, err := j.planOn(cluster, func(q *compile.Options) { q.Hosts.Outage = []string{f.Name} })
			if err != nil {
				return nil, err
			}
			nodes[i] = p.recovery(Failure{Kind: f.Kind, Name: f.Name, Nodes: f.Nodes})
		}
	}
	slices.SortStableFunc(nodes, worstFirst)
	report.Failures = append(report.Failures, nodes...)
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	report.CutShort = j.cutShort
	return report, nil
}

func joinWarnings(lists ...[]Warning) []Warning {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Warning) int {
		return cmp.Or(strings.Compare(a.Code, b.Code), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(all)
}

type wideFailure struct {
	Failure
	selector string
	nodes    []string // which may spell the label in another way
}

func wideFailures(p *model.Problem) (all []wideFailure) {
	add := func(kind FailureKind, name, key, node string) {
		at := slices.IndexFunc(all, func(f wideFailure) bool { return f.Kind == kind && f.Name == name })
		if at < 0 {
			at, all = len(all), append(all, wideFailure{Failure: Failure{Kind: kind, Name: name}, selector: key + "=" + name})
		}
		all[at].Nodes, all[at].nodes = all[at].Nodes+1, append(all[at].nodes, node)
	}
	for _, node := range p.Sites[:len(p.Nodes)] {
		if node.Zone != "" {
			add(FailureZone, node.Zone, corev1.LabelTopologyZone, node.Name)
		}
		if node.CapacityType == model.Spot {
			add(FailureSpot, model.Spot, match.CapacityType, node.Name)
		}
	}
	slices.SortFunc(all, func(a, b wideFailure) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), strings.Compare(a.Name, b.Name))
	})
	return all
}

// recovery completes a failure from the plan for its outage.
func (p *planned) recovery(f Failure) Failure {
	s := p.plan.Summary
	f.PodsLost, f.Machines, f.PricePerHour = s.PodsNominated+s.PodsOnMachines+s.PodsUnplaced, s.Machines, s.PricePerHour
	workloads := map[string]int{}
	for _, pod := range slices.Concat(p.Pods.Waiting...) {
		workloads[pod.Name] = pod.Workload
	}
	for _, e := range p.plan.Errors {
		f.noteDown(&p.Workloads[workloads[e.Pod]], e.Reason, e.Message)
	}
	return f
}

func (f *Failure) noteDown(w *workload.Workload, reason Reason, message string) {
	at, found := slices.BinarySearchFunc(f.Down, w, func(d DownWorkload, w *workload.Workload) int {
		return cmp.Or(strings.Compare(d.Namespace, w.Namespace), strings.Compare(d.Name, w.Name))
	})
	if !found {
		f.Down = slices.Insert(f.Down, at, DownWorkload{Namespace: w.Namespace, Name: w.Name, Reason: reason, Message: message})
	}
	f.Down[at].Pods++
	f.PodsDown++
}

// failEachNode fails one of each set of like nodes, on one state. The worst failure comes first.
func (j *job) failEachNode() (failures []Failure) {
	stage, tried := rehearse.New(j.ctx, constraint.NewState(j.Rules)), map[string]int{}
	s := stage.State
	for node := 0; node < len(s.Nodes) && !j.expired(); node++ {
		key := likeness(s.Problem, node)
		if at, known := tried[key]; known {
			failures[at].Nodes++
			continue
		}
		stage.Fail(node)
		f := Failure{Kind: FailureNode, Name: s.Sites[node].Name, Nodes: 1, Machines: s.Score().Machines, PricePerHour: s.Currency(s.Price())}
		var d *diagnoser
		down := map[*model.Class]int{}
		for _, o := range s.Nodes[node].Occupants {
			if o.Moves == nil {
				continue
			}
			if f.PodsLost++; down[o.Moves] < s.Left[o.Moves.ID] {
				if d == nil {
					d = j.newDiagnoser(s)
				}
				found := d.diagnose(o.Moves)
				f.noteDown(&j.Workloads[o.Workload], reasons[found.Reason], found.Text)
				down[o.Moves]++
			}
		}
		if s.Rollback(0); !j.expired() {
			tried[key], failures = len(failures), append(failures, f)
		}
	}
	slices.SortStableFunc(failures, worstFirst)
	return failures
}

func worstFirst(a, b Failure) int {
	return cmp.Or(b.PodsDown-a.PodsDown, cmp.Compare(b.PricePerHour, a.PricePerHour))
}

// likeness is equal for nodes whose failures come to the same: they have the same room, domains and pods.
func likeness(p *model.Problem, node int) string {
	var f fingerprint.Print
	site := &p.Sites[node]
	f.Text(site.InstanceType, site.Zone, site.CapacityType)
	for _, amount := range site.Room {
		f.Number(amount)
	}
	for _, scope := range p.Scopes {
		if f.Flag(scope.Sites.Has(node)); !scope.Label.PerHost {
			f.Number(int64(scope.Label.Of[node]))
		}
	}
	pods := []int{}
	for _, o := range p.Nodes[node].Occupants {
		if o.Moves != nil {
			pods = append(pods, o.Workload*len(p.Classes)+o.Moves.ID)
		}
	}
	slices.Sort(pods)
	f.Numbers(append(pods, site.Pool))
	return string(f.Bytes)
}
