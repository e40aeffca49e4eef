package verify

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A gang is a group of pods, or one role within it, that starts only if enough of it can.
type gang struct {
	name    string
	minimum int32
}

// gangsOf returns the gang that a pod is in, and its role's if that has a minimum too.
func (l *layout) gangsOf(p *pod, groups map[string]*manifest.PodGroup) []gang {
	fromObject := func(apiGroup, name string) []gang {
		g := groups[apiGroup+"/"+keyOf(p.namespace, name)]
		if g == nil {
			return nil
		}
		gangs := []gang{{"PodGroup " + keyOf(p.namespace, name) + " of " + apiGroup, g.MinMember}}
		for _, role := range slices.Sorted(maps.Keys(g.MinTaskMember)) {
			gangs = append(gangs, gang{"role " + role + " of " + gangs[0].name, g.MinTaskMember[role]})
		}
		return gangs
	}
	if name := p.Annotations["scheduling.k8s.io/group-name"]; name != "" {
		return fromObject(manifest.VolcanoGroup, name)
	}
	if name := cmp.Or(p.Labels["scheduling.x-k8s.io/pod-group"], p.Labels["pod-group.scheduling.sigs.k8s.io"]); name != "" {
		return fromObject(manifest.SchedulerPluginsGroup, name)
	}
	if name := p.Labels["kueue.x-k8s.io/pod-group-name"]; name != "" {
		total, _ := strconv.ParseInt(p.Annotations["kueue.x-k8s.io/pod-group-total-count"], 10, 32)
		return []gang{{"Kueue pod group " + keyOf(p.namespace, name), int32(total)}}
	}
	if g := p.Spec.SchedulingGroup; g != nil && g.PodGroupName != nil {
		return fromObject(manifest.KubernetesGroup, *g.PodGroupName)
	}
	if ref := p.Annotations[manifest.WorkloadRefAnnotation]; ref != "" {
		name, rest, _ := strings.Cut(ref, "/")
		group, _, _ := strings.Cut(rest, "/")
		for _, w := range l.in.workloads {
			if w.Name == name && namespaceOf(w.Namespace) == p.namespace {
				return []gang{{"Workload " + keyOf(p.namespace, ref), w.MinCounts[group]}}
			}
		}
	}
	const minMember = "scheduling.volcano.sh/group-min-member"
	owner, stated := ownerOf(&p.ObjectMeta).Name, p.Annotations[minMember]
	if p.controller != nil {
		owner, stated = p.controller.Name, cmp.Or(p.controller.Annotations[minMember], stated)
	}
	if least, _ := strconv.ParseInt(stated, 10, 32); least > 1 && owner != "" {
		return []gang{{"the pods of " + keyOf(p.namespace, owner), int32(least)}}
	}
	return nil
}

// checkGangs holds every gang that the plan adds to or takes from to its minimum. Members that are
// bound and not terminating, or have succeeded, count.
func (l *layout) checkGangs(r *Report) {
	groups := map[string]*manifest.PodGroup{}
	for _, g := range l.in.podGroups {
		groups[g.APIGroup+"/"+keyOf(g.Namespace, g.Name)] = g
	}
	size, touched := map[string]int32{}, map[string]int32{}
	visit := func(p *pod, counts, touches bool) {
		role := "role " + cmp.Or(p.Annotations["volcano.sh/task-spec"], p.Labels["volcano.sh/task-spec"]) + " of "
		for i, g := range l.gangsOf(p, groups) {
			if counts && (i == 0 || strings.HasPrefix(g.name, role)) {
				size[g.name]++
			}
			if touches {
				touched[g.name] = max(touched[g.name], g.minimum)
			}
		}
	}
	evicted := map[*pod]bool{}
	for _, h := range l.hosts {
		for _, p := range h.planned {
			visit(p, true, true)
		}
		for _, p := range h.evicted {
			evicted[p] = true
			visit(p, false, !p.terminating())
		}
	}
	for _, p := range l.pods {
		h := l.hostByName[p.Spec.NodeName]
		stays := p.Spec.NodeName != "" && !p.finished() && !p.terminating() && !evicted[p] && (h == nil || !h.drained && !h.down)
		if stays || p.Status.Phase == corev1.PodSucceeded {
			visit(p, true, false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(touched)) {
		if size[name] < touched[name] {
			r.add(RuleGang, "%s would have %d members, and its minimum is %d", name, size[name], touched[name])
		}
	}
}
