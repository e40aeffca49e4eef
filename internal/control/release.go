package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-project/stowage/engine"
)

const (
	// turn is how long a released pod keeps the next one waiting. By then kube-scheduler counts it, even if its volumes delay the binding.
	turn = 3 * time.Second
	// grace is how long a seat that does not hold is kept, since pods that are leaving may be all that is in its way.
	grace       = 3 * time.Second
	maxUnseated = 3
	maxReleases = 256 // in one round
)

// release sends pods to the seats that are ready. kube-scheduler checks spread and affinity as each
// pod arrives, so pods that bear on each other go one by one, in an order that it accepts.
func (l *leader) release(ctx context.Context, w *world) error {
	var due []string
	stale, arriving := false, false
	for key, s := range l.Seats {
		switch {
		case !s.released.IsZero():
			arriving = arriving || w.now.Sub(s.released) < turn && len(orderSelectors(s.pod)) > 0
		case held(w.pods[key]) && w.ready(s.Host):
			due = append(due, key)
			stale = stale || !s.checked || (len(l.chains) == 0 || !s.refused.IsZero()) && w.now.Sub(l.checked) >= time.Second
		}
	}
	if stale {
		if arriving {
			return nil // the check must see where they end up
		}
		slices.Sort(due)
		if err := l.check(ctx, w, due); err != nil {
			return err
		}
	}

	var next []*seat
	for i, chain := range l.chains {
		for len(chain) > 0 && l.hadItsTurn(w, chain[0]) {
			chain = chain[1:]
		}
		if l.chains[i] = chain; len(chain) > 0 && l.Seats[chain[0]].released.IsZero() && len(next) < maxReleases {
			next = append(next, l.Seats[chain[0]])
		}
	}
	l.chains = slices.DeleteFunc(l.chains, func(chain []string) bool { return len(chain) == 0 })
	return eachAtOnce(next, func(s *seat) error {
		if lifted, err := l.lift(ctx, s.pod, w.nameOf(s.Host)); !lifted {
			return err
		}
		s.released = time.Now()
		l.metrics.holds.Observe(time.Since(s.pod.CreationTimestamp.Time).Seconds())
		return nil
	})
}

func (l *leader) hadItsTurn(w *world, key string) bool {
	s := l.Seats[key]
	return s == nil || !s.checked || !s.released.IsZero() && w.now.Sub(s.released) >= turn
}

// check has the verifier order the pods that are due, on the nodes as they are now. A pod for which it
// finds no turn loses its seat, unless pods that it counts on have yet to come.
func (l *leader) check(ctx context.Context, w *world, due []string) error {
	in, options := toVerify(l.asScheduled(w, due), nil)
	in.AddProvisioners(engine.Source{}, engine.Provisioner{Name: "none"}) // or the nodes' labels would stand for node groups
	found, err := engine.Verify(ctx, in, l.planOf(w, due), options)
	if err != nil {
		return err
	}
	l.chains, l.checked = nil, w.now
	ordered := map[string]bool{}
	for _, key := range found.Order {
		ordered[key] = true
	}
	misfit := func(key string) bool { return found.Misfits[key] != "" }
	for _, chain := range found.Chains {
		if at := slices.IndexFunc(chain, misfit); at >= 0 {
			chain = chain[:at] // the rest count on that pod
		}
		l.chains = append(l.chains, chain)
	}

	awaiting := l.awaiting(w, slices.DeleteFunc(slices.Clone(due), func(key string) bool { return ordered[key] }))
	withPlaceholders := w.withPlaceholders()
	var dismissed []dismissal
	for _, key := range due {
		s := l.Seats[key]
		switch s.checked = true; {
		case ordered[key] && !misfit(key):
			s.refused = time.Time{}
		case s.refused.IsZero(), withPlaceholders[w.nameOf(s.Host)], !misfit(key) && awaiting[engine.WorkloadID(s.pod)]:
			s.refused = w.now
		case w.now.Sub(s.refused) >= grace:
			why := cmp.Or(found.Misfits[key], "spread or pod affinity keep it off "+w.nameOf(s.Host))
			delete(l.Seats, key)
			note := l.notes[s.pod.UID]
			if note.unseated, note.looked = note.unseated+1, false; note.unseated >= maxUnseated {
				dismissed = append(dismissed, dismissal{s.pod, seatsFailed, "no plan for it has held: " + why})
			} else {
				l.record.Warn(s.pod, "PlannedAgain", why)
			}
		}
	}
	return l.dismiss(ctx, dismissed)
}

// awaiting returns the workloads of some pods whose rules count a pod that has yet to get its node, or one that awaits such a pod.
func (l *leader) awaiting(w *world, pods []string) map[string]bool {
	if len(pods) == 0 {
		return nil
	}
	absent, selectors := map[string]labels.Set{}, map[string][]labels.Selector{}
	for key, pod := range w.pods {
		if s := l.Seats[key]; held(pod) && !l.notes[pod.UID].gone && (s == nil || !w.ready(s.Host)) {
			absent[engine.WorkloadID(pod)] = pod.Labels
		}
	}
	own := map[string]labels.Set{}
	for _, key := range pods {
		if id := engine.WorkloadID(w.pods[key]); selectors[id] == nil {
			own[id], selectors[id] = w.pods[key].Labels, orderSelectors(w.pods[key])
		}
	}
	awaiting := map[string]bool{}
	for queue := slices.Collect(maps.Values(absent)); len(queue) > 0; queue = queue[1:] {
		for id := range selectors {
			if !awaiting[id] && slices.ContainsFunc(selectors[id], func(s labels.Selector) bool { return s.Matches(queue[0]) }) {
				awaiting[id], queue = true, append(queue, own[id])
			}
		}
	}
	return awaiting
}

// orderSelectors returns the selectors of the rules that a pod may meet only once others have arrived.
func orderSelectors(pod *corev1.Pod) (selectors []labels.Selector) {
	add := func(stated *metav1.LabelSelector) {
		if selector, err := metav1.LabelSelectorAsSelector(stated); err == nil { // the API server admits no other
			selectors = append(selectors, selector)
		}
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.DoNotSchedule {
			add(c.LabelSelector)
		}
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		for _, term := range a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			add(term.LabelSelector)
		}
	}
	return selectors
}

// asScheduled returns the cluster as kube-scheduler sees it, which knows of nothing that may be
// launched, and counts a node that is going like any other. Only the due pods are pending.
func (l *leader) asScheduled(w *world, due []string) *world {
	seen := w.clone()
	seen.dropGroups()
	seen.claims, seen.pools = nil, nil
	for _, placeholder := range w.placeholders {
		seen.pods[keyOf(placeholder)] = placeholder
	}
	for name, node := range w.nodes {
		if going(node) {
			seen.nodes[name] = cordoned(node)
		}
	}
	maps.DeleteFunc(seen.pods, func(_ string, pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	for key, s := range l.Seats {
		if !s.released.IsZero() {
			seen.pods[key] = placed(s.pod, w.nameOf(s.Host))
		}
	}
	for _, key := range due {
		seen.pods[key] = ungated(w.pods[key])
	}
	return seen
}
