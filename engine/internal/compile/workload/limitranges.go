package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

func limitRangesOf(objects *intake.Inventory) map[string][]*corev1.LimitRange {
	byNamespace := map[string][]*corev1.LimitRange{}
	for _, r := range intake.All[corev1.LimitRange](objects) {
		byNamespace[intake.NamespaceOr(r.Namespace)] = append(byNamespace[intake.NamespaceOr(r.Namespace)], r)
	}
	return byNamespace
}

// containerDefaults returns what LimitRanges give a container that states no request or no limit.
func containerDefaults(ranges []*corev1.LimitRange) (requests, limits corev1.ResourceList) {
	for _, r := range ranges {
		for _, item := range r.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				// The API server fills a LimitRange's own gaps in this order.
				limit := withDefaults(item.Default, item.Max)
				requests = withDefaults(requests, withDefaults(withDefaults(item.DefaultRequest, limit), item.Min))
				limits = withDefaults(limits, limit)
			}
		}
	}
	return requests, limits
}

// admit finds the candidates that are yet to be created, and that a LimitRange or a quota would refuse.
func (c *gatherer) admit() {
	if len(c.limitRanges)+len(c.quotas) == 0 {
		return
	}
	verdicts := map[sizeKey]string{}
	for i := range c.Candidates {
		cand := &c.Candidates[i]
		ranges := c.limitRanges[cand.Namespace]
		if cand.Refused = c.overQuota[cand.Pod.Pod]; cand.Role == Mover {
			cand.Refused = c.chargeOf(cand.Pod.Pod).Overdrawn()
		}
		stored := cand.Meta.Admitted && !cand.Again && c.objects.Pod(cand.Namespace, cand.Name) == cand.Pod.Pod
		if ranges == nil || stored || cand.Name == bareSpare {
			continue
		}
		key := sizeKey{spec: cand.Spec, namespace: cand.Namespace}
		if _, known := verdicts[key]; !known {
			verdicts[key] = refusalOfSize(cand.Spec, ranges)
		}
		cand.Refused = cmp.Or(verdicts[key], c.refusalOfClaims(cand.Pod, ranges), cand.Refused)
	}
}

// defaulted returns a pod with the requests and limits that admission leaves it with.
func defaulted(s *intake.Spec, ranges []*corev1.LimitRange) *corev1.Pod {
	requests, limits := containerDefaults(ranges)
	fill := func(stated []intake.Container) []corev1.Container {
		whole := admitted(stated, requests)
		for i := range whole {
			whole[i].Resources.Limits = withDefaults(stated[i].Limits, limits)
		}
		return whole
	}
	whole := &corev1.Pod{Spec: corev1.PodSpec{Containers: fill(s.Containers), InitContainers: fill(s.InitContainers)}}
	if s.Resources != nil {
		whole.Spec.Resources = &corev1.ResourceRequirements{Requests: podLevelRequests(s), Limits: s.Resources.Limits}
	}
	return whole
}

func refusalOfSize(s *intake.Spec, ranges []*corev1.LimitRange) string {
	_, limits := containerDefaults(ranges)
	whole := defaulted(s, ranges)
	for _, stated := range slices.Concat(whole.Spec.Containers, whole.Spec.InitContainers) {
		got := stated.Resources
		if why := outOfRange(ranges, corev1.LimitTypeContainer, "container "+stated.Name, got.Requests, got.Limits); why != "" {
			return why
		}
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			if request, limit := got.Requests[name], got.Limits[name]; request.Cmp(limit) > 0 {
				return fmt.Sprintf("container %s requests %s %s, above the limit of %s that a LimitRange gives it; state a limit",
					stated.Name, &request, name, &limit)
			}
		}
	}
	var options helpers.PodResourcesOptions
	return outOfRange(ranges, corev1.LimitTypePod, "the pod", helpers.PodRequests(whole, options), helpers.PodLimits(whole, options))
}

// refusalOfClaims judges the claims that are to be created with the pod.
func (c *gatherer) refusalOfClaims(p Pod, ranges []*corev1.LimitRange) (why string) {
	judge := func(name string, spec *corev1.PersistentVolumeClaimSpec) {
		size := value.Of(spec).Resources.Requests
		if size != nil {
			why = cmp.Or(why, outOfRange(ranges, corev1.LimitTypePersistentVolumeClaim, name, size, size))
		}
	}
	for _, name := range p.Claims {
		judge("a claim of its StatefulSet", c.Promised[p.Namespace+"/"+name])
	}
	for _, v := range p.Shape.Rules.Volumes {
		if v.Ephemeral != nil {
			judge("volume "+v.Name, &v.Ephemeral.VolumeClaimTemplate.Spec)
		}
	}
	return why
}

func outOfRange(ranges []*corev1.LimitRange, kind corev1.LimitType, subject string, requests, limits corev1.ResourceList) string {
	for _, r := range ranges {
		for _, item := range r.Spec.Limits {
			if item.Type != kind {
				continue
			}
			if fault, bound := breach(&item, requests, limits); fault != "" {
				return fmt.Sprintf("%s %s, and LimitRange %s %s", subject, fault, intake.Key(r.Namespace, r.Name), bound)
			}
		}
	}
	return ""
}

func breach(item *corev1.LimitRangeItem, requests, limits corev1.ResourceList) (fault, bound string) {
	for _, name := range slices.Sorted(maps.Keys(value.Overlaid(item.Min, value.Overlaid(item.Max, item.MaxLimitRequestRatio)))) {
		request, least, most, ratio := requests[name], item.Min[name], item.Max[name], item.MaxLimitRequestRatio[name]
		limit, limited := limits[name]
		_, capped := item.Max[name]
		switch {
		case request.Cmp(least) < 0:
			return fmt.Sprintf("requests %s %s", &request, name), "asks for at least " + least.String()
		case capped && request.Cmp(most) > 0:
			return fmt.Sprintf("requests %s %s", &request, name), "allows at most " + most.String()
		case capped && limit.Cmp(most) > 0:
			return fmt.Sprintf("has a limit of %s %s", &limit, name), "allows at most " + most.String()
		case !limited && (capped || !ratio.IsZero()):
			return fmt.Sprintf("has no limit on %s", name), "asks for one"
		case !ratio.IsZero() && float64(limit.MilliValue())*1000 > float64(request.MilliValue())*float64(ratio.MilliValue()):
			return fmt.Sprintf("requests %s %s with a limit of %s", &request, name, &limit), "allows a ratio of at most " + ratio.String()
		}
	}
	return "", ""
}
