package verify

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A reading says which domains without a host count as empty for a spread constraint.
type reading int

const (
	// openAtStart counts a domain of any key in which the pod could get a machine before the plan.
	openAtStart reading = iota
	// openAfterPlan counts a zone or hostname in which the pod could still get one afterwards.
	openAfterPlan
)

// spares are all the machines that provisioners could launch, limits and offering counts aside.
type spares struct {
	*cluster
	all     []*host
	start   *stock
	byRules map[string][]*host
}

// mostLabelings bounds the combinations of chosen labels that are tried for one provisioner.
const mostLabelings = 64

// allowing returns the spares that pass a pod's node selector, node affinity and tolerations.
func (s *spares) allowing(p *pod) []*host {
	if s.byRules == nil {
		s.byRules, s.start = map[string][]*host{}, newStock(slices.Concat(s.hosts, slices.DeleteFunc(slices.Clone(s.removed), func(h *host) bool { return h.group == nil })))
		for _, pool := range s.catalogue.pools {
			for _, chosen := range s.catalogue.labelings(pool) {
				for _, o := range s.catalogue.promisable(pool) {
					if h := s.catalogue.build("", pool, o, chosen); s.catalogue.poolRefusal(h) == "" && !s.lost(h) && s.start.has(h) {
						s.addDaemons(h)
						s.all = append(s.all, h)
					}
				}
			}
		}
	}
	found, ok := s.byRules[p.nodeRules()]
	if !ok {
		found = slices.DeleteFunc(slices.Clone(s.all), func(h *host) bool { return p.untolerated(h) != nil || !p.selects(h) })
		s.byRules[p.nodeRules()] = found
	}
	return found
}

func (s *stock) has(h *host) bool { return !s.soldOut(h.offering) && s.overLimit(h) == "" }

// labelings returns ways to fill in the labels that are a pool's to choose.
func (c *catalogue) labelings(pool *manifest.NodePool) []map[string]string {
	labelings := []map[string]string{{}}
	if option := c.launchers[pool].option; option != "" {
		labelings = []map[string]string{{option: launchOptions[option][0]}, {option: launchOptions[option][1]}}
	}
	for _, r := range pool.Requirements {
		_, chosen := labelings[0][r.Key]
		values := candidateValues(r.Key, pool.Requirements)
		if chosen || !c.mayChoose(pool, r.Key) || len(values) == 0 {
			continue
		}
		var more []map[string]string
		for _, labels := range labelings {
			for _, value := range values {
				more = append(more, overlay(labels, map[string]string{r.Key: value}))
			}
		}
		labelings = more[:min(len(more), mostLabelings)]
	}
	return labelings
}

// candidateValues returns the listed values for a key that meet its requirements, or else one that does.
func candidateValues(key string, requirements []manifest.Requirement) []string {
	requirements = slices.DeleteFunc(slices.Clone(requirements), func(r manifest.Requirement) bool { return r.Key != key })
	if unmet(nil, requirements) == nil {
		return nil
	}
	values := []string{"0"}
	for _, r := range requirements {
		if r.Operator == "In" {
			values = slices.Clone(r.Values)
			break
		}
		for _, text := range r.Values {
			if n, err := strconv.Atoi(text); err == nil {
				values = append(values, text, strconv.Itoa(n+1))
			}
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return unmet(map[string]string{key: value}, requirements) != nil })
}

// couldOpen reports whether the pod could get a machine in a domain that the tally does not have.
func (c *census) couldOpen(reading reading, p *pod, spreadKeys []string, t *tally) bool {
	after := reading == openAfterPlan
	if p.keepsNomination || after && t.key != corev1.LabelHostname && t.key != corev1.LabelTopologyZone {
		return false
	}
	if t.outside == nil {
		t.outside = new(slices.Clone(slices.DeleteFunc(slices.Clone(c.spares.allowing(p)), func(spare *host) bool {
			return t.domains[spare.labels[t.key]] || !spare.hasLabels(spreadKeys)
		})))
	}
	for _, spare := range *t.outside {
		// Whether minValues can be met depends on a whole plan, so it cannot count against one.
		if after && (!c.stock.has(spare) || slices.ContainsFunc(spare.pool.Requirements, hasMinValues)) {
			continue
		}
		alone, found := *spare, Report{}
		alone.planned = []*pod{p}
		c.checkHost(&alone, &found)
		if len(found.Violations) == 0 && !c.repelled(p, spare, after) && c.attracted(p, spare, after) {
			return true
		}
	}
	return false
}

func hasMinValues(r manifest.Requirement) bool { return r.MinValues > 1 }

// beside reports whether some of the residents share a domain with a further machine.
func beside(residents []*resident, key string, spare *host, withPlanned bool) bool {
	domain, ok := spare.labels[key]
	return ok && key != corev1.LabelHostname && slices.ContainsFunc(residents, func(r *resident) bool {
		other, ok := r.host.labels[key]
		return ok && other == domain && (withPlanned || !r.planned && r.host.offering == nil)
	})
}

// repelled reports whether anti-affinity, in either direction, keeps the pod off a further machine.
func (c *census) repelled(p *pod, spare *host, withPlanned bool) bool {
	clashes := func(holder, other *pod) bool {
		return slices.ContainsFunc(holder.antiAffinityTerms(), func(t corev1.PodAffinityTerm) bool {
			return spare.hasLabels([]string{t.TopologyKey}) && c.picks(holder.term(&t), other)
		})
	}
	if slices.ContainsFunc(spare.running, func(daemon *pod) bool { return clashes(p, daemon) || clashes(daemon, p) }) {
		return true
	}
	// Victims were there when the solve began, so a domain that they closed was not open.
	for _, h := range c.hosts {
		closes := func(holder, other *pod) bool {
			return slices.ContainsFunc(holder.antiAffinityTerms(), func(t corev1.PodAffinityTerm) bool {
				return c.picks(holder.term(&t), other) && beside([]*resident{{host: h}}, t.TopologyKey, spare, true)
			})
		}
		if slices.ContainsFunc(h.evicted, func(victim *pod) bool { return closes(p, victim) || closes(victim, p) }) {
			return true
		}
	}
	for _, t := range p.antiAffinityTerms() {
		if beside(c.picked(p.term(&t)), t.TopologyKey, spare, withPlanned) {
			return true
		}
	}
	return slices.ContainsFunc(c.holders, func(h *termHolders) bool {
		return h.key != corev1.LabelHostname && c.picks(h.term, p) && beside(h.residents, h.key, spare, withPlanned)
	})
}

// attracted reports whether the pod's affinity could be met on a further machine. Before the plan,
// any pod that is still to be placed might go there too.
func (c *census) attracted(p *pod, spare *host, afterPlan bool) bool {
	terms := p.affinity()
	if len(terms) == 0 {
		return true
	}
	if slices.ContainsFunc(terms, func(t *term) bool { return !spare.hasLabels([]string{t.key}) }) {
		return false
	}
	matches := func(other *pod) bool { return c.picksAll(terms, other) }
	if slices.ContainsFunc(spare.running, matches) {
		return true
	}
	partners := slices.DeleteFunc(slices.Clone(c.picked(terms[0])), func(r *resident) bool { return !matches(r.pod) })
	if !afterPlan && (slices.ContainsFunc(partners, func(r *resident) bool { return r.planned }) ||
		slices.ContainsFunc(pickFrom(c.cluster, c.waiting, terms[0]), matches)) {
		return true
	}
	return !slices.ContainsFunc(terms, func(t *term) bool { return !beside(partners, t.key, spare, afterPlan) })
}
