//go:build e2e

package whatif

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
)

var (
	outages   = flag.Int("outages", 20, "how many clusters TestOutages draws")
	firstSeed = flag.Int("first-seed", 1, "of the first case")
	contended = flag.Bool("contended", false, "let workloads compete for the last room, where the order of arrival decides who gets it")
)

// outage returns a cluster, and the selector of what fails in it.
func (d draw) outage() (objects []runtime.Object, selector string) {
	objects = d.nodes(3 + d.IntN(5))
	for i := range 2 + d.IntN(3) {
		app, memory, replicas := fmt.Sprint("app", i), 0, int32(1+d.IntN(7))
		if i == 0 || *contended {
			memory = pick(d, 1, 2, 3)
		}
		template := d.template(app, int32(8000+i), memory)
		if d.oneIn(6) {
			objects, replicas = append(objects, d.zonalVolume(app, &template.Spec)...), 1
		}
		objects = append(objects, &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: d.name, Name: app},
			Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selectorOf(app), Template: template},
		})
	}
	zone := corev1.LabelTopologyZone + "=" + d.name + "-" + pick(d, zones[:2]...)
	return objects, pick(d, zone, zone, "karpenter.sh/capacity-type=spot", fmt.Sprintf("%s=%s-node-%d", corev1.LabelHostname, d.name, d.IntN(3)))
}

func (d draw) zonalVolume(name string, pod *corev1.PodSpec) []runtime.Object {
	size, modes := corev1.ResourceList{corev1.ResourceStorage: gibibytes(1)}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: d.name + "-" + name, Labels: map[string]string{caseLabel: d.name}},
		Spec:       corev1.PersistentVolumeSpec{Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: d.name, Name: name}},
	}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: volume.Name}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: "In", Values: []string{d.name + "-" + pick(d, zones[:2]...)}}},
	}}}}
	pod.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
	}}}
	return []runtime.Object{volume, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.name, Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, VolumeName: volume.Name, Resources: corev1.VolumeResourceRequirements{Requests: size}},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	r, selectors := start(t), map[string]string{}
	for seed := range *outages {
		d := newDraw(*firstSeed + seed)
		objects, selector := d.outage()
		selectors[d.name] = selector
		check(t, r.Load(t.Context(), objects...))
	}
	r.settle(t, func() bool { return true })

	var lost []runtime.Object
	foreseen, clusters, before := map[string]int{}, r.read(t), r.pending(t)
	for name, selector := range selectors {
		plan, err := engine.Solve(t.Context(), inputOf(clusters[name]), engine.Options{OutageSelectors: []string{selector}})
		check(t, err)
		for _, e := range plan.Errors {
			foreseen[e.Pod[:strings.LastIndex(e.Pod, "-")]]++
		}
		lost = append(lost, r.fail(t, clusters[name], selector)...)
	}
	r.settle(t, func() bool { return true }) // so that the scheduler knows of the taints
	check(t, r.Unload(t.Context(), lost...))
	r.settle(t, func() bool { return *contended || maps.Equal(foreseen, r.pending(t)) })

	pending, harmed, wrong := r.pending(t), map[string]bool{}, map[string]bool{}
	for _, workload := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(pending)), slices.Collect(maps.Keys(foreseen)))))) {
		name, _, _ := strings.Cut(workload, "/")
		if pending[workload] > before[workload] {
			harmed[name] = true
		}
		if pending[workload] != foreseen[workload] {
			wrong[name] = true
			t.Errorf("%s after the outage of %s: %d pods are pending, and %d were foreseen", workload, selectors[name], pending[workload], foreseen[workload])
		}
	}
	t.Logf("of %d clusters, %d have pods that the outage leaves pending, and %d differ", len(selectors), len(harmed), len(wrong))
	if len(harmed) == 0 || len(harmed) == len(selectors) {
		t.Error("the cases all end alike, and so prove little")
	}
}

// pending counts the pods without a node, by "namespace/workload".
func (r *rig) pending(t *testing.T) map[string]int {
	counts := map[string]int{}
	for _, pod := range r.pods(t) {
		if pod.Spec.NodeName == "" {
			counts[pod.Namespace+"/"+pod.Labels["app"]]++
		}
	}
	return counts
}

// fail taints nodes as the node controller does, and returns their pods.
func (r *rig) fail(t *testing.T, objects []runtime.Object, selector string) []runtime.Object {
	selects, err := labels.Parse(selector)
	check(t, err)
	failed := map[string]bool{}
	for _, o := range objects {
		if node, ok := o.(*corev1.Node); ok && selects.Matches(labels.Set(node.Labels)) {
			node, err = r.Client.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
			check(t, err)
			failed[node.Name], node.Spec.Taints = true, []corev1.Taint{
				{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}, {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
			}
			_, err = r.Client.CoreV1().Nodes().Update(t.Context(), node, metav1.UpdateOptions{})
			check(t, err)
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o runtime.Object) bool {
		pod, ok := o.(*corev1.Pod)
		return !ok || !failed[pod.Spec.NodeName]
	})
}
