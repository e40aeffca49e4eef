package model

// A Label holds every site's value for one key.
type Label struct {
	Key    string
	Values []string
	Of     []int32 // by site, an index into Values or None
	// PerHost marks the hostname: each machine launched from an offer has a value of its own.
	PerHost bool
	Advice  string // for when no site has it
}

// Value returns the site's value.
func (l *Label) Value(site int) (string, bool) {
	if l.Of[site] == None {
		return "", false
	}
	return l.Values[l.Of[site]], true
}

// A Scope divides some of the sites into domains, by their value for a label.
type Scope struct {
	Label *Label
	Sites Set // all have the label
	// DropsFailed says that a node which fails during a search is in no domain from then on.
	DropsFailed bool
}

// A Tally counts certain pods in each domain of a scope.
type Tally struct {
	Scope  int
	Sticky bool // an evicted pod still counts
}

// A Guard is a rule that reads a tally.
type Guard struct {
	Reason Reason // Affinity, AntiAffinity, Spread, Quorum, Store or Share
	Tally  int
	Self   bool // the tally counts the guarded pod too
	Limit  int  // maxSkew, or the cap of a policy or a share

	MinDomains int
	// Open lists domains where the pod could get a machine. They count while they have none.
	Open []int32
	// Floor says that the least-loaded domain is always empty: the pod could get a host of its own.
	Floor bool
	// Peers are the tallies of all of the pod's affinity terms. While all are empty, a pod that
	// matches its own terms may go anywhere.
	Peers []int

	Text string // "anti-affinity with app=web"
	// Cause is the reason to name when a guard stands in for another, as for a volume that one pod may use.
	Cause Reason
}

// Label returns the label that divides a tally's domains.
func (p *Problem) Label(tally int) *Label { return p.Scopes[p.Tallies[tally].Scope].Label }
