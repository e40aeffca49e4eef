// Package model is a scheduling problem compiled to integers.
//
// A site is a place that pods could stand on: an existing node, or an offer, which is one machine
// that could be launched. Pods that schedule alike form a class, and classes that differ only in
// size share a profile. Nothing here changes once it is built, and strings serve only messages.
package model

import "fmt"

// A Problem is everything that a search needs to know.
type Problem struct {
	Resources []string // the names of a Vector's entries
	Sites     []Site   // the nodes, then each pool's offers from the cheapest up
	Nodes     []Node   // Nodes[i] is Sites[i]
	ByPrice   []int32  // all offers, cheapest first
	// Shortlist holds the offers that no other offer makes pointless, cheapest first.
	Shortlist []int
	// Families holds offers that differ only in instance type and capacity type, cheapest first.
	Families [][]int
	Pools    []Pool
	Supplies []Supply
	Tiers    int // distinct provisioner weights

	Profiles []*Profile
	Classes  []*Class // those that may have pods to place
	Levels   int      // distinct priorities

	Groups int // of replicas; see Pod
	Zone   *Label

	Scopes  []Scope
	Tallies []Tally
	Gangs   []Gang
	Quotas  []int // how many planned pods each quota of a gang needs
	Tokens  []TokenUse
	Budgets []Budget

	PriceScale float64 // units of Site.Price in one unit of currency
}

// None stands for an absent index.
const None = -1

// IsNode reports whether a site is an existing node rather than an offer.
func (p *Problem) IsNode(site int) bool { return site < len(p.Nodes) }

// Currency turns a price in the problem's units back into the catalogue's.
func (p *Problem) Currency(price int64) float64 { return float64(price) / p.PriceScale }

// A Site is an existing node or an offer.
type Site struct {
	*Model
	// Room is what is left beside running pods and DaemonSet pods, but for their tokens.
	Room Vector
	// Residents are the pods already there that matter for more than their size.
	Residents []*Profile

	Price int64  // for a node, that of its offering, or None
	Pool  int    // or None
	Draws []Draw // on Problem.Supplies; a node gives them back when it goes

	// Sites with the same Twin look the same to every rule between pods.
	Twin   int
	Family int
}

// A Model is what the offers of one offering have in common, whichever pool makes them. A node has its own.
type Model struct {
	Name                             string // the node's, or the instance type's
	InstanceType, Zone, CapacityType string
	Allocatable                      Vector
}

// Spot is the capacity type of machines that the cloud may take back.
const Spot = "spot"

// A Node holds what only existing machines have.
type Node struct {
	Starting bool // not initialised yet
	Down     bool // it has failed, and no profile's Sites have it
	// Occupants are its pods, in order of name. They are listed only if they may be evicted or moved.
	Occupants []Occupant
	// Replicas holds the group of each of its pods, or None, in the order of Occupants even if those are not listed.
	// It may be nil if none has a group.
	Replicas []int32
	// Expected are the pods that an earlier plan launched it for.
	Expected []Batch
	// Pinned says why consolidation must keep it; the zero value lets it go.
	Pinned Pin
	// Disrupts lists what removing it draws on Problem.Budgets.
	Disrupts []Draw
}

// A Pod is one member of a class, as a plan names it.
type Pod struct {
	Name     string // "namespace/name"
	Workload int
	Group    int // shared by the replicas of one workload, whatever their sizes; or None
}

// An Occupant is a running pod.
type Occupant struct {
	Pod
	Class    *Class
	Moves    *Class // what it is placed as if its node goes; nil if it stays behind
	Started  int64  // in Unix seconds
	Budgets  []int
	Restart  float64 // what moving it costs, in times that of a plain pod
	Fixed    bool    // preemption leaves it alone
	Priority int32
}

// A Batch is a number of pods of one workload, which may be of several classes.
type Batch struct {
	Classes []*Class
	Pods    int
}

// A Pin is a reason to keep a node.
type Pin struct {
	Reason Keep
	Text   string
}

// Because returns a pin with the reason and a formatted text.
func (k Keep) Because(format string, args ...any) Pin {
	return Pin{Reason: k, Text: fmt.Sprintf(format, args...)}
}

// Keep is why consolidation leaves a node alone.
type Keep uint8

// The reasons to keep a node.
const (
	KeepNot Keep = iota
	KeepUnmanaged
	KeepPriceUnknown
	KeepDoNotDisrupt
	KeepPodBudget
	KeepUnownedPod
	KeepPoolBudget
	KeepCapReached
	KeepNoOtherPlace
	KeepNoSaving
	KeepReceivesPods
	KeepInTransition
	KeepDeadline
)

// A Budget caps how many of some running pods or nodes may go.
type Budget struct {
	Allowed int
	Hard    bool // not even preemption may pass it
	Lasting bool // time does not refill it
	Spent   Pin  // why a node stays that would overdraw it
}

// A Supply caps what may be launched.
type Supply struct {
	Left   int64 // beside the existing nodes
	Rule   int   // the place of the rule that set it
	Reason Reason
	// OneOffering marks a supply that only one offering draws on. There can be thousands of them.
	OneOffering bool
}

// A Draw is an amount of one supply or budget.
type Draw struct {
	On     int
	Amount int64
}

// Drawn returns how much a site draws on a supply, and whether it is subject to it at all.
func (s *Site) Drawn(supply int) (int64, bool) {
	for _, d := range s.Draws {
		if d.On == supply {
			return d.Amount, true
		}
	}
	return 0, false
}

// A Pool is a provisioner.
type Pool struct {
	Name string
	Tier int    // 0 for the heaviest
	Idle string // why it has no offers; empty if it has
	// LacksLabel says that it is idle for a gap in the catalogue, and so might in truth take any pod.
	LacksLabel bool
}

// A Gang is placed with all its quotas met, or not at all.
type Gang struct {
	Name             string
	Minimum, Running int
	Quotas           []int    // the first counts all members
	Roles            []string // by Quotas
}
