package model

import "slices"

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
	Holds  []Token

	// What they ask of a host.
	Screens     []*Screen
	Sites       Set // those that pass every screen
	Guards      []Guard
	Preferences []Preference // most important first
	Needs       []Need       // in the order of checking

	Priority int32
	Level    int // 0 for the pods that are served first
	Preempts bool
	Gang     int // or None
	Quotas   []int
}

// A Reason is why a pod is turned away.
type Reason uint8

// The reasons. The zero value stands for no refusal.
const (
	Accepted Reason = iota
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
	Share
	MinTypes
	SoldOut
	Limit
	Ganged
	Deadline
	NothingOffered
	NotAdmitted
	Device
)

// A Screen is a rule whose verdict on a site never changes.
type Screen struct {
	Reason Reason
	Sites  Set    // those that pass
	Text   string // what the pod asks, or what is wrong: "needs label team=red"
	Label  *Label // the label at issue, if there is just one
	Whole  bool   // the fault is the pod's own, whatever the site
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

// A Need is what a pod asks of a rule whose verdict depends on the host's other pods.
type Need struct {
	Rule int // its place in the list of rules
	ID   int // the rule's own number for what is asked; like pods get the same
}

// A Token is something that pods hold on their host: a port, an attached volume, a local disk. It is
// an index into Problem.Tokens. What it stands for is known only to the rule that made it.
type Token int32

// A TokenUse says what holding a token comes to.
type TokenUse struct {
	// Resource, if not None, loses one unit on each host where any pod holds the token.
	Resource int
	// Sites, if not nil, are the only ones on which a pod can have chosen it.
	Sites Set
}

// Shares reports whether a profile's pods take room that they may share with others.
func (p *Problem) Shares(profile *Profile) bool {
	return slices.ContainsFunc(profile.Holds, func(t Token) bool { return p.Tokens[t].Resource != None })
}

// Footprint returns the most that one pod of a class takes of a host.
func (p *Problem) Footprint(c *Class) Vector {
	if !p.Shares(c.Profile) {
		return c.Request
	}
	footprint := slices.Clone(c.Request)
	for _, t := range c.Holds {
		if r := p.Tokens[t].Resource; r != None {
			footprint[r]++
		}
	}
	return footprint
}
