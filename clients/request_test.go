package clients

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

const secret = "hunter2"

// livePod is replica i of an app as the API server returns it, with all that differs between replicas.
func livePod(app string, i int) *corev1.Pod {
	name, born := fmt.Sprintf("%s-%d", app, i), metav1.NewTime(time.Unix(1e9+int64(i), 0))
	requests := corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("512Mi")}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, GenerateName: app + "-", UID: types.UID(name), ResourceVersion: name, CreationTimestamp: born,
			Labels:          map[string]string{"app": app, "pod-template-hash": "5d9c7b"},
			Annotations:     map[string]string{"cni.example.com/id": name, "example.com/key": secret},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app, UID: types.UID(app), Controller: new(true)}},
			ManagedFields:   []metav1.ManagedFieldsEntry{{Manager: "kubelet", Time: &born}},
		},
		Spec: corev1.PodSpec{
			NodeName:    fmt.Sprint("node-", i),
			Tolerations: []corev1.Toleration{{Key: corev1.TaintNodeNotReady, Operator: "Exists"}, {Key: corev1.TaintNodeUnreachable, Operator: "Exists"}},
			Volumes:     []corev1.Volume{{Name: "kube-api-access-" + name, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}}},
		},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: name, HostIP: name, StartTime: &born,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: born}},
		},
	}
	for _, container := range []string{"main", "proxy"} {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: container, Image: "example.com/app:1", Args: []string{secret}, Env: []corev1.EnvVar{{Name: "KEY", Value: secret}},
			Resources:    corev1.ResourceRequirements{Requests: requests},
			VolumeMounts: []corev1.VolumeMount{{Name: "kube-api-access-" + name}},
		})
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container, ContainerID: name, RestartCount: int32(i),
			AllocatedResources: requests.DeepCopy(), Resources: &corev1.ResourceRequirements{Requests: requests.DeepCopy()},
		})
	}
	return pod
}

func livePods(apps, replicas int) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range replicas {
		for app := range apps {
			pods = append(pods, livePod(fmt.Sprint("app", app), i))
		}
	}
	return pods
}

func mustRequest(t testing.TB, cluster Cluster, options *stowagev1.Options) *stowagev1.SolveRequest {
	t.Helper()
	req, err := NewRequest(cluster, options)
	if err != nil {
		t.Fatal(err)
	}
	return req
}

// unfold returns the pods that a server would see, by name.
func unfold(t *testing.T, req *stowagev1.SolveRequest) map[string]*corev1.Pod {
	t.Helper()
	pods := map[string]*corev1.Pod{}
	for _, object := range req.GetPods() {
		pod := new(corev1.Pod)
		if err := pod.Unmarshal(object.GetProtobuf()); err != nil {
			t.Fatal(err)
		}
		pods[pod.Name] = pod
		for _, c := range object.GetCopies() {
			like := pod.DeepCopy()
			like.Name, like.Spec.NodeName = c.GetName(), c.GetNodeName()
			pods[like.Name] = like
		}
	}
	return pods
}

func TestReplicasFoldAndOnlyTheNewestStaysNewest(t *testing.T) {
	const apps, replicas = 3, 200
	given := livePods(apps, replicas)
	req := mustRequest(t, Cluster{Pods: given}, nil)
	if len(req.GetPods()) != 2*apps {
		t.Errorf("%d pods are encoded, want the newest and one more of each app", len(req.GetPods()))
	}
	seen := unfold(t, req)
	latest := given[len(given)-1].CreationTimestamp
	for _, pod := range given {
		got := seen[pod.Name]
		if got == nil || got.Spec.NodeName != pod.Spec.NodeName || got.Labels["app"] != pod.Labels["app"] {
			t.Fatalf("%s arrives as %v", pod.Name, got)
		}
		if got.CreationTimestamp.Equal(&latest) != pod.CreationTimestamp.Equal(&latest) {
			t.Fatalf("%s arrives as created at %v", pod.Name, got.CreationTimestamp)
		}
	}
	if diff := cmp.Diff(livePods(apps, replicas)[:2*apps], given[:2*apps]); diff != "" {
		t.Errorf("the caller's pods changed:\n%s", diff)
	}
}

