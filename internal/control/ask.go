package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/stepentries"
)

const (
	searchTimeout = 10 * time.Second
	callTimeout   = 20 * time.Second
)

func offeringKey(instanceType, zone, capacityType string) string {
	return instanceType + " " + zone + " " + cmp.Or(capacityType, "on-demand")
}

// request asks about the pods that exist, with the shunned offerings sold out.
func (c *controller) request(w *world, shunned map[string]time.Time) (*stowagev1.SolveRequest, []runtime.Object) {
	options := proto.CloneOf(c.Options)
	options.Now, options.Timeout = timestamppb.New(w.now), durationpb.New(searchTimeout)
	options.Injection, options.AllowSampleCatalogue = &stowagev1.InjectionOptions{Disabled: true}, false
	c.listTypes.Do(func() {
		for _, t := range c.Catalogue {
			c.types = append(c.types, asManifest(t))
		}
	})
	objects := slices.Clone(c.types)
	for i := 0; i < len(c.Catalogue) && len(shunned) > 0; i++ {
		t, soldOut := c.Catalogue[i], false
		t.Offerings = slices.Clone(t.Offerings)
		for k, o := range t.Offerings {
			if w.now.Before(shunned[offeringKey(t.Name, o.Zone, o.CapacityType)]) {
				t.Offerings[k].Available, soldOut = new(int32), true
			}
		}
		if soldOut {
			objects[i] = asManifest(t)
		}
	}
	return &stowagev1.SolveRequest{Options: options}, append(objects, w.objects()...)
}

func asManifest(t engine.InstanceType) runtime.Object {
	var offerings []fields
	for _, o := range t.Offerings {
		offerings = append(offerings, fields{"zone": o.Zone, "capacityType": o.CapacityType, "price": o.Price, "available": o.Available})
	}
	text, _ := json.Marshal(fields{ // all of it has been read from JSON
		"apiVersion": "stowage.dev/v1", "kind": "InstanceType", "metadata": fields{"name": t.Name, "labels": t.Labels},
		"spec": fields{
			"capacity": t.Capacity, "allocatable": t.Allocatable, "volumeLimits": t.VolumeLimits, "zoneIDs": t.ZoneIDs,
			"offerings": offerings, "resourceSlices": t.ResourceSlices,
		},
	})
	manifest := new(unstructured.Unstructured)
	_ = manifest.UnmarshalJSON(text) // which has a kind
	return manifest
}

func (c *controller) solve(ctx context.Context, w *world, shunned map[string]time.Time, effort stowagev1.Effort) (*stowagev1.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, objects := c.request(w, shunned)
	request.Options.Effort = effort
	plan, err := c.Solver.Solve(ctx, request, objects)
	if err != nil {
		return nil, fmt.Errorf("solving: %w", err)
	}
	return plan, nil
}

func (c *controller) consolidate(ctx context.Context, w *world, shunned map[string]time.Time, maxNodes int) (*stowagev1.Consolidation, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	input, objects := c.request(w, shunned)
	request := &stowagev1.ConsolidateRequest{Input: input, MoveCostPerHour: c.MoveCost, MaxNodes: int32(min(maxNodes, math.MaxInt32))}
	answer, err := c.Solver.Consolidate(ctx, request, objects)
	if err != nil {
		return nil, fmt.Errorf("consolidating: %w", err)
	}
	answer.Steps = stepentries.Merge(answer.GetSteps())
	return answer, nil
}

// toVerify gives a world to the engine's independent checker, which always runs in this process.
func toVerify(w *world, catalogue []engine.InstanceType) (*engine.Input, engine.Options) {
	in := engine.NewInput(engine.InputOptions{Verifiable: true})
	in.AddInstanceTypes(engine.Source{Name: "catalogue"}, catalogue...)
	in.AddObjects(engine.Source{Name: "cluster"}, w.objects()...)
	return in, engine.Options{Now: w.now, Injection: engine.InjectionOptions{Disabled: true}}
}

// planOf returns the plan that sends some pods to their seats.
func (l *leader) planOf(w *world, pods []string) *engine.Plan {
	byNode := map[string][]string{}
	for _, key := range pods {
		node := w.nameOf(l.Seats[key].Host)
		byNode[node] = append(byNode[node], key)
	}
	plan := &engine.Plan{}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		plan.Nominations = append(plan.Nominations, engine.Nomination{Node: node, Pods: byNode[node]})
	}
	return plan
}
