package generate

// A Feature is a rule, or a kind of object, that a cluster may have.
type Feature string

// The features.
const (
	Nodes             Feature = "nodes"
	Catalogue         Feature = "catalogue"    // without it nothing can be launched
	Provisioners      Feature = "provisioners" // without them the whole catalogue is on offer
	InitContainers    Feature = "init-containers"
	PodResources      Feature = "pod-resources"
	ExtendedResources Feature = "extended-resources" // GPUs, huge pages, ephemeral storage
	Admission         Feature = "admission"          // LimitRanges, RuntimeClasses, requests from limits
	NodeAffinity      Feature = "node-affinity"
	Taints            Feature = "taints"
	NodeConditions    Feature = "node-conditions" // cordoned or not ready, with or without the taint
	Pressure          Feature = "pressure"
	HostPorts         Feature = "host-ports"
	Volumes           Feature = "volumes"
	StorageCapacity   Feature = "storage-capacity" // only with Volumes
	PodAffinity       Feature = "pod-affinity"
	PodAntiAffinity   Feature = "pod-anti-affinity"
	Spread            Feature = "spread"
	Preferences       Feature = "preferences"
	DaemonSets        Feature = "daemon-sets"
	InFlight          Feature = "in-flight" // NodeClaims, starting nodes, startup taints
	Requirements      Feature = "requirements"
	MinValues         Feature = "min-values"
	Weights           Feature = "weights"
	Limits            Feature = "limits"
	OfferingCounts    Feature = "offering-counts"
	Priorities        Feature = "priorities"
	Preemption        Feature = "preemption"
	Gates             Feature = "gates"
	Leaving           Feature = "leaving" // finished and terminating pods
	Drain             Feature = "drain"   // and outages
	Injection         Feature = "injection"
	Gangs             Feature = "gangs"
	Budgets           Feature = "budgets" // of pods and of pools, and do-not-disrupt
	Policies          Feature = "policies"
	Efforts           Feature = "efforts"
)

// Features lists every feature.
func Features() []Feature {
	return []Feature{
		Nodes, Catalogue, Provisioners, InitContainers, PodResources, ExtendedResources, Admission,
		NodeAffinity, Taints, NodeConditions, Pressure, HostPorts, Volumes, StorageCapacity, PodAffinity, PodAntiAffinity,
		Spread, Preferences, DaemonSets, InFlight, Requirements, MinValues, Weights, Limits, OfferingCounts,
		Priorities, Preemption, Gates, Leaving, Drain, Injection, Gangs, Budgets, Policies, Efforts,
	}
}
