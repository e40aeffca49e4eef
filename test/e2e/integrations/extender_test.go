//go:build e2e

package integrations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

const namespace = "db"

// node is in the zone of its name's first letter.
func node(name, cpu string) *corev1.Node {
	room := corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110")}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1]}},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
}

func pod(name, cpu string, priority int32) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.PodSpec{Priority: &priority, TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}},
		}}},
	}
}

// member would rather be in zone a, so only the extender can spread members or send them elsewhere.
func member(cluster, component string, ordinal int) *corev1.Pod {
	p := pod(fmt.Sprintf("%s-%s-%d", cluster, component, ordinal), "1", 100)
	p.GenerateName = cluster + "-" + component + "-"
	p.Labels = map[string]string{
		"app.kubernetes.io/name": "tidb-cluster", "app.kubernetes.io/managed-by": "tidb-operator",
		"app.kubernetes.io/instance": cluster, "app.kubernetes.io/component": component,
	}
	p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: "In", Values: []string{"a"}}},
		}}},
	}}
	return p
}

func (r *rig) testExtender(t *testing.T, namesOnly bool) {
	defer func() { check(t, r.Clear(t.Context())) }()
	for name, replicas := range map[string]int{"three": 3, "four": 4, "five": 5, "crowded": 3} {
		r.apply(t, fmt.Sprintf(`
apiVersion: pingcap.com/v1alpha1
kind: TidbCluster
metadata: {namespace: db, name: %s, annotations: {pingcap.com/ha-topology-key: topology.kubernetes.io/zone}}
spec: {pd: {replicas: %d}}
status: {tidb: {members: {three-tidb-0: {node: c2}}}}`, name, replicas))
	}
	_, address := controlplane.Serve(t, r.binary, "--kubeconfig", r.userOf(t, "kube-scheduler.md"))
	r.StartScheduler(t, controlplane.SchedulerOptions{Preemption: true, Extenders: []schedulerv1.Extender{controlplane.Extender(address, namesOnly)}})
	nodes := []string{"a1", "a2", "b1", "b2", "c1", "c2"}
	for _, name := range nodes {
		check(t, r.Load(t.Context(), node(name, "16")))
	}

	for _, c := range []struct {
		cluster         string
		members, placed int
		want            []int
	}{{"three", 3, 3, []int{1, 1, 1}}, {"five", 5, 5, []int{1, 2, 2}}, {"four", 4, 3, []int{1, 1, 1}}} {
		var members []runtime.Object
		for i := range c.members {
			members = append(members, member(c.cluster, "pd", i))
		}
		check(t, r.Load(t.Context(), members...))
		if c.placed < c.members {
			r.awaitEvent(t, "HAScheduling", c.cluster+"-pd-")
		}
		zones := map[string]int{}
		for _, node := range r.awaitBound(t, c.cluster+"-pd-", c.placed) {
			zones[node[:1]]++
		}
		if !slices.Equal(slices.Sorted(maps.Values(zones)), c.want) {
			t.Errorf("%d members are spread as %v, want %v", c.members, zones, c.want)
		}
	}

	check(t, r.Load(t.Context(), member("three", "tidb", 0)))
	if got := r.awaitBound(t, "three-tidb-", 1); got["three-tidb-0"] != "c2" {
		t.Errorf("%v, want it back on c2", got)
	}

	// Every node is full. The cheapest victims are in zones a and b, which have their members.
	var running []runtime.Object
	for i, name := range nodes {
		filler := pod("filler-"+name, "16", int32(i))
		filler.Spec.NodeName = name
		running = append(running, filler)
	}
	for i, name := range []string{"a1", "b1"} {
		settled := member("crowded", "pd", i)
		settled.Spec.NodeName = name
		running = append(running, settled)
	}
	check(t, r.Load(t.Context(), running...))
	// The scheduler hears of pods in order, so it knows the fillers when it meets the member.
	check(t, r.Load(t.Context(), member("crowded", "pd", 2)))
	if got := r.awaitBound(t, "crowded-pd-", 3); got["crowded-pd-2"] != "c1" {
		t.Errorf("%v, want the third on c1", got)
	}
	if got := slices.Sorted(maps.Values(r.awaitBound(t, "filler-", 0))); !slices.Equal(got, []string{"a1", "a2", "b1", "b2", "c2"}) {
		t.Errorf("fillers are left on %v, want all but c1", got)
	}
}

// awaitBound returns the nodes of the pods with a prefix, once at least so many have one.
func (r *rig) awaitBound(t *testing.T, prefix string, count int) map[string]string {
	t.Helper()
	bound := map[string]string{}
	eventually(t, prefix+"* to be bound", func(ctx context.Context) (bool, error) {
		pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, p := range pods.Items {
			if strings.HasPrefix(p.Name, prefix) && p.Spec.NodeName != "" {
				bound[p.Name] = p.Spec.NodeName
			}
		}
		return len(bound) >= count, nil
	})
	return bound
}

// awaitEvent waits for an event of ours on a pod, with a prefix, that is still pending.
func (r *rig) awaitEvent(t *testing.T, reason, prefix string) {
	t.Helper()
	eventually(t, "an event on "+prefix+"*", func(ctx context.Context) (bool, error) {
		events, err := r.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "source=stowage,type=Warning,reason=" + reason})
		if err != nil {
			return false, err
		}
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			p, err := r.Client.CoreV1().Pods(namespace).Get(ctx, e.InvolvedObject.Name, metav1.GetOptions{})
			return err == nil && strings.HasPrefix(p.Name, prefix) && p.UID == e.InvolvedObject.UID && p.Spec.NodeName == ""
		}), nil
	})
}
