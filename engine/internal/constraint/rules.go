package constraint

import (
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Rule is the part of a scheduling rule that is asked while a plan is made. It holds no state: what
// pods take is kept by the State as tokens and supplies, and so is undone and copied with it.
//
// Every field may be left out. Those that are promises let the search take short cuts, so without
// them it is slower or its bound looser, but it is never wrong.
type Rule struct {
	// Check gives the verdict on one more pod with a need. No order of pods may change it; a rule
	// that depends on order is a guard. It must change and allocate nothing.
	Check func(s *State, need int, h *Host) Refusal
	// Choose appends the tokens that a pod takes which depend on the host. It must append at least one.
	Choose func(s *State, need int, h *Host, chosen []model.Token) []model.Token

	// Binds says that a provisioner's machines are subject to CheckMachine and LacksStandIns.
	Binds func(pool int) bool
	// CheckMachine judges a machine by the offers that could stand in for it, with one more pod if v is not nil.
	CheckMachine func(s *State, h *Host, v *Variant, extra model.Vector) Refusal
	// LacksStandIns reports whether a machine's offer and stand-ins, in that order, are too few for the
	// rule, and if so whether a further offer would help.
	LacksStandIns func(listed []int, further int) (lacks, helps bool)

	// Word puts the rule's refusal on a site into words. The site is None if the pod would be
	// accepted, but its machine would make the rule refuse another. So is the need, if the pod has none.
	Word func(s *State, need, site int, r Refusal) string

	// Cap promises that one host takes at most so many of the pods whose needs have the same token.
	Cap func(need int) (group model.Token, most int)
	// ByTokens promises that Check sees a host only through the tokens held on it and the sites of
	// those that it would choose. Offers can then be compared, and a machine can change its type.
	ByTokens bool
	// SameOnTwins promises that the offers of one twin give the same verdict.
	SameOnTwins bool
	// Exhaustive promises that no other choice of tokens would let in more pods.
	Exhaustive bool
	// Ordered says that Check accepts a host's pods if some order of arrival suits them, so they must come in one step.
	Ordered bool
}

// Rules are a problem with all that follows from its rules. States on any goroutine may share them.
type Rules struct {
	*model.Problem
	list    []Rule
	binding [][]int // by pool: the rules that judge its machines
	anyBind bool
	// anyOpaque says that some pod has a need whose rule does not promise ByTokens.
	anyOpaque bool

	// groups holds, by tally, the group of tallies whose pods must be put in order together, or
	// None if no order matters to it.
	groups     []int
	groupCount int
	required   []bool  // by tally: some rule that is no mere preference reads it
	members    []int   // by group: how many profiles are in it
	watches    []watch // by scope
	watched    []int   // the scopes whose domains are tracked
	strict     []*Variant

	mu       sync.Mutex
	variants map[variantKey]*Variant
	sets     model.SetPool
}

// NewRules prepares a problem for states. It changes nothing in the problem.
func NewRules(p *model.Problem, list []Rule) *Rules {
	b := &Rules{Problem: p, list: list, binding: make([][]int, len(p.Pools)), variants: map[variantKey]*Variant{}}
	for pool := range p.Pools {
		for i := range list {
			if list[i].Binds != nil && list[i].Binds(pool) {
				b.binding[pool], b.anyBind = append(b.binding[pool], i), true
			}
		}
	}
	b.formOrderGroups()
	b.watchScopes()
	b.required = make([]bool, len(p.Tallies))
	b.members = make([]int, b.groupCount)
	for _, profile := range p.Profiles {
		for _, g := range profile.Guards {
			b.required[g.Tally] = true
		}
		v := b.newVariant(profile, 0)
		b.strict, b.anyOpaque = append(b.strict, v), b.anyOpaque || !b.byTokens(profile)
		if v.Ordered() {
			b.members[v.group]++
		}
	}
	return b
}

// Bound reports whether some rule judges the machines of an offer as a whole.
func (b *Rules) Bound(site int) bool {
	return b.anyBind && !b.IsNode(site) && len(b.binding[b.Sites[site].Pool]) > 0
}

// NeedsOrder reports whether a class has a need under an Ordered rule.
func (b *Rules) NeedsOrder(c *model.Class) bool {
	return slices.ContainsFunc(c.Needs, func(n model.Need) bool { return b.list[n.Rule].Ordered })
}

// Exhaustive reports whether trying every host for a profile's pods tries every plan for them.
func (b *Rules) Exhaustive(p *model.Profile) bool {
	return !slices.ContainsFunc(p.Needs, func(n model.Need) bool { return !b.list[n.Rule].Exhaustive || !b.list[n.Rule].ByTokens })
}

// Chooses reports whether tokens are chosen for a profile's pods.
func (b *Rules) Chooses(p *model.Profile) bool {
	return slices.ContainsFunc(p.Needs, func(n model.Need) bool { return b.list[n.Rule].Choose != nil })
}

func (b *Rules) byTokens(p *model.Profile) bool {
	return !slices.ContainsFunc(p.Needs, func(n model.Need) bool { return !b.list[n.Rule].ByTokens })
}
