// Package manifest turns what people and programs send into typed objects, which package validate checks.
//
// Kubernetes' kinds become k8s.io/api values. Other projects' kinds (NodePool and kin) become the
// small types of this package, which hold only what scheduling reads. Nothing here applies defaults
// that depend on other objects, or decides anything about placement.
//
// Text passes through split, yamljson and bind; protobuf through bind alone.
package manifest

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
)

// An Origin is where an object was read.
type Origin struct {
	Source string
	Line   int // 0 if the source has no lines
}

// An Object is one decoded object. Value is a pointer to one of the k8s.io/api types in wireTypes, or to
// one of the types that Describe lists.
type Object struct {
	Origin Origin
	Value  any
}

// A Fault is one thing wrong with the input.
type Fault struct {
	Origin  Origin
	Object  string // "Deployment shop/web"; empty if no object could be read
	Field   string // "spec.replicas"; empty if the fault is the whole object's
	Problem string // "is -1, must be at least 0"
}

// A Warning is something that looks wrong but can be planned for.
type Warning struct {
	Code, Message string
	About         string // the object that it was found in while reading, as Describe names it; may be empty
}

// A Provisioner says what may be launched, and how much of it.
type Provisioner struct {
	Name              string
	Requirements      []Requirement
	Labels            map[string]string
	Taints            []corev1.Taint
	StartupTaints     []corev1.Taint
	Weight            int32
	Limits            corev1.ResourceList // on capacity; "nodes" counts machines
	NodeClaimTemplate NodeClaimTemplate
}

// A Requirement is a condition on one label of a machine.
type Requirement struct {
	Key       string
	Operator  string // In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte or Lte
	Values    []string
	MinValues int32
}

// A NodeClaimTemplate is what a Karpenter NodeClaim must repeat of its NodePool.
type NodeClaimTemplate struct {
	NodeClassGroup, NodeClassKind, NodeClassName string
	Annotations                                  map[string]string // with the pool's hash annotations
	ExpireAfter, TerminationGracePeriod          string
	NodePoolUID                                  string
}

// A NodePool is a Karpenter NodePool, or the Provisioner of its older API.
type NodePool struct {
	Provisioner
	Legacy      bool   // karpenter.sh/v1alpha5
	Idle        string // why it launches nothing ("is being deleted"); empty if it does
	Static      bool   // it keeps a fixed number of nodes
	Kubelet     Kubelet
	Group       *Group // set if it is a node group, which has nothing else but a name, labels and taints
	HasProvider bool   // it has v1alpha5's forerunner of a node class, which is not read

	// The remaining fields govern consolidation.
	Consolidation    ConsolidationPolicy
	ConsolidateAfter time.Duration      // for how long a node's pods must have stayed the same
	Budgets          []DisruptionBudget // as written; see BudgetsInForce
	BudgetsAbsent    bool               // the field was left out, which is not the same as empty
}

// An InstanceType is a kind of machine.
type InstanceType struct {
	Name         string
	Labels       map[string]string
	Capacity     corev1.ResourceList
	Allocatable  corev1.ResourceList // empty means Capacity
	VolumeLimits map[string]int32    // attachments by CSI driver
	Offerings    []Offering
	// ResourceSlices are a new machine's devices. They name no node and no pool.
	ResourceSlices []resourcev1.ResourceSliceSpec
	ZoneIDs        map[string]string // the value of topology.k8s.aws/zone-id, by zone
}

// An Offering is one way to buy an instance type.
type Offering struct {
	Zone         string
	CapacityType string  // empty means on-demand
	Price        float64 // per hour
	Available    *int32  // nil is no limit
}

// A NodeClaim is a machine that Karpenter has been asked for.
type NodeClaim struct {
	Name, GenerateName    string // one with only a generateName gets a name from its content
	Labels, Annotations   map[string]string
	Requirements          []Requirement
	Requests              corev1.ResourceList // that its machine must hold
	Taints, StartupTaints []corev1.Taint
	ProviderID, NodeName  string
	Capacity, Allocatable corev1.ResourceList
	Initialized           bool
	Deleting              bool // by its deletionTimestamp or its InstanceTerminating condition
	// Of a node group's machine: it is beyond the group's target size, and its zone label is only one of those that it may get.
	Planned, Unzoned bool

	Created, Deleted, LastPodEvent time.Time            // zero if not stated
	Conditions                     map[string]Condition // by type
}

// A Condition is one of a NodeClaim's.
type Condition struct {
	Status metav1.ConditionStatus
	Since  time.Time // zero if not stated
}

// The API groups that have a kind PodGroup.
const (
	VolcanoGroup          = "scheduling.volcano.sh"
	SchedulerPluginsGroup = "scheduling.x-k8s.io"
	KubernetesGroup       = "scheduling.k8s.io"
)

// A PodGroup is a gang of Volcano, scheduler-plugins or Kubernetes.
type PodGroup struct {
	APIGroup, Namespace, Name string
	MinMember                 int32            // 0 if the group is no gang
	MinTaskMember             map[string]int32 // Volcano's minimum by role
	Unsupported               string           // a field that constrains the whole group and is not modelled
}

// A Workload holds the gangs of Kubernetes 1.35.
type Workload struct {
	Namespace, Name string
	MinCounts       map[string]int32 // by pod group; 0 if that group is no gang
}

// WorkloadRefAnnotation carries a pod's spec.workloadRef, which k8s.io/api no longer has a field
// for, as "name/podGroup/podGroupReplicaKey". Decoding sets it, on pod templates too.
const WorkloadRefAnnotation = bind.WorkloadRefAnnotation

// A TidbCluster holds what TiDB's placement policies need to know.
type TidbCluster struct {
	Namespace, Name string
	TopologyKey     string // never empty
	PD, TiKV        TidbComponent
	PreviousNodes   map[string]string // by the name of a tidb pod
}

// A TidbComponent is the pd or tikv part of a TidbCluster.
type TidbComponent struct {
	Replicas    int32    // with replacements for failed members and volumes
	DeleteSlots []int32  // ordinals that are not wanted
	FailedPods  []string // members that are not counted
}

// Annotations by which any pod opts in to a placement policy.
const (
	PolicyAnnotation            = "stowage.dev/policy"              // "quorum" or "store"
	PolicyGroupAnnotation       = "stowage.dev/policy-group"        // names the members within a namespace; default: the workload
	PolicyReplicasAnnotation    = "stowage.dev/policy-replicas"     // the group's full size; required
	PolicyTopologyKeyAnnotation = "stowage.dev/policy-topology-key" // default: kubernetes.io/hostname
	PreviousNodeAnnotation      = "stowage.dev/previous-node"       // stable scheduling
)
