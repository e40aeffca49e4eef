//go:build e2e

package integrations

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
)

const crowd = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: crowd}, spec: {replicas: 40, selector: {matchLabels: {app: crowd}},
  template: {metadata: {labels: {app: crowd}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 3}}}]}}}}`

// testGroups reads each platform's cluster with the manual's role, and asks for more than its groups can hold.
func (r *rig) testGroups(t *testing.T) {
	r.define(t, "cluster.x-k8s.io", "v1beta1", "MachineDeployment", "Namespaced")
	pods := write(t, "crowd.yaml", []byte(crowd))
	for _, platform := range []string{"eks", "gke", "aks", "capi"} {
		file := filepath.Join("..", "..", "groups", "testdata", platform+".yaml")
		text, err := os.ReadFile(file)
		check(t, err)
		r.apply(t, string(text)+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: private}, data: {status: secret}}")
		reader := r.userOf(t, "live-cluster.md")
		want := r.plan(t, "-f", file, "-f", pods)
		for _, g := range want.GetGroups() {
			if g.MaxSize == nil || g.GetToSize() != g.GetMaxSize() {
				t.Errorf("%s: %v, want it at its maximum", platform, g)
			}
		}
		if len(want.GetGroups()) == 0 {
			t.Errorf("%s: no group grows", platform)
		}
		snapshot := write(t, "snapshot.yaml", r.run(t, "snapshot", "--kubeconfig", reader))
		for _, source := range [][]string{{"--kubeconfig", reader}, {"-f", snapshot, "--strict"}} {
			if diff := cmp.Diff(want, r.plan(t, append(source, "-f", pods)...), protocmp.Transform()); diff != "" {
				t.Errorf("%s (-file +%s):\n%s", platform, source[0], diff)
			}
		}
		check(t, r.Clear(t.Context()))
	}
}
