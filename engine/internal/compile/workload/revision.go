package workload

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/intake"
)

// A Revision is a change to a controller's template.
type Revision struct {
	Reshapes bool // it changes the pods' size, or where they may go
	// Added is what the pods that run request beyond their template, as they do with an injected sidecar.
	Added corev1.ResourceList
}

// counted returns a gatherer that knows each controller's members, and no more.
func counted(objects *intake.Inventory, options Options) *gatherer {
	c := newGatherer(objects, &hosts.Cluster{Machines: new(hosts.Machines)}, options, 0, new(intake.Findings))
	c.count(objects.Pods())
	return c
}

// PodCounts counts the pods that each controller has, for Options.Scaled.
func PodCounts(objects *intake.Inventory, options Options) map[string]int {
	running := map[string]int{}
	for _, ctl := range counted(objects, options).owners.list {
		running[ctl.String()] = ctl.alive
	}
	return running
}

// keepsTemplate reports whether applying the next controller would leave this one's template as it is. One that
// has been through an API server has defaults, and so need only have all that the next states.
func (ctl *controller) keepsTemplate(next *controller) bool {
	if ctl.meta.UID == "" || next.meta.UID != "" {
		return equality.Semantic.DeepEqual(ctl.template, next.template)
	}
	has, err := runtime.DefaultUnstructuredConverter.ToUnstructured(ctl.template)
	states, nextErr := runtime.DefaultUnstructuredConverter.ToUnstructured(next.template)
	return err == nil && nextErr == nil && equality.Semantic.DeepDerivative(states, has)
}

// Revisions compares the templates of two sides of a change. It returns those that differ, by "Kind/namespace/name".
func Revisions(before, after *intake.Inventory, options Options) map[string]Revision {
	b, revisions := counted(before, options), map[string]Revision{}
	for _, ctl := range newOwners(after.Others(), options).list {
		was := b.owners.byKey[ctl.ownerKey]
		if was == nil || was.keepsTemplate(ctl) {
			continue
		}
		old, next := b.fromTemplate(was, nil, was.template.Spec), b.fromTemplate(ctl, nil, ctl.template.Spec)
		revision := Revision{Reshapes: old.Spec != next.Spec || was.template.Spec.NodeName != ctl.template.Spec.NodeName}
		live, stated := b.sizeOf(new(b.modelReplica(was)), false).List, b.sizeOf(&old, false).List
		for name, q := range live {
			if q = q.DeepCopy(); q.Cmp(stated[name]) > 0 {
				q.Sub(stated[name])
				revision.Added = withDefaults(revision.Added, corev1.ResourceList{name: q})
			}
		}
		revisions[ctl.String()] = revision
	}
	return revisions
}

// Apply returns a side's objects without the pods that its controllers would delete: those that are too many,
// those of the controllers that only the side before has, and those that Options.Revisions outdate.
// With Options.Rolling, outdated pods stay for a rollout to replace.
func Apply(before, side *intake.Inventory, options Options) *intake.Inventory {
	was, c := newOwners(before.Others(), options), counted(side, options)
	deleted := func(ctl *controller) bool { return ctl != nil && c.owners.byKey[ctl.ownerKey] == nil }
	gone := map[*intake.Pod]bool{}
	for _, ctl := range c.owners.list {
		if extra := ctl.alive - ctl.wanted; extra > 0 && (ctl.Layer != intake.Base || options.Scale == AtMinimum) {
			for _, p := range c.byDeletion(ctl)[:extra] {
				gone[p] = true
			}
		}
	}
	pods := slices.DeleteFunc(slices.Clone(side.Pods()), func(p *intake.Pod) bool {
		ctl := c.owners.of(p)
		return gone[p] || deleted(was.of(p)) || ctl != nil && c.outdates(ctl, p)
	})
	return side.With(pods, slices.DeleteFunc(slices.Clone(side.Others()), func(e intake.Entry) bool {
		children := controllersOf(&e, options.CronJobs)
		return e.Layer == intake.Base && len(children) == 1 && deleted(was.byKey[children[0].ownerKey])
	}))
}

func (c *gatherer) outdates(ctl *controller, p *intake.Pod) bool {
	revision, revised := c.options.Revisions[ctl.String()]
	switch {
	case !c.rolls(ctl):
		return revision.Reshapes && ctl.replacesPods() && (ctl.statefulSet() == nil || ctl.ordinalOf(p) >= ctl.partition())
	case ctl.kind == daemonSetKind:
		return true // the room for its new pods is then kept on every node
	}
	return revised && p.Node == "" && !ctl.ordered()
}

// byDeletion lists the members that stand for a replica, in the order in which the controller deletes them.
func (c *gatherer) byDeletion(ctl *controller) []*intake.Pod {
	stateful, beside := ctl.statefulSet() != nil, map[string]int{}
	pods := slices.DeleteFunc(c.members(ctl), func(p *intake.Pod) bool { return p.Terminating && !stateful })
	for _, p := range pods {
		beside[p.Node]++
	}
	health := func(p *intake.Pod) int {
		return slices.Index([]bool{p.Node == "", p.Unstarted, p.Unready, true}, true)
	}
	cost := func(p *intake.Pod) int {
		n, _ := strconv.Atoi(p.Meta.Annotations[corev1.PodDeletionCost])
		return n
	}
	slices.SortFunc(pods, func(a, b *intake.Pod) int {
		if stateful {
			return cmp.Or(ctl.ordinalOf(b)-ctl.ordinalOf(a), comparePods(b, a))
		}
		return cmp.Or(health(a)-health(b), cmp.Compare(cost(a), cost(b)), beside[b.Node]-beside[a.Node], cmp.Compare(b.Created, a.Created),
			len(b.Name)-len(a.Name), comparePods(b, a))
	})
	return pods
}
