package admit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A draftKey is all that a candidate's profile follows from.
type draftKey struct {
	who        *persona
	role       role
	bestEffort bool
	volumes    string
	member     membership
	gang       gangSeat
	nominated  string
	boundTo    string
}

// A draft is a profile whose tallies are not all known yet.
type draft struct {
	*model.Profile
	key    draftKey
	joined []int // tallies that count it by name rather than by label
}

// formClasses gives each candidate its class.
func (c *compiler) formClasses() {
	c.readGangs()
	c.workloadIndex = make(map[workloadKey]int, len(c.sizes.slots))
	drafts, ofCandidate := make(map[draftKey]*draft, min(len(c.candidates), len(c.topology.list))), make([]*draft, len(c.candidates))
	requests := make([]model.Vector, len(c.candidates))
	var list []*draft
	var d *draft
	for i := range c.candidates {
		cand := &c.candidates[i]
		key := c.draftKeyOf(cand)
		requests[i] = c.requestOf(&cand.traits)
		if d == nil || d.key != key {
			if d = drafts[key]; d == nil {
				d = c.newDraft(key, cand)
				drafts[key], list = d, append(list, d)
			}
		}
		ofCandidate[i] = d
	}
	c.assignLevels(list)
	c.mergeDrafts(list)

	var spelling fingerprint
	classes, spares := make(map[string]*model.Class, len(c.sizes.slots)), 0
	var class *model.Class
	for i := range c.candidates {
		cand, profile := &c.candidates[i], ofCandidate[i].Profile
		if class == nil || class.Profile != profile || !slices.Equal(class.Request, requests[i]) {
			spelling.reset()
			spelling.number(int64(profile.Index))
			for _, amount := range requests[i] {
				spelling.number(amount)
			}
			if class = classes[string(spelling.bytes)]; class == nil {
				class = &model.Class{Profile: profile, ID: len(c.problem.Classes), Request: requests[i]}
				classes[string(spelling.bytes)], c.problem.Classes = class, append(c.problem.Classes, class)
			}
		}
		switch cand.class = class; cand.role {
		case rolePending:
			class.Pods++
		case roleSpare:
			c.result.Spares[spares].Class = class
			spares++
		}
	}
	c.listPods()
}

func (c *compiler) listPods() {
	all := make([]model.Pod, len(c.candidates))
	c.result.Pods = make([][]model.Pod, len(c.problem.Classes))
	for _, class := range c.problem.Classes {
		c.result.Pods[class.ID], all = all[:0:class.Pods], all[class.Pods:]
	}
	for i := range c.candidates {
		if cand := &c.candidates[i]; cand.role == rolePending {
			c.result.Pods[cand.class.ID] = append(c.result.Pods[cand.class.ID], model.Pod{Name: cand.fullName, Workload: c.workloadOf(cand.pod, cand.size)})
		}
	}
	c.readExpected()
}

func (c *compiler) draftKeyOf(cand *candidate) draftKey {
	key := draftKey{
		who: cand.who, bestEffort: cand.size.bestEffort && c.sites.memory != nil,
		volumes: volumesKey(cand.volumes), member: deref(cand.member), gang: gangSeat{gang: model.None},
	}
	if cand.node == "" {
		key.boundTo = c.boundTo[cand.pod]
	} else if ctl := c.owners.of(cand.pod); ctl != nil {
		key.boundTo = ctl.template.Spec.NodeName // its replacement will go there or nowhere
	}
	switch cand.role {
	case roleSpare:
		key.role = roleSpare
	case rolePending:
		key.gang = c.gangSeatOf(cand.pod)
		if cand.nominated != "" && cand.node == "" {
			if h := c.hostByName[cand.nominated]; h != nil && !h.drained {
				key.nominated = h.name
			}
		}
	}
	return key
}

// requestOf adds to a pod's size the volumes that it alone attaches.
func (c *compiler) requestOf(t *traits) model.Vector {
	request := c.request(t.size)
	if len(t.volumes) > 0 && c.firstAttachment < len(request) {
		request = slices.Clone(request)
		for _, use := range t.volumes {
			if r := c.attachmentResource(use); r != model.None && use.attachment.users == 1 {
				request[r]++
			}
		}
	}
	return request
}

