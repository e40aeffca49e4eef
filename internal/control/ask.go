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
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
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

// request asks about the pods that exist, with the shunned offerings sold out. A type that has devices goes among the objects.
func (c *controller) request(w *world, shunned map[string]time.Time) (*stowagev1.SolveRequest, []runtime.Object) {
	options := proto.CloneOf(c.Options)
	options.Now, options.Timeout = timestamppb.New(w.now), durationpb.New(searchTimeout)
	options.Injection, options.AllowSampleCatalogue = &stowagev1.InjectionOptions{Disabled: true}, false
	request, objects := &stowagev1.SolveRequest{Options: options}, w.objects()
	for _, t := range c.Catalogue {
		sent := &stowagev1.InstanceType{
			Name: t.Name, Labels: t.Labels, Capacity: spell(t.Capacity), Allocatable: spell(t.Allocatable), VolumeLimits: t.VolumeLimits, ZoneIds: t.ZoneIDs,
		}
		for _, o := range t.Offerings {
			if len(shunned) > 0 && w.now.Before(shunned[offeringKey(t.Name, o.Zone, o.CapacityType)]) {
				o.Available = new(int32)
			}
			sent.Offerings = append(sent.Offerings, &stowagev1.Offering{Zone: o.Zone, CapacityType: o.CapacityType, Price: o.Price, Available: o.Available})
		}
		if len(t.ResourceSlices) == 0 {
			request.InstanceTypes = append(request.InstanceTypes, sent)
		} else {
			objects = append(objects, asManifest(sent, t.ResourceSlices))
		}
	}
	return request, objects
}

func asManifest(t *stowagev1.InstanceType, devices []resourcev1.ResourceSliceSpec) runtime.Object {
	var offerings []fields
	for _, o := range t.GetOfferings() {
		offerings = append(offerings, fields{"zone": o.GetZone(), "capacityType": o.GetCapacityType(), "price": o.GetPrice(), "available": o.Available})
	}
	text, _ := json.Marshal(fields{ // all of it has been read from JSON
		"apiVersion": "stowage.dev/v1", "kind": "InstanceType", "metadata": fields{"name": t.GetName(), "labels": t.GetLabels()},
		"spec": fields{
			"capacity": t.GetCapacity(), "allocatable": t.GetAllocatable(), "volumeLimits": t.GetVolumeLimits(), "zoneIDs": t.GetZoneIds(),
			"offerings": offerings, "resourceSlices": devices,
		},
	})
	return &runtime.Unknown{Raw: text}
}

func spell(list corev1.ResourceList) map[string]string {
	spelled := make(map[string]string, len(list))
	for name, q := range list {
		spelled[string(name)] = q.String()
	}
	return spelled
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
