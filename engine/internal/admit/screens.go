package admit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// nodeRules are what a pod asks of a site's labels and taints.
type nodeRules struct {
	screens     []*model.Screen
	selected    model.Set // by node selector and required affinity
	tolerated   *tolerated
	preferences []model.Preference
}

type tolerated struct {
	screens []*model.Screen
	sites   model.Set
	gladly  model.Set // those without a PreferNoSchedule taint that it does not tolerate
}

type taintedSites struct {
	taint  corev1.Taint
	screen *model.Screen
}

// The weights of preferences that state none, beside the 1 to 100 of those that do.
const (
	plainWeight  = 50
	returnWeight = 1000 // for the node that a pod is nominated to, or ran on before
)

// screen returns the one screen with that rule, text and sites.
func (c *compiler) screen(rule model.Rule, sites model.Set, text string) *model.Screen {
	key := string(rune(rule)) + text
	for {
		s := c.sites.screens[key]
		if s == nil {
			s = &model.Screen{Rule: rule, Sites: c.sites.pool.Intern(sites), Text: text}
			c.sites.screens[key] = s
		}
		if slices.Equal(s.Sites, sites) {
			return s
		}
		key += "'"
	}
}

// refusal returns a screen that no site passes.
func (c *compiler) refusal(rule model.Rule, text string) *model.Screen {
	s := c.screen(rule, c.sites.none, text)
	s.Whole = true
	return s
}

func (c *compiler) labelScreen(rule model.Rule, r requirement, text string) *model.Screen {
	s := c.screen(rule, c.matching(r), text)
	s.Label = c.column(r.Key).Label
	return s
}

// indexScreens prepares the screens that follow from the sites alone.
func (c *compiler) indexScreens() {
	x := &c.sites
	x.screens, x.byRules, x.byTolerations = map[string]*model.Screen{}, map[*rules]*nodeRules{}, map[string]*tolerated{}
	bearers := map[corev1.Taint]model.Set{}
	bear := func(taints []corev1.Taint, site int) {
		for _, taint := range taints {
			if taint.TimeAdded = nil; bearers[taint] == nil {
				bearers[taint] = model.NewSet(len(c.problem.Sites))
			}
			bearers[taint].Add(site)
		}
	}
	for site, h := range c.hosts {
		bear(h.taints, site)
	}
	for i := range c.result.offers {
		bear(c.result.offers[i].pool.Taints, len(c.hosts)+i)
	}
	for _, taint := range slices.SortedFunc(maps.Keys(bearers), func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) }) {
		x.taints = append(x.taints, taintedSites{taint, c.screen(model.Taint, x.all.Without(bearers[taint]), taintText(taint))})
	}

	bar := func(rule model.Rule, text string, barred func(*host) bool) *model.Screen {
		if !slices.ContainsFunc(c.hosts, barred) {
			return nil
		}
		return c.screen(rule, model.SetOf(len(c.problem.Sites), func(site int) bool { return site >= len(c.hosts) || !barred(c.hosts[site]) }), text)
	}
	pressure := func(checked bool, condition corev1.NodeConditionType) *model.Screen {
		return bar(model.Pressure, "avoids nodes with the condition "+string(condition), func(h *host) bool { return checked && h.has(condition, corev1.ConditionTrue) })
	}
	x.memory = pressure(c.options.MemoryPressure, corev1.NodeMemoryPressure)
	x.general = slices.DeleteFunc([]*model.Screen{
		bar(model.Taint, "cannot use a node that is being deleted", func(h *host) bool { return h.deleting }),
		bar(model.Taint, "cannot use a node whose network is unavailable", func(h *host) bool {
			return h.has(corev1.NodeNetworkUnavailable, corev1.ConditionTrue) && !h.starting &&
				!hasTaint(h.taints, corev1.Taint{Key: corev1.TaintNodeNetworkUnavailable, Effect: corev1.TaintEffectNoSchedule})
		}),
		pressure(c.options.DiskPressure, corev1.NodeDiskPressure),
		pressure(c.options.PIDPressure, corev1.NodePIDPressure),
	}, func(s *model.Screen) bool { return s == nil })
}

func taintText(taint corev1.Taint) string {
	states := map[string]string{
		corev1.TaintNodeUnschedulable: " of a cordoned node", corev1.TaintNodeNotReady: " of a node that is not ready",
		corev1.TaintNodeUnreachable: " of an unreachable node",
	}
	return "does not tolerate the taint " + taint.ToString() + states[taint.Key]
}

