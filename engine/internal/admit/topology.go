package admit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A persona is pods that look the same to every rule between pods.
type persona struct {
	personaKey
	candidate bool

	affinity  []podRule // required; they share one selector, for pods that match them all
	repulsion []podRule
	spread    []podRule
	wishes    []podRule // preferred affinity

	matches []int // selectors
	counts  []int // tallies; set once all are made
	counted bool
}

type personaKey struct {
	labelled
	rules       *rules
	terminating bool
}

// A podRule is one affinity term or spread constraint.
type podRule struct {
	selector int
	key      string
	weight   int // 0 if it is required
	spread   *corev1.TopologySpreadConstraint
}

// A repulsion is an anti-affinity term, whichever pods hold it.
type repulsion struct {
	podRule
	tally   int  // counts its holders; None until a pod to be placed is repelled by it
	foreign bool // some holder is not among the pods that it selects
}

type tallyKey struct {
	selector, scope int
	live            bool // terminating pods are left out
}

type scopeKey struct {
	key   string
	sites model.SetID
}

type topology struct {
	personas   recent[personaKey, persona]
	list       []*persona
	index      selectorIndex
	selectors  map[string]int
	repulsions map[podRule]*repulsion
	repelling  map[int][]*repulsion // by selector

	scopes     map[scopeKey]int
	tallies    map[tallyKey]int
	bySelector map[int][]tallyKey
	named      map[string]int // tallies whose members no selector picks
}

func newTopology() topology {
	return topology{
		selectors: map[string]int{}, repulsions: map[podRule]*repulsion{}, repelling: map[int][]*repulsion{},
		scopes: map[scopeKey]int{}, tallies: map[tallyKey]int{}, bySelector: map[int][]tallyKey{}, named: map[string]int{},
	}
}

func (t *topology) selector(s podSelector) int {
	key := s.key()
	id, known := t.selectors[key]
	if !known {
		id = t.index.add(s)
		t.selectors[key] = id
	}
	return id
}

