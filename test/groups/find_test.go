package groups_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

// test/e2e/groups reads the same files from an API server.
func TestPlatforms(t *testing.T) {
	for platform, c := range map[string]struct{ want, words string }{
		"eks":  {"eks-general-d2c8a1b4-7e3f-4a90-b1c2-0f5e6d7a8b9c 2>4, 6 left", `id: "eks-gpu-`},
		"gke":  {"gke-prod-main-1a2b3c4d-grp 1>3, gke-prod-main-5e6f7a8b-grp 1>2, 5 left", "maximum of"},
		"aks":  {"aks-user-31415926-vmss 2>5, 5 left", "OutOfResource"},
		"capi": {"prod-large 0>1, prod-md-0 1>3, 5 left", "priced as"},
	} {
		t.Run(platform, func(t *testing.T) {
			cluster, err := os.ReadFile("testdata/" + platform + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			expect(t, solve(t, docs(string(cluster), deployment("web", 10, 3, "")), engine.Options{}), c.want, c.words)
		})
	}
}

func TestFinding(t *testing.T) {
	const id = "eks-main-d2c8a1b4-7e3f-4a90-b1c2-0f5e6d7a8b9c"
	managed := func(name, zone string) string {
		return strings.Replace(node(name, zone), "pool: main", "eks.amazonaws.com/nodegroup: main", 1)
	}
	tainted := func(name, key string) string {
		return strings.Replace(managed(name, "a"), "status:", "spec: {taints: [{key: "+key+", effect: NoSchedule}]}, status:", 1)
	}
	booting := tainted("n2", "startup-taint.cluster-autoscaler.kubernetes.io/cni")
	stated := func(spec string) string {
		return `{apiVersion: stowage.dev/v1, kind: NodeGroup, metadata: {name: main}, spec: {instanceType: cpu-4, zones: [a]` + spec + `}}`
	}
	prose := fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status}, data: {status: %q}}`,
		"Cluster-autoscaler status at 2026-01-02 03:04:05 +0000 UTC:\nCluster-wide:\n  Health:      Healthy (ready=1)\n\nNodeGroups:\n  Name:        "+id+
			"\n  Health:      Healthy (ready=1 unready=0 notStarted=0 longNotStarted=0 registered=1 longUnregistered=0 cloudProviderTarget=1 (minSize=0, maxSize=2))"+
			"\n               LastProbeTime:      2026-01-02 03:04:05\n  ScaleUp:     NoActivity (ready=1 cloudProviderTarget=1)\n")
	karpenter := `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {limits: {cpu: 0}, template: {spec: {nodeClassRef: {group: x, kind: X, name: x}}}}}`
	unlabelled := `{name: asg, health: {cloudProviderTarget: 1, maxSize: 2, nodeCounts: {registered: {total: 1}}}}`
	for name, c := range map[string]struct{ input, want, words string }{
		"labels alone":             {managed("n1", "a"), "main 1>4", "no known maximum"},
		"beside Karpenter":         {docs(managed("n1", "a"), karpenter), "3 left", ""},
		"not in the status":        {docs(managed("n1", "a"), status(reported("other", 0, 9, ""))), "3 left", `id: "other"`},
		"the status up to 1.29":    {docs(managed("n1", "a"), prose), id + " 1>2, 2 left", ""},
		"on their way":             {docs(managed("n1", "a"), status(reported(id, 3, 9, ""))), id + " 3>4", ""},
		"booting":                  {docs(managed("n1", "a"), booting, status(reported(id, 2, 9, ""))), id + " 2>4", ""},
		"backed off":               {docs(managed("n1", "a"), status(reported(id, 3, 9, ", scaleUp: {status: Backoff}"))), "3 left", "backed off"},
		"stated, by its pool":      {docs(stated(""), status(reported(id, 0, 2, ""))), "main 0>2, 2 left", ""},
		"stated, by its id":        {docs(stated(", id: asg"), status(reported("asg", 0, 1, ""))), "main 0>1, 3 left", ""},
		"what is stated wins":      {docs(stated(", maxSize: 3"), status(reported(id, 0, 2, ""))), "main 0>3, 1 left", ""},
		"nodes without a label":    {docs(node("n1", "a"), status(unlabelled)), "3 left", "no label tells"},
		"they are not on the way":  {docs(node("n1", "a"), status(unlabelled), stated(", id: asg")), "main 1>2, 2 left", ""},
		"one node may hide a zone": {docs(managed("n1", "a"), node("n2", "b")), "main 1>3", "where its few nodes are"},
		"and so may two":           {docs(managed("n1", "a"), managed("n3", "a"), node("n2", "b")), "main 2>3", "where its few nodes are"},
		"a passing taint":          {tainted("n1", "aws-node-termination-handler/rebalance-recommendation"), "main 1>5", ""},
		"a network that starts":    {tainted("n1", "node.cilium.io/agent-not-ready"), "main 1>4", ""},
		"a taint that comes late":  {docs(tainted("n1", "db"), booting), "3 left", "no provisioner launches"},
		"a status without groups":  {docs(managed("n1", "a"), status()), "main 1>4", "lists no groups yet"},
		"machines that never came": {
			docs(managed("n1", "a"), status(`{name: main, health: {cloudProviderTarget: 2, maxSize: 3, nodeCounts: {longUnregistered: 1}}}`)), "main 2>3, 2 left", "",
		},
		"another ConfigMap": {docs(managed("n1", "a"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {status: [1]}}`), "main 1>4", ""},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, solve(t, docs(catalogue, c.input, deployment("web", 4, 4, "")), engine.Options{}), c.want, c.words)
		})
	}
}

func TestANewNodeWithoutItsGPUIsStarting(t *testing.T) {
	old := strings.Replace(node("n1", "a"), "pods: 110", "pods: 110, nvidia.com/gpu: 1", 1)
	young := strings.Replace(node("n2", "a"), "labels:", `creationTimestamp: "2026-01-02T03:04:00Z", labels:`, 1)
	pods := strings.Replace(deployment("web", 3, 1, ""), "resources: {", "resources: {limits: {nvidia.com/gpu: 1}, ", 1)
	expect(t, solve(t, docs(catalogue, group("main", "maxSize: 9"), old, young, pods), engine.Options{Now: now}), "main 2>3", "")
}

func TestANodeGroupAddsToClusterAPI(t *testing.T) {
	const machines = `{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: main, annotations: {
  cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2",
  capacity.cluster-autoscaler.kubernetes.io/cpu: "4", capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi,
  capacity.cluster-autoscaler.kubernetes.io/taints: "db=yes:NoSchedule"}}, spec: {clusterName: c, replicas: 0}}`
	pods := docs(deployment("web", 1, 4, ""), deployment("db", 1, 4, ", tolerations: [{key: db, operator: Exists}]"))
	for _, spec := range []string{"price: 1", "instanceType: cpu-4"} {
		expect(t, solve(t, docs(catalogue, machines, group("main", spec), pods), engine.Options{}), "main 0>1, 1 left", "toleration")
	}
}

func TestAGroupOverZonesHasNoZonesLabel(t *testing.T) {
	member := strings.Replace(node("n1", "a"), "pool: main", "pool: main, topology.k8s.aws/zone-id: az1", 1)
	pods := deployment("web", 2, 4, ", nodeSelector: {topology.k8s.aws/zone-id: az1}")
	expect(t, solve(t, docs(catalogue, group("main", "zones: [a, b], maxSize: 9"), member, pods), engine.Options{}), "1 left", "")
}
