package model

// A Class is pods that no rule can tell apart.
type Class struct {
	*Profile
	ID      int // its index in Problem.Classes, or None if none of its pods is ever placed
	Request Vector
	Pods    int // to be placed
}

// A Profile is all that scheduling knows about a pod but its size.
type Profile struct {
	Index int // in Problem.Profiles, or None

	// What its pods bring to a host.
	Counts []int // the tallies that count them, in order
	Ports  []Port
	Shared []SharedVolume

	// What they ask of a host.
	Screens     []*Screen
	Sites       Set // those that pass every screen
	Guards      []Guard
	Preferences []Preference // most important first
	Claims      []LocalClaim

	Priority int32
	Level    int // 0 for the pods that are served first
	Preempts bool
	Gang     int // or None
	Quotas   []int
}

// A Rule is a kind of check that can turn a pod away.
type Rule uint8

// The rules. The zero value stands for no refusal.
const (
	Accepted Rule = iota
	Gated
	Unsupported
	NodeAffinity
	Taint
	Pressure
	Volume
	Resources
	HostPort
	Affinity
	AntiAffinity
	Spread
	Quorum
	Store
	MinTypes
	SoldOut
	Limit
	Ganged
	Deadline
	NothingOffered
)

// A Screen is a rule whose verdict on a site never changes.
type Screen struct {
	Rule  Rule
	Sites Set    // those that pass
	Text  string // what the pod asks, or what is wrong: "needs label team=red"
	Label *Label // the label at issue, if there is just one
	Whole bool   // the fault is the pod's own, whatever the site
}

// A Preference is a screen or a guard that may be given up.
type Preference struct {
	Sites  Set // nil if it is a guard
	Guard  Guard
	Weight int
	Text   string
}

// MaxPreferences is how many of a pod's preferences are weighed.
const MaxPreferences = 32

// A Port is a host port.
type Port struct {
	Protocol string
	Number   int32
	Address  string // empty for all
}

// Clashes reports whether the two cannot be held on one host.
func (p Port) Clashes(q Port) bool {
	return p.Number == q.Number && p.Protocol == q.Protocol && (p.Address == q.Address || p.Address == "" || q.Address == "")
}

// A SharedVolume has several users, and takes one attachment on each host that any of them is on.
// A volume with one user is simply part of its request.
type SharedVolume struct {
	ID, Resource int
}

// A LocalClaim is an unbound claim that existing volumes could serve.
type LocalClaim struct {
	Volumes     []int // smallest first
	Provisioned Set   // where it can have a new volume instead
	Text        string
}
