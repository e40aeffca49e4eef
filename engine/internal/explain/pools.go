package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A screening is what a profile's screens make of some sites.
type screening struct {
	Verdict
	refused bool
	before  model.Set // the sites that came as far as the screen that refused
}

func (e *Explainer) screen(p *model.Profile, sites model.Set) screening {
	left := sites
	for i, s := range p.Screens {
		if s.Sites.Meets(left) {
			left = left.And(s.Sites)
			continue
		}
		result := screening{Verdict: screenVerdict(s, false), refused: true, before: left}
		switch {
		case s.Rule == model.Taint:
			result.Text += "; add a toleration"
		case s.Sites.Meets(sites): // each can be had, but not together
			rival := slices.IndexFunc(p.Screens[:i], func(other *model.Screen) bool { return !other.Sites.And(s.Sites).Meets(sites) })
			if rival >= 0 {
				result.Text += ", and also " + p.Screens[rival].Text + "; nothing has both"
			} else {
				result.Text += ", which nothing that meets its other needs has"
			}
		case s.Label != nil && !s.Label.PerHost:
			result.Text += valuesOn(s.Label, sites)
		case s.Label != nil:
			result.Text += "; there is no such node"
		}
		return result
	}
	return screening{}
}

func screenVerdict(s *model.Screen, roomy bool) Verdict {
	v := Verdict{Rule: s.Rule, Text: s.Text, stage: stageLabels}
	switch {
	case s.Rule == model.Volume:
		v.stage = stageReach
	case s.Rule == model.NodeAffinity:
	case roomy:
		v.stage = stageOnlyTaint
	default:
		v.stage = stageTaint
	}
	return v
}

// valuesOn says what there is instead of the value that was asked for.
func valuesOn(label *model.Label, sites model.Set) string {
	const most = 6
	seen := make([]bool, len(label.Values))
	var values []string
	for site := range sites.All() {
		if id := label.Of[site]; id != model.None && !seen[id] {
			seen[id], values = true, append(values, label.Values[id])
		}
	}
	if slices.Sort(values); len(values) > most {
		values = append(values[:most-1], fmt.Sprintf("and %d more", len(values)-most+1))
	}
	if len(values) == 0 {
		return "; nothing has the label " + label.Key
	}
	return "; the values to be had are " + strings.Join(values, ", ")
}

// offersOf returns a pool's offers among some sites, cheapest first.
func (e *Explainer) offersOf(sites model.Set, pool int) []int {
	key := listKey{sites.ID(), pool}
	if e.lists[key] == nil {
		e.lists[key] = slices.Collect(e.poolSites[pool].And(sites).All())
	}
	return e.lists[key]
}

func (e *Explainer) askPool(c *model.Class, pool int) Verdict {
	if idle := e.Pools[pool].Idle; idle != "" {
		return Verdict{Rule: model.NothingOffered, Text: idle}
	}
	key := screenKey{c.Profile, pool}
	screened, known := e.screened[key]
	if !known {
		screened = e.screen(c.Profile, e.poolSites[pool])
		e.screened[key] = screened
	}
	if screened.refused {
		for site := range screened.before.All() {
			if screened.stage != stageTaint {
				break
			}
			if e.Sites[site].Room.Holds(c.Request) {
				screened.stage = stageOnlyTaint
			}
		}
		return screened.Verdict
	}
	offers := e.offersOf(c.Sites, pool)
	var nearest constraint.Refusal
	nearestSite := model.None
	byTwin := map[int]constraint.Refusal{}
	for _, site := range offers {
		if !e.Sites[site].Room.Holds(c.Request) {
			continue
		}
		r := e.askOffer(c, site, byTwin)
		if !r.Refused() {
			return Verdict{Text: fmt.Sprintf("can launch %s for %.4g an hour", e.describe(site), e.Currency(e.Sites[site].Price)), stage: stageAccepted}
		}
		if nearestSite == model.None || stageOf(r) > stageOf(nearest) || r.Rule == model.Limit && r.Item == nearest.Item && r.Got < nearest.Got {
			nearest, nearestSite = r, site
		}
	}
	switch {
	case nearestSite == model.None:
		return e.tooBig(c, offers)
	case nearest.Rule == model.Limit || nearest.Rule == model.SoldOut || nearest.Rule == model.MinTypes:
		return e.supplyVerdict(nearest, nearestSite)
	}
	v := e.word(c, nearest)
	if nearest.Rule == model.HostPort {
		v.Text = fmt.Sprintf("needs host port %s, which a DaemonSet holds on every new machine", port(c.Ports[nearest.Item]))
	}
	return v
}