func tolerates(t *corev1.Toleration, taint *corev1.Taint) bool {
	if t.Effect != "" && t.Effect != taint.Effect || t.Key != "" && t.Key != taint.Key {
		return false
	}
	switch t.Operator {
	case corev1.TolerationOpExists:
		return true
	case "", corev1.TolerationOpEqual:
		return t.Value == taint.Value
	}
	return false // Gt and Lt are behind a feature gate that is off by default
}

func (c *compiler) tolerate(key string, tolerations []corev1.Toleration) *tolerated {
	if known := c.sites.byTolerations[key]; known != nil {
		return known
	}
	t := &tolerated{sites: c.sites.all, gladly: c.sites.all}
	for _, tainted := range c.sites.taints {
		switch {
		case slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return tolerates(&t, &tainted.taint) }):
		case tainted.taint.Effect == corev1.TaintEffectPreferNoSchedule:
			t.gladly = t.gladly.And(tainted.screen.Sites)
		default:
			t.screens, t.sites = append(t.screens, tainted.screen), t.sites.And(tainted.screen.Sites)
		}
	}
	t.sites, t.gladly = c.sites.pool.Intern(t.sites), c.sites.pool.Intern(t.gladly)
	c.sites.byTolerations[key] = t
	return t
}

// nodeDemands returns what must all hold of a site's labels, and terms of which one must if there
// is a choice. Terms is nil if there is none.
func (c *compiler) nodeDemands(r *rules) (all []requirement, terms [][]requirement) {
	all = equalities(r.nodeSelector)
	if class := c.runtimes[r.runtimeClass]; class != nil && class.Scheduling != nil {
		all = append(all, equalities(class.Scheduling.NodeSelector)...)
	}
	if a := r.affinity.NodeAffinity; a != nil && a.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if terms = nodeTerms(a.RequiredDuringSchedulingIgnoredDuringExecution); len(terms) == 1 {
			return append(all, terms[0]...), nil
		}
		return all, append([][]requirement{}, terms...)
	}
	return all, nil
}

func (c *compiler) nodeRulesOf(r *rules) *nodeRules {
	if known := c.sites.byRules[r]; known != nil {
		return known
	}
	n := &nodeRules{selected: c.sites.all}
	all, terms := c.nodeDemands(r)
	for _, demand := range all {
		n.screens = append(n.screens, c.labelScreen(model.NodeAffinity, demand, "needs a node with "+demand.String()))
	}
	if terms != nil {
		n.screens = append(n.screens, c.screen(model.NodeAffinity, c.matchingAny(terms), "needs a node with "+describeAny(terms)))
	}
	for _, s := range n.screens {
		n.selected = c.both(n.selected, s.Sites)
	}
	key, tolerations := r.tolerationsKey, r.tolerations
	if class := c.runtimes[r.runtimeClass]; class != nil && class.Scheduling != nil {
		key, tolerations = key+class.Name, slices.Concat(tolerations, class.Scheduling.Tolerations)
	}
	n.tolerated = c.tolerate(key, tolerations)
	if !c.options.IgnorePreferences {
		n.preferences = c.nodePreferences(r, n.tolerated)
	}
	c.sites.byRules[r] = n
	return n
}

func (c *compiler) nodePreferences(r *rules, t *tolerated) []model.Preference {
	var preferences []model.Preference
	for _, preferred := range deref(r.affinity.NodeAffinity).PreferredDuringSchedulingIgnoredDuringExecution {
		if term := nodeTerm(preferred.Preference); term != nil {
			preferences = append(preferences, model.Preference{Sites: c.matchingAll(term), Weight: int(preferred.Weight), Text: "node affinity for " + describe(term)})
		}
	}
	if t.gladly.ID() != c.sites.all.ID() {
		preferences = append(preferences, model.Preference{Sites: t.gladly, Weight: plainWeight, Text: "a node without a PreferNoSchedule taint"})
	}
	return preferences
}

func describeAny(terms [][]requirement) string {
	if len(terms) == 0 {
		return "an empty node affinity term, which matches nothing"
	}
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = describe(term)
	}
	return strings.Join(texts, " or ")
}

// referenceRules notes the labels that a pod's rules read.
func (c *compiler) referenceRules(r *rules) {
	all, terms := c.nodeDemands(r)
	c.reference(slices.Concat(all, slices.Concat(terms...)))
	for _, preferred := range deref(r.affinity.NodeAffinity).PreferredDuringSchedulingIgnoredDuringExecution {
		c.reference(nodeTerm(preferred.Preference))
	}
}
