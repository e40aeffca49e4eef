package workload

import (
	"cmp"
	"math"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Scale says where between its autoscaler's bounds a workload is taken to be.
type Scale int

// The scales.
const (
	AsStated Scale = iota
	AtMinimum
	AtMaximum
)

// count gives each controller its members, and works out how many it wants.
func (c *gatherer) count(loose []*intake.Pod) {
	for _, p := range loose {
		if ctl := c.owners.of(p); ctl != nil && ctl.kind != daemonSetKind {
			ctl.admit(p)
		}
	}
	for _, shape := range c.runningIn(func(ctl *controller) bool { return ctl.kind != daemonSetKind }) {
		if ctl := c.owners.ofLike(shape.Likeness); ctl != nil && ctl.kind != daemonSetKind {
			ctl.shapes = append(ctl.shapes, shape)
			ctl.countAlive(shape.Terminating, int(c.population.ofShape[shape.Index]))
		}
	}
	autoscalers := c.readAutoscalers()
	for _, ctl := range c.owners.list {
		replicas, each, bounds := int(*cmp.Or(ctl.replicas, new(int32(1)))), 1, autoscalers[ctl.object()]
		if ctl.set != nil {
			if each = int(ctl.set.Each); bounds == nil || !ctl.set.Scales {
				bounds = ctl.set.Bounds
			}
		}
		switch {
		case ctl.meta.DeletionTimestamp != nil:
			replicas = 0
		case bounds == nil || bounds.Paused:
		case replicas == 0 && bounds.Min > 0 && !bounds.KEDA: // which turns a HorizontalPodAutoscaler off
		case c.options.Scale == AtMinimum:
			replicas = int(bounds.Min)
		case c.options.Scale == AtMaximum && bounds.Max == math.MaxInt32:
			c.Blame(ctl.Object, []manifest.Fault{{Field: "maxReplicas", Problem: "is not set for " + ctl.name + ", so it has no peak to plan for"}})
		case c.options.Scale == AtMaximum:
			replicas = int(bounds.Max)
		default:
			if running := c.options.Scaled[ctl.String()]; running > 0 {
				replicas = running / max(1, each)
			} else if ctl.replicas == nil { // applying it leaves the count as the autoscaler has set it
				replicas = max(1, ctl.alive/max(1, each))
			}
			replicas = min(max(replicas, int(bounds.Min)), int(bounds.Max))
		}
		ctl.wanted = replicas * each
	}
	for _, ctl := range c.owners.list {
		if old := c.owners.byKey[ownerKey{ctl.namespace, "Deployment", value.Of(ctl.set).Supersedes}]; old != nil {
			old.wanted = 0
		}
	}
}

// readAutoscalers returns the one in force for each object. KEDA works through an autoscaler of its own making.
func (c *gatherer) readAutoscalers() map[ownerKey]*manifest.Autoscaler {
	byTarget := map[ownerKey]*manifest.Autoscaler{}
	for _, a := range intake.All[manifest.Autoscaler](c.objects) {
		target := ownerKey{a.Namespace, a.TargetKind, a.TargetName}
		switch rival := byTarget[target]; {
		case rival == nil || a.KEDA && !rival.KEDA:
			byTarget[target] = a
		case a.KEDA == rival.KEDA:
			c.Warn(intake.WarnNotModelled, "%s and %s both scale %s; the plan follows the first", manifest.Describe(rival), manifest.Describe(a), target)
		}
		if c.options.Scale != AsStated && c.owners.byKey[target] == nil && c.owners.objects[target] == nil {
			c.Warn(intake.WarnMissingObject, "%s scales %s, which is no workload of the input, so its bounds add no pods", manifest.Describe(a), target)
		}
	}
	return byTarget
}

func (c *gatherer) warnOfCronJobs() {
	for _, o := range intake.All[manifest.Operated](c.objects) {
		// In a cluster, the runs that are under way are in the input as Jobs.
		if o.Kind == manifest.CronJobKind && !c.options.CronJobs && o.Meta.UID == "" {
			c.Warn(intake.WarnSkippedKind, "%s: its pods are not planned for; --cron-jobs plans for one run", manifest.Describe(o))
		}
	}
}
