package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// An arrival is what becomes of a DaemonSet's pods on the nodes that have yet to get theirs.
type arrival struct {
	nodes   int
	short   []PodError // one for each node that has no room, even after preemption
	victims []*intake.Pod
}

// arrive judges each node alone. The problem has taken the pod's room from it already; with surge, an old pod as large is there too.
func (p *planned) arrive(daemon int, surge bool) (a arrival) {
	d := p.Detail.Daemons[daemon]
	for node := range p.Rules.Nodes {
		if !p.Detail.DaemonSites[daemon].Has(node) {
			continue
		}
		site := &p.Rules.Sites[node]
		room, victims := slices.Clone(site.Room), []*intake.Pod(nil)
		take := func(size *workload.Size, pods int64) {
			for r, name := range p.Rules.Resources {
				room[r] -= pods * size.Amount(name)
			}
		}
		if a.nodes++; surge {
			take(d.Size, 1)
		}
		lacks := func() int {
			return slices.IndexFunc(p.Rules.Resources, func(name string) bool {
				return d.Size.Amount(name) > 0 && room[slices.Index(p.Rules.Resources, name)] < 0
			})
		}
		for _, r := range p.yielding(node, d) {
			if at := lacks(); at != model.None && r.Size.Amount(p.Rules.Resources[at]) > 0 {
				take(r.Size, -1)
				victims = append(victims, r.Pod.Pod)
			}
		}
		if at := lacks(); at == model.None {
			a.victims = append(a.victims, victims...)
		} else {
			a.short = append(a.short, PodError{Pod: d.Key() + "-" + site.Name, Reason: ReasonInsufficientResources,
				Message: fmt.Sprintf("node %s has too little %s left; give the DaemonSet a priority above the other pods'", site.Name, p.Rules.Resources[at])})
		}
	}
	return a
}

// yielding returns the pods of a node that a DaemonSet's may preempt, the least important first.
func (p *planned) yielding(node int, d *workload.Daemon) []workload.Running {
	pods := slices.DeleteFunc(slices.Clone(p.Detail.Running[node]), func(r workload.Running) bool {
		return !d.Shape.Preempts || r.Shape.Priority >= d.Shape.Priority || p.Detail.Stays(r.Pod.Pod)
	})
	slices.SortFunc(pods, func(a, b workload.Running) int {
		return cmp.Or(cmp.Compare(a.Shape.Priority, b.Shape.Priority), cmp.Compare(a.Key(), b.Key()))
	})
	return pods
}

// makeRoomForDaemons has the DaemonSets that a change adds or alters preempt what they must, and plans again for the victims' successors.
func (d *differ) makeRoomForDaemons() error {
	after, gone := &d.sides[1], map[*intake.Pod]bool{}
	for at, kind := range after.Daemons {
		if !slices.Contains(d.sides[0].Daemons, kind) {
			a := after.arrive(at, false)
			d.crowdedOut[kind.Workload] = a.short
			for _, victim := range a.victims {
				gone[victim] = true
			}
		}
	}
	if len(gone) == 0 {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(after.objects.Pods()), func(p *intake.Pod) bool { return gone[p] })
	p, err := after.planOn(after.objects.With(rest, after.objects.Others()), nil)
	if err == nil {
		*after = side{p, p.Detail.Census()}
	}
	return err
}

// rollDaemon judges a DaemonSet's rollout. The problem keeps room for its new pods in place of the old.
func (p *planned) rollDaemon(given *workload.Rollout, told *Rollout) {
	a := p.arrive(given.Daemon, given.Surge > 0)
	admitted, overQuota := given.New.Charge.Fits()
	told.Replicas, told.Updated = a.nodes, a.nodes-len(a.short)
	switch {
	case admitted < a.nodes:
		told.Updated, told.Reason, told.Message = admitted, ReasonNotAdmitted, "the next pod is not created: "+overQuota
	case given.Surge > 0 && p.Detail.Daemons[given.Daemon].HasHostPort() && a.nodes > 0:
		told.Updated, told.Reason, told.Message = 0, ReasonHostPort, "the old pod on each node holds the new one's host port; set maxSurge to 0"
	case len(a.short) > 0:
		told.Reason, told.Message = a.short[0].Reason, a.short[0].Message
	case len(a.victims) > 0:
		told.Message = fmt.Sprintf("it makes room by preemption, of %d in all, such as %s", len(a.victims), a.victims[0].Key())
	}
}
