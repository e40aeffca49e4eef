// Package explain says why a pod has no place, in words.
//
// It asks package constraint, so it cannot disagree with the search. Each provisioner and node is
// taken as far through the rules as it will go, and the one that got furthest names the cause.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Verdict is a refusal in words, or with the zero Reason an acceptance.
type Verdict struct {
	Reason model.Reason
	Text   string
	stage  stage
}

// A stage is how near a place came to taking a pod.
type stage int

const (
	stageIdle stage = iota << 16 // which leaves room to add a rule's place
	stageLabels
	stageReach
	stageTaint
	stageNoSuchResource
	stageOnlyTaint
	stageSize
	stageNeed
	stageOtherPods
	stageSupply
	stageAccepted
)

// A NodeGroup is nodes that give one verdict.
type NodeGroup struct {
	Verdict
	Nodes []int
}

// A Diagnosis is every verdict on a pod, and the one that matters most.
type Diagnosis struct {
	Verdict
	Pools []Verdict // as in the problem
	Nodes []NodeGroup
}

// An Explainer diagnoses pods against one state, which it leaves as it finds it.
type Explainer struct {
	*constraint.State
	poolSites []model.Set
	nodeSites model.Set
	screened  map[screenKey]screening
	lists     map[listKey][]int
}

type screenKey struct {
	profile *model.Profile
	pool    int
}

type listKey struct {
	sites model.SetID
	pool  int
}

// New returns an Explainer.
func New(s *constraint.State) *Explainer {
	e := &Explainer{State: s, screened: map[screenKey]screening{}, lists: map[listKey][]int{}}
	e.nodeSites = model.SetOf(len(s.Sites), func(site int) bool { return s.IsNode(site) && s.Hosts[site].Open && !e.down(site) })
	for range s.Pools {
		e.poolSites = append(e.poolSites, model.NewSet(len(s.Sites)))
	}
	for site := len(s.Nodes); site < len(s.Sites); site++ {
		e.poolSites[s.Sites[site].Pool].Add(site)
	}
	return e
}

// Diagnose gives the verdicts on one more pod of a class. With launch false only nodes are asked.
func (e *Explainer) Diagnose(c *model.Class, launch bool) Diagnosis {
	if at := slices.IndexFunc(c.Screens, func(s *model.Screen) bool { return s.Whole }); at >= 0 {
		return Diagnosis{Verdict: Verdict{Reason: c.Screens[at].Reason, Text: c.Screens[at].Text}}
	}
	d := Diagnosis{Nodes: e.askNodes(c)}
	asked, pool := e.nodeSites, model.None
	for i := 0; launch && i < len(e.Pools); i++ {
		d.Pools, asked = append(d.Pools, e.askPool(c, i)), asked.Or(e.poolSites[i])
		if pool == model.None || e.nearer(c, i, pool, d.Pools) {
			pool = i
		}
	}
	var node *NodeGroup
	for i := range d.Nodes {
		if node == nil || d.Nodes[i].stage > node.stage {
			node = &d.Nodes[i]
		}
	}
	switch {
	case asked.Empty():
		d.Verdict = Verdict{Reason: model.NothingOffered, Text: "there is no node, and nothing may be launched"}
		if pool != model.None {
			d.Text += ": provisioner " + e.Pools[pool].Name + " " + e.Pools[pool].Idle
		} else if !launch {
			d.Text = "there is no node"
		}
	case pool != model.None && d.Pools[pool].stage > stageIdle && (node == nil || d.Pools[pool].stage >= node.stage):
		d.Verdict = d.Pools[pool]
		if other := slices.IndexFunc(d.Pools, func(v Verdict) bool { return v.stage == stageOnlyTaint }); other >= 0 && d.stage == stageSize {
			d.Text += "; provisioner " + e.Pools[other].Name + " has room, but it " + d.Pools[other].Text
		}
	default:
		d.Verdict = node.Verdict
		if node.Reason != model.Accepted {
			d.Text += e.aboutLaunching(launch, pool, d.Pools)
		}
	}
	if d.stage == stageLabels || d.stage == stageReach {
		// One provisioner's lack of a label is beside the point if all lack it.
		if all := e.screen(c.Profile, asked); all.refused {
			d.Verdict = all.Verdict
		}
	}
	if launch && d.Reason != model.Accepted {
		d.Text += e.aboutGaps(d.Text)
	}
	if d.Reason != model.Accepted && d.Reason != model.Spread {
		d.Text += e.aboutOutage(c)
	}
	return d
}

