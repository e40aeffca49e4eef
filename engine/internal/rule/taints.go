package rule

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// taints keeps pods off sites whose taints they do not tolerate.
type taints struct {
	borne         []taintedSites
	byRules       map[*corev1.PodSpec]*tolerated
	byTolerations map[string]*tolerated
}

type taintedSites struct {
	taint  corev1.Taint
	screen *model.Screen
}

type tolerated struct {
	screens []*model.Screen
	sites   model.Set
	gladly  model.Set // those without a PreferNoSchedule taint that it does not tolerate

	unreachable bool // it tolerates the taint of a node that has failed
}

func newTaints() *taints {
	return &taints{byRules: map[*corev1.PodSpec]*tolerated{}, byTolerations: map[string]*tolerated{}}
}

func (t *taints) rule(in *Input) classes.Rule {
	return classes.Rule{
		Prepare: func(x *sites.Index, _ int) { t.findBearers(x) },
		Ask: func(x *sites.Index, d *classes.Draft) {
			tolerated := t.of(x, d.Shape)
			d.Screen(tolerated.screens...)
			if !in.IgnorePreferences && tolerated.gladly.ID() != x.All.ID() {
				d.Prefer(tolerated.gladly, plainWeight, "a node without a PreferNoSchedule taint")
			}
		},
		DaemonSites: func(x *sites.Index, d *workload.Daemon) model.Set { return t.of(x, d.Shape).sites },
	}
}

func (t *taints) findBearers(x *sites.Index) {
	bearers := map[corev1.Taint]model.Set{}
	bear := func(taints []corev1.Taint, site int) {
		for _, taint := range taints {
			taint.TimeAdded = nil
			if bearers[taint] == nil {
				bearers[taint] = model.NewSet(len(x.Problem.Sites))
			}
			bearers[taint].Add(site)
		}
	}
	for site, h := range x.Hosts {
		bear(h.Taints, site)
	}
	for i := range x.Offers {
		bear(x.Offers[i].Pool.Taints, len(x.Hosts)+i)
	}
	byText := func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) }
	for _, taint := range slices.SortedFunc(maps.Keys(bearers), byText) {
		t.borne = append(t.borne, taintedSites{taint, x.Screen(model.Taint, x.All.Without(bearers[taint]), taintText(taint))})
	}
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

func (t *taints) of(x *sites.Index, s *workload.Shape) *tolerated {
	if known := t.byRules[s.Rules]; known != nil {
		return known
	}
	tolerations := s.Rules.Tolerations
	if s.Runtime != nil && s.Runtime.Scheduling != nil {
		tolerations = slices.Concat(tolerations, s.Runtime.Scheduling.Tolerations)
	}
	var spelling fingerprint.Print
	for i := range tolerations {
		spelling.Message(&tolerations[i])
	}
	key := string(spelling.Bytes)
	if t.byTolerations[key] == nil {
		t.byTolerations[key] = t.tolerate(x, tolerations)
	}
	t.byRules[s.Rules] = t.byTolerations[key]
	return t.byTolerations[key]
}

func (t *taints) tolerate(x *sites.Index, tolerations []corev1.Toleration) *tolerated {
	var hard, soft []*model.Screen
	bears := func(taint corev1.Taint) bool {
		return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return tolerates(&t, &taint) })
	}
	for _, tainted := range t.borne {
		switch {
		case bears(tainted.taint):
		case tainted.taint.Effect == corev1.TaintEffectPreferNoSchedule:
			soft = append(soft, tainted.screen)
		default:
			hard = append(hard, tainted.screen)
		}
	}
	return &tolerated{screens: hard, sites: x.Passing(hard), gladly: x.Passing(soft), unreachable: bears(hosts.Unreachable)}
}
