package rule

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// nodeConditions keeps pods off nodes that are cut off or, if that is asked for, under pressure. No
// running pod is moved on the promise of a machine that has yet to start.
func nodeConditions(in *Input) classes.Rule {
	var general []*model.Screen
	var memory, starting *model.Screen
	return classes.Rule{
		Prepare: func(x *sites.Index, _ int) {
			pressure := func(checked bool, condition corev1.NodeConditionType) *model.Screen {
				if !checked {
					return nil
				}
				return x.Barring(model.Pressure, "avoids nodes with the condition "+string(condition), func(h *hosts.Host) bool {
					return h.Has(condition, corev1.ConditionTrue)
				})
			}
			memory = pressure(in.MemoryPressure, corev1.NodeMemoryPressure)
			starting = x.Barring(model.Taint, "is not moved to a machine that is still starting", func(h *hosts.Host) bool { return h.Starting })
			general = []*model.Screen{
				x.Barring(model.Taint, "cannot use a node whose network is unavailable", isCutOff),
				pressure(in.DiskPressure, corev1.NodeDiskPressure),
				pressure(in.PIDPressure, corev1.NodePIDPressure),
			}
		},
		Ask: func(_ *sites.Index, d *classes.Draft) {
			d.Screen(general...)
			if d.BestEffort {
				d.Screen(memory)
			}
			if d.Role == workload.Mover {
				d.Screen(starting)
			}
		},
	}
}

// isCutOff leaves a node that has the matching taint to the pod's tolerations.
func isCutOff(h *hosts.Host) bool {
	return h.Has(corev1.NodeNetworkUnavailable, corev1.ConditionTrue) && !h.Starting &&
		!hosts.HasTaint(h.Taints, corev1.Taint{Key: corev1.TaintNodeNetworkUnavailable, Effect: corev1.TaintEffectNoSchedule})
}
