// Package disruption says which running pods may be evicted or moved, which nodes may go, and how many at once.
package disruption

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Caps bound what a consolidation removes and moves. Zero is no cap.
type Caps struct {
	Nodes, Pods int
	// Among, if it is not nil, names the only nodes that may go. They have waited for as long as their provisioners ask.
	Among map[string]bool
}

type reader struct {
	cluster *hosts.Cluster
	pods    *workload.Pods
	formed  *classes.Formed
	index   *sites.Index
	budgets *podBudgets
}

// Read gives the problem's nodes their occupants, and the problem its budgets. They are read for
// a consolidation if moving, and else for preemption.
func Read(
	objects *intake.Inventory, cluster *hosts.Cluster, pods *workload.Pods, formed *classes.Formed, names *workload.Register,
	moving bool, caps Caps,
) {
	x := formed.Index
	r := &reader{cluster, pods, formed, x, readPodBudgets(objects, pods, x)}
	for site, running := range pods.Running {
		node := &x.Problem.Nodes[site]
		node.Occupants = make([]model.Occupant, len(running))
		for i, p := range running {
			node.Occupants[i] = r.occupant(p, moving)
			node.Occupants[i].Pod = model.Pod{Name: p.Key(), Workload: names.Of(p.Pod), Group: p.Group}
		}
	}
	if moving {
		r.readNodes(caps)
	}
}

func (r *reader) occupant(p workload.Running, moving bool) model.Occupant {
	o := model.Occupant{Class: r.formed.RunningClass(p.Pod), Started: p.Started, Budgets: r.budgets.of(p.Pod.Pod), Priority: p.Shape.Priority}
	if moving {
		if p.Mover != model.None {
			deletionCost, _ := strconv.ParseInt(p.Meta.Annotations[corev1.PodDeletionCost], 10, 32)
			o.Moves, o.Restart = r.formed.Of[p.Mover], weight(int64(o.Priority))*weight(deletionCost)
		}
		return o
	}
	// A DaemonSet's or the kubelet's pod would come straight back.
	o.Fixed = !p.Terminating && r.pods.Stays(p.Pod.Pod)
	for i := range r.formed.Rules {
		if budgets := r.formed.Rules[i].Budgets; budgets != nil {
			o.Budgets = append(slices.Clip(o.Budgets), budgets(r.index, p.Pod)...)
		}
	}
	return o
}

// weight is 1 for a priority or deletion cost of zero, and one more for each factor of a thousand, since
// people set both by orders of magnitude. Below zero it is the inverse.
func weight(value int64) float64 {
	if value < 0 {
		return 1 / weight(-value)
	}
	return 1 + math.Log10(float64(1+value))/3
}

// readNodes says why each node must stay, or else what its removal draws on the budgets.
func (r *reader) readNodes(caps Caps) {
	x := r.index
	pools := readPoolBudgets(x, r.cluster)
	limit := func(most int, format string) int {
		return x.NewBudget(model.Budget{Allowed: cmp.Or(most, math.MaxInt), Spent: model.KeepCapReached.Because(format, most)})
	}
	nodeCap := limit(caps.Nodes, "the cap of %d nodes is reached")
	podCap := limit(caps.Pods, "its pods would pass the cap of %d moved")
	for site, h := range x.Hosts {
		node := &x.Problem.Nodes[site]
		node.Pinned = r.pin(h, caps.Among)
		if node.Pinned.Reason != model.KeepNot {
			continue
		}
		draw := func(budget, amount int) {
			node.Disrupts = append(node.Disrupts, model.Draw{On: budget, Amount: int64(amount)})
		}
		pool, moved := pools[x.Problem.Sites[site].Pool], 0
		byKind := pool.empty
		evictions := map[int]int{}
		for _, p := range r.pods.Running[site] {
			if p.Mover != model.None {
				moved, byKind = moved+1, pool.busy
				for _, id := range r.budgets.drawnBy(p.Pod.Pod) {
					evictions[id]++
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(evictions)) {
			// A drain evicts one pod after another, so a budget that allows any eviction only slows it.
			draw(id, min(evictions[id], max(1, x.Problem.Budgets[id].Allowed)))
		}
		draw(pool.all, 1)
		draw(byKind, 1)
		draw(nodeCap, 1)
		draw(podCap, moved)
	}
}
