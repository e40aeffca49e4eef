package promise

import (
	"fmt"
	"strings"

	"github.com/stowage-project/stowage/engine"
)

// Describe prints a plan in a few lines, for a failing test.
func Describe(plan *engine.Plan) string {
	var b strings.Builder
	for _, n := range plan.Nominations {
		fmt.Fprintf(&b, "  node %s: %v\n", n.Node, n.Pods)
	}
	for _, m := range plan.Machines {
		fmt.Fprintf(&b, "  new %s of %s, %s %s %s at %v: %v\n", m.Name, m.Provisioner, m.InstanceType, m.Zone, m.CapacityType, m.PricePerHour, m.Pods)
	}
	for _, e := range plan.Evictions {
		fmt.Fprintf(&b, "  evict %s from %s\n", e.Pod, e.Node)
	}
	for _, r := range plan.Relaxations {
		fmt.Fprintf(&b, "  relax %s: %q\n", r.Pod, r.Preferences)
	}
	for _, e := range plan.Errors {
		fmt.Fprintf(&b, "  error %s: %s: %s\n", e.Pod, e.Reason, e.Message)
	}
	fmt.Fprintf(&b, "  price %.6g, bound %.6g", plan.Summary.PricePerHour, plan.Summary.LowerBoundPerHour)
	return b.String()
}
