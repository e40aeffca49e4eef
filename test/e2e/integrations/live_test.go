//go:build e2e

package integrations

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/testing/protocmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/internal/kinds"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/generate"
)

// plan leaves out the warnings that name their source, or tell of the form that an object came in.
func (r *rig) plan(t *testing.T, args ...string) *stowagev1.Plan {
	t.Helper()
	plan := &stowagev1.Plan{}
	check(t, protojson.Unmarshal(r.run(t, append([]string{"solve", "-o", "json"}, args...)...), plan))
	plan.Warnings = slices.DeleteFunc(plan.Warnings, func(w *stowagev1.Warning) bool {
		return !slices.Contains([]string{"NOT_MODELLED", "MISSING_LABEL", "IDLE_PROVISIONER", "NO_MATCH"}, w.GetCode())
	})
	return plan
}

// dump returns every object of the kinds that are read, untrimmed, as kubectl would save them.
func (r *rig) dump(t *testing.T) []byte {
	var dump []byte
	for _, kind := range kinds.All() {
		root := "/apis/" + kind.Group
		if kind.Group == "" {
			root = "/api"
		}
		for _, version := range kind.Versions {
			list, err := r.get(t.Context(), path.Join(root, version, kind.Resource))
			if !apierrors.IsNotFound(err) {
				check(t, err)
				dump = append(dump, list...)
			}
		}
	}
	return dump
}

func writeList(t *testing.T, name string, objects []runtime.Object) string {
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	check(t, err)
	return write(t, name, text)
}

// testSnapshot holds the live plan and the snapshot's to that of the cluster's files, so a field
// that trimming wrongly drops shows as well. Every fourth cluster is read through faults.
func (r *rig) testSnapshot(t *testing.T) {
	r.define(t, "scheduling.volcano.sh", "v1beta1", "PodGroup", "Namespaced")
	r.define(t, "scheduling.x-k8s.io", "v1alpha1", "PodGroup", "Namespaced")
	r.define(t, "karpenter.sh", "v1alpha1", "NodeOverlay", "Cluster")
	r.define(t, "karpenter.k8s.aws", "v1", "EC2NodeClass", "Cluster")
	r.define(t, "eks.amazonaws.com", "v1", "NodeClass", "Cluster")
	r.define(t, "karpenter.azure.com", "v1alpha2", "AKSNodeClass", "Cluster")
	r.define(t, "karpenter.k8s.gcp", "v1alpha1", "GCENodeClass", "Cluster")
	documented, proxy := r.userOf(t, "live-cluster.md"), r.startFaultyProxy(t)
	placed, loaded := int32(0), map[string]bool{}
	for seed := range uint64(32) {
		objects := drawCluster(t, seed)
		for _, o := range objects {
			loaded[o.GetObjectKind().GroupVersionKind().Kind] = true
		}
		check(t, r.Load(t.Context(), objects...))
		generated := writeList(t, "generated.json", objects)
		catalogue := writeList(t, "catalogue.json", slices.DeleteFunc(objects,
			func(o runtime.Object) bool { return o.GetObjectKind().GroupVersionKind().Kind != "InstanceType" }))
		want := r.plan(t, "--preempt", "-f", catalogue, "-f", write(t, "dump.json", r.dump(t)))
		placed += want.GetSummary().GetPodsNominated() + want.GetSummary().GetPodsOnMachines()

		reader := r.Kubeconfig
		if seed == 0 {
			reader = documented // its role goes with the first cluster
		} else if seed%4 == 1 {
			reader = proxy.kubeconfig
		}
		format := []string{"json", "yaml"}[seed%2]
		snapshot := write(t, "snapshot."+format, r.run(t, "snapshot", "--kubeconfig", reader, "-o", format))
		compare := func(name string, source []string, options ...cmp.Option) {
			got := r.plan(t, append(source, "--preempt", "-f", catalogue)...)
			if diff := cmp.Diff(want, got, append(options, protocmp.Transform())...); diff != "" {
				t.Errorf("seed %d (-dump +%s):\n%s", seed, name, diff)
			}
		}
		compare("live", []string{"--kubeconfig", reader})
		compare("snapshot", []string{"-f", snapshot, "--strict"})
		// Only the API server can give a NodePool its UID.
		compare("generated", []string{"-f", generated}, protocmp.IgnoreFields(&stowagev1.NodeClaimTemplate{}, "node_pool_uid"))
		check(t, r.Clear(t.Context()))
	}
	if placed == 0 {
		t.Error("no plan placed a pod")
	}
	for _, kind := range []string{"NodeOverlay", "EC2NodeClass", "NodeClass", "AKSNodeClass", "GCENodeClass"} {
		if !loaded[kind] {
			t.Errorf("no cluster had a %s", kind)
		}
	}
	proxy.checkEveryFaultStruck(t)
}

