package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

const instanceLabel = "app.kubernetes.io/instance"

// A membership is how the placement policies see one pod.
type membership struct {
	rule     model.Rule // Quorum or Store; Accepted if the pod only has a previous node
	group    string
	key      string
	replicas int
	counted  bool
	settled  bool   // its data is on a bound volume
	stable   bool   // it goes back to its previous node if it can
	previous string // empty if none is recorded
}

// PolicyGroup returns a name that a pod shares with its fellow members, or "" if no placement
// policy can apply to it.
func PolicyGroup(whole *corev1.Pod) string {
	set := newLabelSet(whole.Labels)
	if set.component == "" && whole.Annotations[manifest.PolicyAnnotation] == "" && whole.Annotations[manifest.PreviousNodeAnnotation] == "" {
		return ""
	}
	p := digestAlone(whole)
	return policyGroup(&p, workloadName(&p))
}

func policyGroup(p *pod, workload string) string {
	if p.meta.annotations[manifest.PolicyAnnotation] == "" && p.labels.component != "" {
		return p.labels.component + " of " + p.namespace + "/" + p.labels.values[instanceLabel]
	}
	return p.namespace + "/" + cmp.Or(p.meta.annotations[manifest.PolicyGroupAnnotation], workload)
}

func (c *compiler) membershipOf(p *pod) *membership {
	if len(p.meta.annotations) == 0 && p.labels.component == "" {
		return nil
	}
	annotations := p.meta.annotations
	m := membership{previous: annotations[manifest.PreviousNodeAnnotation]}
	m.rule = map[string]model.Rule{"quorum": model.Quorum, "store": model.Store}[annotations[manifest.PolicyAnnotation]]
	if m.stable = m.previous != ""; m.rule != model.Accepted {
		workload := workloadName(p)
		if ctl := c.owners.of(p); ctl != nil {
			workload = ctl.name
		}
		m.replicas, _ = strconv.Atoi(annotations[manifest.PolicyReplicasAnnotation])
		m.group, m.counted = policyGroup(p, workload), true
		m.key = cmp.Or(annotations[manifest.PolicyTopologyKeyAnnotation], corev1.LabelHostname)
	} else if p.labels.component != "" {
		c.readTidbMember(p, &m)
	}
	if m == (membership{}) {
		return nil
	}
	if m.key != "" {
		c.reference([]requirement{{Key: m.key}})
	}
	return &m
}

func (c *compiler) readTidbMember(p *pod, m *membership) {
	component, labels := p.labels.component, p.labels.values
	name := cmp.Or(strings.TrimSuffix(p.meta.generateName, "-"+component+"-"), labels[instanceLabel])
	cluster := c.tidbClusters[p.namespace+"/"+name]
	switch {
	case cluster == nil:
		if component != "tidb" && p.node == "" {
			c.Warn(warnMissingObject, "TidbCluster %s/%s is not in the input, so no placement policy applies to its pods", p.namespace, name)
		}
		return
	case component == "tidb":
		m.stable, m.previous = true, cmp.Or(m.previous, cluster.PreviousNodes[p.name])
		return
	}
	part := cluster.TiKV
	if m.rule = model.Store; component == "pd" {
		m.rule, part = model.Quorum, cluster.PD
	}
	m.group, m.key, m.replicas = policyGroup(p, ""), cluster.TopologyKey, int(part.Replicas)
	m.counted = labels["app.kubernetes.io/name"] == "tidb-cluster" && labels["app.kubernetes.io/managed-by"] == "tidb-operator" &&
		wantsOrdinal(part, p.name) && !slices.Contains(part.FailedPods, p.name)
	m.settled = deref(c.claims[p.namespace+"/"+component+"-"+p.name]).Spec.VolumeName != ""
}

// wantsOrdinal reports whether a pod's ordinal is among the first numbers that are not delete slots.
func wantsOrdinal(part manifest.TidbComponent, name string) bool {
	ordinal, err := strconv.ParseInt(name[strings.LastIndexByte(name, '-')+1:], 10, 32)
	if err != nil || slices.Contains(part.DeleteSlots, int32(ordinal)) {
		return false
	}
	skipped := map[int32]bool{}
	for _, slot := range part.DeleteSlots {
		if slot >= 0 && int64(slot) < ordinal {
			skipped[slot] = true
		}
	}
	return ordinal-int64(len(skipped)) < int64(part.Replicas)
}

