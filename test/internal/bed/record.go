//go:build e2e

package bed

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/stowage-project/stowage/engine"
)

// A record is what has happened on the bed, as seen by a watch. It knows nothing of who made it happen.
type record struct {
	pods  corelisters.PodLister
	nodes corelisters.NodeLister
	types map[string]engine.InstanceType

	mu         sync.Mutex
	lives      map[types.UID]*life
	nodeStates map[string]bool // whether each node that there has been was going when last seen
	lastChange time.Time
	onGoing    func(node *corev1.Node)
}

type life struct {
	created, bound time.Time
	evicted        bool

	waitTold, evictionTold bool
}

func newRecord(pods corelisters.PodLister, nodes corelisters.NodeLister, catalogue []engine.InstanceType) *record {
	r := &record{pods: pods, nodes: nodes, types: map[string]engine.InstanceType{}, lives: map[types.UID]*life{}, nodeStates: map[string]bool{}}
	for _, t := range catalogue {
		r.types[t.Name] = t
	}
	return r
}

func (r *record) note(object any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	switch o := object.(type) {
	case *corev1.Node:
		was, known := r.nodeStates[o.Name]
		if r.nodeStates[o.Name] = Going(o); known && was == Going(o) {
			return
		}
		r.lastChange = now
		if Going(o) && r.onGoing != nil {
			r.onGoing(o)
		}
	case *corev1.Pod:
		if o.Namespace == metav1.NamespaceSystem || o.Namespace == Namespace {
			return
		}
		if r.lives[o.UID] == nil {
			r.lives[o.UID] = &life{created: now}
		}
		l := r.lives[o.UID]
		if o.Spec.NodeName != "" && l.bound.IsZero() {
			l.bound, r.lastChange = now, now
		}
		l.evicted = l.evicted || slices.ContainsFunc(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
	}
}

// Going reports whether a node is being deleted, or Karpenter has picked it for that.
func Going(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "karpenter.sh/disrupted" })
}

// OnGoing has a function called as each node begins to go. It may call Nodes and Pods.
func (r *record) OnGoing(f func(node *corev1.Node)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onGoing = f
}

// Nodes returns the nodes that there are.
func (r *record) Nodes() []*corev1.Node {
	nodes, _ := r.nodes.List(labels.Everything()) // a lister never fails
	return nodes
}

// Pods returns the pods outside kube-system.
func (r *record) Pods() []*corev1.Pod {
	pods, _ := r.pods.List(labels.Everything())
	return slices.DeleteFunc(pods, func(p *corev1.Pod) bool { return p.Namespace == metav1.NamespaceSystem })
}

// Price is what the nodes cost in an hour.
func (r *record) Price() (total float64) {
	for _, node := range r.Nodes() {
		total += r.types[node.Labels[corev1.LabelInstanceTypeStable]].Offerings[0].Price // it is the same in each zone
	}
	return total
}

// Quiet is how long ago a node last came or began to go, or a pod was bound.
func (r *record) Quiet() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.lastChange)
}

// A Tally is what has become of the pods outside kube-system.
type Tally struct {
	Evicted int
	Waits   []time.Duration // from creation to binding, shortest first
}

// Wait returns the time within which a share of the pods were bound.
func (t Tally) Wait(share float64) time.Duration {
	if len(t.Waits) == 0 {
		return 0
	}
	return t.Waits[int(share*float64(len(t.Waits)-1))].Round(10 * time.Millisecond)
}

// TakeTally returns the evictions and the bindings since the last call.
func (r *record) TakeTally() (tally Tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.lives {
		if l.evicted && !l.evictionTold {
			tally.Evicted, l.evictionTold = tally.Evicted+1, true
		}
		if !l.bound.IsZero() && !l.waitTold {
			tally.Waits, l.waitTold = append(tally.Waits, l.bound.Sub(l.created)), true
		}
	}
	slices.Sort(tally.Waits)
	return tally
}
