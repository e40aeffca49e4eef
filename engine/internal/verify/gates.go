package verify

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A tally counts, by domain, the pods that a spread constraint or an affinity term looks at.
type tally struct {
	key     string
	domains map[string]bool // those that count towards the least
	cells   map[string]*cell
	total   int
	least   int
	levels  map[int]int // how many domains have each count

	finalLeast  int  // once every planned pod has arrived
	awaitsFirst bool // some pod that it counts has affinity to it, and so could start the group

	outside *[]*host // for a spread, once asked for: the further machines that its pods may use, in other domains
}

// A cell is one domain of a tally.
type cell struct {
	*tally
	domain   string
	count    int
	arriving int // planned pods that it will count
	spread   []*spreadGate
}

func (t *tally) cell(domain string) *cell {
	if t.cells[domain] == nil {
		t.cells[domain] = &cell{tally: t, domain: domain}
	}
	return t.cells[domain]
}

func (c *cell) String() string { return c.key + "=" + c.domain }

// add counts one pod more or one fewer.
func (c *cell) add(delta int) {
	c.levels[c.count]--
	c.count += delta
	c.levels[c.count]++
	c.total += delta
	if c.count < c.least || c.levels[c.least] == 0 {
		c.least = c.count
	}
}

// A spreadGate is a topology spread constraint, in the domain to which some pods are bound.
type spreadGate struct {
	*cell
	maxSkew   int
	self      int  // 1 if the constraint counts the pod itself
	fromEmpty bool // some domain counts as empty, whatever the tally says
	waiting   []*move
	left      int // pods that have yet to pass
}

func (g *spreadGate) allows(count, least int) bool {
	if g.fromEmpty {
		least = 0
	}
	return count+g.self-least <= g.maxSkew
}

// An affinityGate holds all of a pod's affinity terms. Each cell counts pods that match every term.
type affinityGate struct {
	cells []*cell
	self  bool
}

// first reports whether the pod may start its own group: it matches its terms, and nothing else does.
func (g *affinityGate) first() bool {
	return g.self && !slices.ContainsFunc(g.cells, func(c *cell) bool { return c.total > 0 })
}

func (g *affinityGate) open() bool {
	return !slices.ContainsFunc(g.cells, func(c *cell) bool { return c.count == 0 }) || g.first()
}

// A move is the scheduling of one planned pod.
type move struct {
	*resident
	spread   []*spreadGate
	affinity affinityGate
	counted  []*cell
	done     bool
}

// gates turns the census into moves.
type gates struct {
	*census
	reading  reading
	moves    []*move
	moveOf   map[*resident]*move
	tallies  map[string]*tally
	eligible map[string]*hostSet
}

type hostSet struct {
	has     map[*host]bool
	domains map[string]map[string]bool // by topology key
}

func (c *census) newMoves(reading reading, r *Report) []*move {
	g := &gates{census: c, reading: reading, moveOf: map[*resident]*move{}, tallies: map[string]*tally{}, eligible: map[string]*hostSet{}}
	for _, resident := range c.residents {
		if resident.planned {
			g.moveOf[resident] = &move{resident: resident}
			g.moves = append(g.moves, g.moveOf[resident])
		}
	}
	for _, m := range g.moves {
		g.addAffinity(m, r)
		g.addSpread(m, r)
	}
	return g.moves
}

func (p *pod) affinity() []*term {
	var terms []*term
	for _, t := range p.affinityTerms() {
		terms = append(terms, p.term(&t))
	}
	return terms
}

func (g *gates) addAffinity(m *move, r *Report) {
	terms := m.pod.affinity()
	m.affinity.self = g.picksAll(terms, m.pod)
	id := "affinity"
	for _, t := range terms {
		id += " " + t.id
	}
	for _, t := range terms {
		domain, ok := m.host.labels[t.key]
		if !ok {
			r.add(RuleAffinity, "%s: the node has no label %s", m, t.key)
			continue
		}
		hosts := g.hostsWhere(t.key, []string{t.key}, func(*host) bool { return true })
		counts := g.tally(id, t, hosts, func(other *resident) bool { return g.picksAll(terms, other.pod) })
		counts.awaitsFirst = counts.awaitsFirst || m.affinity.self
		m.affinity.cells = append(m.affinity.cells, counts.cell(domain))
	}
}