func (m *membership) tallyName() string { return fmt.Sprint(m.rule, " ", m.group, " ", m.key) }

// capped reports whether the policy limits a domain at all.
func (m *membership) capped() bool {
	return m.rule == model.Quorum || m.rule == model.Store && m.replicas >= 3
}

func (c *compiler) addPolicy(d *draft, m *membership) {
	if m == nil {
		return
	}
	if m.previous != "" && !c.options.IgnorePreferences {
		c.preferNode(d.Profile, m.previous, "its previous node ")
	}
	if m.rule == model.Accepted {
		return
	}
	tally := c.namedTally(m.tallyName(), m.key)
	if c.problem.Tallies[tally].Sticky = true; m.counted {
		d.joined = append(d.joined, tally)
	}
	if m.settled && d.Sites.Len() == 1 && c.problem.IsNode(slices.Collect(d.Sites.All())[0]) {
		return // its data is there, and nowhere else
	}
	d.Screens = append(d.Screens, c.keyScreen(m.rule, m.key, "placement policy"))
	if d.Sites = c.passing(d.Screens); !m.capped() {
		return
	}
	g := model.Guard{Rule: m.rule, Tally: tally, Self: m.counted, Limit: (m.replicas + 2) / 3}
	if g.Text = fmt.Sprintf("the store rule for %s (%d replicas) by %s", m.group, m.replicas, m.key); m.rule == model.Quorum {
		g.Limit, g.Text = max(1, (m.replicas-1)/2), strings.Replace(g.Text, "store", "quorum", 1)
	}
	d.Guards = append(d.Guards, g)
	if g.Limit > 1 && !c.options.IgnorePreferences {
		addGuard(d.Profile, model.Guard{Rule: model.Spread, Tally: tally, Self: m.counted, Limit: 1, Text: "the emptiest " + m.key + " for " + m.group}, plainWeight)
	}
}

func (c *compiler) policyTallies(m *membership) []int {
	if m != nil && m.counted {
		if tally, ok := c.topology.named[m.tallyName()]; ok {
			return []int{tally}
		}
	}
	return nil
}

// A Policy is the placement policy of one pod, in a problem that has no other rule.
type Policy struct {
	Problem *model.Problem // its one profile is the pod's
	Rule    model.Rule     // Quorum, Store or Accepted
	Key     string
	Stable  bool
	// Previous is the node that it ran on; empty if none is recorded.
	Previous string
	Warnings []manifest.Warning
}

// CompilePolicy makes a problem of what the placement policies say to one pod, were the candidates
// the only nodes that it could have.
func CompilePolicy(s *Store, podKey string, candidates []string) (*Policy, error) {
	c, err := newCompiler(s, Options{})
	if err != nil {
		return nil, err
	}
	namespace, name, _ := strings.Cut(podKey, "/")
	p := c.pod(namespace, name)
	if p == nil {
		c.optionFault("pod", "is %q, which names no pod of the input", podKey)
		return nil, c.Err()
	}
	m := deref(c.membershipOf(p))
	c.readHosts()
	c.pools = nil
	c.numberResources()
	c.buildSites()
	c.indexScreens()
	d := &draft{Profile: &model.Profile{Gang: model.None}}
	d.Screens = append(d.Screens, c.screen(model.NodeAffinity, c.matching(requirement{Key: nameField, Operator: opIn, Values: candidates}), "is not offered the node"))
	d.Sites = c.passing(d.Screens)
	c.addPolicy(d, &m)
	c.problem.Profiles, c.problem.Levels = []*model.Profile{d.Profile}, 1
	for _, other := range c.pods {
		if h := c.hostByName[other.node]; h != nil && other != p {
			member := &model.Class{ID: model.None, Profile: &model.Profile{Counts: c.policyTallies(c.membershipOf(other))}}
			c.problem.Sites[h.site].Residents = append(c.problem.Sites[h.site].Residents, member)
		}
	}
	return &Policy{Problem: c.problem, Rule: m.rule, Key: m.key, Stable: m.stable, Previous: m.previous, Warnings: c.sortedWarnings()}, nil
}
