package engine

import corev1 "k8s.io/api/core/v1"

// A Plan says where pods go and what to launch. Pods are named "namespace/name", and each pod to be
// placed stands exactly once in Nominations, Machines or Errors. The messages of the same names in
// the stowage.v1 API document every field.
type Plan struct {
	Nominations  []Nomination
	Machines     []Machine
	Errors       []PodError
	Evictions    []Eviction
	Warnings     []Warning
	Summary      Summary
	Diagnoses    []Diagnosis
	Relaxations  []Relaxation
	Injections   []Injection
	Headroom     []HeadroomResult
	Provisioners []Provisioner // those that Machines name
	Exposures    []Exposure
	Devices      []DeviceGrant // each host's in an order in which its pods get them
	Groups       []GroupResize // those whose size it changes
	// Either list of costs adds up to the plan's price. The dearest comes first.
	WorkloadCosts, NamespaceCosts []Cost
}

// A Cost is the part of a plan's price that a workload or a namespace causes. With no Namespace, it is that of machines for headroom alone.
type Cost struct {
	Namespace, Workload string
	Pods                int // on new machines
	PricePerHour        float64
}

// A Nomination holds the pods for an existing node or a machine on its way.
type Nomination struct {
	Node      string
	Pods      []string
	Workloads []WorkloadShare
}

// A Machine is to be launched.
type Machine struct {
	Name, Provisioner                string
	InstanceType, Zone, CapacityType string
	PricePerHour                     float64
	Labels                           map[string]string
	Pods                             []string
	Alternatives                     []Alternative // cheapest first
	Allocatable                      corev1.ResourceList
	Requested                        corev1.ResourceList // by its pods and DaemonSet pods
	Workloads                        []WorkloadShare
	HeadroomOnly                     bool
}

// An Alternative can stand in for a machine, in the same zone, without breaking the plan.
type Alternative struct {
	InstanceType, CapacityType string
	PricePerHour               float64
}

// A WorkloadShare counts the pods of one workload and size on one machine.
type WorkloadShare struct {
	Namespace, Name string
	ID              string // see [WorkloadID]
	Pods            int
	// Requests are those of one pod. The map is shared between shares and must not be changed.
	Requests corev1.ResourceList
}

// A PodError is a pod without a place.
type PodError struct {
	Pod       string
	Reason    Reason
	Message   string
	Diagnosis int // the ID of its entry in Plan.Diagnoses
}

// A Diagnosis gives the causes for pods that fail alike.
type Diagnosis struct {
	ID, Pods     int
	Provisioners []ProvisionerVerdict
	Nodes        []NodeVerdict
}

// A ProvisionerVerdict is what one provisioner says to a pod. An empty Reason accepts it.
type ProvisionerVerdict struct {
	Provisioner string
	Reason      Reason
	Message     string
}

// A NodeVerdict is what a group of nodes says to a pod. An empty Reason accepts it.
type NodeVerdict struct {
	Reason  Reason
	Message string
	Count   int
	Nodes   []string // the first few in a Diagnosis, all in an Explanation
}

// An Eviction is a running pod that makes way for one of higher priority.
type Eviction struct {
	Pod, Node string
}

// A Warning is something in the input that deserves a look.
type Warning struct {
	Code, Message string
}

// A Relaxation lists the preferences that a placed pod gave up.
type Relaxation struct {
	Pod         string
	Preferences []string
}

// An Injection lists the planned pods that a controller ("Kind/namespace/name") has yet to create.
type Injection struct {
	Controller string
	Pods       []string
}

// A HeadroomResult is the room kept for one [Headroom].
type HeadroomResult struct {
	Name           string
	Wanted, Placed int
	Message        string // why the rest have no room
}

// An Exposure is a workload of several replicas, with a pod in the plan, that one failure would take down whole.
type Exposure struct {
	Namespace, Name string
	Replicas        int
	Machine, Zone   string // the one that has them all; empty if none does
	SpotOnly        bool
}

// ExposureCounts count the workloads that have a pod in a plan. Running replicas count.
type ExposureCounts struct {
	Single, Replicated            int
	OneMachine, OneZone, SpotOnly int // among the replicated
}

// A Summary holds a plan's totals.
type Summary struct {
	PricePerHour float64
	// LowerBoundPerHour is proven: no valid plan that places the same pods costs less.
	LowerBoundPerHour    float64
	HeadroomPricePerHour float64 // part of PricePerHour
	CutShort             bool

	PodsNominated, PodsOnMachines, PodsUnplaced, Machines int

	Exposure ExposureCounts
	// MaxSharePricePerHour is how much less the plan would cost without Options.MaxShares.
	MaxSharePricePerHour float64
}

// A Reason is why a pod has no place. Its value is the name of the API's enum value.
type Reason string

// The reasons. More may be added.
const (
	ReasonInsufficientResources Reason = "REASON_INSUFFICIENT_RESOURCES"
	ReasonNodeAffinity          Reason = "REASON_NODE_AFFINITY"
	ReasonTaint                 Reason = "REASON_TAINT"
	ReasonHostPort              Reason = "REASON_HOST_PORT"
	ReasonVolume                Reason = "REASON_VOLUME"
	ReasonPodAffinity           Reason = "REASON_POD_AFFINITY"
	ReasonPodAntiAffinity       Reason = "REASON_POD_ANTI_AFFINITY"
	ReasonTopologySpread        Reason = "REASON_TOPOLOGY_SPREAD"
	ReasonLimitReached          Reason = "REASON_LIMIT_REACHED"
	ReasonSoldOut               Reason = "REASON_SOLD_OUT"
	ReasonMinValues             Reason = "REASON_MIN_VALUES"
	ReasonGated                 Reason = "REASON_GATED"
	ReasonUnsupported           Reason = "REASON_UNSUPPORTED"
	ReasonDeadline              Reason = "REASON_DEADLINE"
	ReasonGang                  Reason = "REASON_GANG"
	ReasonPlacementPolicy       Reason = "REASON_PLACEMENT_POLICY"
	ReasonNothingOffered        Reason = "REASON_NOTHING_OFFERED"
	ReasonNodePressure          Reason = "REASON_NODE_PRESSURE"
	ReasonNotAdmitted           Reason = "REASON_NOT_ADMITTED"
	ReasonNotReady              Reason = "REASON_NOT_READY"
	ReasonDevice                Reason = "REASON_DEVICE"
)
