// Package rule holds the scheduling rules, one to a file.
//
// A rule reads its own fields of the objects, turns them into screens, guards, resources, supplies
// or needs, checks those that only it can, and words its refusals. Nothing that searches or explains
// knows a rule by name. docs/rules.md shows how to add one.
package rule

import (
	"iter"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
)

// Input is what rules are read from.
type Input struct {
	Options
	*intake.Findings
	Objects   *intake.Inventory
	Catalogue *catalogue.Catalogue
	Cluster   *hosts.Cluster
	Pods      *workload.Pods
	// Asked gathers the labels that rules read, since a provisioner may get to choose their values.
	Asked match.Asked
}

// Options turn rules on and off.
type Options struct {
	MaxShares                                 []Share
	IgnorePreferences                         bool
	Failing                                   bool // nodes may fail during the search
	MemoryPressure, DiskPressure, PIDPressure bool
}

// The weights of preferences that state none, beside the 1 to 100 of those that do.
const (
	plainWeight  = 50
	returnWeight = 1000 // for the node that a pod ran on before
)

// All reads the rules, in the order of checking. Of two refusals, an explanation prefers the later
// rule's, since the pod got further.
func All(in *Input) []classes.Rule {
	warnOfCaveats(in)
	selection, tolerance, claims, peers := newNodeAffinity(in), newTaints(), readClaims(in), newPeers(in)
	capacity := newStorageCapacity(in, claims)
	return []classes.Rule{
		admission(),
		gates(),
		unsupported(),
		gangs(in),
		nodeName(),
		capacityChecks(),
		selection.rule(),
		hostPorts(in),
		volumeTopology(claims),
		capacity.rule(),
		localVolumes(claims, capacity),
		sharedClaims(claims),
		attachLimits(claims),
		tolerance.rule(in),
		outage(),
		nodeConditions(in),
		deviceClaims(in),
		podAffinity(peers),
		podAntiAffinity(peers),
		topologySpread(peers, selection, tolerance),
		peers.rule(),
		maxShares(in),
		nomination(),
		newPolicies(in).rule(),
		offeringCounts(),
		limits(),
		groupSizes(in),
		minValues(in),
		zoneSpans(),
	}
}

// placedShapes yields the shapes of the pods that may need a place.
func (in *Input) placedShapes() iter.Seq[*workload.Shape] {
	return func(yield func(*workload.Shape) bool) {
		for _, s := range in.Pods.Unsettled() {
			if s.Placed && !yield(s) {
				return
			}
		}
	}
}

// shapesWith says which shapes have some trait. If no pod to be placed has it, it is of no account in the others either.
func (in *Input) shapesWith(trait func(*workload.Shape) bool) []bool {
	has := make([]bool, len(in.Pods.Shapes))
	if slices.ContainsFunc(in.Pods.Unsettled(), func(s *workload.Shape) bool { return s.Placed && trait(s) }) {
		for i, s := range in.Pods.Shapes {
			has[i] = trait(s)
		}
	}
	return has
}

// allShapesIf is the Among of a rule that running pods matter to only once some pod to be placed has asked for something.
func (in *Input) allShapesIf(asked func() bool) func() []*workload.Shape {
	return func() []*workload.Shape {
		if asked() {
			return in.Pods.Shapes
		}
		return nil
	}
}
