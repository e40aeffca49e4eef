//go:build e2e

// Package integrations tests the binary against what it plugs into: an API server, kube-scheduler
// and Cluster Autoscaler's protocol.
package integrations

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

type rig struct {
	*controlplane.Cluster
	binary string
}

func TestAgainstAControlPlane(t *testing.T) {
	r := &rig{Cluster: controlplane.Start(t), binary: controlplane.BuildStowage(t)}
	r.define(t, "karpenter.sh", "v1", "NodePool", "Cluster")
	r.define(t, "karpenter.sh", "v1", "NodeClaim", "Cluster")
	r.define(t, "pingcap.com", "v1alpha1", "TidbCluster", "Namespaced")
	t.Run("snapshot", r.testSnapshot)
	t.Run("overlay", r.testOverlay)
	t.Run("shared", r.testShared)
	t.Run("groups", r.testGroups)
	t.Run("permissions", r.testPermissions)
	t.Run("unknown version", r.testUnknownVersion)
	t.Run("extender with whole nodes", func(t *testing.T) { r.testExtender(t, false) })
	t.Run("extender with names", func(t *testing.T) { r.testExtender(t, true) })
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func(context.Context) (bool, error)) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, controlplane.Patience, true, done); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func write(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func (r *rig) apply(t *testing.T, manifests string) {
	t.Helper()
	objects, err := controlplane.Decode([]byte(manifests))
	check(t, err)
	check(t, r.Load(t.Context(), objects...))
}

// define installs a custom kind that takes any content.
func (r *rig) define(t *testing.T, group, version, kind, scope string) {
	t.Helper()
	plural := strings.Replace(strings.ToLower(kind)+"s", "classs", "classes", 1)
	r.apply(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: %[5]s
  names: {plural: %[1]s, kind: %[4]s}
  versions:
  - name: %[3]s
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, plural, group, version, kind, scope))
	eventually(t, plural, func(ctx context.Context) (bool, error) {
		served, err := r.get(ctx, "/apis/"+group+"/"+version)
		return err == nil && bytes.Contains(served, []byte(plural)), nil
	})
}

func (r *rig) get(ctx context.Context, path string) ([]byte, error) {
	return r.Client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
}

// userOf returns the kubeconfig of a user who has just the ClusterRole that a page of the manual gives.
func (r *rig) userOf(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/" + page)
	check(t, err)
	role := regexp.MustCompile("(?s)```yaml\n(apiVersion: rbac.*?name: ([a-z-]+).*?)```").FindSubmatch(text)
	if role == nil {
		t.Fatalf("%s has no ClusterRole", page)
	}
	r.apply(t, fmt.Sprintf(`%s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[2]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[2]s}]`, role[1], role[2]))
	return r.user(t, string(role[2]))
}

func (r *rig) user(t *testing.T, name string) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	check(t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = name
	}
	text, err := clientcmd.Write(*config)
	check(t, err)
	return write(t, "kubeconfig", text)
}

// run returns what the command printed, and fails the test unless it exits with 0 or, for a plan
// with errors, 3.
func (r *rig) run(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), r.binary, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 3 {
		t.Fatalf("stowage %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}
