package clients

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/request"
)

// A Cluster is the Kubernetes objects of a request, as listers return them.
type Cluster struct {
	Nodes      []*corev1.Node
	Pods       []*corev1.Pod
	DaemonSets []*appsv1.DaemonSet
	// Objects are of any kind, lists included. One that is not a stable k8s.io/api type, such as a
	// NodePool or an Unstructured, must state its apiVersion and kind.
	Objects []runtime.Object
}

// NewRequest encodes a cluster, and leaves the caller's objects as they are. It drops what
// scheduling does not read (environment, commands and Secrets among it) and sends like pods once,
// neither of which changes the plan.
//
// Provisioners and instance types may be added to the request afterwards. Options may be nil; set
// Preempt here and not later, since only then are the pods' start times kept.
func NewRequest(cluster Cluster, options *stowagev1.Options) (*stowagev1.SolveRequest, error) {
	var b request.Builder
	if err := cmp.Or(request.Add(&b, "Nodes", cluster.Nodes), request.Add(&b, "Pods", cluster.Pods),
		request.Add(&b, "DaemonSets", cluster.DaemonSets), request.Add(&b, "Objects", cluster.Objects)); err != nil {
		return nil, err
	}
	return b.Request(options)
}

// NewPart makes a part of a request's objects, provisioners and instance types, for the Parts of many others.
// A [Client] sends its content only to a server that lacks it.
func NewPart(objects *stowagev1.SolveRequest) (*stowagev1.Part, error) {
	return request.NewPart(objects)
}

// A View follows a cluster, as an informer's handlers would, so that each call sends only what has changed.
// The zero value is empty. It is safe for concurrent use.
type View struct{ view request.View }

// Set adds objects, or replaces those of the same kind and name. The view keeps them, so they must not change afterwards.
// One that is not a stable k8s.io/api type must state its apiVersion and kind.
func (v *View) Set(objects ...runtime.Object) error { return v.view.Set(objects...) }

// Delete takes out the objects of the same kind and name.
func (v *View) Delete(objects ...runtime.Object) error { return v.view.Delete(objects...) }

// Parts returns the objects as they are now, for a request's Parts. The caller must not change a part.
func (v *View) Parts() ([]*stowagev1.Part, error) { return v.view.Parts() }
