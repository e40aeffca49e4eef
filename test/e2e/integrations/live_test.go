//go:build e2e

package integrations

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/testing/protocmp"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/generate"
)

var everyList = strings.Fields(`
	/api/v1/pods /api/v1/nodes /api/v1/namespaces /api/v1/limitranges /api/v1/persistentvolumes /api/v1/persistentvolumeclaims
	/apis/apps/v1/daemonsets /apis/apps/v1/deployments /apis/apps/v1/replicasets /apis/apps/v1/statefulsets /apis/batch/v1/jobs
	/apis/storage.k8s.io/v1/storageclasses /apis/storage.k8s.io/v1/csinodes /apis/node.k8s.io/v1/runtimeclasses
	/apis/scheduling.k8s.io/v1/priorityclasses /apis/policy/v1/poddisruptionbudgets
	/apis/karpenter.sh/v1/nodepools /apis/karpenter.sh/v1/nodeclaims /apis/pingcap.com/v1alpha1/tidbclusters`)

// plan leaves out the warnings, which name their source.
func (r *rig) plan(t *testing.T, args ...string) *stowagev1.Plan {
	t.Helper()
	plan := &stowagev1.Plan{}
	check(t, protojson.Unmarshal(r.run(t, append([]string{"solve", "-o", "json"}, args...)...), plan))
	plan.Warnings = nil
	return plan
}

// testSnapshot holds the live plan and the snapshot's to that of an untrimmed dump, so a field
// that trimming wrongly drops shows as well.
func (r *rig) testSnapshot(t *testing.T) {
	reader := r.userOf(t, "live-cluster.md")
	placed := int32(0)
	for seed := range uint64(20) {
		objects := generate.Cluster(generate.Seed(seed), generate.Config{MinNodes: 1, MaxWorkloads: 12}).Objects
		check(t, r.Load(t.Context(), objects...))
		types, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": slices.DeleteFunc(objects,
			func(o runtime.Object) bool { return o.GetObjectKind().GroupVersionKind().Kind != "InstanceType" })})
		check(t, err)
		catalogue := write(t, "catalogue.json", types)

		var dump []byte
		for _, path := range everyList {
			list, err := r.get(t.Context(), path)
			check(t, err)
			dump = append(dump, list...)
		}
		want := r.plan(t, "--preempt", "-f", catalogue, "-f", write(t, "dump.json", dump))
		placed += want.GetSummary().GetPodsNominated() + want.GetSummary().GetPodsOnMachines()

		format := []string{"json", "yaml"}[seed%2]
		snapshot := write(t, "snapshot."+format, r.run(t, "snapshot", "--kubeconfig", r.Kubeconfig, "-o", format))
		for name, source := range map[string][]string{"live": {"--kubeconfig", reader}, "snapshot": {"-f", snapshot, "--strict"}} {
			if diff := cmp.Diff(want, r.plan(t, append(source, "--preempt", "-f", catalogue)...), protocmp.Transform()); diff != "" {
				t.Errorf("seed %d (-dump +%s):\n%s", seed, name, diff)
			}
		}
		check(t, r.Clear(t.Context()))
		reader = r.Kubeconfig // the role has gone with the rest
	}
	if placed == 0 {
		t.Error("no plan placed a pod")
	}
}

const release = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: web, env: [{name: PASSWORD, value: hunter2}], resources: {requests: {cpu: "1"}}}
`

func (r *rig) testOverlay(t *testing.T) {
	defer func() { check(t, r.Clear(t.Context())) }()
	check(t, r.Load(t.Context(), node("a1", "8")))
	r.apply(t, fmt.Sprintf(release, 2))
	if snapshot := r.run(t, "snapshot", "--kubeconfig", r.Kubeconfig); bytes.Contains(snapshot, []byte("hunter2")) {
		t.Error("the snapshot holds an environment value")
	}
	args := []string{"--kubeconfig", r.Kubeconfig, "-f", write(t, "release.yaml", fmt.Appendf(nil, release, 5))}
	here := r.plan(t, args...)
	if got := here.GetSummary().GetPodsNominated(); got != 5 {
		t.Errorf("%d pods are planned, want the release's 5", got)
	}
	address, _ := controlplane.Serve(t, r.binary)
	if diff := cmp.Diff(here, r.plan(t, append(args, "--server", address)...), protocmp.Transform()); diff != "" {
		t.Errorf("(-in the process +over gRPC):\n%s", diff)
	}
}

func (r *rig) testPermissions(t *testing.T) {
	nobody := r.user(t, "nobody")
	for command, want := range map[string]string{
		"snapshot": "no permission to list deployments.apps, ",
		"serve --listen 127.0.0.1:0 --http-listen off": "no permission to list and watch daemonsets.apps, pods, ",
	} {
		cmd := exec.CommandContext(t.Context(), r.binary, append(strings.Fields(command), "--kubeconfig", nobody)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(out, []byte(want)) || bytes.Contains(out, []byte("podgroups")) {
			t.Errorf("%s: %v: %s\nwant exit status 1, %q, and no word of absent kinds", command, cmd.ProcessState, out, want)
		}
	}
}
