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
		case s.Reason == model.Taint:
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
	v := Verdict{Reason: s.Reason, Text: s.Text, stage: stageLabels}
	switch {
	case s.Reason == model.Volume, s.Reason == model.Device:
		v.stage = stageReach
	case s.Reason == model.NodeAffinity:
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
	slices.Sort(values)
	if len(values) > most {
		values = append(values[:most-1], fmt.Sprintf("and %d more", len(values)-most+1))
	}
	if len(values) == 0 && label.Advice != "" {
		return "; nothing has the label " + label.Key + "; " + label.Advice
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
		return Verdict{Reason: model.NothingOffered, Text: idle}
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
		r, about := e.askOffer(c, site, byTwin)
		if !r.Refused() {
			return Verdict{Text: fmt.Sprintf("can launch %s for %.4g an hour", e.Sites[site].Describe(), e.Currency(e.Sites[site].Price)),
				stage: stageAccepted}
		}
		drawsLess := r.Scope == constraint.ScopeSupply && nearest.Scope == r.Scope && r.Item == nearest.Item && r.Got < nearest.Got
		if !nearest.Refused() || stageOf(r) > stageOf(nearest) || drawsLess {
			nearest, nearestSite = r, about
		}
	}
	if !nearest.Refused() {
		return e.tooBig(c, offers)
	}
	return e.word(c, nearestSite, nearest)
}

// askOffer puts supplies last: they are the cause only if the machine would otherwise do. The refusal is
// about the site, or about None if it is another machine that would suffer.
func (e *Explainer) askOffer(c *model.Class, site int, byTwin map[int]constraint.Refusal) (_ constraint.Refusal, about int) {
	twin, supply := e.Sites[site].Twin, e.Launchable(site)
	r, known := byTwin[twin]
	if known && r.Refused() {
		return r, site
	}
	if known && supply.Refused() {
		return supply, site
	}
	mark, v := e.Mark(), e.Loosest(c.Profile)
	defer e.Rollback(mark)
	h := e.Launch(site)
	r = e.Check(c, v, h)
	switch {
	case r.SameOnTwins():
		byTwin[twin] = r
	case r.Refused() && r.Scope != constraint.ScopeMachine:
	case supply.Refused():
		byTwin[twin], r = constraint.Refusal{}, supply
	}
	if r.Refused() {
		return r, site
	}
	e.Add(h, c, v, 1)
	switch {
	case e.Undisturbed(mark):
		return r, site
	case e.Ordered(mark):
		return e.Unsound(mark), model.None
	}
	return constraint.Refusal{Reason: model.Spread}, model.None
}
