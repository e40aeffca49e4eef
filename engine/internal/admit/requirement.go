package admit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A requirement is a condition on one label, be it of a node, a pod or a namespace.
type requirement manifest.Requirement

const (
	opIn           = "In"
	opNotIn        = "NotIn"
	opExists       = "Exists"
	opDoesNotExist = "DoesNotExist"
)

// nameField lets matchFields be matched like a label. No real key has a colon.
const nameField = "field:metadata.name"

func equals(key, value string) requirement {
	return requirement{Key: key, Operator: opIn, Values: []string{value}}
}

func equalities(labels map[string]string) []requirement {
	var all []requirement
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, equals(key, labels[key]))
	}
	return all
}

func (r requirement) allows(value string, present bool) bool {
	switch r.Operator {
	case opIn:
		return present && slices.Contains(r.Values, value)
	case opNotIn:
		return !present || !slices.Contains(r.Values, value)
	case opExists:
		return present
	case opDoesNotExist:
		return !present
	}
	got, err := strconv.ParseInt(value, 10, 64)
	bound, ok := r.bound()
	if !present || err != nil || !ok {
		return false
	}
	switch r.Operator {
	case "Gt":
		return got > bound
	case "Gte":
		return got >= bound
	case "Lt":
		return got < bound
	}
	return got <= bound
}

// bound returns the operand of a comparison.
func (r requirement) bound() (int64, bool) {
	if len(r.Values) != 1 || r.Operator == opIn || r.Operator == opNotIn {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	return bound, err == nil
}

func allAllow(requirements []requirement, labels map[string]string) bool {
	return allHold(requirements, func(key string) (string, bool) {
		value, ok := labels[key]
		return value, ok
	})
}

var signs = map[string]string{opIn: "=", opNotIn: "!=", "Gt": ">", "Gte": ">=", "Lt": "<", "Lte": "<="}

// String spells the requirement as kubectl's selectors do. Requirements that read alike are alike.
func (r requirement) String() string {
	key := strings.TrimPrefix(r.Key, "field:")
	switch {
	case r.Operator == opExists:
		return key
	case r.Operator == opDoesNotExist:
		return "!" + key
	case len(r.Values) == 1:
		return key + signs[r.Operator] + r.Values[0]
	}
	return key + " " + strings.ToLower(r.Operator) + " (" + strings.Join(r.Values, ",") + ")"
}

func describe(requirements []requirement) string {
	texts := make([]string, len(requirements))
	for i, r := range requirements {
		texts[i] = r.String()
	}
	return strings.Join(texts, ",")
}

func selectorRequirements(s *metav1.LabelSelector) []requirement {
	all := equalities(s.MatchLabels)
	for _, e := range s.MatchExpressions {
		all = append(all, requirement{Key: e.Key, Operator: string(e.Operator), Values: e.Values})
	}
	return all
}

// nodeTerm returns nil for an empty term, which matches no node.
func nodeTerm(term corev1.NodeSelectorTerm) []requirement {
	var all []requirement
	for _, e := range term.MatchExpressions {
		all = append(all, requirement{Key: e.Key, Operator: string(e.Operator), Values: e.Values})
	}
	for _, e := range term.MatchFields {
		all = append(all, requirement{Key: nameField, Operator: string(e.Operator), Values: e.Values})
	}
	return all
}

// nodeTerms returns the alternatives of a node selector that can match at all.
func nodeTerms(selector *corev1.NodeSelector) [][]requirement {
	var terms [][]requirement
	for _, term := range selector.NodeSelectorTerms {
		if all := nodeTerm(term); all != nil {
			terms = append(terms, all)
		}
	}
	return terms
}