// drawCluster puts the later clusters on a cloud. Azure's classes come in the older version, which alone is served.
func drawCluster(t *testing.T, seed uint64) []runtime.Object {
	config := generate.Config{MinNodes: 1, MaxWorkloads: 12}
	if seed < 20 {
		return generate.Cluster(generate.Seed(seed), config).Objects
	}
	text, _ := generate.OnCloud(seed, config)
	objects, err := controlplane.Decode(bytes.ReplaceAll(text, []byte("karpenter.azure.com/v1beta1"), []byte("karpenter.azure.com/v1alpha2")))
	check(t, err)
	return objects
}

func (r *rig) testUnknownVersion(t *testing.T) {
	defer func() { check(t, r.Clear(t.Context())) }()
	r.define(t, "karpenter.sh", "v7", "Provisioner", "Cluster")
	r.apply(t, "{apiVersion: karpenter.sh/v7, kind: Provisioner, metadata: {name: later}, spec: {}}")
	if plan := r.run(t, "solve", "-o", "json", "--kubeconfig", r.Kubeconfig); !bytes.Contains(plan, []byte("karpenter.sh/v7")) {
		t.Errorf("the plan does not name the version that it cannot read:\n%s", plan)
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

// testShared wants the plan of a server's own view to come to be that of a fresh reading, after each change.
func (r *rig) testShared(t *testing.T) {
	defer func() { check(t, r.Clear(t.Context())) }()
	address, _ := controlplane.Serve(t, r.binary, "--kubeconfig", r.Kubeconfig, "--share", "cluster")
	client, err := clients.New(address, clients.Options{})
	check(t, err)
	defer client.Close()
	for seed := range uint64(4) {
		objects := drawCluster(t, seed)
		check(t, r.Clear(t.Context()))
		check(t, r.Load(t.Context(), objects...))
		catalogue := slices.DeleteFunc(objects, func(o runtime.Object) bool { return o.GetObjectKind().GroupVersionKind().Kind != "InstanceType" })
		want := r.plan(t, "--kubeconfig", r.Kubeconfig, "-f", writeList(t, "catalogue.json", catalogue))
		request, err := clients.NewRequest(clients.Cluster{Objects: catalogue}, nil)
		check(t, err)
		request.Parts = []*stowagev1.Part{{Name: "cluster"}}
		var diff string
		if wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			got, err := client.Solve(ctx, request)
			diff = fmt.Sprint(err, cmp.Diff(want, got, protocmp.Transform(), protocmp.IgnoreFields(want, "warnings")))
			return diff == "<nil>", nil
		}) != nil {
			t.Fatalf("seed %d (-read +shared): %s", seed, diff)
		}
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
		if cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(out, []byte(want)) || bytes.Contains(out, []byte("provisioners")) {
			t.Errorf("%s: %v: %s\nwant exit status 1, %q, and no word of absent kinds", command, cmd.ProcessState, out, want)
		}
	}
}
