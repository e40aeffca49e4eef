package workload

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// gatherBuffers adds a spare for each CapacityBuffer. Its replicas are counted once its size is known.
func (c *gatherer) gatherBuffers() {
	buffers := intake.All[manifest.CapacityBuffer](c.objects)
	if len(buffers) == 0 {
		return
	}
	if !c.options.Buffers {
		c.Warn(intake.WarnNotModelled, "only solve keeps the room that CapacityBuffers ask for, such as %s", manifest.Describe(buffers[0]))
		return
	}
	templates := intake.Keyed(c.objects, func(t *corev1.PodTemplate) string { return intake.Key(t.Namespace, t.Name) })
	for _, b := range buffers {
		like, answer := b.LikeKind+"/"+b.Namespace+"/"+b.LikeName, SpareAnswer{Buffer: b, most: math.MaxInt}
		var p *intake.Pod
		if t := templates[intake.Key(b.Namespace, b.LikeName)]; t != nil && b.LikeKind == "PodTemplate" {
			whole := &corev1.Pod{ObjectMeta: t.Template.ObjectMeta, Spec: t.Template.Spec}
			whole.Namespace, whole.Name = b.Namespace, b.Name+"-spare"
			p = c.templates.Digest(whole)
		} else {
			p, _ = c.spare(SpareRequest{Like: like})
		}
		if p == nil {
			c.Warn(intake.WarnMissingObject, "%s is shaped like %s, which is not in the input, so it keeps no room", manifest.Describe(b), like)
			continue
		}
		for _, ctl := range c.owners.list {
			if b.Percentage != nil && ctl.matches(like) {
				answer.most = ctl.wanted * int(*b.Percentage) / 100
			}
		}
		c.Spares, c.Candidates = append(c.Spares, answer), append(c.Candidates, Candidate{Pod: Pod{Pod: p}, Standing: Standing{Role: Spare}})
	}
}

// Replicas returns how many pods of a size a buffer keeps room for. With nothing that bounds it, it keeps none.
func (a *SpareAnswer) Replicas(size corev1.ResourceList) int {
	most := a.most
	if a.Buffer.Replicas != nil {
		most = min(most, int(*a.Buffer.Replicas))
	}
	for name, limit := range a.Buffer.Limits {
		if each := model.Amount(name, size[name]); each > 0 {
			most = min(most, int(model.Amount(name, limit)/each))
		}
	}
	if most == math.MaxInt {
		return 0
	}
	return most
}
