package compile

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
)

// granting is kept only for a problem in which pods claim devices.
type granting struct {
	rule    *classes.Rule
	running [][]workload.Running
	byName  map[string]workload.Pod
}

func newGranting(pods *workload.Pods, rules []classes.Rule) *granting {
	at := slices.IndexFunc(rules, func(r classes.Rule) bool { return r.Grants != nil })
	if at < 0 {
		return nil
	}
	g := &granting{&rules[at], pods.Running, make(map[string]workload.Pod, len(pods.Candidates))}
	for _, p := range slices.Backward(pods.Candidates) {
		g.byName[p.Key()] = p.Pod
	}
	return g
}

// HasDevices reports whether any pod claims one.
func (r *Result) HasDevices() bool { return r.granting != nil }

// Grants returns the devices that a host's planned pods get, wave after wave, in an order in which they do.
func (r *Result) Grants(h *constraint.Host, waves [][]string) (_ []classes.Grant, ok bool) {
	var running []workload.Pod
	for i := 0; r.Rules.IsNode(h.ID) && i < len(r.granting.running[h.ID]); i++ {
		if h.Evicted == nil || !h.Evicted[i] {
			running = append(running, r.granting.running[h.ID][i].Pod)
		}
	}
	for i, d := range r.daemons {
		if r.daemonSites[i].Has(h.Site) {
			running = append(running, d.Pod)
		}
	}
	planned := make([][]workload.Pod, len(waves))
	for i, names := range waves {
		for _, name := range slices.Sorted(slices.Values(names)) {
			planned[i] = append(planned[i], r.granting.byName[name])
		}
	}
	return r.granting.rule.Grants(h, running, planned)
}