func TestWhatSchedulingReadsKeepsPodsApart(t *testing.T) {
	annotate := func(key string) func(*corev1.Pod) { return func(p *corev1.Pod) { p.Annotations[key] = "x" } }
	more := corev1.ResourceList{"cpu": resource.MustParse("1")}
	for name, change := range map[string]func(*corev1.Pod){
		"label":               func(p *corev1.Pod) { p.Labels["tier"] = "web" },
		"owner":               func(p *corev1.Pod) { p.OwnerReferences[0].UID = "other" },
		"generateName":        func(p *corev1.Pod) { p.GenerateName = "" },
		"having a UID":        func(p *corev1.Pod) { p.UID = "" },
		"being deleted":       func(p *corev1.Pod) { p.DeletionTimestamp = &p.CreationTimestamp },
		"phase":               func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded },
		"nominated node":      func(p *corev1.Pod) { p.Status.NominatedNodeName = "n" },
		"readiness":           func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse },
		"allocated resources": func(p *corev1.Pod) { p.Status.ContainerStatuses[0].AllocatedResources = more },
		"actual resources":    func(p *corev1.Pod) { p.Status.ContainerStatuses[0].Resources.Requests = more },
		"requests": func(p *corev1.Pod) {
			p.Status.ContainerStatuses = nil
			p.Spec.Containers[0].Resources.Requests["cpu"] = resource.MustParse("250")
		},
		"limits":         func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Limits = more },
		"host port":      func(p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}} },
		"resource claim": func(p *corev1.Pod) { p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} },
		"volume": func(p *corev1.Pod) {
			p.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}
		},
		"our annotation": annotate("stowage.dev/policy"),
		"do-not-disrupt": annotate("karpenter.sh/do-not-disrupt"),
		"Volcano's gang": annotate("scheduling.k8s.io/group-name"),
		"Volcano's role": annotate("volcano.sh/task-spec"),
		"Kueue's gang":   annotate("kueue.x-k8s.io/pod-group-total-count"),
		"mirror":         annotate(corev1.MirrorPodAnnotationKey),
	} {
		pods := livePods(1, 3)
		change(pods[1])
		if req := mustRequest(t, Cluster{Pods: pods}, nil); len(req.GetPods()) != 3 {
			t.Errorf("a pod that differs in %s is folded", name)
		}
	}
}

func TestStartTimesAreKeptForPreemption(t *testing.T) {
	given := livePods(1, 4)
	seen := unfold(t, mustRequest(t, Cluster{Pods: given}, &stowagev1.Options{Preempt: true}))
	for _, pod := range given {
		if got := seen[pod.Name].Status.StartTime; !got.Equal(pod.Status.StartTime) {
			t.Errorf("%s arrives as started at %v", pod.Name, got)
		}
	}
}

func TestObjectsAreSortedByKindAndCarryNoSecret(t *testing.T) {
	pod := livePod("web", 1)
	template := corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: secret}},
		Spec:       appsv1.DeploymentSpec{Template: template},
	}
	before := deployment.DeepCopy()
	req := mustRequest(t, Cluster{
		Nodes:      []*corev1.Node{{}},
		DaemonSets: []*appsv1.DaemonSet{{Spec: appsv1.DaemonSetSpec{Template: template}}},
		Objects: []runtime.Object{
			&corev1.PodList{Items: []corev1.Pod{*pod}},
			&corev1.Secret{StringData: map[string]string{"key": secret}},
			deployment,
			&unstructured.Unstructured{Object: map[string]any{"apiVersion": "karpenter.sh/v1", "kind": "NodePool"}},
		},
	}, nil)

	if len(req.GetNodes()) != 1 || len(req.GetPods()) != 1 || len(req.GetDaemonSets()) != 1 || len(req.GetObjects()) != 2 {
		t.Fatalf("got %v", req)
	}
	if typed := req.GetObjects()[0]; typed.GetApiVersion() != "apps/v1" || typed.GetKind() != "Deployment" {
		t.Errorf("the Deployment is sent as %s %s", typed.GetApiVersion(), typed.GetKind())
	}
	if text := req.GetObjects()[1].GetText(); !strings.Contains(text, `"kind":"NodePool"`) {
		t.Errorf("the NodePool is sent as %q", text)
	}
	if encoded, err := proto.Marshal(req); err != nil || bytes.Contains(encoded, []byte(secret)) {
		t.Errorf("the request holds the secret; error: %v", err)
	}
	if diff := cmp.Diff(before, deployment); diff != "" {
		t.Errorf("the caller's Deployment changed:\n%s", diff)
	}
}

func TestAnObjectThatCannotBeSentIsNamed(t *testing.T) {
	for want, cluster := range map[string]Cluster{
		"Pods[1] is nil":    {Pods: []*corev1.Pod{{}, nil}},
		"Objects[0] is nil": {Objects: []runtime.Object{nil}},
		"Objects[0]: the *unstructured.Unstructured states no apiVersion and kind": {Objects: []runtime.Object{&unstructured.Unstructured{}}},
	} {
		if _, err := NewRequest(cluster, nil); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkNewRequest150kLivePods(b *testing.B) {
	cluster := Cluster{Pods: livePods(3000, 50)}
	b.ReportAllocs()
	var req *stowagev1.SolveRequest
	for b.Loop() {
		req = mustRequest(b, cluster, nil)
	}
	b.ReportMetric(float64(proto.Size(req))/1e6, "request-MB")
}
