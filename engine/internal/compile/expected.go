package compile

import (
	"maps"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/internal/planned"
)

// readExpected finds the pending pods that an earlier plan launched each node for.
func (r *Result) readExpected(cluster *hosts.Cluster, pods *workload.Pods, p *model.Problem, register *workload.Register) {
	var classes map[string][]*model.Class // by workload ID
	for site, h := range cluster.Hosts {
		if h.Annotations[planned.Annotation] == "" {
			continue
		}
		counts, _ := planned.Decode(h.Annotations[planned.Annotation]) // a hint, which no plan's validity rests on
		if counts == nil {
			continue
		}
		if classes == nil {
			classes = r.classesByWorkload(p, register.Workloads)
		}
		if maps.DeleteFunc(counts, func(id string, _ int) bool { return classes[id] == nil }); len(counts) == 0 {
			continue
		}
		arrived := map[string]int{}
		for _, pod := range pods.Running[site] {
			arrived[(&workload.Workload{Namespace: pod.Namespace, Name: pod.Workload(), Requests: pod.Size.List}).ID()]++
		}
		for _, id := range slices.Sorted(maps.Keys(counts)) {
			if count := counts[id]; count > arrived[id] {
				p.Nodes[site].Expected = append(p.Nodes[site].Expected, model.Batch{Classes: classes[id], Pods: count - arrived[id]})
			}
		}
	}
}

func (r *Result) classesByWorkload(p *model.Problem, workloads []workload.Workload) map[string][]*model.Class {
	ids, classes := make([]string, len(workloads)), map[string][]*model.Class{}
	for i := range ids {
		ids[i] = workloads[i].ID()
	}
	for class, pods := range r.Pods {
		for _, pod := range pods {
			if list := classes[ids[pod.Workload]]; len(list) == 0 || list[len(list)-1].ID != class {
				classes[ids[pod.Workload]] = append(list, p.Classes[class])
			}
		}
	}
	return classes
}
