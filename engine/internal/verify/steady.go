package verify

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A tie is one rule between pods, as far as it makes a host's domain matter.
type tie struct {
	holder *pod
	key    string
	terms  []*term                          // it counts the pods that all of them pick
	spread *corev1.TopologySpreadConstraint // if it is one
}

// tiesOf returns the rules of a pod that is yet to be scheduled. Of a pod that runs, only anti-affinity still binds.
func tiesOf(p *pod, running bool) []tie {
	var ties []tie
	for _, t := range p.antiAffinityTerms() {
		ties = append(ties, tie{holder: p, key: t.TopologyKey, terms: []*term{p.term(&t)}})
	}
	if running {
		return ties
	}
	var joined []*term
	for _, t := range p.affinityTerms() {
		joined = append(joined, p.term(&t))
	}
	for _, t := range joined {
		ties = append(ties, tie{holder: p, key: t.key, terms: joined})
	}
	for _, c := range p.hardSpread() {
		ties = append(ties, tie{holder: p, key: c.TopologyKey, terms: []*term{p.spreadTerm(&c)}, spread: &c})
	}
	return ties
}

// listTies lists the rules in force, those of pods that the plan leaves waiting among them.
func (l *layout) listTies() []tie {
	var ties []tie
	add := func(running bool, pods ...*pod) {
		for _, p := range pods {
			ties = append(ties, tiesOf(p, running)...)
		}
	}
	add(false, l.unplaced...)
	for _, h := range l.hosts {
		add(false, h.planned...)
		add(true, h.running...)
	}
	for _, d := range l.daemons {
		add(true, d.template)
	}
	return ties
}

// domain returns where a host stands for the rule, if anywhere.
func (t tie) domain(h *host) (string, bool) {
	if t.spread != nil {
		byAffinity := ptr.Deref(t.spread.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
		lacks := func(c corev1.TopologySpreadConstraint) bool { return !h.hasLabels([]string{c.TopologyKey}) }
		if byAffinity && !t.holder.selects(h) || slices.ContainsFunc(t.holder.hardSpread(), lacks) {
			return "", false
		}
	}
	value, ok := h.labels[t.key]
	return value, ok
}

// steady reports whether a stand-in leaves each pod of a machine in the same domain, for every rule that binds or counts
// that pod. Only then can several machines be swapped at once.
func (s *swapper) steady(h, standIn *host) bool {
	if len(s.unplaced) == 0 && s.alike(h, standIn) {
		return true
	}
	for _, p := range h.planned {
		if policy := s.policyOf(p); policy != nil && h.labels[policy.key] != standIn.labels[policy.key] {
			return false
		}
	}
	for _, t := range s.ties() {
		before, inBefore := t.domain(h)
		after, inAfter := t.domain(standIn)
		if before == after && inBefore == inAfter && slices.Equal(h.running, standIn.running) {
			continue
		}
		for _, p := range slices.Concat(h.planned, h.running, standIn.running) {
			wasIn, isIn := inBefore && h.holds(p), inAfter && standIn.holds(p)
			moves := wasIn != isIn || wasIn && before != after
			if moves && (p == t.holder || s.picksAll(t.terms, p)) {
				return false
			}
		}
	}
	return true
}

func (h *host) holds(p *pod) bool {
	return slices.Contains(h.planned, p) || slices.Contains(h.running, p)
}