func (g *gates) addSpread(m *move, r *Report) {
	constraints := m.hardSpread()
	var keys []string
	for _, c := range constraints {
		keys = append(keys, c.TopologyKey)
	}
	for _, c := range constraints {
		domain, ok := m.host.labels[c.TopologyKey]
		if !ok {
			r.add(RuleSpread, "%s: the node has no label %s", m, c.TopologyKey)
			continue
		}
		byAffinity := ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
		byTaints := ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
		hostsID := fmt.Sprint(keys, byAffinity, byTaints, m.nodeRules())
		hosts := g.hostsWhere(hostsID, keys, func(h *host) bool {
			return (!byAffinity || m.selects(h)) && (!byTaints || m.untolerated(h) == nil)
		})
		t := m.spreadTerm(&c)
		counts := g.tally("spread "+t.id+hostsID, t, hosts, func(other *resident) bool { return other.planned || !other.terminating() })

		gate := &spreadGate{cell: counts.cell(domain), maxSkew: int(c.MaxSkew)}
		if g.picks(t, m.pod) {
			gate.self = 1
		}
		// If a real domain stays empty, another changes nothing.
		gate.fromEmpty = counts.finalLeast > 0 &&
			(len(counts.domains) < int(ptr.Deref(c.MinDomains, 1)) || g.couldOpen(g.reading, m.pod, keys, counts))
		m.spread = append(m.spread, gate.join(m))
	}
}

// join adds a move to the cell's gate that is like this one.
func (g *spreadGate) join(m *move) *spreadGate {
	i := slices.IndexFunc(g.spread, func(o *spreadGate) bool {
		return o.maxSkew == g.maxSkew && o.self == g.self && o.fromEmpty == g.fromEmpty
	})
	if i >= 0 {
		g = g.spread[i]
	} else {
		g.spread = append(g.spread, g)
	}
	g.waiting = append(g.waiting, m)
	g.left++
	return g
}

// hostsWhere returns the hosts that have all the keys and pass a test, which the id stands for.
func (g *gates) hostsWhere(id string, keys []string, test func(*host) bool) *hostSet {
	if g.eligible[id] != nil {
		return g.eligible[id]
	}
	set := &hostSet{map[*host]bool{}, map[string]map[string]bool{}}
	for _, key := range keys {
		set.domains[key] = map[string]bool{}
	}
	for _, h := range g.hosts {
		if h.hasLabels(keys) && test(h) {
			set.has[h] = true
			for _, key := range keys {
				set.domains[key][h.labels[key]] = true
			}
		}
	}
	g.eligible[id] = set
	return set
}

func (h *host) hasLabels(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { _, ok := h.labels[key]; return !ok })
}

// tally counts the running pods that a term picks on some hosts, and tells planned ones that they will be counted.
func (g *gates) tally(id string, t *term, hosts *hostSet, counts func(*resident) bool) *tally {
	id += " by " + t.key
	if g.tallies[id] != nil {
		return g.tallies[id]
	}
	domains := hosts.domains[t.key]
	made := &tally{key: t.key, domains: domains, cells: map[string]*cell{}, levels: map[int]int{0: len(domains)}}
	for _, other := range g.picked(t) {
		if !hosts.has[other.host] || !counts(other) {
			continue
		}
		c := made.cell(other.host.labels[t.key])
		if other.planned {
			c.arriving++
			g.moveOf[other].counted = append(g.moveOf[other].counted, c)
		} else {
			c.add(1)
		}
	}
	if len(made.cells) == len(domains) {
		for _, c := range made.cells {
			if final := c.count + c.arriving; made.finalLeast == 0 || final < made.finalLeast {
				made.finalLeast = final
			}
		}
	}
	g.tallies[id] = made
	return made
}
