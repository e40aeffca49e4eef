// Package whatif_test pins which pods will run, what a change does, and what survives a failure.
package whatif_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/promise"
)

// The helpers write manifests in YAML's flow style. Further fields come with a comma before them.

const catalogue = `{apiVersion: stowage.dev/v1, kind: InstanceType, metadata: {name: cpu-4}, spec: {capacity: {cpu: 4, memory: 16Gi, pods: 110},
  offerings: [{zone: a, price: 0.2}, {zone: b, price: 0.2}]}}`

func pool(more string) string {
	return `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {template: {spec: {nodeClassRef: {group: x, kind: X, name: x}}}` + more + `}}`
}

func node(name, zone string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: %s,
  node.kubernetes.io/instance-type: cpu-4, karpenter.sh/nodepool: general}}, status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}}`, name, zone)
}

func podSpec(cpu any, more string) string {
	return fmt.Sprintf(`{containers: [{name: app, image: v1, resources: {requests: {cpu: %v}}}]%s}`, cpu, more)
}

func template(app string, cpu any, more string) string {
	return fmt.Sprintf(`{metadata: {labels: {app: %s}}, spec: %s}`, app, podSpec(cpu, more))
}

func object(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}`, apiVersion, kind, name, spec)
}

// controller has a template of pods that are labelled with its name.
func controller(kind, name, fields string, cpu any, morePod string) string {
	return object("apps/v1", kind, name, fmt.Sprintf(`selector: {matchLabels: {app: %s}}, template: %s, %s`, name, template(name, cpu, morePod), fields))
}

func deployment(name string, replicas int, cpu any) string {
	return controller("Deployment", name, fmt.Sprint("replicas: ", replicas), cpu, "")
}

// running returns a pod on each of the nodes. Its owner is "Kind/name".
func running(owner, labels string, cpu any, nodes ...string) string {
	kind, name, _ := strings.Cut(owner, "/")
	var pods []string
	for i, node := range nodes {
		pods = append(pods, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, uid: u, labels: {%s},
  ownerReferences: [{apiVersion: x/v1, kind: %s, name: %[1]s, uid: u}]}, spec: %[5]s}`, name, i, labels, kind, podSpec(cpu, ", nodeName: "+node)))
	}
	return docs(pods...)
}

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

func read(t *testing.T, common string, sides ...string) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true, Strict: true})
	in.AddText(t.Context(), engine.Source{Name: "in"}, strings.NewReader(common))
	for i, side := range sides {
		in.AddText(t.Context(), engine.Source{Name: "side", Side: engine.Before + engine.Side(i)}, strings.NewReader(side))
	}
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
		t.Fatal(err)
	}
	return plan
}

// expectSaid wants the words in what an answer says. With no words it must say nothing.
func expectSaid(t *testing.T, words string, said ...any) {
	t.Helper()
	if text := strings.Trim(fmt.Sprint(said...), "[] "); !strings.Contains(text, words) || words == "" && text != "" {
		t.Errorf("it says %q, want %q", text, words)
	}
}
