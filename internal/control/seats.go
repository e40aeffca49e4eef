package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stowage-project/stowage/engine"
)

// bindingLimit is how long a seat is kept for a pod that has been released and is not yet bound or refused.
const bindingLimit = time.Minute

func (l *leader) seat(w *world, host string, pods []string) {
	if l.search.answer != nil && len(pods) > 0 {
		l.search.touched[w.nameOf(host)] = true
	}
	for _, key := range pods {
		l.Seats[key] = &seat{Host: host, Since: w.now, pod: w.pods[key]}
	}
	l.wakeIn(0)
}

// waiting returns the held pods that have no seat, in order.
func (l *leader) waiting(w *world) (keys []string) {
	for key, pod := range w.pods {
		if held(pod) && l.Seats[key] == nil && !l.notes[pod.UID].gone {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// followPods brings the seats up to date with the pods, and lets go those that have waited too long.
func (l *leader) followPods(ctx context.Context, w *world) error {
	notes := map[types.UID]*note{}
	var overdue []dismissal
	for _, pod := range w.pods {
		if !held(pod) {
			continue
		}
		n := cmp.Or(l.notes[pod.UID], &note{})
		if notes[pod.UID] = n; n.gone && !n.stuck.IsZero() && w.now.Sub(n.stuck) > stuckRetry {
			n.gone, n.looked = false, false
		}
		if w.now.Sub(pod.CreationTimestamp.Time) > l.MaxHold && !n.gone {
			overdue = append(overdue, dismissal{pod, heldTooLong, fmt.Sprintf("it has been held for %s (--max-hold)", l.MaxHold)})
		}
	}
	l.notes = notes
	l.metrics.held.Set(float64(len(notes)))
	maps.DeleteFunc(l.Seats, func(key string, s *seat) bool { return !l.follow(w, s, w.pods[key]) })
	l.passOnSeats(w)
	return l.dismiss(ctx, overdue)
}

// follow reports whether a seat is still needed.
func (l *leader) follow(w *world, s *seat, pod *corev1.Pod) bool {
	if held(pod) && (s.From != "" || s.pod != nil && s.pod.UID != pod.UID) {
		*s = seat{Host: s.Host, Since: w.now} // a StatefulSet has made the pod again
	}
	if pod != nil {
		s.pod = pod
	}
	switch {
	case l.Launches[s.Host] == nil && !w.lasts(s.Host):
		return false
	case s.From != "":
		step := l.stepOf(s.From)
		return step != nil && (!step.Draining.IsZero() || pod != nil && pod.DeletionTimestamp == nil)
	case held(pod):
		return !l.notes[pod.UID].gone
	case pod == nil || pod.DeletionTimestamp != nil:
		return false
	case pod.Spec.NodeName == "" && pod.Status.NominatedNodeName == w.nameOf(s.Host):
		if s.released.IsZero() { // by the last leader
			s.released = w.now
		}
		return w.now.Sub(s.released) < bindingLimit
	case s.released.IsZero():
	case pod.Spec.NodeName == w.nameOf(s.Host):
		l.metrics.pods.WithLabelValues("as_planned").Inc()
	default:
		l.metrics.pods.WithLabelValues("elsewhere").Inc()
		l.record.Warn(pod, "OffPlan", "kube-scheduler did not put it on "+w.nameOf(s.Host))
		l.chains, l.checked = nil, time.Time{} // they counted on it
	}
	return false
}

// passOnSeats gives the seats of evicted pods to their successors.
func (l *leader) passOnSeats(w *world) {
	vacant := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(l.Seats)) {
		if s, pod := l.Seats[key], w.pods[key]; s.Workload != "" && (pod == nil || pod.DeletionTimestamp != nil) {
			vacant[s.Workload] = append(vacant[s.Workload], key)
		}
	}
	if len(vacant) == 0 {
		return
	}
	for _, key := range l.waiting(w) {
		id := engine.WorkloadID(w.pods[key])
		if seats := vacant[id]; len(seats) > 0 {
			l.seat(w, l.Seats[seats[0]].Host, []string{key})
			delete(l.Seats, seats[0])
			vacant[id], l.dirty = seats[1:], true
		}
	}
}

// keepSeats keeps a seat for the successor of each pod that a step moves.
func (l *leader) keepSeats(w *world, host string, pods []string) {
	l.seat(w, host, pods)
	for _, key := range pods {
		s := l.Seats[key]
		s.From = s.pod.Spec.NodeName
		// A StatefulSet's pod has volumes of its own, and only its namesake may follow it.
		if owner := metav1.GetControllerOf(s.pod); owner == nil || owner.Kind != "StatefulSet" {
			s.Workload = engine.WorkloadID(s.pod)
		}
	}
}
