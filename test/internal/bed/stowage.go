//go:build e2e

package bed

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

// Namespace is the release's.
const Namespace = "stowage"

// A Release is the Helm chart, installed. Its pods are run as local processes, each with the
// arguments and the rights that the chart gives it.
type Release struct {
	Binary string

	bed      *Bed
	mu       sync.Mutex
	webhooks []string // the replicas' addresses, the newest first
}

// Install installs the chart with the controller enabled, and starts none of its pods.
func (b *Bed) Install(t testing.TB, act bool, values ...string) *Release {
	t.Helper()
	r := &Release{Binary: controlplane.BuildStowage(t), bed: b}
	b.Kubectl(t, "create", "namespace", Namespace)
	b.Kubectl(t, "label", "namespace", Namespace, "pod-security.kubernetes.io/enforce=restricted")
	b.Kubectl(t, "create", "configmap", "catalogue", "-n", Namespace, "--from-file", b.compressedCatalogue(t))
	service, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	context.AfterFunc(t.Context(), func() { service.Close() })
	go r.balance(service)
	r.Helm(t, "install", "stowage", filepath.Join("deploy", "chart"), "--set", fmt.Sprintf(
		"allowPlaintext=true,replicas=0,catalogue.configMapName=catalogue,control.enabled=true,control.replicas=0,control.guardReplicas=0,"+
			"control.act=%t,control.ports.webhook=%d,%s", act, service.Addr().(*net.TCPAddr).Port, strings.Join(values, ",")))
	// There is no cluster network, so the Service becomes a name for this machine.
	b.Kubectl(t, "patch", "service", "stowage-control", "-n", Namespace, "-p", `{"spec": {"type": "ExternalName", "externalName": "localhost"}}`)
	return r
}

// Helm runs helm in the release's namespace.
func (r *Release) Helm(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, r.bed.root, "helm", append(args, "--kubeconfig", r.bed.Kubeconfig, "--namespace", Namespace)...)
}

func (b *Bed) compressedCatalogue(t testing.TB) string {
	t.Helper()
	run(t, b.root, "gzip", "--keep", b.Catalogue)
	return b.Catalogue + ".gz"
}

// balance does the Service's work: it hands each connection to a replica that takes it.
func (r *Release) balance(service net.Listener) {
	for caller, err := service.Accept(); err == nil; caller, err = service.Accept() {
		go func() {
			defer caller.Close()
			r.mu.Lock()
			addresses := slices.Clone(r.webhooks)
			r.mu.Unlock()
			for _, address := range addresses {
				if replica, err := net.Dial("tcp", address); err == nil {
					go func() {
						_, _ = io.Copy(replica, caller) // either side may be killed
						replica.Close()
					}()
					_, _ = io.Copy(caller, replica)
					return
				}
			}
		}()
	}
}

func (r *Release) run(t testing.TB, pod corev1.PodSpec, flags ...string) *controlplane.Process {
	t.Helper()
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: pod}
	_, err := r.bed.Client.CoreV1().Pods(Namespace).Create(t.Context(), trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	check(t, err)
	process := r.bed.RunPod(t, r.Binary, Namespace, pod, flags...)
	t.Cleanup(func() {
		if t.Failed() && process.Running() {
			t.Log(process.Log())
		}
	})
	return process
}

func (r *Release) template(t testing.TB, deployment string) corev1.PodSpec {
	t.Helper()
	d, err := r.bed.Client.AppsV1().Deployments(Namespace).Get(t.Context(), deployment, metav1.GetOptions{})
	check(t, err)
	return d.Spec.Template.Spec
}

// A Replica is a running controller.
type Replica struct {
	*controlplane.Process
	Address string // of its HTTP port
}

// StartReplica returns once the controller is ready.
func (r *Release) StartReplica(t testing.TB, flags ...string) *Replica {
	t.Helper()
	address, webhook := "127.0.0.1:"+controlplane.FreePort(t), "127.0.0.1:"+controlplane.FreePort(t)
	process := r.run(t, r.template(t, "stowage-control"), append(flags, "--http-listen="+address, "--webhook-listen="+webhook)...)
	process.AwaitURL(t, "http://"+address+"/readyz")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.webhooks = slices.Insert(r.webhooks, 0, webhook)
	return &Replica{process, address}
}

// StartGuard starts the process that lets held pods go.
func (r *Release) StartGuard(t testing.TB) *controlplane.Process {
	t.Helper()
	return r.run(t, r.template(t, "stowage-guard"))
}

// Uninstall removes the release, and then runs its hook, for which the bed has no Job controller.
func (r *Release) Uninstall(t testing.TB) {
	t.Helper()
	hooks := r.Helm(t, "get", "hooks", "stowage")
	r.Helm(t, "uninstall", "stowage", "--no-hooks")
	objects, err := controlplane.Decode([]byte(hooks))
	check(t, err)
	path := filepath.Join(t.TempDir(), "hooks.yaml")
	check(t, os.WriteFile(path, []byte(hooks), 0o600))
	r.bed.Kubectl(t, "create", "-f", path)
	job := objects[slices.IndexFunc(objects, func(o runtime.Object) bool { _, is := o.(*batchv1.Job); return is })].(*batchv1.Job)
	if hook := job.Annotations["helm.sh/hook"]; hook != "post-delete" {
		t.Fatalf("the Job runs at %q", hook)
	}
	if process := r.run(t, job.Spec.Template.Spec); process.Wait() != 0 {
		t.Fatal(process.Log())
	}
}

// Control installs the chart, starts a controller and the guard, and hands over the bed's pool.
func (b *Bed) Control(t testing.TB, flags ...string) (*Release, *Replica) {
	t.Helper()
	r := b.Install(t, true)
	r.StartGuard(t)
	replica := r.StartReplica(t, flags...)
	b.HandOver(t)
	return r, replica
}

// HandOver hands over the bed's pool, and returns once new pods are held.
func (b *Bed) HandOver(t testing.TB) {
	t.Helper()
	b.Kubectl(t, "label", "nodepool", Pool, "stowage.dev/control=true")
	Await(t, controlplane.Patience, func() error { return b.WouldHold(t, metav1.NamespaceDefault, true) })
}

// WouldHold complains unless a new pod in a namespace is held, or not, as wanted.
func (b *Bed) WouldHold(t testing.TB, namespace string, want bool) error {
	restricted := &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	trial := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "trial"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "none", SecurityContext: restricted}}},
	}
	pod, err := b.Client.CoreV1().Pods(namespace).Create(t.Context(), trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && len(pod.Spec.SchedulingGates) > 0 != want {
		return fmt.Errorf("a new pod in %s has the gates %v", namespace, pod.Spec.SchedulingGates)
	}
	return err
}

// Metrics returns the controller's own samples, by their names without "stowage_control_", with their labels.
func (r *Replica) Metrics(t testing.TB) map[string]float64 {
	t.Helper()
	response, err := http.Get("http://" + r.Address + "/metrics")
	check(t, err)
	defer response.Body.Close()
	samples, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		if sample, own := strings.CutPrefix(lines.Text(), "stowage_control_"); own {
			name, value, _ := strings.Cut(sample, " ")
			samples[name], err = strconv.ParseFloat(value, 64)
			check(t, err)
		}
	}
	check(t, lines.Err())
	return samples
}
