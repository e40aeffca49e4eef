package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
)

// A batch gathers the pods that need machines, since many pods pack better than few.
type batch struct {
	opened, grown time.Time
	capped        time.Time // until when the caps allow no launch
}

// scaleUp seats a new pod at once if there is room for it. The others get machines when their batch closes.
func (l *leader) scaleUp(ctx context.Context, w *world) error {
	if l.behind {
		return nil
	}
	waiting := l.waiting(w)
	fresh := slices.DeleteFunc(slices.Clone(waiting), func(key string) bool { return l.notes[w.pods[key].UID].looked })
	if len(fresh) > 0 {
		if err := l.plan(ctx, w, fresh, false); err != nil {
			return err
		}
		left := l.waiting(w)
		if len(waiting)-len(left) < len(fresh) {
			l.batch.grown = w.now
		}
		waiting = left
	}
	if len(waiting) == 0 {
		l.batch.opened = time.Time{}
		return nil
	}
	if l.batch.opened.IsZero() {
		l.batch.opened = w.now
	}
	open := max(min(l.batch.grown.Add(l.BatchIdle).Sub(w.now), l.batch.opened.Add(l.BatchMax).Sub(w.now)), l.batch.capped.Sub(w.now))
	if open > 0 {
		l.wakeIn(open - time.Since(w.now))
		return nil
	}
	return l.plan(ctx, w, waiting, true)
}

func (l *leader) plan(ctx context.Context, w *world, pods []string, closing bool) error {
	next, err := l.foresee(ctx, w, true)
	if err != nil {
		return err
	}
	for _, key := range pods {
		next.pods[key] = ungated(w.pods[key])
	}
	effort := stowagev1.Effort_EFFORT_FAST
	if closing {
		effort = l.Options.GetEffort()
	}
	plan, err := l.solve(ctx, next, l.Shunned, effort)
	if err != nil {
		return err
	}
	asked := func(key string) bool { _, found := slices.BinarySearch(pods, key); return found }
	keepOnly(plan, asked)
	for _, key := range pods {
		l.notes[w.pods[key].UID].looked = true
	}

	var dismissed []dismissal
	dismiss := func(pods []string, cause, message string) {
		for _, key := range pods {
			dismissed = append(dismissed, dismissal{w.pods[key], cause, message})
		}
	}
	var machines []*stowagev1.Machine
	for _, m := range plan.GetMachines() {
		switch {
		case !w.ours(m.GetProvisioner(), m.GetPods()):
			dismiss(m.GetPods(), notHandedOver, "")
		case isGroups(plan, m) && len(selectorFor(plan, m)) == 0:
			dismiss(m.GetPods(), noPlace, "no label tells node group "+m.GetProvisioner()+" from others; state its nodeSelector in a NodeGroup")
		case m.GetPricePerHour() > l.MaxSpend:
			dismiss(m.GetPods(), overCap, fmt.Sprintf("its machine, %s, costs more than --max-spend allows in a minute", m.GetInstanceType()))
		default:
			machines = append(machines, m)
		}
	}
	if closing {
		for _, e := range plan.GetErrors() {
			if e.GetReason() != stowagev1.Reason_REASON_DEADLINE {
				dismiss([]string{e.GetPod()}, noPlace, e.GetMessage())
			}
		}
	} else {
		keepOnly(plan, withoutMachines(w, machines))
	}
	for _, n := range plan.GetNominations() {
		// A machine that Cluster Autoscaler has asked for by itself has no name yet.
		if w.lasts(n.GetNode()) && w.ours(w.poolOf(n.GetNode()), n.GetPods()) {
			l.seat(w, n.GetNode(), n.GetPods())
		} else {
			dismiss(n.GetPods(), notHandedOver, "")
		}
	}
	err = l.dismiss(ctx, dismissed)
	if closing {
		plan.Machines = machines
		err = errors.Join(err, l.launchFor(ctx, w, plan))
	}
	return err
}

// keepOnly takes pods out of a plan, and the machines that are left without any.
func keepOnly(plan *stowagev1.Plan, keep func(pod string) bool) {
	drop := func(pod string) bool { return !keep(pod) }
	for _, n := range plan.GetNominations() {
		n.Pods = slices.DeleteFunc(n.Pods, drop)
	}
	plan.Errors = slices.DeleteFunc(plan.Errors, func(e *stowagev1.PodError) bool { return drop(e.GetPod()) })
	for _, m := range plan.GetMachines() {
		m.Pods = slices.DeleteFunc(m.Pods, drop)
	}
	plan.Machines = slices.DeleteFunc(plan.Machines, func(m *stowagev1.Machine) bool { return len(m.GetPods()) == 0 })
}

// withoutMachines picks the pods whose places hold without the machines: all but those that may have to spread over them.
func withoutMachines(w *world, machines []*stowagev1.Machine) func(pod string) bool {
	needs := map[string]bool{}
	for _, m := range machines {
		for _, share := range m.GetWorkloads() {
			needs[share.GetId()] = true
		}
	}
	return func(pod string) bool {
		return len(needs) == 0 || len(orderSelectors(w.pods[pod])) == 0 || !needs[engine.WorkloadID(w.pods[pod])]
	}
}

// launchFor launches as many of a batch's machines as the caps allow. The other pods are planned again later.
func (l *leader) launchFor(ctx context.Context, w *world, plan *stowagev1.Plan) error {
	if allowed := l.affordable(plan.GetMachines()); allowed < len(plan.GetMachines()) {
		for _, m := range plan.GetMachines()[allowed:] {
			for _, key := range m.GetPods() {
				l.record.Warn(w.pods[key], "LaunchCapped", "its machine waits for --max-launches or --max-spend")
			}
		}
		l.metrics.capped.Inc()
		plan.Machines, l.batch.capped = plan.GetMachines()[:allowed], w.now.Add(l.BatchMax)
	}
	if len(plan.GetMachines()) > 0 {
		if current, err := l.stillHeld(ctx, plan); err != nil || !current {
			l.batch.grown, l.batch.opened = w.now, w.now
			return err
		}
		if err := l.launch(ctx, w, plan, l.seat); err != nil {
			return err
		}
	}
	l.batch.opened = time.Time{}
	return nil
}

// stillHeld asks the API server whether each machine has a pod that waits for it. After an outage the
// view may be old, and show as held the pods that the last leader has long seen to.
func (l *leader) stillHeld(ctx context.Context, plan *stowagev1.Plan) (bool, error) {
	unbound, err := l.Cluster.UnboundPods(ctx)
	if err != nil {
		return false, err
	}
	waits := map[string]bool{}
	for i := range unbound {
		waits[keyOf(&unbound[i])] = held(&unbound[i])
	}
	return !slices.ContainsFunc(plan.GetMachines(), func(m *stowagev1.Machine) bool {
		return !slices.ContainsFunc(m.GetPods(), func(key string) bool { return waits[key] })
	}), nil
}
