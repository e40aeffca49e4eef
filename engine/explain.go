package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/explain"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// ExplainOptions name the pod to explain.
type ExplainOptions struct {
	Options
	// Pod is a pod to be placed, as "name" or "namespace/name". A controller's name stands for its next replica.
	Pod string
}

// An Explanation holds every verdict on one pod, were it the first to be scheduled, and what the
// whole plan does with it.
type Explanation struct {
	Pod          string
	Requests     corev1.ResourceList
	Provisioners []ProvisionerVerdict
	Nodes        []NodeVerdict
	Placement    string
	Reason       Reason
	Message      string
	Warnings     []Warning
}

// Explain gives the verdict of each provisioner and node on one pod.
func Explain(ctx context.Context, in *Input, opts ExplainOptions) (*Explanation, error) {
	var faults optionFaults
	if opts.Pod == "" {
		faults.add("pod", "is missing")
	}
	j, err := begin(ctx, in, opts.Options, compile.Options{Pods: workload.Options{OneMore: opts.Pod}}, faults)
	if err != nil {
		return nil, err
	}
	if j.OneMore == "" {
		faults.add("pod", "is %q, which names no pod to be placed and no controller of the input", opts.Pod)
		return nil, faults.err()
	}
	outcome, err := j.search()
	if err != nil {
		return nil, err
	}
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	class, pod := j.find(j.OneMore)
	start := constraint.NewState(j.Rules)
	d := explain.New(start).Diagnose(class, true)
	e := &Explanation{
		Pod: pod.Name, Requests: j.Workloads[pod.Workload].Requests, Warnings: j.warnings(),
		Provisioners: provisionerVerdicts(start, d), Nodes: nodeVerdicts(start, d, math.MaxInt),
	}
	down := NodeVerdict{Reason: ReasonTaint, Message: "cannot run on a node that is down"}
	for i := range j.Rules.Nodes {
		if j.Rules.Nodes[i].Down {
			down.Count, down.Nodes = down.Count+1, append(down.Nodes, j.Rules.Sites[i].Name)
		}
	}
	if down.Count > 0 {
		e.Nodes = append(e.Nodes, down)
	}
	e.readOutcome(j.report(outcome, outcome.State).plan)
	return e, nil
}

func (j *job) find(name string) (*model.Class, model.Pod) {
	for class, pods := range j.Pods {
		if at := slices.IndexFunc(pods, func(p model.Pod) bool { return p.Name == name }); at >= 0 {
			return j.Rules.Classes[class], pods[at]
		}
	}
	return nil, model.Pod{}
}

func (e *Explanation) readOutcome(plan *Plan) {
	for _, n := range plan.Nominations {
		if slices.Contains(n.Pods, e.Pod) {
			e.Placement, e.Message = n.Node, "goes on the existing node "+n.Node
		}
	}
	for _, m := range plan.Machines {
		if slices.Contains(m.Pods, e.Pod) {
			e.Placement, e.Message = m.Name, fmt.Sprintf("goes on the new machine %s: %s (%s, %s)", m.Name,
				cmp.Or(m.InstanceType, "a node"), m.CapacityType, cmp.Or(m.Zone, "any zone"))
		}
	}
	for _, r := range plan.Relaxations {
		if r.Pod == e.Pod {
			e.Message += ", giving up " + strings.Join(r.Preferences, " and ")
		}
	}
	for _, failed := range plan.Errors {
		if failed.Pod == e.Pod {
			e.Reason, e.Message = failed.Reason, failed.Message
		}
	}
}
