package intake

import (
	"cmp"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// StatedReplicas returns how many pods one of Kubernetes' own controllers asks for. It is nil if the
// object leaves the number out, and 0 for any other object.
func StatedReplicas(object any) *int32 {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return o.Spec.Replicas
	case *appsv1.ReplicaSet:
		return o.Spec.Replicas
	case *appsv1.StatefulSet:
		return o.Spec.Replicas
	case *batchv1.Job:
		return new(min(orOne(o.Spec.Parallelism), int32(remainingCompletions(o))))
	}
	return new(int32(0))
}

func orOne(n *int32) int32 { return *cmp.Or(n, new(int32(1))) }

// mostReplicas returns the most pods that an object adds to a problem, with or without autoscalers at their maximum.
func mostReplicas(object any, peak bool) (pods int) {
	bound := func(a manifest.Autoscaler) int32 {
		if peak {
			return a.Max
		}
		return a.Min
	}
	switch o := object.(type) {
	case *manifest.Autoscaler:
		return int(bound(*o))
	case *manifest.Operated:
		for _, set := range o.Sets {
			pods += min(int(max(orOne(set.Replicas), bound(value.Of(set.Bounds))))*int(set.Each), math.MaxInt32)
		}
		return pods
	}
	return int(orOne(StatedReplicas(object)))
}

func sumReplicas(entries []Entry, peak bool) (pods int) {
	for _, e := range entries {
		pods += mostReplicas(e.Value, peak)
	}
	return pods
}

func remainingCompletions(job *batchv1.Job) int {
	ended := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
	switch {
	case ended, value.Of(job.Spec.Suspend), job.Spec.Completions == nil && job.Status.Succeeded > 0:
		return 0
	case job.Spec.Completions == nil:
		return math.MaxInt32
	}
	return max(0, int(*job.Spec.Completions)-int(job.Status.Succeeded))
}

// readCustoms returns the entries with each Custom and ProvisioningRequest made an Operated, or left out.
func readCustoms(entries []Entry, findings *Findings) []Entry {
	entries = readRequests(entries, findings)
	isCustom := func(e Entry) bool { _, ok := e.Value.(*manifest.Custom); return ok }
	if !slices.ContainsFunc(entries, isCustom) {
		return entries
	}
	read := slices.DeleteFunc(slices.Clone(entries), isCustom)
	var kinds []*manifest.WorkloadKind
	deployments := map[string]*appsv1.Deployment{}
	for _, e := range distinct(read, func(_, _ Entry) {}) {
		switch o := e.Value.(type) {
		case *manifest.WorkloadKind:
			kinds = append(kinds, o)
		case *appsv1.Deployment:
			deployments[Key(o.Namespace, o.Name)] = o
		}
	}
	warn := func(w manifest.Warning) { findings.Warn(w.Code, "%s", w.Message) }
	deployment := func(namespace, name string) *appsv1.Deployment { return deployments[Key(namespace, name)] }
	for _, e := range entries {
		if custom, ok := e.Value.(*manifest.Custom); ok {
			custom.Read(e.Origin, kinds, deployment, manifest.Sink{
				Object: func(o manifest.Object) {
					if !findings.Blame(o, check(o, warn)) {
						read = append(read, Entry{Object: o, Layer: e.Layer})
					}
				},
				Fault:   findings.Fault,
				Warning: warn,
			})
		}
	}
	return read
}

func readRequests(entries []Entry, findings *Findings) []Entry {
	isRequest := func(e Entry) bool { _, ok := e.Value.(*manifest.ProvisioningRequest); return ok }
	if !slices.ContainsFunc(entries, isRequest) {
		return entries
	}
	read, templates := slices.DeleteFunc(slices.Clone(entries), isRequest), map[string]*corev1.PodTemplate{}
	all := distinct(entries, func(_, _ Entry) {})
	for _, e := range all {
		if t, ok := e.Value.(*corev1.PodTemplate); ok {
			templates[Key(t.Namespace, t.Name)] = t
		}
	}
	for _, e := range all {
		r, ok := e.Value.(*manifest.ProvisioningRequest)
		if !ok || r.Answered {
			continue
		}
		pods, gang, lacks := r.AsGang(func(name string) *corev1.PodTemplate { return templates[Key(r.Namespace, name)] })
		if pods == nil {
			findings.Warn(WarnMissingObject, "%s names the PodTemplate %q, which is not in the input, so it gets no room", manifest.Describe(r), lacks)
			continue
		}
		for _, e.Value = range []any{pods, gang} {
			read = append(read, e)
		}
	}
	return read
}
