package workload

import (
	"fmt"
	"math"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A service makes the name and pod spec of the nth workload of its kind.
type service func(r *rand.Rand, n int) (app string, spec corev1.PodSpec)

// deploy makes services until they have count pods. Most are small and a few have hundreds of replicas.
func deploy(r *rand.Rand, count int, next service) []runtime.Object {
	pods := make([]runtime.Object, 0, count)
	for n := 0; len(pods) < count; n++ {
		app, spec := next(r, n)
		replicas := int(math.Ceil(9 * math.Exp(1.15*r.NormFloat64())))
		for i := range min(replicas, 250, count-len(pods)) {
			pods = append(pods, newPod(metav1.NamespaceDefault, app, i, spec))
		}
	}
	return pods
}

func plainService(r *rand.Rand, n int) (string, corev1.PodSpec) {
	milli := pick[int64](r, 50, 100, 100, 200, 250, 250, 250, 500, 500, 500, 750, 1000, 1000, 1500, 2000, 4000)
	mibPerCPU := pick[int64](r, 512, 1024, 1024, 2048, 2048, 2048, 3072, 4096, 4096, 8192)
	return fmt.Sprintf("app%d", n), podSpec(milli, milli*mibPerCPU/1000, 0)
}

func constrainedService(r *rand.Rand, n int) (string, corev1.PodSpec) {
	app, spec := plainService(r, n)
	self := &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	spread := func(key string, skew int32) {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: skew, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: self,
		})
	}
	switch percentile := r.IntN(100); {
	case percentile < 24:
		spread(corev1.LabelTopologyZone, 1)
	case percentile < 36:
		spread(corev1.LabelTopologyZone, 1)
		spread(corev1.LabelHostname, pick[int32](r, 2, 3))
	case percentile < 48:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: self}},
		}}
	case percentile < 54:
		spec.Affinity = affinityInZone(self)
	case percentile < 60:
		spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: pick(r, zones...)}
	}
	return app, spec
}

// trainingJob makes pods so large that how they combine on a machine decides the price.
func trainingJob(r *rand.Rand, n int) (string, corev1.PodSpec) {
	gpus := pick[int64](r, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 4, 8)
	milli := max(gpus, 1) * pick[int64](r, 3000, 4000, 6000, 8000, 11500, 12000, 15000)
	return fmt.Sprintf("job%d", n), podSpec(milli, milli*pick[int64](r, 2048, 3072, 4096, 6144)/1000, gpus)
}

// impossibleService makes pods that nothing in the catalogue can take, for several different reasons.
func impossibleService(r *rand.Rand, n int) (string, corev1.PodSpec) {
	_, spec := plainService(r, n)
	switch r.IntN(4) {
	case 0:
		spec = podSpec(200_000+1000*r.Int64N(100), 4096, 0)
	case 1:
		spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "zone-lost"}
	case 2:
		spec = podSpec(4000, 8192, 1)
		spec.Tolerations = nil
	default:
		spec.Affinity = affinityInZone(&metav1.LabelSelector{MatchLabels: map[string]string{"app": "absent"}})
	}
	return fmt.Sprintf("stuck%d", n), spec
}

// resize gives each pod requests of its own, as a vertical autoscaler would.
func resize(r *rand.Rand, pods []runtime.Object) []runtime.Object {
	vary := func(n int64) int64 { return n * (650 + r.Int64N(700)) / 1000 }
	for _, o := range pods {
		spec := &o.(*corev1.Pod).Spec
		was := spec.Containers[0].Resources.Requests
		spec.Containers = podSpec(vary(was.Cpu().MilliValue()), vary(was.Memory().Value()>>20), 0).Containers
	}
	return pods
}

func affinityInZone(with *metav1.LabelSelector) *corev1.Affinity {
	return &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: with}},
	}}
}

func newPod(namespace, app string, ordinal int, spec corev1.PodSpec) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s-%d", app, ordinal), Labels: map[string]string{"app": app}},
		Spec:       spec,
	}
}

func podSpec(milli, mib, gpus int64) corev1.PodSpec {
	resources := corev1.ResourceRequirements{Requests: requests(milli, mib, gpus)}
	var spec corev1.PodSpec
	if gpus > 0 {
		resources.Limits = corev1.ResourceList{gpuResource: resources.Requests[gpuResource]}
		spec.Tolerations = []corev1.Toleration{{Key: gpuResource, Operator: corev1.TolerationOpExists}}
	}
	spec.Containers = []corev1.Container{{Name: "app", Image: "example.com/app", Resources: resources}}
	return spec
}

func requests(milli, mib, gpus int64) corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milli, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(mib<<20, resource.BinarySI),
	}
	if gpus > 0 {
		list[gpuResource] = *resource.NewQuantity(gpus, resource.DecimalSI)
	}
	return list
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }
