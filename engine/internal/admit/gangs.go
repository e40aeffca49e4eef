package admit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A gang is a group of pods that starts only if enough of it can.
type gang struct {
	name    string
	minimum int
	roles   map[string]int32 // the minimum of each role
	rule    model.Rule       // why none of its pods can be placed, if that is so
	refusal string
	missing bool // its object is not in the input

	present map[string]int // members that run or have succeeded, by role; "" counts all
	id      int            // in the problem; None until it is needed there
	quotas  map[string]int // by role
	budgets map[string]int
}

type gangIndex map[string]*gang

// A gangSeat is a pod's place in its gang.
type gangSeat struct {
	gang int
	of   *gang
	role string // only if that has a minimum
}

// gangOf returns nil for a pod that is in no gang.
func (c *compiler) gangOf(p *pod) *gang {
	annotations, labels := p.meta.annotations, p.labels.values
	group := func(apiGroup, name string) *gang {
		return c.gang("PodGroup "+p.namespace+"/"+name, apiGroup, func(g *gang) {
			switch object := c.podGroups[apiGroup+"/"+p.namespace+"/"+name]; {
			case object == nil:
				c.missingGang(g, apiGroup == manifest.KubernetesGroup)
			case object.Unsupported != "":
				g.rule, g.refusal = model.Unsupported, "is in "+g.name+", whose "+object.Unsupported+" is not modelled"
			default:
				g.minimum, g.roles = int(object.MinMember), object.MinTaskMember
			}
		})
	}
	if name := annotations[volcanoGroup]; name != "" {
		return group(manifest.VolcanoGroup, name)
	}
	if name := p.labels.podGroup; name != "" {
		return group(manifest.SchedulerPluginsGroup, name)
	}
	if name := p.spec.rules.podGroup; name != "" {
		return group(manifest.KubernetesGroup, name)
	}
	if len(annotations) == 0 {
		return nil
	}
	if name := labels["kueue.x-k8s.io/pod-group-name"]; name != "" {
		g := c.gang("pod group "+p.namespace+"/"+name, "kueue", func(*gang) {})
		total, _ := strconv.Atoi(annotations[kueueTotalCount])
		g.minimum = max(g.minimum, total)
		return g
	}
	if ref := annotations[manifest.WorkloadRefAnnotation]; ref != "" {
		name, rest, _ := strings.Cut(ref, "/")
		podGroup, _, _ := strings.Cut(rest, "/")
		return c.gang("Workload "+p.namespace+"/"+strings.TrimSuffix(ref, "/"), "", func(g *gang) {
			if w := c.workloads[p.namespace+"/"+name]; w != nil {
				g.minimum = int(w.MinCounts[podGroup])
			} else {
				c.missingGang(g, true)
			}
		})
	}
	if least, _ := strconv.Atoi(annotations[volcanoMinMember]); least > 1 && p.meta.ownerName != "" {
		g := c.gang("the group of "+p.meta.ownerKind+" "+p.namespace+"/"+p.meta.ownerName, "", func(*gang) {})
		g.minimum = max(g.minimum, least)
		return g
	}
	return nil
}

func (c *compiler) gang(name, system string, fill func(*gang)) *gang {
	g := c.gangs[name+" "+system]
	if g == nil {
		g = &gang{name: name, present: map[string]int{}, id: model.None, quotas: map[string]int{}, budgets: map[string]int{}}
		c.gangs[name+" "+system] = g
		fill(g)
	}
	return g
}

func (c *compiler) missingGang(g *gang, podsWait bool) {
	if podsWait {
		g.rule, g.refusal = model.Ganged, "waits for "+g.name+", which is not in the input"
	}
	g.missing = true
}

func (g *gang) roleOf(p *pod) string {
	if role := cmp.Or(p.meta.annotations[volcanoRole], p.labels.values[volcanoRole]); g.roles[role] > 0 {
		return role
	}
	return ""
}

// least returns the minimum of a role, or with "" of the whole gang.
func (g *gang) least(role string) int {
	if role == "" {
		return g.minimum
	}
	return int(g.roles[role])
}

// parts returns "" for the whole gang, and then its roles.
func (g *gang) parts() []string { return append([]string{""}, slices.Sorted(maps.Keys(g.roles))...) }

func (g *gang) short() bool {
	return slices.ContainsFunc(g.parts(), func(role string) bool { return g.present[role] < g.least(role) })
}

// readGangs counts the members that need no place.
func (c *compiler) readGangs() {
	c.gangs = gangIndex{}
	for i := range c.candidates {
		c.gangOf(c.candidates[i].pod)
	}
	if len(c.gangs) == 0 && !c.options.Preempt {
		return
	}
	for _, p := range c.pods {
		g := c.gangOf(p)
		if g != nil && (p.succeeded || p.node != "" && !p.failed && !p.terminating && !deref(c.hostByName[p.node]).drained) {
			if g.present[""]++; g.roleOf(p) != "" {
				g.present[g.roleOf(p)]++
			}
		}
	}
}

func (c *compiler) gangSeatOf(p *pod) gangSeat {
	var g *gang
	if len(c.gangs) > 0 {
		g = c.gangOf(p)
	}
	if g != nil && g.missing {
		c.Warn(warnMissingObject, "%s is not in the input, so its minimum is unknown", g.name)
	}
	if g == nil || g.refusal == "" && !g.short() {
		return gangSeat{gang: model.None}
	}
	if g.id == model.None && g.refusal == "" {
		built := model.Gang{Name: g.name, Minimum: g.minimum, Running: g.present[""]}
		for _, role := range g.parts() {
			g.quotas[role] = len(c.problem.Quotas)
			built.Quotas, built.Roles = append(built.Quotas, len(c.problem.Quotas)), append(built.Roles, role)
			c.problem.Quotas = append(c.problem.Quotas, max(0, g.least(role)-g.present[role]))
		}
		g.id, c.problem.Gangs = len(c.problem.Gangs), append(c.problem.Gangs, built)
	}
	return gangSeat{gang: g.id, of: g, role: g.roleOf(p)}
}

func (c *compiler) addGang(p *model.Profile, seat gangSeat) {
	switch g := seat.of; {
	case g == nil:
	case g.refusal != "":
		p.Screens = append(p.Screens, c.refusal(g.rule, g.refusal))
	case seat.role != "":
		p.Quotas = []int{g.quotas[""], g.quotas[seat.role]}
	default:
		p.Quotas = []int{g.quotas[""]}
	}
}

// gangBudgets returns the budgets that keep preemption from taking a pod's gang below its minimum.
func (c *compiler) gangBudgets(p *pod) []int {
	g := c.gangOf(p)
	if g == nil || p.terminating {
		return nil
	}
	var ids []int
	for _, role := range slices.Compact([]string{"", g.roleOf(p)}) {
		id, known := g.budgets[role]
		if !known {
			budget := model.Budget{Name: g.name, Hard: true}
			if !g.short() {
				budget.Allowed = g.present[role] - g.least(role)
			}
			id, c.problem.Budgets = len(c.problem.Budgets), append(c.problem.Budgets, budget)
			g.budgets[role] = id
		}
		ids = append(ids, id)
	}
	return ids
}
