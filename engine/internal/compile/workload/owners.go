package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
)

// owners says which controller a pod belongs to: the set of an operator whose labels it has, the one that
// owns it or, for a pod without an owner, one whose selector matches it.
type owners struct {
	list  []*controller
	byKey map[ownerKey]*controller // also under the keys of the controllers that it works through
	// objects holds the sets of each operator's object.
	objects            map[ownerKey][]*controller
	operated, adopting selection
}

// A selection finds the first of some controllers that selects a pod.
type selection struct {
	list  []*controller
	index match.Index
	found map[labelled]*controller
}

type labelled struct {
	namespace string
	labels    *intake.LabelSet
}

func (s *selection) add(ctl *controller, selector *metav1.LabelSelector) {
	s.list = append(s.list, ctl)
	s.index.Add(match.PodSelector{match.SelectorTerm(selector, ctl.namespace)})
}

func (s *selection) of(namespace string, labels *intake.LabelSet) *controller {
	if !s.index.Covers(namespace) {
		return nil
	}
	key := labelled{namespace, labels}
	ctl, known := s.found[key]
	if !known {
		if found := s.index.Match(namespace, labels.Values, nil); len(found) > 0 {
			ctl = s.list[found[0]]
		}
		s.found[key] = ctl
	}
	return ctl
}

func newOwners(entries []intake.Entry, options Options) *owners {
	o := &owners{byKey: map[ownerKey]*controller{}, objects: map[ownerKey][]*controller{}}
	o.operated.found, o.adopting.found = map[labelled]*controller{}, map[labelled]*controller{}
	var all []*controller
	for i := range entries {
		for _, ctl := range controllersOf(&entries[i], options.CronJobs) {
			if all, o.byKey[ctl.ownerKey] = append(all, ctl), ctl; ctl.set != nil {
				o.objects[ctl.object()] = append(o.objects[ctl.object()], ctl)
				if ctl.set.Labels != nil {
					o.operated.add(ctl, &metav1.LabelSelector{MatchLabels: ctl.set.Labels})
				}
			}
		}
	}
	for _, ctl := range all {
		if parent := o.parentOf(ctl); parent != nil {
			if set, ok := ctl.Value.(*appsv1.ReplicaSet); ok {
				parent.children = append(parent.children, set)
			}
			o.byKey[ctl.ownerKey] = parent
			continue
		}
		o.list = append(o.list, ctl)
		o.adopting.add(ctl, ctl.selector)
	}
	return o
}

// parentOf returns the controller that works through this one, if the input has it.
func (o *owners) parentOf(ctl *controller) *controller {
	owner := intake.OwnerOf(ctl.meta)
	if owner == nil || ctl.set != nil || ctl.kind == daemonSetKind {
		return nil
	}
	key, labels := ownerKey{ctl.namespace, owner.Kind, owner.Name}, intake.NewLabelSet(ctl.template.Labels)
	if parent := o.setOf(key, labels); parent != nil || ctl.kind != "ReplicaSet" || owner.Kind != "Deployment" {
		return parent
	}
	return o.byKey[key]
}

// setOf returns the operator's set that has pods with this owner and these labels, if one does.
func (o *owners) setOf(owner ownerKey, labels *intake.LabelSet) *controller {
	if len(o.objects) == 0 {
		return nil
	}
	if ctl := o.operated.of(owner.namespace, labels); ctl != nil {
		return ctl
	}
	for _, ctl := range o.objects[owner] {
		if len(o.objects[owner]) == 1 || match.AllAllow(match.Equalities(ctl.template.Labels), labels.Values) {
			return ctl
		}
	}
	return nil
}

func (o *owners) of(p *intake.Pod) *controller {
	return o.ofLike(Likeness{Namespace: p.Namespace, Labels: p.Labels, Meta: p.Meta})
}

func (o *owners) ofLike(p Likeness) *controller {
	key := ownerKey{p.Namespace, p.Meta.OwnerKind, p.Meta.OwnerName}
	if ctl := o.setOf(key, p.Labels); ctl != nil {
		return ctl
	}
	if key.kind == "" {
		return o.adopting.of(p.Namespace, p.Labels)
	}
	ctl := o.byKey[key]
	if end := strings.LastIndexByte(key.name, '-'); ctl == nil && key.kind == "ReplicaSet" && end > 0 {
		// A ReplicaSet that is not in the input is known by its name, <parent>-<hash>.
		if key.kind, key.name = "Deployment", key.name[:end]; p.Labels.Values[intake.ArgoHashLabel] != "" {
			key.kind = "Rollout"
		}
		return o.byKey[key]
	}
	return ctl
}
