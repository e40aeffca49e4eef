package generate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A workload is a set of like pods: some running, some pending, some that a controller still owes.
type workload struct {
	namespace, name string
	among           int    // how many workloads the cluster has
	kind            string // of its controller; empty for bare pods
	template        corev1.PodTemplateSpec
	storage         storage
	pods            []*corev1.Pod
	missing         int
}

func workloadName(index int) string { return fmt.Sprintf("app%d", index+1) }

func (w *workload) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appKey: w.name}}
}

func podFrom(template corev1.PodTemplateSpec, namespace, name string) *corev1.Pod {
	t := template.DeepCopy()
	t.Namespace, t.Name = namespace, name
	return &corev1.Pod{TypeMeta: typeMeta("v1", "Pod"), ObjectMeta: t.ObjectMeta, Spec: t.Spec}
}

func (g *generator) addWorkloads() {
	n := g.between(1, g.cfg.MaxWorkloads)
	for i := range n {
		w := g.workload(i, n)
		running := 0
		if len(g.hosts) > 0 {
			running = g.between(0, g.cfg.MaxRunning)
		}
		wanted := g.between(1, g.cfg.MaxReplicas)
		if running > 0 && g.percent(25) {
			wanted = 0
		}
		if g.cfg.MaxPending > 0 {
			wanted = min(wanted, g.cfg.MaxPending-g.pending)
		}
		g.pending += wanted
		if w.kind != "" && g.sometimes(Injection, 60) {
			w.missing = g.between(0, wanted)
		}

		g.addGroupRules(w, running+wanted)
		for range running {
			g.addRunningPod(w)
		}
		for range wanted - w.missing {
			g.addPendingPod(w)
		}
		g.addController(w)
		g.addBudget(w)
		g.addLeavingPod(w)
	}
}

func (g *generator) workload(index, among int) *workload {
	w := &workload{
		namespace: pick(g, namespaces[0], namespaces[0], namespaces[1]),
		name:      workloadName(index),
		among:     among,
		kind:      pick(g, "", "ReplicaSet", "Deployment", "Deployment", "StatefulSet", "Job"),
		storage:   g.storage(),
	}
	w.template.Labels = map[string]string{appKey: w.name, tierKey: pick(g, tiers...), releaseKey: pick(g, releases...)}
	w.template.Spec = g.containers(w.namespace)
	spec := &w.template.Spec
	g.addNodeRules(spec)
	g.addPodRules(w)
	if g.features[Priorities] {
		spec.PriorityClassName = pick(g, "", "low", "medium", "high", "high", "scavenger", patientClass)
	}
	if g.sometimes(Budgets, 10) {
		metav1.SetMetaDataAnnotation(&w.template.ObjectMeta, doNotDisrupt, "true")
	}
	switch {
	case w.storage.shared:
		g.addSharedClaim(w)
	case w.storage.class != "" && w.kind != "":
		w.kind = "StatefulSet" // no other controller gives each pod a claim
	}
	if w.kind == "Job" {
		spec.RestartPolicy = corev1.RestartPolicyNever
	}
	return w
}

func (w *workload) nextPod() *corev1.Pod {
	return podFrom(w.template, w.namespace, fmt.Sprintf("%s-%d", w.name, len(w.pods)))
}

func (g *generator) addPod(w *workload, pod *corev1.Pod, on *host) {
	if w.storage.class != "" && !w.storage.shared {
		g.addOwnClaim(w, pod, on)
	}
	w.pods = append(w.pods, pod)
	g.add(pod)
}

// addRunningPod adds nothing if no node has room.
func (g *generator) addRunningPod(w *workload) {
	if w.storage.mode == corev1.ReadWriteOncePod && len(w.pods) > 0 {
		return
	}
	pod := w.nextPod()
	if w.kind == "" && g.percent(30) {
		pod.Labels[releaseKey] = pick(g, releases...) // a rollout is under way
	}
	g.admit(pod)
	first := g.between(0, len(g.hosts)-1)
	for i := range g.hosts {
		if h := g.hosts[(first+i)%len(g.hosts)]; !h.starting && h.run(pod) {
			g.addPod(w, pod, h)
			return
		}
	}
}

func (g *generator) addPendingPod(w *workload) {
	pod := w.nextPod()
	if g.percent(30) {
		g.admit(pod) // as read from a cluster, not from a file
	}
	// An injected pod may be copied from any live one, so gates stay clear of controllers that owe pods.
	if w.missing == 0 && g.sometimes(Gates, 10) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/wait"}}
	}
	g.addPod(w, pod, nil)
}

// addLeavingPod may add a pod with the workload's labels and no owner that has finished or is terminating.
func (g *generator) addLeavingPod(w *workload) {
	if len(g.hosts) == 0 || w.kind != "" || !g.sometimes(Leaving, 60) {
		return
	}
	pod := podFrom(w.template, w.namespace, w.name+"-leaving")
	pod.Spec.Volumes = nil
	g.admit(pod)
	h := pick(g, g.hosts...)
	if g.percent(50) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = epoch.DeepCopy(), new(int64(30))
		if !h.run(pod) {
			return
		}
	} else {
		pod.Spec.NodeName = h.node.Name
		pod.Status.Phase = pick(g, corev1.PodSucceeded, corev1.PodFailed)
	}
	g.add(pod)
}
