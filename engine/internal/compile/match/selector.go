package match

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A PodTerm selects pods by namespace and labels.
type PodTerm struct {
	none       bool // it selects no pod
	labels     []Requirement
	namespaces []string
	// byNamespaceLabels selects further namespaces; nil selects none, and empty all.
	byNamespaceLabels []Requirement
}

// A PodSelector selects the pods that match all its terms.
type PodSelector []PodTerm

// SelectorTerm selects in one namespace. A nil selector selects no pod.
func SelectorTerm(selector *metav1.LabelSelector, namespace string) PodTerm {
	if selector == nil {
		return PodTerm{none: true}
	}
	return PodTerm{labels: Selector(selector), namespaces: []string{namespace}}
}

// withOwnValues narrows a term by the pod's own values for some keys, as matchLabelKeys does.
func (t *PodTerm) withOwnValues(keys []string, operator string, own map[string]string) {
	for _, key := range keys {
		if value, ok := own[key]; ok {
			r := Requirement{Key: key, Operator: operator, Values: []string{value}}
			// The API server has merged these in already if the pod has been through it.
			if !slices.ContainsFunc(t.labels, func(other Requirement) bool { return other.String() == r.String() }) {
				t.labels = append(t.labels, r)
			}
		}
	}
}

// AffinityTerm returns what a term of a pod with the given labels selects.
func AffinityTerm(term *corev1.PodAffinityTerm, namespace string, own map[string]string) PodTerm {
	t := SelectorTerm(term.LabelSelector, namespace)
	t.withOwnValues(term.MatchLabelKeys, In, own)
	t.withOwnValues(term.MismatchLabelKeys, NotIn, own)
	if len(term.Namespaces) > 0 || term.NamespaceSelector != nil {
		t.namespaces = term.Namespaces
	}
	if term.NamespaceSelector != nil {
		t.byNamespaceLabels = append([]Requirement{}, Selector(term.NamespaceSelector)...)
	}
	return t
}

func (t *PodTerm) matches(namespace string, labels map[string]string, namespaceLabels func(string) map[string]string) bool {
	return !t.none && AllAllow(t.labels, labels) &&
		(slices.Contains(t.namespaces, namespace) || t.byNamespaceLabels != nil && AllAllow(t.byNamespaceLabels, namespaceLabels(namespace)))
}

// String names the pods by their labels.
func (s PodSelector) String() string {
	var texts []string
	for _, t := range s {
		switch {
		case t.none:
			return "no pod"
		case len(t.labels) > 0:
			texts = append(texts, Describe(t.labels))
		}
	}
	if len(texts) == 0 {
		return "any pod"
	}
	return strings.Join(texts, ",")
}

// Key is equal for selectors that are written alike.
func (s PodSelector) Key() string {
	var key strings.Builder
	for _, t := range s {
		key.WriteString(PodSelector{t}.String() + "\x00" + strings.Join(t.namespaces, ",") + "\x00")
		if t.byNamespaceLabels != nil {
			key.WriteString("+" + Describe(t.byNamespaceLabels))
		}
		key.WriteByte(0)
	}
	return key.String()
}

// An Index finds which of many selectors match a pod, without trying them all.
type Index struct {
	selectors  []PodSelector
	byLabel    map[[2]string][]int // each selector under the labels of one In requirement
	under      []*Requirement      // by selector: that one, or nil
	keys       []string            // of byLabel
	rest       []int
	namespaces map[string]bool
	anywhere   bool
}

// Add returns the number of the selector.
func (x *Index) Add(s PodSelector) int {
	id := len(x.selectors)
	x.selectors = append(x.selectors, s)
	if x.byLabel == nil {
		x.byLabel, x.namespaces = map[[2]string][]int{}, map[string]bool{}
	}
	for _, namespace := range s[0].namespaces {
		x.namespaces[namespace] = true
	}
	x.anywhere = x.anywhere || s[0].byNamespaceLabels != nil
	// File it under the requirement that the fewest others are filed under: many selectors share a
	// label such as the release's name.
	var best *Requirement
	for i, r := range s[0].labels {
		if r.Operator == In && len(r.Values) > 0 && (best == nil || x.filed(r) < x.filed(*best)) {
			best = &s[0].labels[i]
		}
	}
	switch x.under = append(x.under, best); {
	case best != nil:
		if !slices.Contains(x.keys, best.Key) {
			x.keys = append(x.keys, best.Key)
		}
		for _, value := range slices.Compact(slices.Sorted(slices.Values(best.Values))) {
			x.byLabel[[2]string{best.Key, value}] = append(x.byLabel[[2]string{best.Key, value}], id)
		}
	case !s[0].none:
		x.rest = append(x.rest, id)
	}
	return id
}

func (x *Index) filed(r Requirement) int {
	return len(x.byLabel[[2]string{r.Key, r.Values[0]}])
}

// FiledUnder returns labels of which a pod must have one for a selector to match it, if there are such.
func (x *Index) FiledUnder(id int) (labels [][2]string, narrowed bool) {
	if x.under[id] == nil {
		return nil, x.selectors[id][0].none
	}
	for _, value := range x.under[id].Values {
		labels = append(labels, [2]string{x.under[id].Key, value})
	}
	return labels, true
}

// Covers reports whether any selector could match a pod of the namespace.
func (x *Index) Covers(namespace string) bool { return x.anywhere || x.namespaces[namespace] }

// Match returns the selectors that match, in order.
func (x *Index) Match(namespace string, labels map[string]string, namespaceLabels func(string) map[string]string) []int {
	var found []int
	try := func(ids []int) {
		for _, id := range ids {
			if !slices.ContainsFunc(x.selectors[id], func(t PodTerm) bool { return !t.matches(namespace, labels, namespaceLabels) }) {
				found = append(found, id)
			}
		}
	}
	if !x.Covers(namespace) {
		return nil
	}
	try(x.rest)
	if len(x.keys) <= len(labels) {
		for _, key := range x.keys {
			if value, ok := labels[key]; ok {
				try(x.byLabel[[2]string{key, value}])
			}
		}
	} else {
		for key, value := range labels {
			try(x.byLabel[[2]string{key, value}])
		}
	}
	slices.Sort(found)
	return found
}

// SpreadTerm returns the pods that a spread constraint of a pod with the given labels counts.
func SpreadTerm(s *corev1.TopologySpreadConstraint, namespace string, own map[string]string) PodTerm {
	t := SelectorTerm(s.LabelSelector, namespace)
	t.withOwnValues(s.MatchLabelKeys, In, own)
	t.none = t.none || len(t.labels) == 0 // kube-scheduler counts no pod for an empty selector
	return t
}

// Selector returns the selector of a number.
func (x *Index) Selector(id int) PodSelector { return x.selectors[id] }
