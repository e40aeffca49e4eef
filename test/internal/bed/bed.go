//go:build e2e

// Package bed is a cluster on loopback that scales: a real API server, controller manager and scheduler,
// and Karpenter or Cluster Autoscaler with its kwok provider. Only the kubelets and the cloud's machines are make-believe.
package bed

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// Pool is the bed's NodePool. It has Karpenter's defaults: consolidation on, at once, with a budget of 10%.
const Pool = "general"

// A Bed is a running cluster.
type Bed struct {
	*controlplane.Cluster
	Dynamic   dynamic.Interface
	Catalogue string // the path of the instance types, as stowage reads them
	// Fixed are the pool and the DaemonSets.
	Fixed []runtime.Object
	Types []engine.InstanceType

	root string // of the repository
	*record
}

// Start brings up a cluster with no nodes, whose machines take so long to register.
func Start(t testing.TB, startDelay time.Duration) *Bed {
	t.Helper()
	b := start(t)
	b.startKarpenter(t, startDelay)
	b.Fixed = append(b.Fixed, b.AddPool(t, Pool, nil))
	return b
}

func start(t testing.TB) *Bed {
	t.Helper()
	b := &Bed{Cluster: controlplane.Start(t), root: filepath.Dir(goCommand(t, ".", "env", "GOMOD"))}
	b.Dynamic = dynamic.NewForConfigOrDie(b.Config)
	b.Types = slices.DeleteFunc(workload.Catalogue(), func(it engine.InstanceType) bool {
		return strings.HasPrefix(it.Name, "gpu") || it.Labels[corev1.LabelArchStable] != "amd64"
	})
	dir := t.TempDir()
	check(t, (&workload.Workload{InstanceTypes: b.Types}).Write(dir))
	b.Catalogue = filepath.Join(dir, "catalogue.json")

	b.StartControllers(t)
	b.StartScheduler(t, controlplane.SchedulerOptions{Preemption: true})
	for _, object := range workload.DaemonSets() {
		_, err := b.Client.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(t.Context(), object.(*appsv1.DaemonSet), metav1.CreateOptions{})
		check(t, err)
		b.Fixed = append(b.Fixed, object)
	}
	b.watch(t)
	return b
}

// Await polls until a check passes, and fails the test with its last complaint if it never does.
func Await(t testing.TB, within time.Duration, passes func() error) {
	t.Helper()
	var complaint error
	if wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, within, true, func(context.Context) (bool, error) {
		complaint = passes()
		return complaint == nil, nil
	}) != nil {
		t.Fatalf("after %s: %v", within, complaint)
	}
}

func goCommand(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return run(t, dir, "go", args...)
}

func run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
