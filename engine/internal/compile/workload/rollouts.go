package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Rollout replaces a controller's pods. That of a StatefulSet has no New, and that of a DaemonSet no Old.
type Rollout struct {
	Controller                 string
	Wanted, Surge, Unavailable int
	Recreate                   bool
	Old                        []OldPod // in the order of deletion
	New                        *NewPod
	Pending                    []string // a StatefulSet's pods that must run before any is replaced
	Unready                    string   // or one that must be ready
	Daemon                     int      // in Pods.Daemons, or None
}

// An OldPod runs until a rollout deletes it.
type OldPod struct {
	*intake.Pod
	Charge   Charge
	Namesake *NewPod // that a StatefulSet makes in its place
}

// A NewPod stands for those that a rollout creates.
type NewPod struct {
	Candidate int
	Charge    Charge
}

// replacesPods reports whether a new template reaches the pods that run.
func (ctl *controller) replacesPods() bool {
	switch o := ctl.Value.(type) {
	case *appsv1.Deployment:
		return !o.Spec.Paused
	case *appsv1.StatefulSet:
		return o.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	case *appsv1.DaemonSet:
		return o.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	case *appsv1.ReplicaSet:
		return false
	}
	return true
}

func (ctl *controller) ordered() bool {
	return ctl.statefulSet() != nil && ctl.statefulSet().Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

// partition is the first of a StatefulSet's replicas that a rollout replaces.
func (ctl *controller) partition() int {
	return int(value.Of(value.Of(ctl.statefulSet().Spec.UpdateStrategy.RollingUpdate).Partition))
}

func (ctl *controller) strategy() *appsv1.DeploymentStrategy {
	if d, ok := ctl.Value.(*appsv1.Deployment); ok {
		return &d.Spec.Strategy
	}
	return value.Of(ctl.set).Strategy
}

// rolls reports whether the controller's rollout is to be played.
func (c *gatherer) rolls(ctl *controller) bool {
	if !c.options.Rolling {
		return false
	}
	_, revised := c.options.Revisions[ctl.String()]
	return revised && ctl.replacesPods() && (ctl.strategy() != nil || ctl.set == nil && ctl.kind != "Job")
}

func (c *gatherer) gatherRollouts() {
	daemon := 0
	for _, ctl := range c.owners.list {
		r := Rollout{Controller: ctl.String(), Wanted: ctl.wanted, Daemon: model.None}
		switch set, isDaemon := ctl.Value.(*appsv1.DaemonSet); {
		case isDaemon && set.DeletionTimestamp == nil:
			r.Daemon, r.New = daemon, &NewPod{model.None, c.chargeOf(c.Daemons[daemon].Pod.Pod)}
			daemon++
			r.Surge = c.scaled(ctl, "spec.updateStrategy.rollingUpdate.maxSurge", value.Of(set.Spec.UpdateStrategy.RollingUpdate).MaxSurge, "0%", 1, true)
		case !c.rolls(ctl) || ctl.alive == 0:
			c.warnOfUnplayed(ctl)
			continue
		case ctl.statefulSet() != nil:
			c.rollInPlace(ctl, &r)
		default:
			c.rollOver(ctl, &r)
		}
		if c.rolls(ctl) {
			c.Rollouts = append(c.Rollouts, r)
		}
	}
}

func (c *gatherer) warnOfUnplayed(ctl *controller) {
	if _, revised := c.options.Revisions[ctl.String()]; revised && ctl.set != nil && ctl.kind != manifest.CronJobKind && !c.rolls(ctl) {
		c.Warn(intake.WarnNotModelled, "%s has a new template, and how its operator replaces pods is not modelled, so no rollout is played", ctl)
	}
}

func (c *gatherer) scaled(ctl *controller, field string, given *intstr.IntOrString, otherwise string, total int, up bool) int {
	given = cmp.Or(given, new(intstr.FromString(otherwise)))
	n, err := intstr.GetScaledValueFromIntOrPercent(given, total, up)
	if (err != nil || n < 0) && c.rolls(ctl) {
		c.Blame(ctl.Object, []manifest.Fault{{Field: field, Problem: "is " + given.String() + ", must be a number or a percentage, and at least 0"}})
	}
	return n
}

func (c *gatherer) rollOver(ctl *controller, r *Rollout) {
	const field = "spec.strategy.rollingUpdate."
	rolling := value.Of(ctl.strategy().RollingUpdate)
	r.Recreate = ctl.strategy().Type == appsv1.RecreateDeploymentStrategyType
	r.Surge = c.scaled(ctl, field+"maxSurge", rolling.MaxSurge, "25%", r.Wanted, true)
	r.Unavailable = c.scaled(ctl, field+"maxUnavailable", rolling.MaxUnavailable, "25%", r.Wanted, false)
	if r.Surge == 0 && r.Unavailable == 0 {
		r.Unavailable = 1
	}
	for _, p := range c.byDeletion(ctl) {
		r.Old = append(r.Old, OldPod{Pod: p, Charge: c.podCharge(p)})
	}
	next := c.revised(ctl)
	next.Name = ctl.name + "-next"
	r.New = c.replacement(ctl, &next)
}

func (c *gatherer) rollInPlace(ctl *controller, r *Rollout) {
	set := ctl.statefulSet()
	for _, p := range c.byDeletion(ctl) {
		if p.Node != "" && p.Unready && ctl.ordered() {
			r.Unready = p.Key()
		}
		if ordinal := ctl.ordinalOf(p); p.Node != "" && ordinal >= ctl.partition() {
			next := c.revised(ctl)
			next.Name = p.Name
			c.makeStateful(&next, set, ctl.name, ordinal+int(value.Of(set.Spec.Ordinals).Start))
			r.Old = append(r.Old, OldPod{p, c.podCharge(p), c.replacement(ctl, &next)})
		}
	}
	for i := range c.Candidates {
		if cand := &c.Candidates[i]; cand.Role == Pending && cand.Namespace == ctl.namespace && c.owners.of(cand.Pod.Pod) == ctl {
			r.Pending = append(r.Pending, cand.FullName)
		}
	}
	r.Wanted = len(r.Old)
}

// revised returns a pod of the controller's new template.
func (c *gatherer) revised(ctl *controller) intake.Pod {
	return c.fromTemplate(ctl, value.Overlaid(ctl.template.Labels, map[string]string{ctl.hashLabel(): "next"}), ctl.template.Spec)
}

func (c *gatherer) replacement(ctl *controller, p *intake.Pod) *NewPod {
	c.boundTo[p] = ctl.template.Spec.NodeName
	c.Candidates = append(c.Candidates, Candidate{Pod: Pod{Pod: p}, Standing: Standing{Role: Replacement}})
	return &NewPod{len(c.Candidates) - 1, c.chargeOf(p)}
}

// withAdded gives a template's pods the overhead that the controller's running pods are known to have.
func (c *gatherer) withAdded(ctl *controller, p *intake.Pod) {
	added := c.options.Revisions[ctl.String()].Added
	if added == nil {
		return
	}
	spec := *p.Spec
	spec.Overhead = value.Overlaid(corev1.ResourceList{}, c.overheadOf(p))
	for name, q := range added {
		q = q.DeepCopy()
		q.Add(spec.Overhead[name])
		spec.Overhead[name] = q
	}
	p.Spec = &spec
}
