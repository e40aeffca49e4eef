// Package groups_test pins how node groups are found and planned for.
package groups_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/promise"
)

// The helpers write manifests in YAML's flow style. Further fields come with a comma before them.

var catalogue = docs(instanceType("cpu-4", 4, 0.2), instanceType("cpu-8", 8, 0.5))

func instanceType(name string, cpu int, price float64) string {
	return fmt.Sprintf(`{apiVersion: stowage.dev/v1, kind: InstanceType, metadata: {name: %s}, spec: {capacity: {cpu: %d, memory: 16Gi, pods: 110},
  offerings: [{zone: a, price: %v}, {zone: b, price: %[3]v}, {zone: a, capacityType: spot, price: 0.05}]}}`, name, cpu, price)
}

func group(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: stowage.dev/v1, kind: NodeGroup, metadata: {name: %s}, spec: {nodeSelector: {pool: %[1]s}, %s}}`, name, spec)
}

func node(name, zone string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: %s,
  node.kubernetes.io/instance-type: cpu-4, pool: main}}, status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}}`, name, zone)
}

func podSpec(cpu any, more string) string {
	return fmt.Sprintf(`{containers: [{name: app, image: v1, resources: {requests: {cpu: %v}}}]%s}`, cpu, more)
}

func deployment(name string, replicas int, cpu any, more string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: %[3]s}}}`, name, replicas, podSpec(cpu, more))
}

func running(name, node, owner, moreMeta, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, ownerReferences: [{apiVersion: x/v1, kind: %s, name: o, uid: u}]%s}, spec: %s}`,
		name, owner, moreMeta, podSpec(1, ", nodeName: "+node+more))
}

// status has the given entries of nodeGroups.
func status(groups ...string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, namespace: kube-system}, data: {status: %q}}`,
		"time: 2026-01-02 03:04:05.678 +0000 UTC\nnodeGroups: ["+strings.Join(groups, ", ")+"]")
}

func reported(id string, target, most int, more string) string {
	return fmt.Sprintf(`{name: %q, health: {status: Healthy, cloudProviderTarget: %d, minSize: 0, maxSize: %d}%s}`, id, target, most, more)
}

var now = time.Date(2026, 1, 2, 3, 5, 0, 0, time.UTC)

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

func read(t *testing.T, text string) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true, Strict: true})
	in.AddText(t.Context(), engine.Source{Name: "in"}, strings.NewReader(text))
	return in
}

// solve returns a plan that the verifier accepts.
func solve(t *testing.T, text string, opts engine.Options) *engine.Plan {
	t.Helper()
	in := read(t, text)
	plan, err := engine.Solve(t.Context(), in, opts)
	if err == nil {
		err = errors.Join(promise.Valid(engine.Verify(t.Context(), in, plan, opts)), promise.Consistent(plan))
	}
	if err != nil {
		t.Fatal(err, "\n", text)
	}
	return plan
}

func consolidate(t *testing.T, text string) *engine.Consolidation {
	t.Helper()
	in, opts := read(t, text), engine.ConsolidateOptions{Options: engine.Options{Now: now}}
	c, err := engine.Consolidate(t.Context(), in, opts)
	if err == nil {
		err = promise.Valid(engine.VerifyConsolidation(t.Context(), in, c, opts))
	}
	if err != nil {
		t.Fatal(err, "\n", text)
	}
	return c
}

// outcome is such as "main 1>3, 2 left".
func outcome(plan *engine.Plan) string {
	var parts []string
	for _, g := range plan.Groups {
		parts = append(parts, fmt.Sprintf("%s %d>%d", g.Name, g.FromSize, g.ToSize))
	}
	if len(plan.Errors) > 0 {
		parts = append(parts, fmt.Sprint(len(plan.Errors), " left"))
	}
	return strings.Join(parts, ", ")
}

func expect(t *testing.T, plan *engine.Plan, want, words string) {
	t.Helper()
	if got := outcome(plan); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if said := fmt.Sprint(plan.Errors, plan.Warnings); !strings.Contains(said, words) {
		t.Errorf("it says %s, want %q", said, words)
	}
}
