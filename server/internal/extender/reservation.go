package extender

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// reservationTTL outlasts the longest that kube-scheduler lets a binding wait, for a volume or a permit.
	reservationTTL = 15 * time.Minute
	// watchLag is the longest that a pod which exists is taken to be missing from a live cache.
	watchLag = 30 * time.Second
)

// A reservation stands for a member that has passed the filter, until its binding is seen.
type reservation struct {
	pod *corev1.Pod
	// node is one in the domain that the member will enter; nil if kube-scheduler was left several.
	node *corev1.Node
	made time.Time
}

// reservations are by policy group, then by pod name.
type reservations index[*reservation]

func (rs reservations) cancel(group, name string) {
	index[*reservation](rs).remove(group, name)
}

// settle ends a pod's reservation, but not that of a successor of the same name.
func (rs reservations) settle(pod *podRecord) {
	if r := rs[pod.group][pod.Key.Name]; r != nil && r.pod.UID == pod.UID {
		rs.cancel(pod.group, pod.Key.Name)
	}
}

// reserve remembers a member that a policy has counted domains for and let through.
func (e *Extender) reserve(o *offer, v *verdict) {
	if v.topologyKey == "" || len(v.accepted) == 0 {
		return
	}
	first := e.node(o, v.accepted[0])
	r := &reservation{pod: o.pod, node: first, made: e.opts.Now()}
	for _, name := range v.accepted[1:] {
		if e.node(o, name).Labels[v.topologyKey] != first.Labels[v.topologyKey] {
			r.node = nil
		}
	}
	for group := range e.reservations {
		e.expire(group)
	}
	index[*reservation](e.reservations).set(o.group, o.pod.Name, r)
}

// undecided returns a fellow member that may be about to enter any of several domains. Until it
// has, no count can be trusted.
func (e *Extender) undecided(o *offer) *reservation {
	e.expire(o.group)
	for _, r := range e.reservations[o.group] {
		if r.node == nil {
			return r
		}
	}
	return nil
}

func (e *Extender) expire(group string) {
	for name, r := range e.reservations[group] {
		age := e.opts.Now().Sub(r.made)
		gone := e.opts.Live && age > watchLag && e.state.members[group][name] == nil
		if gone || age > reservationTTL {
			e.reservations.cancel(group, name)
		}
	}
}
