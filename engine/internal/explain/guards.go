package explain

import (
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

func (e *Explainer) guardText(c *model.Class, r constraint.Refusal) string {
	g := r.Guard
	switch {
	case g.Cause != model.Accepted:
		return g.Text
	case r.Item == model.None:
		return "needs a node with the label " + e.Label(g.Tally).Key + " for its " + g.Text
	case g.Reason == model.Affinity:
		return "has " + g.Text + ", " + e.aboutPartners(c, g)
	case g.Reason == model.AntiAffinity && e.Occupied(g.Tally) == 0:
		return "is kept off by " + g.Text + ": a DaemonSet puts such a pod on every new machine"
	case g.Reason == model.AntiAffinity:
		return fmt.Sprintf("is kept off by %s: every domain with room for it has such a pod (%d do)", g.Text, e.Occupied(g.Tally))
	case g.Reason == model.Spread:
		return fmt.Sprintf("would break its %s (maxSkew %d): the domains with room for it hold %d or more, %s", g.Text, g.Limit, r.Got,
			e.aboutEmptiest(c, g))
	}
	return fmt.Sprintf("would break %s: the domains with room for it hold %d, and the cap is %d; it needs another domain", g.Text, r.Got,
		r.Limit+1)
}

// aboutPartners says what keeps a pod from the domains that have the pods it seeks.
func (e *Explainer) aboutPartners(c *model.Class, g *model.Guard) string {
	label, beside := e.Label(g.Tally), model.NewSet(len(e.Sites))
	domains := make([]bool, len(label.Values))
	for _, h := range e.Hosts {
		if h.Open && e.Count(g.Tally, h) > 0 {
			domains[label.Of[h.Site]] = true
			beside.Add(h.Site)
		}
	}
	if beside.Empty() {
		return "and no such pod runs or has a place"
	}
	if !label.PerHost {
		beside = model.SetOf(len(e.Sites), func(site int) bool { return label.Of[site] != model.None && domains[label.Of[site]] })
	}
	if found := e.screen(c.Profile, beside); found.refused {
		return "but where those pods are it " + found.Text
	}
	return "and there is no room for it beside those pods"
}

// aboutEmptiest names the domain that holds a spread constraint down, and why the pod cannot go there.
func (e *Explainer) aboutEmptiest(c *model.Class, g *model.Guard) string {
	if g.Floor {
		return "and a new machine would hold none"
	}
	scope := &e.Scopes[e.Tallies[g.Tally].Scope]
	var emptiest *constraint.Host
	domains := map[int32]bool{}
	for _, h := range e.Hosts {
		if (h.Open || h.Failed && !scope.DropsFailed) && scope.Sites.Has(h.Site) {
			domains[scope.Label.Of[h.Site]] = true
			if emptiest == nil || e.Count(g.Tally, h) < e.Count(g.Tally, emptiest) {
				emptiest = h
			}
		}
	}
	unused := slices.DeleteFunc(slices.Clone(g.Open), func(d int32) bool { return domains[d] })
	switch count := len(domains) + len(unused); {
	case count < g.MinDomains:
		return fmt.Sprintf("and minDomains is %d, but there are only %d", g.MinDomains, count)
	case len(unused) > 0:
		return fmt.Sprintf("and %s, where it can get no machine, has none", scope.Label.Values[unused[0]])
	case emptiest == nil:
		return "and no other domain takes it"
	}
	text := fmt.Sprintf("and %s has %d", scope.Label.Values[scope.Label.Of[emptiest.Site]], e.Count(g.Tally, emptiest))
	at := slices.IndexFunc(c.Screens, func(s *model.Screen) bool { return !s.Sites.Has(emptiest.Site) })
	switch {
	case e.allDown(scope, scope.Label.Of[emptiest.Site]):
		return text + ", and still counts although it is down; nodeTaintsPolicy: Honor leaves failed nodes out"
	case at < 0:
		return text + " but no place for it"
	case c.Screens[at].Reason == model.Taint:
		return text + ", but there it " + c.Screens[at].Text + "; nodeTaintsPolicy: Honor leaves tainted nodes out"
	}
	return text + ", but there it " + c.Screens[at].Text
}

// allDown reports whether a domain has only nodes that are down.
func (e *Explainer) allDown(scope *model.Scope, domain int32) bool {
	return !slices.ContainsFunc(e.Hosts, func(h *constraint.Host) bool {
		return h.Open && scope.Sites.Has(h.Site) && scope.Label.Of[h.Site] == domain && (!e.IsNode(h.ID) || !e.down(h.ID))
	})
}
