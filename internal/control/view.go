package control

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stowage-project/stowage/internal/cluster"
	"github.com/stowage-project/stowage/internal/kinds"
)

const (
	poolLabel         = "karpenter.sh/nodepool"
	capacityTypeLabel = "karpenter.sh/capacity-type"
	initializedLabel  = "karpenter.sh/initialized"
	disruptedTaint    = "karpenter.sh/disrupted"
	doNotDisrupt      = "karpenter.sh/do-not-disrupt"
)

var (
	podResource   = corev1.SchemeGroupVersion.WithResource("pods")
	poolResource  = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	claimResource = poolResource.GroupVersion().WithResource("nodeclaims")
)

// A world is a cluster's objects at one moment. Its maps are its own, and its objects are shared: copy one to change it.
type world struct {
	now           time.Time
	pods          map[string]*corev1.Pod // by "namespace/name"
	nodes         map[string]*corev1.Node
	namespaces    map[string]*corev1.Namespace
	claims, pools map[string]*unstructured.Unstructured
	others        map[string]runtime.Object
	placeholders  map[string]*corev1.Pod // by name; each is among the claims, and not among the pods
}

func (w *world) clone() *world {
	return &world{
		w.now, maps.Clone(w.pods), maps.Clone(w.nodes), maps.Clone(w.namespaces), maps.Clone(w.claims), maps.Clone(w.pools),
		maps.Clone(w.others), maps.Clone(w.placeholders),
	}
}

func (w *world) objects() []runtime.Object {
	all := make([]runtime.Object, 0, len(w.pods)+2*len(w.nodes)+len(w.others))
	all = appendValues(appendValues(appendValues(all, w.pods), w.nodes), w.namespaces)
	return appendValues(appendValues(appendValues(all, w.claims), w.pools), w.others)
}

func appendValues[T runtime.Object](all []runtime.Object, objects map[string]T) []runtime.Object {
	for _, o := range objects {
		all = append(all, o)
	}
	return all
}

// node finds a host's Node by its own name or its claim's. It is nil until the machine registers.
func (w *world) node(host string) *corev1.Node {
	if claim := w.claims[host]; claim != nil && w.nodes[host] == nil {
		host = nodeNameOf(claim)
	}
	return w.nodes[host]
}

// nameOf gives a host the name that a plan would.
func (w *world) nameOf(host string) string {
	if node := w.node(host); node != nil {
		return node.Name
	}
	return host
}

func (w *world) poolOf(host string) string {
	if node := w.node(host); node != nil {
		return node.Labels[poolLabel]
	}
	if claim := w.claims[host]; claim != nil {
		return claim.GetLabels()[poolLabel]
	}
	return ""
}

// ready reports whether a host has started, and pods may be sent there.
func (w *world) ready(host string) bool {
	node := w.node(host)
	return node != nil && (node.Labels[poolLabel] == "" || node.Labels[initializedLabel] == "true")
}

// lasts reports whether a host is there or on its way, and is not going.
func (w *world) lasts(host string) bool {
	node, claim := w.node(host), w.claims[host]
	return (node != nil || claim != nil) && (node == nil || !going(node)) && (claim == nil || claim.GetDeletionTimestamp() == nil)
}

func (w *world) claimsByNode() map[string]*unstructured.Unstructured {
	claims := make(map[string]*unstructured.Unstructured, len(w.claims))
	for _, claim := range w.claims {
		claims[nodeNameOf(claim)] = claim
	}
	return claims
}

func nodeNameOf(claim *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(claim.Object, "status", "nodeName")
	return name
}

func going(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, isDisrupted)
}

func isDisrupted(t corev1.Taint) bool {
	return t.Key == disruptedTaint || t.Key == "ToBeDeletedByClusterAutoscaler"
}

func keyOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// A view is the cluster as the watches have last seen it.
type view struct {
	mu       sync.RWMutex
	world    world
	own      string // the controller's namespace
	onChange func() // for a change that a held pod may be waiting for
}

func newView(own string) *view {
	return &view{own: own, onChange: func() {}, world: world{
		pods: map[string]*corev1.Pod{}, nodes: map[string]*corev1.Node{}, namespaces: map[string]*corev1.Namespace{},
		claims: map[string]*unstructured.Unstructured{}, pools: map[string]*unstructured.Unstructured{}, others: map[string]runtime.Object{},
		placeholders: map[string]*corev1.Pod{},
	}}
}

func (v *view) subscriptions() (all []cluster.Subscription) {
	for _, kind := range kinds.All() {
		if !kind.Is(kinds.FilesOnly | kinds.Foresees) {
			all = append(all, cluster.Subscription{Kind: kind, Set: func(o any) { v.put(o, true) }, Delete: func(o any) { v.put(o, false) }})
		}
	}
	return all
}

func (v *view) put(object any, exists bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	w, meta, kind := &v.world, object.(metav1.Object), object.(runtime.Object).GetObjectKind().GroupVersionKind()
	switch kind.GroupKind().String() {
	case "Pod":
		pod := object.(*corev1.Pod)
		if pod.Namespace == v.own && pod.Labels[placeholderLabel] == "true" {
			v.onChange()
			put(w.placeholders, pod.Name, object, exists)
			put(w.claims, pod.Name, asClaim(pod), exists)
			return
		}
		if before := w.pods[keyOf(pod)]; pod.Spec.NodeName == "" || before != nil && before.Spec.NodeName == "" {
			v.onChange()
		}
		put(w.pods, keyOf(pod), object, exists)
	case "Node":
		v.onChange()
		put(w.nodes, meta.GetName(), object, exists)
	case "NodeClaim.karpenter.sh":
		v.onChange()
		put(w.claims, meta.GetName(), object, exists)
	case "NodePool.karpenter.sh":
		put(w.pools, meta.GetName(), object, exists)
	case "Namespace":
		put(w.namespaces, meta.GetName(), object, exists)
	default:
		put(w.others, kind.GroupKind().String()+"/"+meta.GetNamespace()+"/"+meta.GetName(), object, exists)
	}
}

func put[T any](objects map[string]T, key string, object any, exists bool) {
	if exists {
		objects[key] = object.(T)
	} else {
		delete(objects, key)
	}
}

func (v *view) notify(onChange func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.onChange = onChange
}

func (v *view) snapshot() *world {
	v.mu.RLock()
	defer v.mu.RUnlock()
	w := v.world.clone()
	w.now = time.Now()
	return w
}

// replaceClaim runs ahead of the watch, unless that has brought news since.
func (v *view) replaceClaim(seen, with *unstructured.Unstructured) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.world.claims[seen.GetName()] == seen {
		v.world.claims[seen.GetName()] = with
	}
}
