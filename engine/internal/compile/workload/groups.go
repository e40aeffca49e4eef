package workload

import (
	"cmp"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Group is the replicas of one workload: the pods of one controller, or else those with the same
// labels, size, priority and choice of nodes. Only workloads that have a candidate get one.
type Group struct {
	Namespace, Name string
	Replicas        int // running, or pending and not gated
}

type groupKey struct {
	owner  ownerKey
	labels *intake.LabelSet
	rules  string
	size   string
}

// printRules tells shapes apart by what the API server's defaults leave alone, so that a pod from a
// file is the like of one that runs.
func printRules(s *Shape) string {
	selector := s.Rules.NodeSelector
	if s.Runtime != nil && s.Runtime.Scheduling != nil {
		selector = value.Overlaid(s.Runtime.Scheduling.NodeSelector, selector)
	}
	var f fingerprint.Print
	f.Number(int64(s.Priority))
	f.Text(value.Of(s.Rules.RuntimeClassName))
	f.Labels(selector)
	if affinity := value.Of(s.Rules.Affinity).NodeAffinity; affinity != nil {
		f.Message(affinity)
	}
	return string(f.Bytes)
}

// formGroups gives each pod its group.
func (c *gatherer) formGroups() {
	ids, sizes, rules := map[groupKey]int{}, make([]string, len(c.Sizes)), make([]string, len(c.Shapes))
	var last Pod
	namespaces, labelSets := map[string]bool{}, map[*intake.LabelSet]bool{} // of the groups with an owner, and of those without
	join := func(p *Pod, opens bool) {
		if p.Group = last.Group; p.Shape != last.Shape || p.Size != last.Size { // replicas come in runs
			key := groupKey{owner: c.ownerOf(p.Pod)}
			if key.owner.kind == "" {
				if sizes[p.Size.Index] == "" {
					sizes[p.Size.Index] = (&Workload{Requests: p.Size.List}).ID()
				}
				if rules[p.Shape.Index] == "" {
					rules[p.Shape.Index] = printRules(p.Shape)
				}
				key.labels, key.rules, key.size = p.Labels, rules[p.Shape.Index], sizes[p.Size.Index]
			}
			id, known := ids[key]
			switch {
			case p.Terminating, !known && !opens:
				id = model.None
			case !known:
				if id, ids[key] = len(c.Groups), len(c.Groups); key.labels == nil {
					namespaces[p.Namespace] = true
				} else {
					labelSets[key.labels] = true
				}
				c.Groups = append(c.Groups, Group{Namespace: p.Namespace, Name: cmp.Or(key.owner.name, p.Workload())})
			}
			p.Group = id
			last = *p
		}
	}
	for i := range c.Candidates {
		if cand := &c.Candidates[i]; cand.Role == Pending || cand.Role == Mover {
			join(&cand.Pod, true)
			if cand.Role == Pending && len(cand.Shape.Rules.SchedulingGates) == 0 {
				c.Groups[cand.Group].Replicas++
			}
		}
	}
	joinAll := func(shapes []*Shape, owned bool) {
		for _, shape := range shapes {
			owner := c.ownerOf(&intake.Pod{Namespace: shape.Namespace, Labels: shape.Labels, Meta: shape.Meta})
			if _, known := ids[groupKey{owner: owner}]; owned != (owner.kind != "") || owned && !known {
				continue
			}
			for site, i := range c.RunningOf(shape) {
				r := &c.own(site, copied)[i]
				if join(&r.Pod, false); r.Group != model.None {
					c.Groups[r.Group].Replicas++
				}
			}
		}
	}
	for namespace := range namespaces {
		joinAll(byNamespace.Find(c.Pods, namespace), true)
	}
	for labels := range labelSets {
		joinAll(byLabelSet.Find(c.Pods, labels), false)
	}
}

// ownerOf names a pod's controller, which need not be in the input. For a pod without one it gives only the namespace.
func (p *Pods) ownerOf(pod *intake.Pod) ownerKey {
	switch ctl := p.owners.of(pod); {
	case ctl != nil:
		return ctl.ownerKey
	case pod.Meta.OwnerKind == "":
		return ownerKey{namespace: pod.Namespace}
	}
	return ownerKey{pod.Namespace, pod.Meta.OwnerKind, pod.Workload()}
}
