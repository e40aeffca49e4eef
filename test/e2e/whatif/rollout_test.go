//go:build e2e

package whatif

import (
	"flag"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine"
)

var rollouts = flag.Int("rollouts", 16, "how many rollouts TestRollouts draws")

const app = "web"

// A change is a controller before and after its template is altered.
type change struct {
	before, after runtime.Object
	replicas      int
}

func (d draw) rollout() (objects []runtime.Object, c change) {
	nodes := 2 + d.IntN(3)
	objects, c.replicas = d.nodes(nodes), nodes+pick(d, -1, 0, 0, 0, 1, 3)
	meta, replicas := metav1.ObjectMeta{Namespace: d.name, Name: app}, new(int32(c.replicas))
	memory := pick(d, 1, 2, 3)
	old := d.template(app, 8000, memory)
	next := *old.DeepCopy()
	switch d.IntN(5) {
	case 0:
		next.Spec.Containers[0].Resources.Requests["memory"] = gibibytes(memory + pick(d, 1, 2, 4))
	case 1:
		next = d.template(app, 8000, memory)
	}
	next.Spec.Containers[0].Image = "app:2"
	if d.oneIn(4) {
		objects = append(objects, &corev1.ResourceQuota{ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{Hard: pick(d,
			corev1.ResourceList{"pods": *resource.NewQuantity(int64(c.replicas+d.IntN(2)), resource.DecimalSI)},
			corev1.ResourceList{"requests.memory": gibibytes(memory * (c.replicas + d.IntN(2)))},
		)}})
	}
	stateful, policy := d.oneIn(4), pick(d, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
	bounds := pick(d, [2]string{"1", "0"}, [2]string{"1", "0"}, [2]string{"25%", "25%"}, [2]string{"25%", "25%"}, [2]string{"0", "1"}, [2]string{"100%", "0"}, [2]string{"2", "50%"})
	strategy := appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
		MaxSurge: new(intstr.Parse(bounds[0])), MaxUnavailable: new(intstr.Parse(bounds[1])),
	}}
	if d.oneIn(8) {
		strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	controller := func(template corev1.PodTemplateSpec) runtime.Object {
		if stateful {
			return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
				Replicas: replicas, Selector: selectorOf(app), Template: template, PodManagementPolicy: policy,
			}}
		}
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selectorOf(app), Template: template, Strategy: strategy}}
	}
	c.before, c.after = controller(old), controller(next)
	return objects, c
}

func TestRollouts(t *testing.T) {
	t.Parallel()
	r, changes := start(t), map[string]change{}
	var controllers []runtime.Object
	for seed := range *rollouts {
		d := newDraw(*firstSeed + seed)
		objects, c := d.rollout()
		changes[d.name], controllers = c, append(controllers, c.before)
		check(t, r.Load(t.Context(), objects...))
	}
	r.settle(t, func() bool { return r.quotasCounted(t) })
	check(t, r.Load(t.Context(), controllers...))
	r.settle(t, func() bool { return true })

	foreseen, reports, clusters := map[string]bool{}, map[string]*engine.DiffReport{}, r.read(t)
	for name, c := range changes {
		in := inputOf(clusters[name])
		in.AddObjects(engine.Source{Name: "before", Side: engine.Before}, c.before)
		in.AddObjects(engine.Source{Name: "after", Side: engine.After}, c.after)
		report, err := engine.Diff(t.Context(), in, engine.Options{})
		check(t, err)
		// A workload none of whose pods runs has no rollout, only pods with or without a place.
		reports[name], foreseen[name] = report, len(report.Rollouts) == 1 && report.Rollouts[0].Reason == ""
		if len(report.Rollouts) == 0 {
			foreseen[name] = len(report.Workloads) == 1 && report.Workloads[0].UnplacedAfter == 0
		}
		r.apply(t, c.after)
	}
	r.settle(t, func() bool { return maps.Equal(foreseen, r.ended(t, changes)) })

	stuck := 0
	for name, ended := range r.ended(t, changes) {
		if !ended {
			stuck++
		}
		if ended != foreseen[name] {
			t.Errorf("%s: it ended: %t, and the report has %+v", name, ended, reports[name].Rollouts)
		}
	}
	t.Logf("of %d rollouts, %d stick", len(changes), stuck)
	if stuck == 0 || stuck == len(changes) {
		t.Error("the cases all end alike, and so prove little")
	}
}

// quotasCounted reports whether the API server knows enough of each quota to let pods in.
func (r *rig) quotasCounted(t *testing.T) bool {
	quotas, err := r.Client.CoreV1().ResourceQuotas("").List(t.Context(), metav1.ListOptions{})
	check(t, err)
	counted := true
	for _, q := range quotas.Items {
		counted = counted && len(q.Status.Used) > 0
	}
	return counted
}

func (r *rig) apply(t *testing.T, controller runtime.Object) {
	var err error
	switch o := controller.(type) {
	case *appsv1.Deployment:
		_, err = r.Client.AppsV1().Deployments(o.Namespace).Update(t.Context(), o, metav1.UpdateOptions{})
	case *appsv1.StatefulSet:
		_, err = r.Client.AppsV1().StatefulSets(o.Namespace).Update(t.Context(), o, metav1.UpdateOptions{})
	}
	check(t, err)
}

// ended says of each case whether all its replicas are new and run.
func (r *rig) ended(t *testing.T, changes map[string]change) map[string]bool {
	running, ended := map[string]int{}, map[string]bool{}
	for _, pod := range r.pods(t) {
		if pod.Status.Phase == corev1.PodRunning && pod.Spec.Containers[0].Image == "app:2" {
			running[pod.Namespace]++
		}
	}
	for name, c := range changes {
		ended[name] = running[name] == c.replicas
	}
	return ended
}
