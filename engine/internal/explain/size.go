package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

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
		return fmt.Sprintf("%s (%s%s)", model.SpellRoom(e.Resources[r], best.Room[r]), cmp.Or(best.Name, "a type without a name"), note)
	}
	among := ""
	if slices.ContainsFunc(e.poolSites, func(sites model.Set) bool { return !sites.Within(c.Sites) }) {
		among = " that it may use"
	}
	if most(model.Pods, offers).Room[model.Pods] == 0 {
		return Verdict{model.Resources, "no instance type" + among + " has room for a pod beside its DaemonSets", stageSize}
	}
	for r := len(c.Request) - 1; r >= 0; r-- {
		if name := e.Resources[r]; c.Request[r] > 0 &&
			!slices.ContainsFunc(offers, func(site int) bool { return e.Sites[site].Allocatable[r] > 0 }) {
			return Verdict{resourceReason(name), fmt.Sprintf("needs %s, which no instance type%s has", model.SpellNeed(name, c.Request[r]),
				among), stageNoSuchResource}
		}
	}
	for r, need := range c.Request {
		if name, best := e.Resources[r], most(r, offers); best.Room[r] < need {
			return Verdict{resourceReason(name),
				fmt.Sprintf("needs %s; the most on offer%s is %s", model.SpellNeed(name, need), among, offered(r, best)), stageSize}
		}
	}
	var met []string
	for r, need := range c.Request {
		name := e.Resources[r]
		enough := slices.DeleteFunc(slices.Clone(offers), func(site int) bool { return e.Sites[site].Room[r] < need })
		if len(enough) == 0 {
			text := fmt.Sprintf("needs %s together with %s; with that, the most on offer%s is %s", model.SpellNeed(name, need),
				strings.Join(met, " and "), among, offered(r, most(r, offers)))
			return Verdict{resourceReason(name), text, stageSize}
		}
		if len(enough) < len(offers) {
			met = append(met, model.SpellNeed(name, need))
		}
		offers = enough
	}
	return Verdict{model.Resources, "fits no instance type", stageSize}
}

func (e *Explainer) nodeShortage(r constraint.Refusal, nodes []int) Verdict {
	name := e.Resources[r.Item]
	v := Verdict{Reason: resourceReason(name), stage: stageSize}
	switch {
	case !slices.ContainsFunc(nodes, func(site int) bool { return e.Sites[site].Allocatable[r.Item] > 0 }):
		v.Text, v.stage = fmt.Sprintf("needs %s, which no node that it may use has", model.SpellNeed(name, r.Got)), stageNoSuchResource
	case r.Item == model.Pods:
		v.Text = "the nodes that it may use run all the pods that they allow"
	default:
		v.Text = fmt.Sprintf("needs %s; the most left on a node that it may use is %s", model.SpellNeed(name, r.Got),
			model.SpellRoom(name, r.Limit))
	}
	return v
}
