package workload

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// withOneMore finds the pending pod that Options.OneMore stands for, and makes it if need be.
func (c *gatherer) withOneMore(pending []*intake.Pod) []*intake.Pod {
	slices.SortFunc(pending, comparePods)
	at := slices.IndexFunc(pending, func(p *intake.Pod) bool { return ownerKey{p.Namespace, "Pod", p.Name}.matches(c.options.OneMore) })
	for _, ctl := range c.owners.list {
		if at >= 0 || ctl.kind == daemonSetKind || !ctl.matches(c.options.OneMore) {
			continue
		}
		if at = slices.IndexFunc(pending, func(p *intake.Pod) bool { return c.owners.of(p) == ctl }); at < 0 {
			at, pending = len(pending), append(pending, c.replicas(ctl, 1)...)
			c.overQuota[pending[at]] = c.chargeOf(pending[at]).Take()
		}
	}
	if at >= 0 {
		c.OneMore = pending[at].Key()
	}
	return pending
}

// A SpareAnswer describes the pod that a SpareRequest asked for.
type SpareAnswer struct {
	Like   string // "Kind/namespace/name"
	Charge Charge
	Buffer *manifest.CapacityBuffer // nil unless one has asked for it

	most int // replicas, by the buffer's percentage
}

// bareSpare names a spare that is only a size. No real pod can have the name.
const bareSpare = "(spare)"

// spare returns a pod of the shape that is asked for, or nil if it names nothing in the input.
func (c *gatherer) spare(s SpareRequest) (p *intake.Pod, like string) {
	if s.Like == "" {
		made := c.templates.Digest(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: bareSpare, UID: "spare"}, // with a UID, no LimitRange adds to it
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: s.Requests}}}},
		})
		return made, ""
	}
	for _, ctl := range c.owners.list {
		if ctl.kind != daemonSetKind && ctl.matches(s.Like) {
			// No ordinal will do for all replicas: claims left from a scale-down would speak for the rest.
			replica := c.modelReplica(ctl)
			modelName := replica.Name
			replica.Name = ctl.name + "-spare"
			if ctl.template.Spec.NodeName != "" {
				c.boundTo[&replica] = ctl.template.Spec.NodeName
			}
			if set, ok := ctl.Value.(*appsv1.StatefulSet); ok {
				c.makeStateful(&replica, set, modelName, ctl.wanted)
			}
			return &replica, ctl.String()
		}
	}
	for _, p := range c.objects.Pods() {
		if key := (ownerKey{p.Namespace, "Pod", p.Name}); strings.HasSuffix(s.Like, p.Name) && key.matches(s.Like) {
			return new(anotherLike(p, p.Name+"-spare")), key.String()
		}
	}
	return nil, ""
}

func (c *gatherer) gatherSpares() {
	for _, s := range c.options.Spares {
		p, like := c.spare(s)
		if p == nil {
			c.FaultOption(s.Field,
				"is %q, which names no pod or controller of the input (outside the default namespace, write namespace/name)", s.Like)
			continue
		}
		answer := SpareAnswer{Like: like}
		if like != "" {
			answer.Charge = c.chargeOf(p)
		}
		c.Spares, c.Candidates = append(c.Spares, answer), append(c.Candidates, Candidate{Pod: Pod{Pod: p}, Standing: Standing{Role: Spare}})
	}
}
