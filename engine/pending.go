package engine

import (
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// The declarations in this file fix the engine's interface ahead of its implementation.

var errNotBuilt = errors.New("engine: not implemented")

// The catalogue's types. The messages of the same names in the stowage.v1 API document every field.
type (
	Provisioner       = manifest.Provisioner
	Requirement       = manifest.Requirement
	NodeClaimTemplate = manifest.NodeClaimTemplate
	InstanceType      = manifest.InstanceType
	Offering          = manifest.Offering
)

// InputOptions say how an Input reads. A zero limit takes its default.
type InputOptions struct {
	Strict     bool // an unknown field is a fault, not a warning
	Verifiable bool // keep whole objects, which Verify needs
	MaxBytes   int64
	MaxObjects int
	MaxPods    int
}

// A Source describes objects being added.
type Source struct {
	Name             string // quoted in errors
	APIVersion, Kind string // for objects that state none
	Overlay          bool   // they replace objects of the same kind and name from other sources
	Copies           []Copy // further pods like the single pod being added
}

// A Copy is a pod that differs from another only in name and node.
type Copy struct{ Name, NodeName string }

// An Input gathers objects. Its Add methods are safe for concurrent use and collect faults for Err.
// Once filled it may be solved many times, also at once.
type Input struct {
	kept []manifest.Object // every object, copies expanded and overlays applied, if Verifiable
}

// NewInput returns an empty Input.
func NewInput(InputOptions) *Input { return &Input{} }

// AddText reads YAML or JSON, as a stream.
func (in *Input) AddText(context.Context, Source, io.Reader) {}

// AddProtobuf reads one bare Kubernetes protobuf message of the source's kind.
func (in *Input) AddProtobuf(Source, []byte) {}

// AddObjects takes k8s.io/api values, and Unstructured ones for other kinds. It does not change them.
func (in *Input) AddObjects(Source, ...runtime.Object) {}

// AddProvisioners takes provisioners.
func (in *Input) AddProvisioners(Source, ...Provisioner) {}

// AddInstanceTypes takes instance types.
func (in *Input) AddInstanceTypes(Source, ...InstanceType) {}

// Err returns an *InputError if anything added so far is at fault.
func (in *Input) Err() error { return nil }

func (in *Input) objects() ([]manifest.Object, error) { return in.kept, nil }

// An InputError lists what is wrong with an input or with the options.
type InputError struct {
	Faults  []Fault
	Omitted int // further faults, not listed
}

func (e *InputError) Error() string { return "invalid input" }

// A Fault is one thing wrong. Its String is "web.yaml:12: Deployment shop/web: spec.replicas: is -1, ...".
type Fault struct {
	Source                 string
	Line                   int
	Object, Field, Problem string
}

func (f Fault) String() string { return f.Problem }

// Solve places the input's pending pods.
func Solve(context.Context, *Input, Options) (*Plan, error) { return nil, errNotBuilt }

// ConsolidateOptions bound a consolidation.
type ConsolidateOptions struct {
	Options
	MaxNodes, MaxPods int      // 0 is no cap
	MinSavingPercent  *float64 // nil is 5
}

// A Consolidation is a set of nodes to remove, and the plan for their pods.
type Consolidation struct {
	Removals      []Removal
	Plan          *Plan
	SavingPerHour float64
	Kept          []KeptNode
}

// A Removal is a node to remove.
type Removal struct {
	Node         string
	PricePerHour float64
	Pods         int
}

// A KeptNode stays.
type KeptNode struct {
	Node    string
	Reason  KeepReason
	Message string
}

// A KeepReason is why a node stays. Its value is the name of the API's enum value.
type KeepReason string

// Consolidate finds the nodes to remove or replace.
func Consolidate(context.Context, *Input, ConsolidateOptions) (*Consolidation, error) {
	return nil, errNotBuilt
}

// CapacityOptions name the workload to count replicas of.
type CapacityOptions struct {
	Options
	Workload    string
	MaxReplicas int
}

// A CapacityReport says how many more replicas fit.
type CapacityReport struct {
	Workload                      string
	OnExistingNodes, WithinLimits Fit
	Warnings                      []Warning
	CutShort                      bool
}

// A Fit is a number of replicas and what stops the next.
type Fit struct {
	Replicas     int
	Reason       Reason
	Message      string
	PricePerHour float64
}

// Capacity counts how many more replicas of a workload fit.
func Capacity(context.Context, *Input, CapacityOptions) (*CapacityReport, error) {
	return nil, errNotBuilt
}

// ExplainOptions name the pod to explain.
type ExplainOptions struct {
	Options
	Pod string
}

// An Explanation holds every verdict on one pod, were it the first to be scheduled.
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
func Explain(context.Context, *Input, ExplainOptions) (*Explanation, error) { return nil, errNotBuilt }

// PolicyOptions name a pending pod of the input ("namespace/name") and the nodes that have passed
// kube-scheduler's own filters for it.
type PolicyOptions struct {
	Pod        string
	Candidates []string
}

// A PolicyVerdict is what the placement policies say to a pod's candidates.
type PolicyVerdict struct {
	Policy   string // "quorum", "store", "stable", or empty if none applies and all are accepted
	Accepted []string
	Rejected map[string]string // why, by node
	Warning  string            // for an event: why none is accepted, or why the previous node is not
}

// ApplyPolicy applies TiDB's placement policies, and only those. The input needs the pod, its fellow
// members, its TidbCluster and claim if it has them, and the nodes of candidates and members.
func ApplyPolicy(context.Context, *Input, PolicyOptions) (*PolicyVerdict, error) {
	return nil, errNotBuilt
}

// WorkloadID returns the ID under which plans count a pod in their [WorkloadShare] lists.
func WorkloadID(*corev1.Pod) string { return "" }
