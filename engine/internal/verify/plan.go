package verify

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The types here hold the parts of the engine's options and answers that make a promise.

// Options are those of a solve that change what a valid plan is.
type Options struct {
	Now                                                      time.Time
	Drain, DrainSelectors                                    []string
	Outage, OutageSelectors                                  []string
	Preempt                                                  bool
	CheckMemoryPressure, CheckDiskPressure, CheckPIDPressure bool

	NoInjection     bool
	MaxInjected     int
	SkipControllers []string

	AtMinimum, AtMaximum, CronJobs bool

	Headroom []Headroom
}

// Headroom is a request for spare replicas. Requests is nil if they take another pod's shape.
type Headroom struct {
	Name     string
	Replicas int
	Requests corev1.ResourceList
}

// A Plan is what is checked.
type Plan struct {
	Nominations []Nomination
	Machines    []Machine
	Errors      []PodError
	Evictions   []Eviction
	Injections  []Injection
	Devices     []Grant
	Headroom    map[string]int // replicas said to have room, by name

	Price, LowerBound float64
	Counts            Counts
}

// A Grant is a device that a pod is expected to get.
type Grant struct{ Pod, Claim, Request, Driver, Pool, Device string }

// Counts are a summary's totals. They may be left out, all together.
type Counts struct{ Nominated, OnMachines, Unplaced, Machines int }

// A Nomination holds the pods for an existing node.
type Nomination struct {
	Node string
	Pods []string
}

// A Machine is to be launched. Allocatable and Requested may be left out.
type Machine struct {
	Name, Provisioner, Zone string
	Choice
	Labels                 map[string]string
	Pods                   []string
	Alternatives           []Choice
	Allocatable, Requested corev1.ResourceList
}

// A Choice names an offering within a machine's zone.
type Choice struct {
	InstanceType, CapacityType string
	Price                      float64
}

// A PodError is a pod without a place.
type PodError struct {
	Pod   string
	Gated bool // the reason given is its scheduling gates
}

// An Eviction is a victim of preemption.
type Eviction struct{ Pod, Node string }

// An Injection lists the planned pods that a controller has yet to create.
type Injection struct {
	Controller string
	Pods       []string
}

// A Consolidation is a set of nodes to remove, with the caller's bounds on it.
type Consolidation struct {
	Step  // all of them as one
	Steps []Step
	Kept  []string

	MaxNodes, MaxPods, MaxSteps int
	MinSavingPercent, MoveCost  float64
}

// A Step is some nodes to remove, and the plan for their pods.
type Step struct {
	Removals  []Removal
	Plan      *Plan
	Saving    float64
	PodsMoved int
}

// A Removal is a node to remove.
type Removal struct {
	Node  string
	Price float64
	Pods  int
}
