//go:build e2e

package controlplane

import (
	"os/exec"
	"path/filepath"
	"testing"

	schedulerv1 "k8s.io/kube-scheduler/config/v1"
)

// BuildStowage builds the command and returns its path.
func BuildStowage(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stowage")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", path, "github.com/stowage-project/stowage/cmd/stowage")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// Serve runs "stowage serve" until the test ends, and returns its addresses once it is ready.
func Serve(t testing.TB, stowage string, args ...string) (grpc, http string) {
	t.Helper()
	grpc, http = loopback+":"+FreePort(t), loopback+":"+FreePort(t)
	server := StartProcess(t, stowage, append([]string{"serve", "--listen", grpc, "--http-listen", http}, args...)...)
	server.AwaitURL(t, "http://"+http+"/readyz")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(server.Log())
		}
	})
	return grpc, http
}

// Extender configures kube-scheduler, as the manual does, for a server's HTTP address.
func Extender(address string, namesOnly bool) schedulerv1.Extender {
	return schedulerv1.Extender{
		URLPrefix: "http://" + address + "/scheduler", Weight: 1, NodeCacheCapable: namesOnly,
		FilterVerb: "filter", PrioritizeVerb: "prioritize", PreemptVerb: "preempt",
	}
}
