package admit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A podTerm selects pods by namespace and labels.
type podTerm struct {
	none       bool // it selects no pod
	labels     []requirement
	namespaces []string
	// byNamespaceLabels selects further namespaces; nil selects none, and empty all.
	byNamespaceLabels []requirement
}

// A podSelector selects the pods that match all its terms.
type podSelector []podTerm

func selectorTerm(selector *metav1.LabelSelector, namespace string) podTerm {
	if selector == nil {
		return podTerm{none: true}
	}
	return podTerm{labels: selectorRequirements(selector), namespaces: []string{namespace}}
}

// withOwnValues narrows a term by the pod's own values for some keys, as matchLabelKeys does.
func (t *podTerm) withOwnValues(keys []string, operator string, own map[string]string) {
	for _, key := range keys {
		if value, ok := own[key]; ok {
			r := requirement{Key: key, Operator: operator, Values: []string{value}}
			// The API server has merged these in already if the pod has been through it.
			if !slices.ContainsFunc(t.labels, func(other requirement) bool { return other.String() == r.String() }) {
				t.labels = append(t.labels, r)
			}
		}
	}
}

func affinityTerm(term *corev1.PodAffinityTerm, namespace string, own map[string]string) podTerm {
	t := selectorTerm(term.LabelSelector, namespace)
	t.withOwnValues(term.MatchLabelKeys, opIn, own)
	t.withOwnValues(term.MismatchLabelKeys, opNotIn, own)
	if len(term.Namespaces) > 0 || term.NamespaceSelector != nil {
		t.namespaces = term.Namespaces
	}
	if term.NamespaceSelector != nil {
		t.byNamespaceLabels = append([]requirement{}, selectorRequirements(term.NamespaceSelector)...)
	}
	return t
}

func (t *podTerm) matches(namespace string, labels map[string]string, namespaceLabels func(string) map[string]string) bool {
	return !t.none && allAllow(t.labels, labels) &&
		(slices.Contains(t.namespaces, namespace) || t.byNamespaceLabels != nil && allAllow(t.byNamespaceLabels, namespaceLabels(namespace)))
}

// String names the pods by their labels.
func (s podSelector) String() string {
	var texts []string
	for _, t := range s {
		switch {
		case t.none:
			return "no pod"
		case len(t.labels) > 0:
			texts = append(texts, describe(t.labels))
		}
	}
	if len(texts) == 0 {
		return "any pod"
	}
	return strings.Join(texts, ",")
}

// key is equal for selectors that are written alike.
func (s podSelector) key() string {
	var key strings.Builder
	for _, t := range s {
		key.WriteString(podSelector{t}.String() + "\x00" + strings.Join(t.namespaces, ",") + "\x00")
		if t.byNamespaceLabels != nil {
			key.WriteString("+" + describe(t.byNamespaceLabels))
		}
		key.WriteByte(0)
	}
	return key.String()
}

// A selectorIndex finds which of many selectors match a pod, without trying them all.
type selectorIndex struct {
	selectors  []podSelector
	byLabel    map[[2]string][]int // each selector under the labels of one In requirement
	keys       []string            // of byLabel
	rest       []int
	namespaces map[string]bool
	anywhere   bool
}

func (x *selectorIndex) add(s podSelector) int {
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
	var best *requirement
	for i, r := range s[0].labels {
		if r.Operator == opIn && len(r.Values) > 0 && (best == nil || x.crowd(r) < x.crowd(*best)) {
			best = &s[0].labels[i]
		}
	}
	switch {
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

func (x *selectorIndex) crowd(r requirement) int {
	return len(x.byLabel[[2]string{r.Key, r.Values[0]}])
}

// covers reports whether any selector could match a pod of the namespace.
func (x *selectorIndex) covers(namespace string) bool { return x.anywhere || x.namespaces[namespace] }

// match returns the selectors that match, in order.
func (x *selectorIndex) match(namespace string, labels map[string]string, namespaceLabels func(string) map[string]string) []int {
	var found []int
	try := func(ids []int) {
		for _, id := range ids {
			if !slices.ContainsFunc(x.selectors[id], func(t podTerm) bool { return !t.matches(namespace, labels, namespaceLabels) }) {
				found = append(found, id)
			}
		}
	}
	if !x.covers(namespace) {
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
