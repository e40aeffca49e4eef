package render

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"sigs.k8s.io/yaml"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// hostile tries to leave a script, an attribute and an element, a code span and a cell, and to drive a terminal.
const hostile = `</script><!--"'><img src=x onerror=window.hacked=1>{{.}}` + "\x1b[2J\r\n\u009b\u202e\x7f` | @all [a](b) \\"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fromYAML[M proto.Message](t testing.TB, text string, m M) M {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	check(t, err)
	check(t, protojson.Unmarshal(data, m))
	return m
}

func rendered(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	check(t, write(&out))
	return out.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	check(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", path, diff)
	}
}

func fullPlan(t testing.TB) *stowagev1.Plan {
	text, err := os.ReadFile("testdata/plan.yaml")
	check(t, err)
	return fromYAML(t, string(text), &stowagev1.Plan{})
}

func fullConsolidation(t testing.TB) *stowagev1.Consolidation {
	c := fromYAML(t, `
removals: [{node: node-c, pricePerHour: 2, pods: 7}, {node: node-d, pricePerHour: 0.5, pods: 3}]
savingPerHour: 0.8
laterSavingPerHour: 0.25
steps:
- {number: 1, removals: [{node: node-d}], savingPerHour: 0.5, podsMoved: 3}
- {number: 2, removals: [{node: node-c}], plan: {machines: [{name: general-1}]}, savingPerHour: 0.3, podsMoved: 7}
kept:
- {node: node-e, reason: KEEP_REASON_DO_NOT_DISRUPT, message: ops/backup is marked do-not-disrupt}
- {node: node-a, reason: KEEP_REASON_RECEIVES_PODS, message: takes 1 pod}
- {node: node-b, reason: KEEP_REASON_RECEIVES_PODS, message: takes 3 pods}
`, &stowagev1.Consolidation{})
	c.Plan = fullPlan(t)
	return c
}

func fullCapacity(t testing.TB) *stowagev1.CapacityReport {
	return fromYAML(t, `
workload: Deployment/shop/web
onExistingNodes: {replicas: 3, reason: REASON_INSUFFICIENT_RESOURCES, message: cpu runs out on 2 nodes}
withinLimits: {replicas: 10000, message: the count stopped here, pricePerHour: 250}
cutShort: true
`, &stowagev1.CapacityReport{})
}

func fullExplanation(t testing.TB) *stowagev1.Explanation {
	return fromYAML(t, `
pod: shop/web-1
requests: {memory: 1Gi, cpu: 500m}
provisioners:
- {provisioner: general, message: m.large in zone-a}
- {provisioner: gpu, reason: REASON_TAINT, message: it does not tolerate nvidia.com/gpu}
nodes:
- {count: 1, nodes: [node-b], message: there is room}
- {count: 2, nodes: [node-a, node-c], reason: REASON_HOST_PORT, message: port 80 is taken}
placement: node-b
message: goes to node-b
`, &stowagev1.Explanation{})
}

func fullDiff(t testing.TB) *stowagev1.DiffReport {
	return fromYAML(t, `
beforePerHour: 2
afterPerHour: 2.25
deltaPerHour: 0.25
otherDeltaPerHour: -0.1
namespaces: [{namespace: shop, deltaPerHour: 0.35, podsBefore: 7, podsAfter: 9}]
workloads:
- {namespace: shop, workload: web, deltaPerHour: 0.4, podsBefore: 4, podsAfter: 7, unplacedAfter: 2,
  lost: [{pod: shop/web-new6, reason: REASON_LIMIT_REACHED, message: raise the limit}]}
- {namespace: shop, workload: cart, deltaPerHour: -0.05, podsBefore: 3, podsAfter: 2, unplacedBefore: 1, gained: [shop/cart-new1]}
rollouts:
- {controller: Deployment/shop/cart, replicas: 2, updated: 2, machines: 1, pricePerHour: 0.1}
- {controller: Deployment/shop/web, replicas: 7, reason: REASON_HOST_PORT, message: port 80 is taken}
warnings: [{code: ESTIMATED, message: 2 nodes have no price}]
`, &stowagev1.DiffReport{})
}

