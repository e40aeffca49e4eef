package engine

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Options say how to plan. The zero value is every default.
type Options struct {
	Effort Effort
	// Drain names nodes to take out of the cluster. Their pods are placed again.
	Drain []string
	// DrainSelectors are label selectors for further nodes to drain. Nothing that they select is launched.
	DrainSelectors []string
	// Outage names nodes that fail. They stay in the cluster, tainted, and their pods are placed again.
	Outage []string
	// OutageSelectors are label selectors for further nodes that fail. Nothing that they select is launched.
	OutageSelectors []string
	// Replicas says where between its autoscaler's bounds each workload is taken to be.
	Replicas Replicas
	// CronJobs plans for one run of each CronJob that is not suspended.
	CronJobs bool
	// IgnorePreferences disregards preferred affinity, ScheduleAnyway spread and PreferNoSchedule taints.
	IgnorePreferences bool
	// Preempt lets a pod with no other place evict pods of lower priority.
	Preempt bool
	// CheckMemoryPressure keeps BestEffort pods off nodes with that condition.
	CheckMemoryPressure bool
	// CheckDiskPressure and CheckPIDPressure keep all pods off nodes with that condition.
	CheckDiskPressure, CheckPIDPressure bool
	Injection                           InjectionOptions
	// AllowSampleCatalogue uses the built-in catalogue if the input has no instance type, unless it
	// has Nodes and no provisioner.
	AllowSampleCatalogue bool
	// Headroom is room to keep spare, below every real pod.
	Headroom []Headroom
	// Unsteered plans for the choices that kube-scheduler makes when left to itself.
	Unsteered bool
	// NoSpread packs for price alone. By default the replicas of a workload go to different machines and
	// zones, for at most 0.5% of the price.
	NoSpread bool
	// MaxShares are preferences of every workload.
	MaxShares []MaxShare
	// Now is the time for schedules and ages. If it is zero, a snapshot's time is used. With neither, a
	// rule that needs the time is read on the side of moving nothing.
	Now time.Time
	// OnPhase, if set, is called on the caller's goroutine as each phase begins.
	OnPhase func(Phase)
}

// A MaxShare asks that at most a share of each workload, rounded up, be under one value of a key.
type MaxShare struct {
	// Key is "machine", "zone", "type" or the key of a label.
	Key     string
	Percent float64
}

// Effort is how much work the search does. More never gives a worse plan, before it is spread.
type Effort int

// The efforts.
const (
	EffortDefault Effort = iota
	EffortFast
	EffortThorough
)

// Replicas is a choice between an autoscaler's bounds.
type Replicas int

// The choices.
const (
	ReplicasCurrent Replicas = iota // the stated count, held between the bounds
	ReplicasMin
	ReplicasMax
)

// InjectionOptions control the planning of replicas that controllers have yet to create.
type InjectionOptions struct {
	Disabled bool
	// MaxPods caps the injected pods; 0 is no cap.
	MaxPods int
	// SkipControllers are left alone. Each is "namespace/name" or "Kind/namespace/name".
	SkipControllers []string
}

// Headroom is a number of spare replicas, shaped by either Requests or Like.
type Headroom struct {
	Name     string
	Replicas int
	Requests corev1.ResourceList
	// Like is a pod or controller of the input, as "namespace/name" or "Kind/namespace/name".
	Like string
}

// A Phase is a stage of the work, for progress and metrics.
type Phase string

// The phases, in order.
const (
	PhaseCompile Phase = "compile"
	PhaseSearch  Phase = "search"
	PhaseReport  Phase = "report"
)
