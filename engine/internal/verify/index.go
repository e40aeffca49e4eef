package verify

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A podIndex finds pods, or things that hold one, by namespace and label selector. It is the one
// concession to speed that a large cluster needs.
type podIndex[T any] struct {
	podOf       func(T) *pod
	byNamespace map[string][]T
	byLabel     map[[2]string]map[string][]T // by namespace and key, then value; filled on demand
}

func newPodIndex[T any](items []T, podOf func(T) *pod) *podIndex[T] {
	x := &podIndex[T]{podOf, map[string][]T{}, map[[2]string]map[string][]T{}}
	for _, item := range items {
		namespace := podOf(item).namespace
		x.byNamespace[namespace] = append(x.byNamespace[namespace], item)
	}
	return x
}

func (x *podIndex[T]) namespaces() []string { return slices.Sorted(maps.Keys(x.byNamespace)) }

func (x *podIndex[T]) find(namespace string, selector labels.Selector) []T {
	requirements, selectable := selector.Requirements()
	if !selectable {
		return nil
	}
	candidates := x.byNamespace[namespace]
	for _, r := range requirements {
		if values := r.ValuesUnsorted(); len(values) == 1 && (r.Operator() == selection.Equals || r.Operator() == selection.In) {
			if fewer := x.withLabel(namespace, r.Key())[values[0]]; len(fewer) < len(candidates) {
				candidates = fewer
			}
		}
	}
	var found []T
	for _, item := range candidates {
		if selector.Matches(labels.Set(x.podOf(item).Labels)) {
			found = append(found, item)
		}
	}
	return found
}

func (x *podIndex[T]) withLabel(namespace, key string) map[string][]T {
	byValue, ok := x.byLabel[[2]string{namespace, key}]
	if !ok {
		byValue = map[string][]T{}
		for _, item := range x.byNamespace[namespace] {
			if value, ok := x.podOf(item).Labels[key]; ok {
				byValue[value] = append(byValue[value], item)
			}
		}
		x.byLabel[[2]string{namespace, key}] = byValue
	}
	return byValue
}

// asSelector selects nothing if the selector is absent or does not parse.
func asSelector(s *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}
