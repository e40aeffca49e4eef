package rule

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// nodeAffinity is what pods ask of a site's labels: by node selector, node affinity and RuntimeClass.
type nodeAffinity struct {
	byRules map[*corev1.PodSpec]*nodeDemands
}

type nodeDemands struct {
	all       []match.Requirement
	terms     [][]match.Requirement // one must hold; nil if there is no choice
	preferred []corev1.PreferredSchedulingTerm

	// These are worked out when first needed.
	sites       model.Set
	screens     []*model.Screen
	preferences []model.Preference
}

func newNodeAffinity(in *Input) *nodeAffinity {
	n := &nodeAffinity{byRules: map[*corev1.PodSpec]*nodeDemands{}}
	for _, s := range in.Pods.Unsettled() {
		if !s.Placed && !s.Daemonic || n.byRules[s.Rules] != nil {
			continue
		}
		demands := readNodeDemands(s)
		in.Asked.Note(slices.Concat(demands.all, slices.Concat(demands.terms...))...)
		for _, preferred := range demands.preferred {
			in.Asked.Note(match.NodeTerm(preferred.Preference)...)
		}
		if in.IgnorePreferences {
			demands.preferred = nil
		}
		n.byRules[s.Rules] = demands
	}
	return n
}

func readNodeDemands(s *workload.Shape) *nodeDemands {
	affinity := value.Of(value.Of(s.Rules.Affinity).NodeAffinity)
	d := &nodeDemands{all: match.Equalities(s.Rules.NodeSelector), preferred: affinity.PreferredDuringSchedulingIgnoredDuringExecution}
	if s.Runtime != nil && s.Runtime.Scheduling != nil {
		// The pod must come out the same whether or not admission has merged the class's selector into its own.
		d.all = append(d.all, match.Equalities(s.Runtime.Scheduling.NodeSelector)...)
		slices.SortStableFunc(d.all, func(a, b match.Requirement) int { return strings.Compare(a.Key, b.Key) })
		d.all = slices.CompactFunc(d.all, func(a, b match.Requirement) bool { return a.Key == b.Key && slices.Equal(a.Values, b.Values) })
	}
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		if terms := match.NodeTerms(required); len(terms) == 1 {
			d.all = append(d.all, terms[0]...)
		} else {
			d.terms = append([][]match.Requirement{}, terms...)
		}
	}
	return d
}

func (n *nodeAffinity) rule() classes.Rule {
	return classes.Rule{
		Ask: func(x *sites.Index, d *classes.Draft) {
			demands := n.of(x, d.Shape)
			d.Screen(demands.screens...)
			d.Preferences = append(d.Preferences, demands.preferences...)
		},
		DaemonSites: func(x *sites.Index, d *workload.Daemon) model.Set { return n.of(x, d.Shape).sites },
	}
}

func (n *nodeAffinity) of(x *sites.Index, s *workload.Shape) *nodeDemands {
	d := n.byRules[s.Rules]
	if d.sites != nil {
		return d
	}
	for _, demand := range d.all {
		d.screens = append(d.screens, x.LabelScreen(model.NodeAffinity, demand, "needs a node with "+demand.String()))
	}
	if d.terms != nil {
		d.screens = append(d.screens, x.Screen(model.NodeAffinity, x.MatchingAny(d.terms), "needs a node with "+match.DescribeAny(d.terms)))
	}
	d.sites = x.Passing(d.screens)
	for _, preferred := range d.preferred {
		if term := match.NodeTerm(preferred.Preference); term != nil {
			text := "node affinity for " + match.Describe(term)
			d.preferences = append(d.preferences, model.Preference{Sites: x.MatchingAll(term), Weight: int(preferred.Weight), Text: text})
		}
	}
	return d
}
