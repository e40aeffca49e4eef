package bound_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/search"
	"github.com/stowage-project/stowage/engine/internal/search/bound"
	"github.com/stowage-project/stowage/engine/internal/search/relax"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// cluster has nodes with scraps of room, pools with limits, and services that keep to one or two pools and shun themselves or another.
func cluster(r *rand.Rand, pools, nodes int) string {
	var text strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&text, "---\n"+format+"\n", args...) }
	for i := range 5 {
		cpu := 2 << r.IntN(4)
		add(`{apiVersion: stowage.dev/v1, kind: InstanceType, metadata: {name: t%d}, spec: {capacity: {cpu: %d, memory: %dGi, pods: 30},
  offerings: [{zone: a, price: %f}]}}`, i, cpu, cpu<<(1+r.IntN(3)), float64(cpu)*(1+r.Float64()))
	}
	for i := range nodes {
		add(`{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d, spare: room}},
  status: {allocatable: {cpu: %dm, memory: %dGi, pods: 9}}}`, i, 200+r.IntN(1500), 1+r.IntN(4))
	}
	for i := range pools {
		add(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p%d}, spec: {limits: {cpu: %d}, template: {spec: {requirements: [],
  nodeClassRef: {group: example.com, kind: NodeClass, name: default}}}}}`, i, 20+r.IntN(300))
	}
	for i := range 6 + 2*pools {
		rules := fmt.Sprintf(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
  {matchExpressions: [{key: karpenter.sh/nodepool, operator: In, values: [p%d, p%d]}]}, {matchExpressions: [{key: spare, operator: Exists}]}]}},
  podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: s%d}}}]}},`,
			i%pools, i%pools*r.IntN(2), i+r.IntN(3))
		add(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: s%d}, spec: {replicas: %d, selector: {matchLabels: {app: s%[1]d}}, template:
  {metadata: {labels: {app: s%[1]d}}, spec: {%[3]s containers: [{name: c, image: i, resources: {requests: {cpu: %dm, memory: %dGi}}}]}}}}`,
			i, 1+r.IntN(4+nodes/4), rules, 300*(1+r.IntN(6)), 1+r.IntN(3))
	}
	return text.String()
}

func problem(t *testing.T, text string) *compile.Result {
	store := intake.NewStore(10_000, false)
	adder := store.Intake(intake.Base)
	sink := manifest.Sink{Object: func(o manifest.Object) { adder.Add(o, nil) }, Fault: store.Fault, Warning: func(manifest.Warning) {}}
	manifest.NewDecoder(manifest.Limits{}, true).Text(t.Context(), manifest.Hint{}, strings.NewReader(text), sink)
	adder.Close()
	objects, err := store.Inventory(intake.Overlay)
	if err != nil {
		t.Fatal(err)
	}
	result, err := compile.Compile(objects, compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A plan's summary never shows a bound above its price, so only this can see one.
func TestNoPlanBeatsTheBound(t *testing.T) {
	for name, c := range map[string]struct{ pools, nodes int }{"machines": {2, 0}, "few nodes": {1, 12}, "many nodes": {1, 150}, "many pools": {20, 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, raised := rand.New(rand.NewPCG(1, 1)), 0
			for i := range 15 {
				p := problem(t, cluster(r, c.pools, c.nodes))
				plan := search.Solve(t.Context(), p.Rules, p.Pods, search.Options{Effort: search.Default}).State
				base := work.NewPlanner(t.Context(), constraint.NewState(p.Rules))
				relax.LearnPrices(base)
				bounds := bound.NewTracker(t.Context(), func() *work.Planner { return base }, false)
				fluid := (1 - bounds.Gap(plan)) * float64(plan.Price())
				bounds.StartPattern(plan, 1_000_000)
				if least := bounds.Wait(); least > plan.Price() {
					t.Errorf("case %d: the bound is %d, and a plan costs %d", i, least, plan.Price())
				} else if float64(least) > 1.01*fluid {
					raised++
				}
			}
			if raised < 3 {
				t.Errorf("patterns raised only %d bounds", raised)
			}
		})
	}
}