func fullSurvival(t testing.TB) *stowagev1.SurvivalReport {
	return fromYAML(t, `
podsUnplaced: 1
failures:
- {kind: FAILURE_KIND_ZONE, name: zone-a, nodes: 3, podsLost: 9, podsDown: 3, machines: 2, pricePerHour: 0.4, down: [
  {namespace: data, name: db, pods: 1, reason: REASON_VOLUME, message: its volume is in zone-a},
  {namespace: shop, name: web, pods: 2, reason: REASON_TOPOLOGY_SPREAD, message: zone-a still counts}]}
- {kind: FAILURE_KIND_SPOT, name: spot, nodes: 1, podsLost: 2, machines: 1, pricePerHour: 0.2}
- {kind: FAILURE_KIND_NODE, name: node-a, nodes: 3, podsLost: 3}
`, &stowagev1.SurvivalReport{})
}

// poisoned appends the hostile text to every string of a message, map keys and values aside.
func poisoned[M proto.Message](m M) M {
	poison(m.ProtoReflect())
	return m
}

func poison(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		spoil := func(v protoreflect.Value) protoreflect.Value {
			switch field.Kind() {
			case protoreflect.StringKind:
				return protoreflect.ValueOfString(v.String() + hostile)
			case protoreflect.MessageKind:
				poison(v.Message())
			}
			return v
		}
		switch {
		case field.IsMap():
			value.Map().Set(protoreflect.ValueOfString("x/"+hostile).MapKey(), protoreflect.ValueOfString("1"))
		case field.IsList():
			for i := range value.List().Len() {
				value.List().Set(i, spoil(value.List().Get(i)))
			}
		default:
			m.Set(field, spoil(value))
		}
		return true
	})
}

// largePlan has machines of 40 types in three zones, of which no two hold the same.
func largePlan(machines int) *stowagev1.Plan {
	plan := &stowagev1.Plan{Summary: &stowagev1.Summary{Machines: int32(machines)}}
	for i := range machines {
		m := &stowagev1.Machine{
			Name: fmt.Sprint("general-", i), Provisioner: "general", CapacityType: "on-demand",
			InstanceType: fmt.Sprint("type-", i%40), Zone: fmt.Sprint("zone-", i%3), PricePerHour: 0.1 * float64(1+i%40),
			Allocatable: map[string]string{"cpu": "16", "memory": "64Gi", "pods": "110"},
		}
		cpu, memory := 200, 500
		for j := range 6 {
			workload, pods := (i*7+j*j*(1+i/97))%700, 1+(i+j)%5
			share := &stowagev1.WorkloadShare{Namespace: fmt.Sprint("team-", workload%30), Name: fmt.Sprint("app-", workload), Pods: int32(pods)}
			share.Requests = map[string]string{"cpu": fmt.Sprint(pods*750, "m"), "memory": fmt.Sprint(pods*(1500+2*workload), "Mi")}
			cpu, memory = cpu+pods*750, memory+pods*(1500+2*workload)
			m.Workloads = append(m.Workloads, share)
			for k := range pods {
				m.Pods = append(m.Pods, fmt.Sprintf("%s-%d-%d", workloadName(share), i, k))
			}
		}
		m.Requested = map[string]string{"cpu": fmt.Sprint(cpu, "m"), "memory": fmt.Sprint(memory, "Mi")}
		plan.Machines = append(plan.Machines, m)
		plan.Summary.PricePerHour += m.PricePerHour
		plan.Summary.PodsOnMachines += int32(len(m.Pods))
	}
	for i := range min(700, machines) {
		plan.WorkloadCosts = append(plan.WorkloadCosts,
			&stowagev1.Cost{Namespace: fmt.Sprint("team-", i%30), Workload: fmt.Sprint("app-", i), Pods: 3, PricePerHour: 7 / float64(i+1)})
	}
	plan.Summary.LowerBoundPerHour = 0.97 * plan.Summary.PricePerHour
	return plan
}
