package devices_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/promise"
)

// The helpers write manifests in YAML's flow style. Further fields come with a comma before them.

const (
	class   = `{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.nvidia.com"'}}]}}`
	twoGPUs = `driver: gpu.nvidia.com, devices: [{name: gpu-0, attributes: {numa: {int: 0}}}, {name: gpu-1, attributes: {numa: {int: 1}}}]`
	claims  = `, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]`
)

func instanceType(moreCapacity, slice string) string {
	return `{apiVersion: stowage.dev/v1, kind: InstanceType, metadata: {name: gpu-2}, spec: {capacity: {cpu: 8, pods: 110` + moreCapacity +
		`}, offerings: [{zone: a, price: 1}], resourceSlices: [{` + slice + `}]}}`
}

func request(exactly, more string) string {
	return `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: gpu}, spec: {spec: {devices: {requests: [{name: main, exactly: {deviceClassName: gpu` +
		exactly + `}}]` + more + `}}}}`
}

func selector(expression string) string {
	return `, selectors: [{cel: {expression: '` + expression + `'}}]`
}

func deployment(name string, replicas int, size, more string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, resources: {limits: {%[3]s}}}]%[4]s}}}}`, name, replicas, size, more)
}

func node(name, moreMeta string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: a,
  node.kubernetes.io/instance-type: gpu-2, karpenter.sh/nodepool: default}%s}, status: {capacity: {cpu: 8, pods: 110}}}`, name, moreMeta)
}

