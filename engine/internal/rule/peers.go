package rule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// peers knows which pods each selector picks, and has them counted. The rules between pods share it.
type peers struct {
	in              *Input
	index           match.Index
	selectors       map[string]int
	matches         map[*workload.Shape][]int
	namespaceLabels func(name string) map[string]string
	tallies         map[tallyKey]int
	bySelector      map[int][]tallyKey
}

// A term is one affinity term or spread constraint.
type term struct {
	selector int
	key      string
	weight   int // 0 if it is required

	dropsFailed bool // see model.Scope
}

type tallyKey struct {
	selector, scope int
	live            bool // terminating pods are left out
}

func newPeers(in *Input) *peers {
	namespaces, labelsOf := intake.Keyed(in.Objects, (*corev1.Namespace).GetName), map[string]map[string]string{}
	return &peers{
		in: in, selectors: map[string]int{}, matches: map[*workload.Shape][]int{}, tallies: map[tallyKey]int{}, bySelector: map[int][]tallyKey{},
		namespaceLabels: func(name string) map[string]string {
			if labelsOf[name] == nil {
				labelsOf[name] = value.Overlaid(value.Of(namespaces[name]).Labels, map[string]string{corev1.LabelMetadataName: name})
			}
			return labelsOf[name]
		},
	}
}

var byLabel = &workload.ShapeIndex[[2]string]{Keys: func(s *workload.Shape) (labels [][2]string) {
	for key, value := range s.Labels.Values {
		labels = append(labels, [2]string{key, value})
	}
	return labels
}}

// counted returns the shapes that the selector of some tally may pick.
func (p *peers) counted() (shapes []*workload.Shape) {
	seen := map[[2]string]bool{}
	for selector := range p.bySelector {
		labels, narrowed := p.index.FiledUnder(selector)
		if !narrowed {
			return p.in.Pods.Shapes
		}
		for _, label := range labels {
			if !seen[label] {
				seen[label], shapes = true, append(shapes, byLabel.Find(p.in.Pods, label)...)
			}
		}
	}
	return shapes
}

// rule has each pod join the tallies that select it.
func (p *peers) rule() classes.Rule {
	return classes.Rule{Among: p.counted, Bring: func(_ *sites.Index, d *classes.Draft) {
		for _, selector := range p.selecting(d.Shape) {
			for _, key := range p.bySelector[selector] {
				if !key.live || !d.Shape.Terminating {
					d.Join(p.tallies[key])
				}
			}
		}
	}}
}

func (p *peers) term(selector match.PodSelector, key string, weight int) term {
	p.in.Asked.Note(match.Requirement{Key: key})
	text := selector.Key()
	if _, known := p.selectors[text]; !known {
		p.selectors[text] = p.index.Add(selector)
	}
	return term{selector: p.selectors[text], key: key, weight: weight}
}

func (p *peers) affinityTerm(s *workload.Shape, t *corev1.PodAffinityTerm, weight int32) term {
	return p.term(match.PodSelector{match.AffinityTerm(t, s.Namespace, s.Labels.Values)}, t.TopologyKey, int(weight))
}

// preferred returns a shape's preferred terms, if they are of any use.
func (p *peers) preferred(s *workload.Shape, given []corev1.WeightedPodAffinityTerm) (terms []term) {
	for i := 0; i < len(given) && s.Placed && !p.in.IgnorePreferences; i++ {
		terms = append(terms, p.affinityTerm(s, &given[i].PodAffinityTerm, given[i].Weight))
	}
	return terms
}

// selecting returns the selectors that pick a shape's pods. Every rule must have added its own by then.
func (p *peers) selecting(s *workload.Shape) []int {
	found, known := p.matches[s]
	if !known && p.index.Covers(s.Namespace) {
		found = p.index.Match(s.Namespace, s.Labels.Values, p.namespaceLabels)
		p.matches[s] = found
	}
	return found
}

// guard returns a guard on the pods that a term selects, counted on some sites.
func (p *peers) guard(x *sites.Index, s *workload.Shape, reason model.Reason, t term, on model.Set, verb string) model.Guard {
	key := tallyKey{t.selector, x.ScopeThat(t.key, on, t.dropsFailed), reason == model.Spread}
	if _, known := p.tallies[key]; !known {
		p.tallies[key], p.bySelector[t.selector] = x.NewTally(key.scope), append(p.bySelector[t.selector], key)
	}
	return model.Guard{Reason: reason, Tally: p.tallies[key], Self: slices.Contains(p.selecting(s), t.selector),
		Text: verb + " " + p.describe(t)}
}

func (p *peers) describe(t term) string {
	return p.index.Selector(t.selector).String() + " by " + t.key
}
