package convert

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/fragment"
)

// filled gives every field of m a value of its own, so that a field which is added to the API but
// not converted, or two that are swapped, fail a test.
func filled[M proto.Message](m M) M {
	fill(m.ProtoReflect(), new(int32))
	return m
}

func fill(m protoreflect.Message, counter *int32) {
	value := func(field protoreflect.FieldDescriptor, empty protoreflect.Value) protoreflect.Value {
		*counter++
		switch field.Kind() {
		case protoreflect.MessageKind:
			fill(empty.Message(), counter)
			return empty
		case protoreflect.StringKind:
			return protoreflect.ValueOfString(fmt.Sprint(*counter)) // also a quantity
		case protoreflect.Int32Kind:
			return protoreflect.ValueOfInt32(*counter)
		case protoreflect.Int64Kind:
			return protoreflect.ValueOfInt64(int64(*counter))
		case protoreflect.DoubleKind:
			return protoreflect.ValueOfFloat64(float64(*counter))
		case protoreflect.EnumKind:
			return protoreflect.ValueOfEnum(field.Enum().Values().Get(field.Enum().Values().Len() - 1).Number()) // the first may be the default
		default:
			return protoreflect.ValueOfBool(true)
		}
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.IsMap():
			entries := m.Mutable(field).Map()
			entries.Set(protoreflect.ValueOfString("cpu").MapKey(), value(field.MapValue(), entries.NewValue()))
		case field.IsList():
			list := m.Mutable(field).List()
			list.Append(value(field, list.NewElement()))
		default:
			m.Set(field, value(field, m.NewField(field)))
		}
	}
}

func TestAConsolidationSurvivesTheRoundTrip(t *testing.T) {
	want := filled(new(stowagev1.Consolidation))
	want.Steps[0].Number, want.Steps[0].Plan.Provisioners = 1, nil
	converted, err := EngineConsolidation(want)
	if err != nil {
		t.Fatal(err)
	}
	converted.Plan.Provisioners = EngineProvisioners(want.GetPlan().GetProvisioners(), new(Faults))
	if diff := cmp.Diff(want, Consolidation(converted), protocmp.Transform(),
		protocmp.IgnoreFields(want.GetPlan(), "diagnoses", "warnings", "workload_costs", "namespace_costs", "groups"),
		protocmp.IgnoreFields(&stowagev1.Machine{}, "workloads"),
		protocmp.IgnoreFields(&stowagev1.Nomination{}, "workloads"),
	); diff != "" {
		t.Error(diff)
	}
}

func TestALargeStepComesInEntriesThatFitAFragment(t *testing.T) {
	step := engine.Step{Removals: []engine.Removal{{Node: "node-1"}}, Plan: &engine.Plan{}, SavingPerHour: 1, PodsMoved: 30_000}
	for i := range step.PodsMoved {
		step.Plan.Nominations = append(step.Plan.Nominations, engine.Nomination{Node: fmt.Sprint("node-", i), Pods: []string{strings.Repeat("p", 100)}})
	}
	want := []engine.Step{step, {Removals: []engine.Removal{{Node: "node-2"}}, Plan: &engine.Plan{}, SavingPerHour: 2}}
	c := Consolidation(&engine.Consolidation{Plan: &engine.Plan{}, Steps: want})
	for _, entry := range c.GetSteps() {
		if size := proto.Size(entry); size > fragment.MaxBytes-100 {
			t.Errorf("an entry of step %d has %d bytes", entry.GetNumber(), size)
		}
	}
	back, err := EngineConsolidation(c)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(want, back.Steps) {
		t.Errorf("%d entries merge into %d steps, which are not the two that were cut", len(c.GetSteps()), len(back.Steps))
	}
}

func TestEveryOptionReachesTheEngine(t *testing.T) {
	all := filled(new(stowagev1.Options)).ProtoReflect()
	seen := map[string]protoreflect.Name{}
	for field, value := range all.Range {
		one := new(stowagev1.Options)
		one.ProtoReflect().Set(field, value)
		opts, timeout, err := Options(one)
		if err != nil {
			t.Fatal(err)
		}
		// Strict belongs to the reading of the input.
		if unchanged := cmp.Equal(opts, engine.Options{}) && timeout == 0; unchanged != (field.Name() == "strict") {
			t.Errorf("%s is lost", field.Name())
		}
		effect := fmt.Sprint(opts, timeout)
		if other, same := seen[effect]; same {
			t.Errorf("%s does what %s does", field.Name(), other)
		}
		seen[effect] = field.Name()
	}
}

func TestAWorkloadsRequestsAreItsTotal(t *testing.T) {
	perPod := corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("1536Mi")}
	for range 2 { // the engine's map is shared, and must stay as it is
		got := workloadShare(engine.WorkloadShare{Pods: 6, Requests: perPod}).GetRequests()
		if diff := cmp.Diff(map[string]string{"cpu": "1500m", "memory": "9Gi"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLongListsOfPodsFitInFragments(t *testing.T) {
	longest := strings.Repeat("n", 63) + "/" + strings.Repeat("p", 253)
	pods := slices.Repeat([]string{longest}, 10_000)
	share := engine.WorkloadShare{Namespace: longest[:63], Name: longest[64:], Pods: 1, Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}}
	plan := Plan(&engine.Plan{
		Nominations: []engine.Nomination{{Node: "n", Pods: pods, Workloads: slices.Repeat([]engine.WorkloadShare{share}, len(pods))}},
		Injections:  []engine.Injection{{Controller: "Job/a/b", Pods: pods}},
		Warnings:    []engine.Warning{{Message: "\xff" + strings.Repeat("é", 1<<20)}},
	})
	var nominated, shares, injected int
	err := fragment.Send(plan, func(part *stowagev1.Plan) error {
		for _, n := range part.GetNominations() {
			nominated, shares = nominated+len(n.GetPods()), shares+len(n.GetWorkloads())
		}
		for _, i := range part.GetInjections() {
			injected += len(i.GetPods())
		}
		encoded, err := proto.Marshal(part)
		if len(encoded) > fragment.MaxBytes {
			t.Errorf("a fragment has %d bytes", len(encoded))
		}
		return err
	})
	if err != nil || nominated != len(pods) || shares != len(pods) || injected != len(pods) {
		t.Errorf("got %d nominated, %d shares and %d injected; error: %v", nominated, shares, injected, err)
	}
}

func TestQuantities(t *testing.T) {
	for text, want := range map[string]bool{
		"500m": true, "4Gi": true, "1e9": true, "1E": true, "2Ei": true, "1e-009": true,
		"": false, "Gi": false, "4GB": false, "1e-999999999": false, "1E+999999999": false, strings.Repeat("9", 101): false,
	} {
		if _, ok := parseResources(map[string]string{"memory": text}, engine.Fault{}, &Faults{}); ok != want {
			t.Errorf("%q parses: %v", text, ok)
		}
	}
}

func TestTheFaultsListedDoNotDependOnTheirOrder(t *testing.T) {
	var forwards, backwards Faults
	const n = 3 * maxFaults
	for i := range n {
		forwards.Add(engine.Fault{Source: fmt.Sprint(i)})
		backwards.Add(engine.Fault{Source: fmt.Sprint(n - 1 - i)})
	}
	if diff := cmp.Diff(forwards.Err(), backwards.Err()); diff != "" || forwards.omitted != n-maxFaults {
		t.Errorf("%d are omitted\n%s", forwards.omitted, diff)
	}
}
