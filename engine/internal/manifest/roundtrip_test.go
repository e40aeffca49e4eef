package manifest

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"github.com/stowage-project/stowage/internal/kinds"
)

type marshaller interface{ Marshal() ([]byte, error) }

func marshal(t *testing.T, object marshaller) []byte {
	t.Helper()
	data, err := object.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// With every field filled, a field or type that a new k8s.io/api brings cannot be lost unseen.
func TestEveryFieldOfEveryKindSurvives(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(1000), resource.DecimalSI)
		},
		func(s *string, c randfill.Continue) { *s = "s" + c.String(8) },
		func(*[]metav1.ManagedFieldsEntry, randfill.Continue) {},
		func(e *runtime.RawExtension, _ randfill.Continue) { e.Raw = []byte(`{"a":1}`) },
	)
	for _, k := range everyKind() {
		object, ok := k.newWire().(marshaller)
		if !ok {
			continue
		}
		t.Run(k.Name, func(t *testing.T) {
			meta := k.typeMeta
			filler.Fill(object)
			k.finish(object, meta, nil)
			text, err := json.Marshal(object)
			if err != nil {
				t.Fatal(err)
			}
			data, want := marshal(t, object), k.newWire()
			if err := json.Unmarshal(text, want); err != nil {
				t.Fatal(err)
			}
			dropIrrelevant(reflect.ValueOf(want), &kinds.Field{})
			expectEqual(t, []any{want}, read(string(text)).clean(t))

			want = k.newWire()
			if err := want.(protobufObject).Unmarshal(data); err != nil {
				t.Fatal(err)
			}
			dropIrrelevant(reflect.ValueOf(k.finish(want, meta, nil)), k.Fields())
			expectEqual(t, []any{want}, readProtobuf(meta, data).clean(t))
		})
	}
}

func TestProtobufListsAndEnvelopes(t *testing.T) {
	list := marshal(t, &corev1.NodeList{Items: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}}})
	wrapped := slices.Concat(envelopeMagic, marshal(t, &runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, Raw: list}))
	want := read("kind: NodeList\napiVersion: v1\nitems: [{metadata: {name: a}}, {metadata: {name: b}}]").clean(t)
	expectEqual(t, want, readProtobuf(typeMeta{"v1", "NodeList"}, list).clean(t))
	expectEqual(t, want, readProtobuf(typeMeta{}, wrapped).clean(t))
}

func TestBadProtobuf(t *testing.T) {
	pod := marshal(t, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "a"},
		Spec:       corev1.PodSpec{Overhead: corev1.ResourceList{"cpu": resource.MustParse("12345678901")}},
	})
	for want, r := range map[string]*reading{
		"in: kind: is missing, and bare protobuf does not name its own": readProtobuf(typeMeta{}, pod),
		"in: Pod default/a: is not valid protobuf":                      readProtobuf(typeMeta{"v1", "Pod"}, pod[:len(pod)-1]),
		`in: Pod default/a: spec.overhead: holds "1e-99999999", which is out of range for a quantity`: readProtobuf(
			typeMeta{"v1", "Pod"}, []byte(strings.Replace(string(pod), "12345678901", "1e-99999999", 1))),
		"in: NodePool: cannot be read from protobuf in karpenter.sh/v1; send it as JSON or YAML": readProtobuf(typeMeta{"karpenter.sh/v1", "NodePool"}, pod),
	} {
		expectEqual(t, []string{want}, r.faults)
	}
	newer := readProtobuf(typeMeta{"v1", "Pod"}, append(pod, 9<<3, 1))
	expectEqual(t, []string{"UNKNOWN_FIELD in: Pod default/a: #9: is not a known protobuf field"}, newer.warnings)
}

func TestRuntimeObjects(t *testing.T) {
	want := read(clusterYAML(t)).clean(t)
	var untyped unstructured.UnstructuredList
	if err := untyped.UnmarshalJSON([]byte(clusterList(t))); err != nil {
		t.Fatal(err)
	}
	var raw corev1.List
	if err := json.Unmarshal([]byte(clusterList(t)), &raw); err != nil {
		t.Fatal(err)
	}
	readRuntime := func(object runtime.Object) *reading {
		var r reading
		NewDecoder(Limits{}, false).Runtime(testHint, object, r.sink())
		return &r
	}
	expectEqual(t, want, readRuntime(&untyped).clean(t))
	expectEqual(t, want, readRuntime(&raw).clean(t))
	expectEqual(t, want[1:2], readRuntime(&corev1.PodList{Items: []corev1.Pod{*want[1].(*corev1.Pod)}}).clean(t))
	expectEqual(t, 0, len(readRuntime(&corev1.Service{}).clean(t)))
	expectEqual(t, []string{"in: is nil, must be a Kubernetes object"}, readRuntime((*corev1.Pod)(nil)).faults)
}
