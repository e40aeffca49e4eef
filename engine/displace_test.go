package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

// Pods that seek their like are placed first, and take room that only large pods need. There are too many nodes to find them by chance.
func TestSmallPodsMakeWayForLargeOnes(t *testing.T) {
	const small, large = 20, 3000
	var text strings.Builder
	for i := range large + small {
		fmt.Fprintf(&text, `{apiVersion: v1, kind: Node, metadata: {name: n%04d, labels: {kubernetes.io/hostname: n%04[1]d}},
  status: {allocatable: {cpu: %d, memory: 8Gi, pods: 9}}}
---
`, i, 2-i/large)
	}
	for i := range small {
		fmt.Fprintf(&text, `{apiVersion: v1, kind: Pod, metadata: {name: s%d, labels: {app: s%[1]d}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}],
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: s%[1]d}}}]}}}}
---
`, i)
	}
	text.WriteString(strings.Replace(workloadOf("Deployment", "large", fmt.Sprint("replicas: ", large)), "main", "main, resources: {requests: {cpu: 2}}", 1))
	const catalogue = `{apiVersion: stowage.dev/v1, kind: InstanceType, metadata: {name: t}, spec: {capacity: {cpu: 4, memory: 8Gi, pods: 9}, offerings: [{zone: a, price: 1}]}}`
	for _, more := range []string{"", catalogue} {
		in := engine.NewInput(engine.InputOptions{})
		in.AddText(t.Context(), engine.Source{}, strings.NewReader(text.String()+more))
		plan, err := engine.Solve(t.Context(), in, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if plan.Summary.PodsNominated != large+small {
			t.Errorf("with %.30q: got %+v", more, plan.Summary)
		}
	}
}
