package control

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// A search is a call of Consolidate. It runs beside the rounds, since it may take seconds that pods should not wait.
type search struct {
	next    time.Time
	answer  chan searched   // nil unless one is running
	touched map[string]bool // the hosts that pods have been seated on since it began
}

type searched struct {
	*stowagev1.Consolidation
	err error
}

// scaleDown carries out the steps of one consolidation, and then asks for the next.
func (l *leader) scaleDown(ctx context.Context, w *world) error {
	if l.behind {
		return nil
	}
	select {
	case found := <-l.search.answer:
		l.search.answer = nil
		if found.err != nil {
			return found.err
		}
		if err := l.adopt(ctx, w, found.GetSteps()); err != nil || l.behind {
			return err
		}
	default:
	}
	if err := l.followSteps(ctx, w); err != nil || w.now.Before(l.search.next) {
		return err
	}
	l.search.next = w.now.Add(l.Interval)
	err := w.keepPauses(ctx, l.Cluster)
	if len(l.Steps) > 0 || l.search.answer != nil || !l.batch.opened.IsZero() || len(w.consolidable()) == 0 {
		return err
	}
	next, foreseeErr := l.foresee(ctx, w, true)
	if foreseeErr != nil {
		return errors.Join(err, foreseeErr)
	}
	next.confineTo(w.consolidable())
	answer, shunned := make(chan searched, 1), maps.Clone(l.Shunned)
	l.search.answer, l.search.touched = answer, map[string]bool{}
	go func() {
		found, err := l.consolidate(context.WithoutCancel(ctx), next, shunned, l.MaxLaunches)
		answer <- searched{found, err}
		l.wakeIn(0)
	}()
	return err
}

// consolidable returns the pools that are handed over and that Karpenter leaves alone for now. It does
// not while it waits for a replacement of its own, which would look like an empty node.
func (w *world) consolidable() []string {
	busy := map[string]bool{}
	for _, node := range w.nodes {
		if going(node) && node.DeletionTimestamp == nil {
			busy[node.Labels[poolLabel]] = true
		}
	}
	return slices.DeleteFunc(w.paused(), func(name string) bool { return busy[name] })
}

func (w *world) paused() []string {
	return slices.DeleteFunc(allHandedOver(w.pools), func(name string) bool { return !pausedWithin(w.pools[name], w.now, pauseLength-time.Minute) })
}

// confineTo keeps a consolidation from removing or launching machines of other pools, and from removing
// a node that has no claim to delete.
func (w *world) confineTo(pools []string) {
	w.dropGroups()
	for name := range w.pools {
		if !slices.Contains(pools, name) {
			w.setInPool(name, "Never", consolidateAfterPath...)
			w.setInPool(name, "0", "spec", "limits", "cpu")
		}
	}
	claims := w.claimsByNode()
	for name, node := range w.nodes {
		if claims[name] == nil {
			w.nodes[name] = node.DeepCopy()
			w.nodes[name].Annotations = protected(node.Annotations)
		}
	}
}

var consolidateAfterPath = []string{"spec", "disruption", "consolidateAfter"}

// adopt takes up steps, as far as they are still current and within the caps, and launches their machines.
func (l *leader) adopt(ctx context.Context, w *world, steps []*stowagev1.Step) error {
	for _, s := range steps {
		plan := s.GetPlan()
		if !l.current(w, s) {
			return nil
		}
		if l.affordable(plan.GetMachines()) < len(plan.GetMachines()) {
			l.metrics.capped.Inc()
			return nil
		}
		taken := &step{Nodes: map[string]float64{}, Saving: s.GetSavingPerHour()}
		for _, r := range s.GetRemovals() {
			taken.Nodes[r.GetNode()] = r.GetPricePerHour()
		}
		l.Steps, l.dirty = append(l.Steps, taken), true
		for _, n := range plan.GetNominations() {
			l.keepSeats(w, n.GetNode(), n.GetPods())
		}
		if len(plan.GetMachines()) == 0 {
			continue
		}
		if err := l.launch(ctx, w, plan, func(w *world, claim string, pods []string) {
			taken.Claims = append(taken.Claims, claim)
			l.keepSeats(w, claim, pods)
		}); err != nil {
			return err
		}
	}
	return nil
}

// current reports whether nothing has happened to a step's nodes and pods while it was being worked out.
func (l *leader) current(w *world, s *stowagev1.Step) bool {
	sources := map[string]bool{}
	var hosts, pods []string
	for _, r := range s.GetRemovals() {
		sources[r.GetNode()], hosts = true, append(hosts, r.GetNode())
	}
	for _, n := range s.GetPlan().GetNominations() {
		hosts, pods = append(hosts, n.GetNode()), append(pods, n.GetPods()...)
	}
	for _, m := range s.GetPlan().GetMachines() {
		pods = append(pods, m.GetPods()...)
	}
	return !slices.ContainsFunc(hosts, func(host string) bool { return l.search.touched[host] || !w.lasts(host) }) &&
		!slices.ContainsFunc(pods, func(key string) bool { return w.pods[key] == nil || !sources[w.pods[key].Spec.NodeName] })
}
