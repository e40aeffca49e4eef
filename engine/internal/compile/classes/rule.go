package classes

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Rule is one scheduling rule, ready for one input. Every field may be left out.
//
// Most rules come down to a screen, a guard, a resource or a supply, which the search knows. One that
// does not gives pods a need, and has the checks of a constraint.Rule.
type Rule struct {
	// Resources names resources of the rule's own. Prepare gives the sites theirs, and Request the pods.
	Resources []string
	// Prepare is called once the sites are known, with the rule's place in the list.
	Prepare func(x *sites.Index, place int)
	// Request returns what a pod asks of those resources, by their places in a model.Vector.
	Request func(p workload.Pod) []model.Draw
	// Ask adds to a draft what the rule demands for a pod to be placed.
	Ask func(x *sites.Index, d *Draft)
	// Bring adds what a pod means to others: the tallies that count it and the tokens that it holds. It
	// is called for running pods too, once all candidates have been asked for. A rule that looks at a
	// candidate itself here must have done so in Ask.
	Bring func(x *sites.Index, d *Draft)
	// Among, which is called after all Ask, promises that Bring adds nothing for a running pod unless it has one of
	// these shapes. It spares a call about a few pods from going through a whole cluster.
	Among func() []*workload.Shape
	// DaemonSites returns where the rule lets a DaemonSet's pods run.
	DaemonSites func(x *sites.Index, d *workload.Daemon) model.Set

	// Budgets returns the budgets that preempting a running pod draws on.
	Budgets func(x *sites.Index, p workload.Pod) []int
	// Pin says why a running pod could not start again elsewhere, if that is so.
	Pin func(p workload.Pod) model.Pin
	// Grants says which devices a host's planned pods get, wave after wave, in an order in which they do, if it finds one.
	Grants func(h *constraint.Host, running []workload.Pod, planned [][]workload.Pod) (_ []Grant, ok bool)

	constraint.Rule
}

// A Grant is a device that a pod gets.
type Grant struct{ Pod, Claim, Request, Driver, Pool, Device string }

// A Draft is a profile in the making. It stands for all pods with the same Subject, unless a rule has
// looked at the pod itself, so no rule can take unlike pods for alike.
type Draft struct {
	*model.Profile
	Subject

	pod    workload.Pod
	unique bool
	rule   int // the place of the rule that is being asked
}

// A Subject is what like pods have in common.
type Subject struct {
	Shape      *workload.Shape
	Running    bool // it is never placed; the fields below are then unset
	BestEffort bool
	workload.Standing
}

// Pod returns the pod itself, which then shares the draft with no other.
func (d *Draft) Pod() workload.Pod {
	d.unique = true
	return d.pod
}

// Screen adds screens. It skips nil ones.
func (d *Draft) Screen(screens ...*model.Screen) {
	for _, s := range screens {
		if s != nil {
			d.Screens = append(d.Screens, s)
		}
	}
}

// Guard adds a guard, which with a weight is only a preference.
func (d *Draft) Guard(g model.Guard, weight int) {
	if weight == 0 {
		d.Guards = append(d.Guards, g)
	} else {
		d.Preferences = append(d.Preferences, model.Preference{Guard: g, Weight: weight, Text: g.Text})
	}
}

// Prefer adds a preference for some sites.
func (d *Draft) Prefer(sites model.Set, weight int, text string) {
	d.Preferences = append(d.Preferences, model.Preference{Sites: sites, Weight: weight, Text: text})
}

// Need has the rule's Check called with the number, which must be the same for pods that need the same.
// A rule gives a pod at most one need.
func (d *Draft) Need(id int) { d.Needs = append(d.Needs, model.Need{Rule: d.rule, ID: id}) }

// Join has tallies count the pod.
func (d *Draft) Join(tallies ...int) { d.Counts = append(d.Counts, tallies...) }

// Hold has the pod hold a token on its host.
func (d *Draft) Hold(t model.Token) {
	if !slices.Contains(d.Holds, t) {
		d.Holds = append(d.Holds, t)
	}
}
