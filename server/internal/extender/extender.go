// Package extender serves kube-scheduler's extender protocol.
//
// It applies the engine's placement policies and steers pods to the machines planned for them. What
// it adds to both is memory of the pods that it has let through but whose bindings it has not yet
// seen. All its state is a cache of the cluster, or is lost harmlessly within minutes.
package extender

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/steering"
)

// FailureAnnotation on a pod makes filter fail, under [Options.FailureInjection].
const FailureAnnotation = "tidb.pingcap.com/fail-scheduler"

var errInjected = errors.New("failure injected by the annotation " + FailureAnnotation)

// catchUp is how long a call waits for the cache to learn what kube-scheduler already knows.
const catchUp = time.Second

// Options configure an Extender.
type Options struct {
	// Live says that a watch keeps the Extender up to date, bindings included.
	Live bool
	// Ready reports whether the watch has delivered the whole cluster. Until then calls fail.
	Ready func() bool
	// SteeringTTL is how long after its creation a planned node is steered for; 0 is no steering.
	SteeringTTL      time.Duration
	FailureInjection bool
	// Warn, if set, records a warning event on a pod. It must not block.
	Warn func(pod *corev1.Pod, reason, message string)
	Log  *zap.Logger
	Now  func() time.Time
}

// An Extender answers filter, prioritize and preempt. It is safe for concurrent use.
type Extender struct {
	opts Options

	// mu also makes each decision one step with the reservation that follows from it.
	mu           sync.Mutex
	changed      chan struct{} // if not nil, closed at the next change of state
	state        state
	reservations reservations
	board        *steering.Board
}

// New returns an Extender that knows nothing of the cluster.
func New(opts Options) *Extender {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Log == nil {
		opts.Log = zap.NewNop()
	}
	return &Extender{
		opts:         opts,
		state:        newState(),
		reservations: reservations{},
		board:        steering.NewBoard(steering.Options{TTL: opts.SteeringTTL, Live: opts.Live, Now: opts.Now}),
	}
}

// An offer is a pod and the nodes that kube-scheduler would put it on.
type offer struct {
	pod   *corev1.Pod
	group string // its engine.PolicyGroup
	names []string
	nodes map[string]*corev1.Node // nil if only names were sent
}

func newOffer(pod *corev1.Pod, names []string, nodes map[string]*corev1.Node) *offer {
	if pod.Namespace == "" {
		pod.Namespace = corev1.NamespaceDefault
	}
	return &offer{pod: pod, group: engine.PolicyGroup(pod), names: names, nodes: nodes}
}

// A verdict splits an offer's nodes.
type verdict struct {
	accepted    []string
	rejected    map[string]string // why, by node
	topologyKey string            // of the domains that a policy counted
}

// narrow keeps only some of the accepted nodes.
func (v *verdict) narrow(keep []string, reason string) {
	if len(keep) == len(v.accepted) {
		return
	}
	for _, name := range v.accepted {
		v.rejected[name] = reason
	}
	for _, name := range keep {
		delete(v.rejected, name)
	}
	v.accepted = keep
}

func (e *Extender) filter(ctx context.Context, o *offer) (*verdict, error) {
	if _, marked := o.pod.Annotations[FailureAnnotation]; marked && e.opts.FailureInjection {
		return nil, errInjected
	}
	pod := steering.PodOf(o.pod)
	e.mu.Lock()
	defer e.mu.Unlock()

	// A pod is offered again only if its last attempt came to nothing.
	e.reservations.cancel(o.group, pod.Key.Name)
	e.board.Recall(pod.Key)
	e.learn(ctx, o)

	v, err := e.applyPolicy(ctx, o, false)
	if err != nil {
		return nil, err
	}
	// Room that a preemption has made for the pod is its own, whatever the plan says.
	if nominated := len(o.names) == 1 && o.names[0] == o.pod.Status.NominatedNodeName; !nominated {
		v.narrow(e.board.Steer(pod, v.accepted))
	}
	e.reserve(o, v)
	return v, nil
}

// prioritize returns the nodes that have a slot for the pod. After filter there is no choice left
// among those, so this matters where only prioritize is configured.
func (e *Extender) prioritize(o *offer) map[string]bool {
	pod := steering.PodOf(o.pod)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.learnPlans(o)
	planned := map[string]bool{}
	for _, name := range o.names {
		planned[name] = e.board.HasSlot(pod, name)
	}
	return planned
}

// preempt returns the nodes on which the pod may evict others.
func (e *Extender) preempt(ctx context.Context, o *offer) ([]string, error) {
	pod := steering.PodOf(o.pod)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reservations.cancel(o.group, pod.Key.Name)
	e.board.Recall(pod.Key)
	if e.board.Holds(pod) {
		return nil, nil
	}
	e.learn(ctx, o)
	v, err := e.applyPolicy(ctx, o, true)
	if err != nil {
		return nil, err
	}
	return v.accepted, nil
}

// learn brings the state up to the offer: it takes in the nodes sent, and gives the watch a moment
// to deliver those only named and the binding of the member before.
func (e *Extender) learn(ctx context.Context, o *offer) {
	e.learnPlans(o)
	if !e.opts.Live {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catchUp)
	defer cancel()
	for ctx.Err() == nil && e.behind(o) {
		if e.changed == nil {
			e.changed = make(chan struct{})
		}
		changed := e.changed
		e.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		e.mu.Lock()
	}
}

func (e *Extender) learnPlans(o *offer) {
	for _, node := range o.nodes {
		// A fault is logged when the node is stored, not at every call.
		_ = e.board.SetNode(node)
	}
}

func (e *Extender) behind(o *offer) bool {
	// A binding that has taken longer waits for a volume, and scheduling must not stand still for that.
	if r := e.undecided(o); r != nil && e.opts.Now().Sub(r.made) < catchUp {
		return true
	}
	for _, name := range o.names {
		if e.node(o, name) == nil {
			return true
		}
	}
	return false
}

// node returns the freshest copy of a node, or nil.
func (e *Extender) node(o *offer, name string) *corev1.Node {
	if node := o.nodes[name]; node != nil {
		return node
	}
	return e.state.nodes[name]
}
