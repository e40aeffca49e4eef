// Package workload sorts the pods into those that run and those that may need a place. It adds what
// the API server would, and the replicas that controllers have yet to create.
package workload

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Pods are all the pods of a problem.
type Pods struct {
	Candidates []Candidate // the pending in order of name, then the spares, then the movers
	Nominees   []int       // the candidates that a node is reserved for
	Running    [][]Running // by host
	Awaited    [][]Pod     // by host: the victims of its nominated pods, which are taken to have left
	Daemons    []*Daemon
	Shapes     []*Shape // a running pod never shares one with a candidate or a daemon
	Sizes      []*Size
	Groups     []Group

	Injections []Injection
	Injected   []*intake.Pod
	Uncreated  []Uncreated
	Rollouts   []Rollout
	Promised   map[string]*corev1.PersistentVolumeClaimSpec // claims that StatefulSets have yet to create
	Spares     []SpareAnswer                                // as in Options
	OneMore    string                                       // the pod that the option stands for; empty if none

	Disrupting bool // running pods may be evicted or moved

	owners     *owners
	settled    *settlement
	population population
	filings    filings
	sharing    []sharing // by host
	moreSeats  [][]seat  // by shape, on the hosts that have changed; nil until they are found
}

// A Pod is a pod with what follows from the other objects.
type Pod struct {
	*intake.Pod
	Shape *Shape
	Size  *Size
	Group int // in Pods.Groups, or None
	// Again marks a running pod's successor, which is created afresh under the same name.
	Again bool
}

// A Shape is what like pods have in common, their size aside.
type Shape struct {
	Likeness
	Index    int                  // in Pods.Shapes
	Runtime  *nodev1.RuntimeClass // nil if it has none, or that is not in the input
	Priority int32
	Preempts bool
	// Placed and Daemonic say that it is the shape of some candidate, and of some Daemon.
	Placed, Daemonic bool
}

// A Likeness tells shapes apart.
type Likeness struct {
	Namespace   string
	Labels      *intake.LabelSet
	Meta        *intake.Meta
	Rules       *corev1.PodSpec
	Terminating bool
	HasClaims   bool // it names persistent volume claims, which are each pod's own
}

// LikenessOf returns what a pod has in common with those like it.
func LikenessOf(p *intake.Pod) Likeness {
	return Likeness{p.Namespace, p.Labels, p.Meta, p.Spec.Rules, p.Terminating, len(p.Claims) > 0}
}

// A Candidate is a pod that may need a place.
type Candidate struct {
	Pod
	Standing
	FullName string // only if it is pending
}

// A Standing is what a candidate's circumstances add to its shape.
type Standing struct {
	Role     Role
	BoundTo  string // the one node that its controller's template allows
	Reserved string // the node that keeps room for it, since it is nominated there
	Refused  string // why the API server would not create it
	Awaits   bool   // pods of lower priority are leaving the node that it is nominated to
}

// A Role is why a pod is a candidate.
type Role uint8

// The roles.
const (
	Pending Role = iota
	Mover        // it runs, and needs a place only if its node goes
	Spare
	Replacement // a rollout will create it
)

// A Running pod is on a host.
type Running struct {
	Pod
	Mover int // its place among the candidates, or None
}

// An Injection lists the pods that were made for a controller.
type Injection struct {
	Controller string
	Pods       []string
}

// Uncreated are the replicas of one controller that a quota refuses.
type Uncreated struct {
	Pods []*intake.Pod
	Why  string
}

// All yields the candidates, the daemons, and the running and awaited pods.
func (p *Pods) All() iter.Seq[Pod] {
	return func(yield func(Pod) bool) {
		for i := range p.Candidates {
			if !yield(p.Candidates[i].Pod) {
				return
			}
		}
		for _, d := range p.Daemons {
			if !yield(d.Pod) {
				return
			}
		}
		for _, awaited := range slices.Concat(p.Awaited...) {
			if !yield(awaited) {
				return
			}
		}
		for _, running := range p.Running {
			for i := range running {
				if !yield(running[i].Pod) {
					return
				}
			}
		}
	}
}

// Controller returns the kind and metadata of the input's controller that like pods belong to, or zero values.
func (p *Pods) Controller(like Likeness) (kind string, meta *metav1.ObjectMeta) {
	if ctl := p.owners.ofLike(like); ctl != nil {
		return ctl.kind, ctl.meta
	}
	return "", nil
}

// Stays reports whether a pod needs no other place when its node goes.
func (p *Pods) Stays(pod *intake.Pod) bool {
	ctl := p.owners.of(pod)
	return tied(pod) || ctl != nil && ctl.kind == daemonSetKind || pod.Terminating && !returns(pod, ctl)
}

// tied reports whether the pod belongs to its node, and so is never placed by a plan.
func tied(p *intake.Pod) bool {
	_, mirror := p.Meta.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror || p.Meta.OwnerKind == daemonSetKind || p.Meta.OwnerKind == "Node"
}

// Resources lists the resources that some candidate asks for, in the order of a model.Vector.
func (p *Pods) Resources() []string {
	names := []string{model.Pods: string(corev1.ResourcePods), model.CPU: string(corev1.ResourceCPU),
		model.Memory: string(corev1.ResourceMemory)}
	var last *Size
	for i := range p.Candidates {
		if p.Candidates[i].Size == last {
			continue
		}
		last = p.Candidates[i].Size
		for name, q := range last.List {
			if !q.IsZero() && !slices.Contains(names, string(name)) {
				names = append(names, string(name))
			}
		}
	}
	slices.Sort(names[model.Memory+1:])
	return names
}