func (c *compiler) newDraft(key draftKey, cand *candidate) *draft {
	r, n := key.who.rules, c.nodeRulesOf(key.who.rules)
	p := &model.Profile{Ports: r.ports, Gang: key.gang.gang, Preferences: slices.Clip(n.preferences)}
	d := &draft{Profile: p, key: key}
	var known bool
	if p.Priority, p.Preempts, known = c.priority(r); !known {
		c.Warn(warnMissingObject, "PriorityClass %s is not in the input, so its pods have priority 0", r.priorityClass)
	}
	if r.runtimeClass != "" && c.runtimes[r.runtimeClass] == nil && !cand.meta.admitted {
		c.Warn(warnMissingObject, "RuntimeClass %s is not in the input, so it adds no overhead or node selector", r.runtimeClass)
	}
	if len(r.gates) > 0 && key.role != roleSpare {
		p.Screens = append(p.Screens, c.refusal(model.Gated, "waits for the scheduling gate "+strings.Join(r.gates, ", ")))
	}
	if r.unsupported != "" {
		p.Screens = append(p.Screens, c.refusal(model.Unsupported, "uses "+r.unsupported+", which is not modelled"))
	}
	c.addGang(p, key.gang)
	if key.boundTo != "" {
		p.Screens = append(p.Screens, c.labelScreen(model.NodeAffinity, equals(nameField, key.boundTo), "must run on node "+key.boundTo))
	}
	p.Screens = append(p.Screens, n.screens...)
	c.addVolumes(d, cand.volumes)
	p.Screens = append(append(p.Screens, n.tolerated.screens...), c.sites.general...)
	if key.bestEffort {
		p.Screens = append(p.Screens, c.sites.memory)
	}
	c.addPodRules(p, key.who, n)
	if key.nominated != "" {
		c.preferNode(p, key.nominated, "its nominated node ")
	}
	p.Sites = c.passing(p.Screens)
	c.addPolicy(d, cand.member)
	slices.SortStableFunc(p.Preferences, func(a, b model.Preference) int { return cmp.Compare(b.Weight, a.Weight) })
	p.Preferences = p.Preferences[:min(len(p.Preferences), model.MaxPreferences)]
	return d
}

func (c *compiler) passing(screens []*model.Screen) model.Set {
	sites := c.sites.all
	for _, s := range screens {
		sites = sites.And(s.Sites)
	}
	return c.sites.pool.Intern(sites)
}

func (c *compiler) preferNode(p *model.Profile, node, text string) {
	p.Preferences = append(p.Preferences, model.Preference{Sites: c.matching(equals(nameField, node)), Weight: returnWeight, Text: text + node})
}

// assignLevels serves pods by priority, those that hold a nomination before their equals, and spares last.
func (c *compiler) assignLevels(drafts []*draft) {
	rank := func(d *draft) int64 {
		switch {
		case d.key.role == roleSpare:
			return 1 << 40
		case d.key.nominated != "":
			return -2*int64(d.Priority) - 1
		}
		return -2 * int64(d.Priority)
	}
	var ranks []int64
	for _, d := range drafts {
		ranks = append(ranks, rank(d))
	}
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	for _, d := range drafts {
		d.Level, _ = slices.BinarySearch(ranks, rank(d))
	}
	c.problem.Levels = len(ranks)
}

// mergeDrafts completes the drafts, and gives those that no rule can tell apart one profile.
func (c *compiler) mergeDrafts(drafts []*draft) {
	var spelling fingerprint
	profiles, ids := make(map[string]*model.Profile, len(drafts)), map[any]int{}
	id := func(key any) int64 {
		if _, known := ids[key]; !known {
			ids[key] = len(ids)
		}
		return int64(ids[key])
	}
	guard := func(g *model.Guard) {
		spelling.numbers([]int{int(g.Rule), g.Tally, g.Limit, g.MinDomains})
		spelling.numbers(g.Peers)
		spelling.flag(g.Self)
	}
	for _, d := range drafts {
		d.Counts = union(c.countsOf(d.key.who), append(d.joined, c.wishTallies(d.key.who)...))
		spelling.reset()
		spelling.numbers([]int{d.Level, d.Gang, len(d.Screens), len(d.Guards), len(d.Preferences), len(d.Shared), len(d.Claims)})
		spelling.numbers(d.Counts)
		spelling.numbers(d.Quotas)
		spelling.flag(d.Preempts)
		spelling.ports(d.Ports)
		for _, s := range d.Screens {
			spelling.number(id(s))
		}
		for i := range d.Guards {
			guard(&d.Guards[i])
		}
		for i := range d.Preferences {
			guard(&d.Preferences[i].Guard)
			spelling.number(int64(d.Preferences[i].Weight))
			spelling.text(d.Preferences[i].Text)
			if sites := d.Preferences[i].Sites; sites != nil {
				spelling.number(id(sites.ID()))
			}
		}
		for _, v := range d.Shared {
			spelling.number(int64(v.ID))
		}
		for _, claim := range d.Claims {
			spelling.numbers(claim.Volumes)
			spelling.number(id(claim.Provisioned.ID()))
		}
		if same := profiles[string(spelling.bytes)]; same != nil {
			d.Profile = same
			continue
		}
		d.Index, c.problem.Profiles = len(c.problem.Profiles), append(c.problem.Profiles, d.Profile)
		profiles[string(spelling.bytes)] = d.Profile
	}
}

func union(sorted, more []int) []int {
	if len(more) == 0 {
		return sorted
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sorted, more))))
}