func (e *Explainer) down(node int) bool { return e.Nodes[node].Down || e.Hosts[node].Failed }

// aboutOutage names the failed nodes that the pod's labels and volumes would allow.
func (e *Explainer) aboutOutage(c *model.Class) string {
	var names []string
	for node := range e.Nodes {
		if e.down(node) && !slices.ContainsFunc(c.Screens, func(s *model.Screen) bool { return s.Reason != model.Taint && !s.Sites.Has(node) }) {
			names = append(names, e.Sites[node].Name)
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "; node " + names[0] + " is down"
	}
	return fmt.Sprintf("; %d nodes are down, such as %s", len(names), names[0])
}

// aboutGaps names the first provisioner that lacks a label, unless that has been said.
func (e *Explainer) aboutGaps(said string) string {
	at := slices.IndexFunc(e.Pools, func(p model.Pool) bool { return p.LacksLabel })
	if at < 0 || strings.Contains(said, e.Pools[at].Idle) {
		return ""
	}
	return "; provisioner " + e.Pools[at].Name + " " + e.Pools[at].Idle
}

// nearer reports whether one pool came nearer than another. Of two that are too small, the larger did.
func (e *Explainer) nearer(c *model.Class, a, b int, verdicts []Verdict) bool {
	if verdicts[a].stage != stageSize || verdicts[b].stage != stageSize {
		return verdicts[a].stage > verdicts[b].stage
	}
	return e.bestFit(c, a) > e.bestFit(c, b)
}

func (e *Explainer) bestFit(c *model.Class, pool int) float64 {
	best := 0.0
	for _, site := range e.offersOf(c.Sites, pool) {
		fit := 1.0
		for r, amount := range c.Request {
			if amount > 0 {
				fit = min(fit, float64(e.Sites[site].Room[r])/float64(amount))
			}
		}
		best = max(best, fit)
	}
	return best
}

func (e *Explainer) aboutLaunching(launch bool, pool int, verdicts []Verdict) string {
	switch {
	case !launch:
		return ""
	case pool == model.None:
		return "; nothing may be launched"
	case verdicts[pool].stage == stageIdle:
		return "; provisioner " + e.Pools[pool].Name + " " + e.Pools[pool].Idle
	}
	return "; no provisioner launches a machine that suits it"
}

// askNodes groups the nodes by verdict: those that accept, then the commonest refusal first.
func (e *Explainer) askNodes(c *model.Class) []NodeGroup {
	type cause struct {
		reason   model.Reason
		rule     int16
		item     int
		guard    *model.Guard
		screened bool
	}
	type group struct {
		cause
		nearest constraint.Refusal
		nodes   []int
		roomy   bool // one of them has room for the pod
	}
	var groups []*group
	v := e.Loosest(c.Profile)
	for site := range e.nodeSites.All() {
		h := e.Hosts[site]
		r := e.Check(c, v, h)
		key := cause{r.Reason, r.Rule, r.Item, r.Guard, r.Scope == constraint.ScopeScreens}
		if r.Guard != nil {
			key.item = min(r.Item, 0)
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.cause == key })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{cause: key, nearest: r})
		}
		g := groups[at]
		g.nodes, g.roomy = append(g.nodes, site), g.roomy || h.Free.Holds(c.Request)
		if r.Limit-r.Got > g.nearest.Limit-g.nearest.Got {
			g.nearest = r
		}
	}
	verdicts := make([]NodeGroup, len(groups))
	for i, g := range groups {
		verdicts[i].Nodes = g.nodes
		switch {
		case g.screened:
			verdicts[i].Verdict = screenVerdict(c.Screens[g.item], g.roomy)
		case g.nearest.Scope == constraint.ScopeRoom:
			verdicts[i].Verdict = e.nodeShortage(g.nearest, g.nodes)
		default:
			verdicts[i].Verdict = e.word(c, g.nodes[0], g.nearest)
		}
	}
	slices.SortStableFunc(verdicts, func(a, b NodeGroup) int {
		return cmp.Or(int(min(a.Reason, 1))-int(min(b.Reason, 1)), len(b.Nodes)-len(a.Nodes))
	})
	return verdicts
}