// askOffer puts limits and counts last: they are the cause only if the machine would otherwise do.
func (e *Explainer) askOffer(c *model.Class, site int, byTwin map[int]constraint.Refusal) constraint.Refusal {
	twin, supply := e.Sites[site].Twin, e.Launchable(site)
	r, known := byTwin[twin]
	if known && r.Refused() {
		return r
	}
	if known && supply.Refused() {
		return supply
	}
	mark, v := e.Mark(), e.Loosest(c.Profile)
	defer e.Rollback(mark)
	h := e.Launch(site)
	switch r = e.Check(c, v, h); {
	case r.Guard != nil || r.Rule == model.HostPort:
		byTwin[twin] = r
		return r
	case r.Refused() && r.Rule != model.MinTypes:
		return r
	case supply.Refused():
		byTwin[twin] = constraint.Refusal{}
		return supply
	case r.Refused():
		return r
	}
	if e.Add(h, c, v, 1); !e.Undisturbed(mark) {
		r = constraint.Refusal{Rule: model.Spread}
		if e.Ordered(mark) {
			r = constraint.Refusal{Rule: model.MinTypes, Item: model.None}
		}
	}
	return r
}

func (e *Explainer) describe(site int) string {
	offer := &e.Sites[site]
	return fmt.Sprintf("%s (%s, %s)", offer.Name, offer.CapacityType, offer.Zone)
}

func (e *Explainer) supplyVerdict(r constraint.Refusal, site int) Verdict {
	pool := &e.Pools[e.Sites[site].Pool]
	v := Verdict{Rule: r.Rule, stage: stageOf(r)}
	switch {
	case r.Rule == model.SoldOut && r.Limit == 0:
		v.Text = "every offering that would hold it is sold out; the cheapest is " + e.describe(site)
	case r.Rule == model.SoldOut:
		v.Text = fmt.Sprintf("every offering that would hold it is sold out; the cheapest, %s, had %d, which the plan takes", e.describe(site), r.Limit)
	case r.Rule == model.MinTypes && r.Item == model.None:
		v.Text = "one more machine would leave another too few instance types for its provisioner's minValues"
	case r.Rule == model.MinTypes && pool.MinValues[r.Item].Label.Key == "topology.kubernetes.io/zone":
		v.Text = "provisioner " + pool.Name + " has minValues on the zone, and a machine and its alternatives are all in one; remove it"
	case r.Rule == model.MinTypes:
		v.Text = fmt.Sprintf("provisioner %s asks for %d values of %s (minValues), and the types that would hold it, are in stock and are within its limits have %d; lower minValues or allow more types",
			pool.Name, r.Limit, pool.MinValues[r.Item].Label.Key, r.Got)
	default:
		name := pool.Limited[r.Item]
		v.Text = fmt.Sprintf("provisioner %s has %s left of its limit of %s, and the smallest machine that would hold it (%s) counts %s; raise the limit",
			pool.Name, amount(name, max(r.Limit, 0)), amountOf(name, pool.Limit[r.Item]), e.Sites[site].Name, amount(name, r.Got))
	}
	return v
}

// tooBig names the resource that no offer has enough of or, failing that, two that none has together.
func (e *Explainer) tooBig(c *model.Class, offers []int) Verdict {
	most := func(r int, offers []int) *model.Site {
		return &e.Sites[slices.MaxFunc(offers, func(a, b int) int { return int(max(-1, min(1, e.Sites[a].Room[r]-e.Sites[b].Room[r]))) })]
	}
	offered := func(r int, best *model.Site) string {
		note := ""
		if best.Room[r] < best.Allocatable[r] {
			note = ", after DaemonSets"
		}
		return fmt.Sprintf("%s (%s%s)", amount(e.Resources[r], best.Room[r]), best.Name, note)
	}
	among := ""
	if slices.ContainsFunc(e.poolSites, func(sites model.Set) bool { return !sites.Within(c.Sites) }) {
		among = " that it may use"
	}
	if most(model.Pods, offers).Room[model.Pods] == 0 {
		return Verdict{model.Resources, "no instance type" + among + " has room for a pod beside its DaemonSets", stageSize}
	}
	for r := len(c.Request) - 1; r >= 0; r-- {
		if name := e.Resources[r]; c.Request[r] > 0 && !slices.ContainsFunc(offers, func(site int) bool { return e.Sites[site].Allocatable[r] > 0 }) {
			return Verdict{resourceRule(name), fmt.Sprintf("needs %s, which no instance type%s has", amountOf(name, c.Request[r]), among), stageNoSuchResource}
		}
	}
	for r, need := range c.Request {
		if name, best := e.Resources[r], most(r, offers); best.Room[r] < need {
			return Verdict{resourceRule(name), fmt.Sprintf("needs %s; the most on offer%s is %s", amountOf(name, need), among, offered(r, best)), stageSize}
		}
	}
	var met []string
	for r, need := range c.Request {
		name := e.Resources[r]
		enough := slices.DeleteFunc(slices.Clone(offers), func(site int) bool { return e.Sites[site].Room[r] < need })
		if len(enough) == 0 {
			text := fmt.Sprintf("needs %s together with %s; with that, the most on offer%s is %s", amountOf(name, need), strings.Join(met, " and "), among, offered(r, most(r, offers)))
			return Verdict{resourceRule(name), text, stageSize}
		}
		if len(enough) < len(offers) {
			met = append(met, amountOf(name, need))
		}
		offers = enough
	}
	return Verdict{model.Resources, "fits no instance type", stageSize}
}