// personaOf reads of a running pod only its required anti-affinity, which is all that binds others.
func (c *compiler) personaOf(p *pod, candidate bool) *persona {
	t, key := &c.topology, personaKey{labelled{p.namespace, p.labels}, p.spec.rules, p.terminating}
	who := t.personas.get(p.labels.serial, key)
	if who == nil {
		who = &persona{personaKey: key}
		t.personas.put(p.labels.serial, key, who)
		t.list = append(t.list, who)
		for _, term := range deref(key.rules.affinity.PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution {
			who.repulsion = append(who.repulsion, c.termRule(who, &term, 0))
		}
	}
	if candidate && !who.candidate {
		who.candidate = true
		c.referenceRules(key.rules)
		c.readPodRules(who)
	}
	return who
}

func (c *compiler) termRule(who *persona, term *corev1.PodAffinityTerm, weight int32) podRule {
	c.reference([]requirement{{Key: term.TopologyKey}})
	selector := podSelector{affinityTerm(term, who.namespace, who.labels.values)}
	return podRule{selector: c.topology.selector(selector), key: term.TopologyKey, weight: int(weight)}
}

func (c *compiler) readPodRules(who *persona) {
	attraction := deref(who.rules.affinity.PodAffinity)
	var together podSelector
	for _, term := range attraction.RequiredDuringSchedulingIgnoredDuringExecution {
		together = append(together, affinityTerm(&term, who.namespace, who.labels.values))
	}
	for _, term := range attraction.RequiredDuringSchedulingIgnoredDuringExecution {
		c.reference([]requirement{{Key: term.TopologyKey}})
		who.affinity = append(who.affinity, podRule{selector: c.topology.selector(together), key: term.TopologyKey})
	}
	for i := range who.rules.spread {
		s := &who.rules.spread[i]
		term := selectorTerm(s.LabelSelector, who.namespace)
		term.withOwnValues(s.MatchLabelKeys, opIn, who.labels.values)
		term.none = term.none || len(term.labels) == 0 // kube-scheduler counts no pod for an empty selector
		rule := podRule{key: s.TopologyKey, spread: s}
		if s.WhenUnsatisfiable == corev1.ScheduleAnyway {
			if rule.weight = plainWeight; c.options.IgnorePreferences {
				continue
			}
		}
		c.reference([]requirement{{Key: s.TopologyKey}})
		rule.selector = c.topology.selector(podSelector{term})
		who.spread = append(who.spread, rule)
	}
	if c.options.IgnorePreferences {
		return
	}
	for _, w := range attraction.PreferredDuringSchedulingIgnoredDuringExecution {
		who.wishes = append(who.wishes, c.termRule(who, &w.PodAffinityTerm, w.Weight))
	}
	for _, w := range deref(who.rules.affinity.PodAntiAffinity).PreferredDuringSchedulingIgnoredDuringExecution {
		who.repulsion = append(who.repulsion, c.termRule(who, &w.PodAffinityTerm, w.Weight))
	}
}

// matchPersonas finds the selectors that pick each persona, and who holds each anti-affinity term.
func (c *compiler) matchPersonas() {
	t := &c.topology
	labelsOf := map[string]map[string]string{}
	namespaceLabels := func(name string) map[string]string {
		if labelsOf[name] == nil {
			labelsOf[name] = overlaid(deref(c.namespaces[name]).Labels, map[string]string{corev1.LabelMetadataName: name})
		}
		return labelsOf[name]
	}
	for _, who := range t.list {
		who.matches = t.index.match(who.namespace, who.labels.values, namespaceLabels)
		for _, rule := range who.repulsion {
			r := t.repulsions[rule]
			if r == nil {
				r = &repulsion{podRule: rule, tally: model.None}
				t.repulsions[rule], t.repelling[rule.selector] = r, append(t.repelling[rule.selector], r)
			}
			r.foreign = r.foreign || !slices.Contains(who.matches, rule.selector)
		}
	}
}

func (c *compiler) scope(key string, sites model.Set) int {
	sites = c.both(sites, c.having(key))
	id, known := c.topology.scopes[scopeKey{key, sites.ID()}]
	if !known {
		id, c.problem.Scopes = len(c.problem.Scopes), append(c.problem.Scopes, model.Scope{Label: c.column(key).Label, Sites: sites})
		c.topology.scopes[scopeKey{key, sites.ID()}] = id
		if key == corev1.LabelHostname {
			for site := range c.sites.all.Without(c.having(key)).All() {
				c.Warn(warnMissingLabel, "node %s has no label %s, which rules between pods rely on", c.hosts[site].name, key)
			}
		}
	}
	return id
}

func (c *compiler) newTally(scope int) int {
	c.problem.Tallies = append(c.problem.Tallies, model.Tally{Scope: scope})
	return len(c.problem.Tallies) - 1
}

func (c *compiler) tally(key tallyKey) int {
	t := &c.topology
	id, known := t.tallies[key]
	if !known {
		id = c.newTally(key.scope)
		t.tallies[key], t.bySelector[key.selector] = id, append(t.bySelector[key.selector], key)
	}
	return id
}

func (c *compiler) namedTally(name, key string) int {
	id, known := c.topology.named[name]
	if !known {
		id = c.newTally(c.scope(key, c.sites.all))
		c.topology.named[name] = id
	}
	return id
}

func (c *compiler) guard(who *persona, kind model.Rule, rule podRule, sites model.Set, verb string) model.Guard {
	return model.Guard{
		Rule: kind, Tally: c.tally(tallyKey{rule.selector, c.scope(rule.key, sites), kind == model.Spread}),
		Self: slices.Contains(who.matches, rule.selector),
		Text: verb + " " + c.topology.index.selectors[rule.selector].String() + " by " + rule.key,
	}
}

func addGuard(p *model.Profile, g model.Guard, weight int) {
	if weight == 0 {
		p.Guards = append(p.Guards, g)
	} else {
		p.Preferences = append(p.Preferences, model.Preference{Guard: g, Weight: weight, Text: g.Text})
	}
}

// addPodRules gives a profile the guards of its own rules, and of other pods' anti-affinity to it.
func (c *compiler) addPodRules(p *model.Profile, who *persona, n *nodeRules) {
	var peers []int
	for _, rule := range who.affinity {
		peers = append(peers, c.tally(tallyKey{selector: rule.selector, scope: c.scope(rule.key, c.sites.all)}))
	}
	for _, rule := range slices.Concat(who.affinity, who.wishes) {
		g := c.guard(who, model.Affinity, rule, c.sites.all, "affinity with")
		if g.Peers = []int{g.Tally}; rule.weight == 0 {
			g.Peers = peers
			p.Screens = append(p.Screens, c.keyScreen(model.Affinity, rule.key, "pod affinity"))
		}
		addGuard(p, g, rule.weight)
	}
	for _, rule := range who.repulsion {
		addGuard(p, c.guard(who, model.AntiAffinity, rule, c.sites.all, "anti-affinity with"), rule.weight)
	}
	for _, r := range c.topology.repellers(who) {
		holds := slices.Contains(who.repulsion, r.podRule)
		if holds && !r.foreign {
			continue // its own term already keeps it from every holder
		}
		if r.tally == model.None {
			r.tally = c.newTally(c.scope(r.key, c.sites.all))
		}
		text := fmt.Sprintf("another pod's anti-affinity with %s by %s", c.topology.index.selectors[r.selector], r.key)
		addGuard(p, model.Guard{Rule: model.AntiAffinity, Tally: r.tally, Self: holds, Text: text}, r.weight)
	}
	c.addSpread(p, who, n)
}

// repellers returns the terms that select a persona. Their numbers follow the order of the input,
// so they are sorted by what they say.
func (t *topology) repellers(who *persona) []*repulsion {
	var all []*repulsion
	for _, selector := range who.matches {
		all = append(all, t.repelling[selector]...)
	}
	slices.SortFunc(all, func(a, b *repulsion) int {
		return cmp.Or(cmp.Compare(t.index.selectors[a.selector].key(), t.index.selectors[b.selector].key()), cmp.Compare(a.key, b.key), a.weight-b.weight)
	})
	return all
}

func (c *compiler) keyScreen(rule model.Rule, key, purpose string) *model.Screen {
	col := c.column(key)
	if col.needed[rule] == nil {
		col.needed[rule] = c.labelScreen(rule, requirement{Key: key, Operator: opExists}, "needs a node with the label "+key+" for its "+purpose)
	}
	return col.needed[rule]
}

func (c *compiler) addSpread(p *model.Profile, who *persona, n *nodeRules) {
	keyed := c.sites.all // kube-scheduler counts only nodes that have the keys of all required constraints
	for _, rule := range who.spread {
		if rule.weight == 0 {
			p.Screens = append(p.Screens, c.keyScreen(model.Spread, rule.key, "topology spread"))
			keyed = c.both(keyed, c.having(rule.key))
		}
	}
	for _, rule := range who.spread {
		sites := keyed
		if deref(rule.spread.NodeAffinityPolicy) != corev1.NodeInclusionPolicyIgnore {
			sites = c.both(sites, n.selected)
		}
		if deref(rule.spread.NodeTaintsPolicy) == corev1.NodeInclusionPolicyHonor {
			sites = c.both(sites, n.tolerated.sites)
		}
		g := c.guard(who, model.Spread, rule, sites, "topology spread of")
		g.Limit, g.MinDomains = int(rule.spread.MaxSkew), int(deref(rule.spread.MinDomains))
		addGuard(p, g, rule.weight)
	}
}

// countsOf returns the tallies that count a persona. All tallies must have been made.
func (c *compiler) countsOf(who *persona) []int {
	if who.counted {
		return who.counts
	}
	t := &c.topology
	for _, selector := range who.matches {
		for _, key := range t.bySelector[selector] {
			if !key.live || !who.terminating {
				who.counts = append(who.counts, t.tallies[key])
			}
		}
	}
	for _, rule := range who.repulsion {
		if id := t.repulsions[rule].tally; id != model.None && rule.weight == 0 {
			who.counts = append(who.counts, id)
		}
	}
	slices.Sort(who.counts)
	who.counts, who.counted = slices.Clip(slices.Compact(who.counts)), true
	return who.counts
}

// wishTallies returns the tallies of a persona's preferred anti-affinity. They count only planned
// pods, since one that runs has had its wish or gone without.
func (c *compiler) wishTallies(who *persona) []int {
	var tallies []int
	for _, rule := range who.repulsion {
		if id := c.topology.repulsions[rule].tally; id != model.None && rule.weight > 0 {
			tallies = append(tallies, id)
		}
	}
	return tallies
}
