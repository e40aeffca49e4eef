package rule

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// policies keeps the members of a quorum or a store apart, and sends a stable pod back to its node.
type policies struct {
	in           *Input
	applies      []bool // by shape: it may be a member
	members      map[*intake.Pod]*membership
	tallies      map[string]int
	tidbClusters map[string]*manifest.TidbCluster
	claims       map[string]*corev1.PersistentVolumeClaim
}

func newPolicies(in *Input) *policies {
	c := &policies{in: in, members: map[*intake.Pod]*membership{}, tallies: map[string]int{}}
	c.applies = in.shapesWith(func(s *workload.Shape) bool { return mayHavePolicy(s.Labels.Values, s.Meta.Annotations) })
	if !slices.Contains(c.applies, true) {
		return c
	}
	c.tidbClusters = intake.Keyed(in.Objects, func(t *manifest.TidbCluster) string { return intake.Key(t.Namespace, t.Name) })
	c.claims = intake.Keyed(in.Objects, func(o *corev1.PersistentVolumeClaim) string { return intake.Key(o.Namespace, o.Name) })
	for p := range in.Pods.All() {
		if c.applies[p.Shape.Index] {
			c.members[p.Pod] = c.membershipOf(p.Pod)
		}
	}
	return c
}

func (c *policies) rule() classes.Rule {
	return classes.Rule{Ask: c.ask, Bring: c.bring, Among: c.in.allShapesIf(func() bool { return len(c.tallies) > 0 })}
}

func (c *policies) of(d *classes.Draft) *membership {
	if !c.applies[d.Shape.Index] {
		return nil
	}
	return c.members[d.Pod().Pod]
}

func (c *policies) ask(x *sites.Index, d *classes.Draft) {
	m := c.of(d)
	if m == nil {
		return
	}
	if m.previous != "" && !c.in.IgnorePreferences {
		d.Prefer(x.Matching(named(m.previous)), returnWeight, "its previous node "+m.previous)
	}
	if m.reason == model.Accepted {
		return
	}
	tally, known := c.tallies[m.tallyName()]
	if !known {
		tally = x.NewTally(x.Scope(m.key, x.All))
		c.tallies[m.tallyName()], x.Problem.Tallies[tally].Sticky = tally, true
	}
	if left := x.Passing(d.Screens); m.settled && left.Len() == 1 && x.Problem.IsNode(slices.Collect(left.All())[0]) {
		return // its data is there, and nowhere else
	}
	d.Screen(x.KeyScreen(m.reason, m.key, "placement policy"))
	if !m.capped() {
		return
	}
	name, most := "store", (m.replicas+2)/3
	if m.reason == model.Quorum {
		name, most = "quorum", max(1, (m.replicas-1)/2)
	}
	text := fmt.Sprintf("the %s rule for %s (%d replicas) by %s", name, m.group, m.replicas, m.key)
	d.Guard(model.Guard{Reason: m.reason, Tally: tally, Self: m.counted, Limit: most, Text: text}, 0)
	if most > 1 && !c.in.IgnorePreferences {
		text := "the emptiest " + m.key + " for " + m.group
		d.Guard(model.Guard{Reason: model.Spread, Tally: tally, Self: m.counted, Limit: 1, Text: text}, plainWeight)
	}
}

func (c *policies) bring(_ *sites.Index, d *classes.Draft) {
	if m := c.of(d); m != nil && m.counted {
		if tally, known := c.tallies[m.tallyName()]; known {
			d.Join(tally)
		}
	}
}

// A Policy is what the placement policies make of one pod.
type Policy struct {
	Reason   model.Reason // Quorum, Store or Accepted
	Key      string
	Stable   bool
	Previous string // the node that it ran on; empty if none is recorded
}

// PoliciesAlone returns the placement policies as the only rules for the input's first candidate, were
// the given nodes the only ones that it could have.
func PoliciesAlone(in *Input, nodes []string) ([]classes.Rule, Policy) {
	c := newPolicies(in)
	offered := classes.Rule{Ask: func(x *sites.Index, d *classes.Draft) {
		among := match.Requirement{Key: match.NameField, Operator: match.In, Values: nodes}
		d.Screen(x.Screen(model.NodeAffinity, x.Matching(among), "is not offered the node"))
	}}
	m := value.Of(c.members[in.Pods.Candidates[0].Pod.Pod])
	return []classes.Rule{offered, c.rule()}, Policy{m.reason, m.key, m.stable, m.previous}
}