func slice(node string) string {
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %s}, spec: {nodeName: %[1]s, pool: {name: %[1]s}, %s}}`, node, twoGPUs)
}

// holder is a running pod with the claim that was made for it.
func holder(name, node, device string) string {
	return docs(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: u}]},
  spec: {nodeName: %s, priority: -1, containers: [{name: app}]%s}}`, name, node, claims),
		fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s-gpu, annotations: {resource.kubernetes.io/pod-claim-name: gpu},
  ownerReferences: [{apiVersion: v1, kind: Pod, name: %[1]s, uid: u}]}, spec: {devices: {requests: [{name: main, exactly: {deviceClassName: gpu}}]}},
  status: {allocation: {devices: {results: [{request: main, driver: gpu.nvidia.com, pool: %s, device: %s}]},
    nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%[2]s]}]}]}}}}`, name, node, device))
}

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

func read(t *testing.T, documents ...string) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true, Strict: true})
	in.AddText(t.Context(), engine.Source{Name: "in"}, strings.NewReader(docs(documents...)))
	return in
}

func TestErrorsNameTheRequest(t *testing.T) {
	market, tainted := instanceType("", twoGPUs), `driver: gpu.nvidia.com, devices: [{name: gpu-0, taints: [{key: worn, effect: NoSchedule}]}]`
	for words, input := range map[string]string{
		`request "main", 3 devices of class gpu (no machine has more than 2)`: docs(class, market, request(", count: 3", "")),
		`(none matches its selector "device.driver == \"x\"")`:                docs(class, market, request(selector(`device.driver == "x"`), "")),
		`(no device is of that class)`:                                        docs(class, instanceType("", "driver: other.com, devices: [{name: a}]"), request("", "")),
		`has a taint that the request does not tolerate`:                      docs(class, instanceType("", tainted), request("", "")),
		`2 devices of class gpu with the same gpu.nvidia.com/numa`:            docs(class, market, request(", count: 2", ", constraints: [{matchAttribute: gpu.nvidia.com/numa}]")),
		`fails on the device gpu-0 of gpu.nvidia.com: no such key: model`:     docs(class, market, request(selector(`device.attributes["gpu.nvidia.com"].model == "x"`), "")),
		`the ResourceClaimTemplate default/gpu, which is not in the input`:    docs(class, market),
		`the DeviceClass gpu, which is not in the input`:                      docs(market, request("", "")),
		`needs 1 device of class gpu (request "main"); the most left`:         docs(class, request("", ""), node("n1", ""), slice("n1"), holder("a", "n1", "gpu-0"), holder("b", "n1", "gpu-1")),
		`uses a device with an attribute that is a list in its request "main"`: docs(class, request("", ""),
			instanceType("", "driver: gpu.nvidia.com, devices: [{name: a, attributes: {numa: {ints: [0]}}}]")),
	} {
		plan, err := solve(t, read(t, input, deployment("web", 1, "", claims)), engine.Options{})
		if err != nil || len(plan.Errors) != 1 || !strings.Contains(plan.Errors[0].Message, words) {
			t.Errorf("got %v, %v\nwant %s", plan, err, words)
		}
	}
}

func TestBadSelectorsAreFaults(t *testing.T) {
	const costly = `device.attributes.all(a, device.attributes.all(b, device.attributes.all(c, device.attributes.all(d, device.attributes.all(e, a != e)))))`
	for words, expression := range map[string]string{"is not valid: 1:": "device.driver ==", "must evaluate to bool": "device.driver", "the API server's limit is 1000000": costly} {
		err := read(t, request(selector(expression), "")).Err()
		for _, want := range []string{words, "in:1", "ResourceClaimTemplate default/gpu", "spec.spec.devices.requests[0].exactly.selectors[0].cel.expression"} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestPlans(t *testing.T) {
	market, now := docs(class, request("", ""), instanceType("", twoGPUs)), time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	full := docs(class, request("", ""), node("n1", ""), slice("n1"), holder("a", "n1", "gpu-0"), holder("b", "n1", "gpu-1"))
	gang := `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 3}}`
	backed := strings.Replace(class, "spec: {", "spec: {extendedResourceName: nvidia.com/gpu, ", 1)
	both, plugin := instanceType(", nvidia.com/gpu: 2", twoGPUs), deployment("old", 1, "nvidia.com/gpu: 1", "")
	young := strings.Replace(node("n1", `, creationTimestamp: "2026-01-02T02:58:00Z"`), "pods: 110", "pods: 110, nvidia.com/gpu: 2", 1)
	network := strings.Replace(slice("net"), "nodeName: net", "allNodes: true", 1)
	daemon := func(exactly string) string {
		return strings.NewReplacer("Deployment", "DaemonSet", "replicas: 1, ", "", "metadata: {name: gpu}", "metadata: {name: own}", "TemplateName: gpu", "TemplateName: own").
			Replace(docs(request(exactly, ""), deployment("agent", 1, "", claims)))
	}
	for name, c := range map[string]struct {
		input string
		opts  engine.Options
		want  string // machines, pods left, evictions, devices
	}{
		"new machines":                {docs(market, deployment("web", 3, "", claims)), engine.Options{}, "2 0 0 3"},
		"a new node":                  {docs(market, node("n1", `, creationTimestamp: "2026-01-02T02:58:00Z"`), deployment("web", 2, "", claims)), engine.Options{Now: now}, "0 0 0 2"},
		"an old node":                 {docs(market, node("n1", `, creationTimestamp: "2026-01-01T00:00:00Z"`), deployment("web", 2, "", claims)), engine.Options{Now: now}, "1 0 0 2"},
		"preemption":                  {docs(full, deployment("web", 1, "", claims)), engine.Options{Preempt: true}, "0 0 1 1"},
		"a drain":                     {docs(full, instanceType("", twoGPUs)), engine.Options{Drain: []string{"n1"}}, "1 0 0 2"},
		"a backed count":              {docs(backed, instanceType("", twoGPUs), deployment("web", 3, "nvidia.com/gpu: 1", "")), engine.Options{}, "2 0 0 3"},
		"listed two ways":             {docs(class, request("", ""), both, deployment("web", 1, "", claims), plugin), engine.Options{}, "2 0 0 1"},
		"backed, and listed two ways": {docs(backed, request("", ""), both, deployment("web", 1, "", claims), plugin), engine.Options{}, "2 0 0 1"},
		"a new node that is listed two ways": {
			docs(class, request("", ""), both, deployment("web", 1, "", claims), plugin, young),
			engine.Options{Now: now}, "1 0 0 1",
		},
		"one that runs a plugin's pod": {
			docs(class, request("", ""), both, deployment("web", 1, "", claims), young,
				`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: n1, containers: [{name: a, resources: {limits: {nvidia.com/gpu: 2}}}]}}`),
			engine.Options{Now: now}, "1 0 0 1",
		},
		"a daemon takes one":     {docs(market, daemon(""), deployment("web", 2, "", claims)), engine.Options{}, "2 0 0 2"},
		"a daemon that waits":    {docs(market, daemon(", count: 3"), deployment("web", 2, "", claims)), engine.Options{}, "1 0 0 2"},
		"a daemon and a network": {docs(class, request("", ""), node("n1", ""), network, daemon(""), deployment("web", 2, "", claims)), engine.Options{}, "0 2 0 0"},
		"a drain and a network": {
			docs(class, request("", ""), node("n1", ""), node("n2", ""), network,
				strings.ReplaceAll(docs(holder("a", "n1", "gpu-0"), holder("b", "n1", "gpu-1")), "pool: n1", "pool: net")),
			engine.Options{Drain: []string{"n1"}}, "0 0 0 2",
		},
		"a gang": {
			docs(class, request("", ""), node("n1", ""), slice("n1"), gang,
				strings.Replace(deployment("web", 3, "", claims), "template: {metadata: {", "template: {metadata: {annotations: {scheduling.k8s.io/group-name: g}, ", 1)),
			engine.Options{}, "0 3 0 0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := solve(t, read(t, c.input), c.opts)
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(len(plan.Machines), len(plan.Errors), len(plan.Evictions), len(plan.Devices)); got != c.want {
				t.Errorf("got %s, want %s: %+v", got, c.want, plan)
			}
		})
	}
}

func TestConsolidationAndCapacity(t *testing.T) {
	cluster := func(pods ...string) *engine.Input {
		return read(t, append(pods, class, request("", ""), instanceType("", twoGPUs), node("n1", ""), slice("n1"), node("n2", ""), slice("n2"),
			holder("a", "n1", "gpu-1"), holder("b", "n2", "gpu-0"), deployment("web", 0, "", claims))...)
	}
	for removals, in := range []*engine.Input{cluster(holder("c", "n2", "gpu-1")), cluster()} {
		c, err := engine.Consolidate(t.Context(), in, engine.ConsolidateOptions{})
		if err == nil {
			err = promise.Valid(engine.VerifyConsolidation(t.Context(), in, c, engine.ConsolidateOptions{}))
		}
		if err != nil || len(c.Removals) != removals || len(c.Plan.Devices) != removals {
			t.Errorf("%+v, %v; want %d removals", c, err, removals)
		}
		room, err := engine.Capacity(t.Context(), in, engine.CapacityOptions{Workload: "web", MaxReplicas: 9})
		if err != nil || room.OnExistingNodes.Replicas != 1+removals || room.OnExistingNodes.Reason != engine.ReasonDevice {
			t.Errorf("%+v, %v", room, err)
		}
	}
}

func TestPodsThatNeedAnOrderMoveInOneStep(t *testing.T) {
	// Pod a takes either device, and b only the first.
	picky := strings.NewReplacer("metadata: {name: gpu}", "metadata: {name: picky}", "TemplateName: gpu", "TemplateName: picky").
		Replace(docs(request(selector(`device.attributes["gpu.nvidia.com"].numa == 0`), ""), holder("b", "n2", "gpu-0")))
	in := read(t, class, request("", ""), instanceType("", twoGPUs), node("n0", `, annotations: {karpenter.sh/do-not-disrupt: "true"}`), slice("n0"),
		node("n1", ""), slice("n1"), holder("a", "n1", "gpu-0"), node("n2", ""), slice("n2"), picky,
		`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {disruption: {budgets: [{nodes: "9"}]},
  template: {spec: {nodeClassRef: {group: x, kind: X, name: x}}}}}`)
	c, err := engine.Consolidate(t.Context(), in, engine.ConsolidateOptions{})
	if err == nil {
		err = promise.Valid(engine.VerifyConsolidation(t.Context(), in, c, engine.ConsolidateOptions{}))
	}
	if err != nil || len(c.Steps) != 1 || len(c.Steps[0].Plan.Devices) != 2 || c.Steps[0].Plan.Devices[0].Pod != "default/b" {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestConstraintsOnPartitionsDrawAWarning(t *testing.T) {
	const parts = `driver: gpu.nvidia.com, sharedCounters: [{name: s, counters: {c: {value: 1}}}],
  devices: [{name: a, attributes: {numa: {int: 0}}, consumesCounters: [{counterSet: s, counters: {c: {value: 1}}}]}]`
	for warnings, more := range []string{"", ", constraints: [{matchAttribute: gpu.nvidia.com/numa}]"} {
		plan, err := solve(t, read(t, class, instanceType("", parts), request("", more), deployment("web", 1, "", claims)), engine.Options{})
		if err != nil || strings.Count(fmt.Sprint(plan.Warnings), olderSchedulers) != warnings {
			t.Errorf("%+v, %v", plan, err)
		}
	}
}

func TestTheVerifierRefusesWhatTheAllocatorWould(t *testing.T) {
	in := read(t, class, request("", ""), node("n1", ""), slice("n1"), holder("a", "n1", "gpu-0"), deployment("web", 2, "", claims))
	for words, spoil := range map[string]func(*engine.Plan){
		"does not get the devices": func(p *engine.Plan) { p.Devices[0].Device = "gpu-0" },
		"cannot be allocated": func(p *engine.Plan) {
			p.Nominations[0].Pods, p.Errors = append(p.Nominations[0].Pods, p.Errors[0].Pod), nil
		},
	} {
		plan, err := solve(t, in, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		spoil(plan)
		if found, err := engine.Verify(t.Context(), in, plan, engine.Options{}); err != nil || !strings.Contains(fmt.Sprint(found.Violations), words) {
			t.Errorf("got %v, %v; want %q", found, err, words)
		}
	}
}
