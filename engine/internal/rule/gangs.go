package rule

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A gang is a group of pods that starts only if enough of it can.
type gang struct {
	name    string
	minimum int
	roles   map[string]int32 // the minimum of each role
	reason  model.Reason     // why none of its pods can be placed, if that is so
	refusal string
	missing bool // its object is not in the input

	present map[string]int // members that run or have succeeded, by role; "" counts all
	id      int            // in the problem; None until it is needed there
	quotas  map[string]int // by role
	budgets map[string]int
}

type gangIndex struct {
	in        *Input
	byName    map[string]*gang
	podGroups map[string]*manifest.PodGroup // by "API group/namespace/name"
	workloads map[string]*manifest.Workload
}

// gangs places a gang's minimum or none of it, and keeps a running gang from falling below that.
func gangs(in *Input) classes.Rule {
	c := &gangIndex{
		in: in, byName: map[string]*gang{},
		podGroups: intake.Keyed(in.Objects, func(g *manifest.PodGroup) string { return g.APIGroup + "/" + intake.Key(g.Namespace, g.Name) }),
		workloads: intake.Keyed(in.Objects, func(w *manifest.Workload) string { return intake.Key(w.Namespace, w.Name) }),
	}
	if !in.Pods.Disrupting && !slices.ContainsFunc(in.Pods.Unsettled(), func(s *workload.Shape) bool { return s.Placed && c.gangOf(s.Likeness) != nil }) {
		return classes.Rule{}
	}
	for _, s := range in.Pods.Shapes { // any member may state the minimum
		c.gangOf(s.Likeness)
	}
	if len(c.byName) == 0 {
		return classes.Rule{}
	}
	c.countPresent()
	return classes.Rule{Ask: c.ask, Budgets: c.budgets, Pin: c.pin}
}

// countPresent counts the members that need no place.
func (c *gangIndex) countPresent() {
	for _, p := range c.in.Objects.Pods() {
		if !p.Succeeded && (p.Node == "" || p.Failed || p.Terminating || c.in.Cluster.ByName[p.Node].Vacated()) {
			continue
		}
		like := workload.LikenessOf(p)
		if g := c.gangOf(like); g != nil {
			for _, role := range g.partsWith(like) {
				g.present[role]++
			}
		}
	}
}

func (c *gangIndex) ask(x *sites.Index, d *classes.Draft) {
	g := c.gangOf(d.Shape.Likeness)
	if g == nil || d.Role != workload.Pending && !c.in.Failing {
		return
	}
	if g.missing {
		x.Warn(intake.WarnMissingObject, "%s is not in the input, so its minimum is unknown", g.name)
	}
	if g.refusal != "" {
		d.Screen(x.Refusal(g.reason, g.refusal))
	} else if g.short() && d.Role == workload.Mover {
		d.Screen(x.Refusal(model.Ganged, "would not start again, since "+g.name+" is below its minimum"))
	} else if g.short() {
		d.Gang = g.number(x.Problem)
		for _, role := range g.partsWith(d.Shape.Likeness) {
			d.Quotas = append(d.Quotas, g.quotas[role])
		}
	}
}

// number adds the gang to the problem, once.
func (g *gang) number(p *model.Problem) int {
	if g.id == model.None {
		built := model.Gang{Name: g.name, Minimum: g.minimum, Running: g.present[""]}
		for _, role := range g.parts() {
			g.quotas[role] = len(p.Quotas)
			built.Quotas, built.Roles = append(built.Quotas, len(p.Quotas)), append(built.Roles, role)
			p.Quotas = append(p.Quotas, max(0, g.least(role)-g.present[role]))
		}
		g.id, p.Gangs = len(p.Gangs), append(p.Gangs, built)
	}
	return g.id
}

func (c *gangIndex) pin(p workload.Pod) model.Pin {
	if g := c.gangOf(p.Shape.Likeness); g != nil && g.short() {
		return model.Pin{Reason: model.KeepNoOtherPlace, Text: p.Key() + " would not start again, since " + g.name + " is below its minimum"}
	}
	return model.Pin{}
}

// partsWith returns "" for the whole gang, and then the pod's role if that has a minimum.
func (g *gang) partsWith(p workload.Likeness) []string {
	if role := cmp.Or(p.Meta.Annotations[volcanoRole], p.Labels.Values[volcanoRole]); role != "" && g.roles[role] > 0 {
		return []string{"", role}
	}
	return []string{""}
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

// budgets returns the budgets that keep preemption from taking a pod's gang below its minimum.
func (c *gangIndex) budgets(x *sites.Index, pod workload.Pod) []int {
	p := pod.Shape.Likeness
	g := c.gangOf(p)
	if g == nil || p.Terminating {
		return nil
	}
	var ids []int
	for _, role := range g.partsWith(p) {
		id, known := g.budgets[role]
		if !known {
			budget := model.Budget{Hard: true}
			if !g.short() {
				budget.Allowed = g.present[role] - g.least(role)
			}
			id = x.NewBudget(budget)
			g.budgets[role] = id
		}
		ids = append(ids, id)
	}
	return ids
}
