package intake

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A Pod is what scheduling reads of a pod. Like pods share their Spec, Labels and Meta.
type Pod struct {
	Name, Namespace  string
	Node, Nominated  string
	Spec             *Spec
	Labels           *LabelSet
	Meta             *Meta
	Claims           []string // the names of its persistent volume claims
	Created, Started int64    // in Unix seconds

	warnings *podWarnings // nil if it has none
	origin   manifest.Origin
	hash     uint64 // of its name; set by the store

	Succeeded, Failed    bool
	Terminating, Unready bool
	Unstarted            bool // its phase is Pending
	layer                Layer
}

type podWarnings struct {
	pending []manifest.Warning // which matter only while it has no node
	devices bool
}

func (p *Pod) warn(findings *Findings) {
	for i := 0; i < len(p.warnings.pending) && p.Node == ""; i++ {
		w := p.warnings.pending[i]
		findings.Warn(w.Code, "Pod %s/%s: %s", p.Namespace, p.Workload(), w.Message)
	}
	if p.warnings.devices {
		findings.Warn(WarnNotModelled, "Pod %s/%s: status.nodeAllocatableResourceClaimStatuses: is not modelled, "+
			"so what its devices take of the node counts as free", p.Namespace, p.Workload())
	}
}

// Key returns "namespace/name".
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Finished reports whether the pod will never run again.
func (p *Pod) Finished() bool { return p.Succeeded || p.Failed }

// Workload names the pod's workload. The name is the same for a replica that is injected and for the
// pod that its controller creates.
func (p *Pod) Workload() string {
	if p.Meta.OwnerKind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(p.Meta.OwnerName, p.Labels.templateHash); ok && strings.HasSuffix(name, "-") {
			return name[:len(name)-1]
		}
	}
	return cmp.Or(p.Meta.OwnerName, p.Labels.app, p.Name)
}

func (p *Pod) same(q *Pod) bool {
	return p.Node == q.Node && p.Spec == q.Spec && p.Labels == q.Labels && p.Meta == q.Meta && p.Nominated == q.Nominated &&
		p.Succeeded == q.Succeeded && p.Failed == q.Failed && p.Terminating == q.Terminating && slices.Equal(p.Claims, q.Claims)
}

// A Spec is a pod's size and rules.
type Spec struct {
	Containers, InitContainers []Container
	Resources                  *corev1.ResourceRequirements
	Overhead                   corev1.ResourceList
	Held                       *corev1.PodStatus // what its node has given it; nil if its status doesn't say
	Rules                      *corev1.PodSpec   // only the fields that say where it may go
	Serial                     int               // a small number that few other Specs have

	warnings []manifest.Warning
}

// Resized returns the spec with the containers of a pod.
func (s *Spec) Resized(whole *corev1.Pod) *Spec {
	resized := *s
	resized.Containers, resized.InitContainers = trimContainers(whole.Spec.Containers), trimContainers(whole.Spec.InitContainers)
	return &resized
}

// IsDefault reports whether a StorageClass is marked as the default.
func IsDefault(class *storagev1.StorageClass) bool {
	return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
}

// A Container is what a container adds to its pod's size.
type Container struct {
	Name             string
	Requests, Limits corev1.ResourceList
	Sidecar          bool
}

// A LabelSet is a pod's labels.
type LabelSet struct {
	Values map[string]string
	Serial int // a small number that few other LabelSets have

	app, templateHash string // these are read for every pod
}

// ArgoHashLabel is to a Rollout's pods what pod-template-hash is to a Deployment's.
const ArgoHashLabel = "rollouts-pod-template-hash"

// NewLabelSet keeps the map.
func NewLabelSet(values map[string]string) *LabelSet {
	app := cmp.Or(values["app.kubernetes.io/name"], values["app"])
	return &LabelSet{Values: values, app: app, templateHash: cmp.Or(values[appsv1.DefaultDeploymentUniqueLabelKey], values[ArgoHashLabel])}
}

// Meta is the rest of a pod's metadata that matters.
type Meta struct {
	OwnerKind, OwnerName string
	GenerateName         string
	Annotations          map[string]string // only those that are read
	LocalVolumes         []string          // the names of those on its node's disk
	Admitted             bool              // it has been through an API server
}

// NamespaceOr returns an object's namespace, which is the default one if it states none.
func NamespaceOr(namespace string) string { return cmp.Or(namespace, corev1.NamespaceDefault) }
