package kinds

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, object runtime.Object) string {
	t.Helper()
	text, err := json.Marshal(object)
	check(t, err)
	return string(text)
}

func TestTrimmingKeepsWhatSchedulingReads(t *testing.T) {
	text, err := os.ReadFile("testdata/objects.yaml")
	check(t, err)
	for document := range strings.SplitSeq(string(text), "---\n") {
		untyped := &unstructured.Unstructured{}
		check(t, yaml.Unmarshal([]byte(document), untyped))
		kind, forms := untyped.GroupVersionKind(), []runtime.Object{untyped}
		if typed, err := Scheme().New(kind); err == nil {
			check(t, yaml.UnmarshalStrict([]byte(document), typed))
			forms = append(forms, typed)
		}
		for _, object := range forms {
			kept, sent := encode(t, FieldsOf(kind).Keep(object)), encode(t, FieldsOf(kind).Drop(object, nil))
			// Nobody has judged most of a TidbCluster, so a request carries it.
			if strings.Contains(kept, "private") || strings.Contains(sent, "private") != (kind.Kind == "TidbCluster") {
				t.Errorf("%s as %T:\nkept %s\nsent %s", kind.Kind, object, kept, sent)
			}
			for _, needed := range regexp.MustCompile(`needed-\w+`).FindAllString(document, -1) {
				if !strings.Contains(kept, needed) || !strings.Contains(sent, needed) {
					t.Errorf("%s as %T lost %s", kind.Kind, object, needed)
				}
			}
		}
	}
}

// The compiled plans are held to the plain walk over JSON, with one Scratch for all.
func TestTypedAndUntypedObjectsAreTrimmedAlike(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(9), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.FromInt32(c.Int31()) },
		func(s *string, c randfill.Continue) { *s = []string{"a", "b", "stowage.dev/a"}[c.Intn(3)] },
		func(s *corev1.PodConditionType, c randfill.Continue) {
			*s = []corev1.PodConditionType{"Ready", "Other"}[c.Intn(2)]
		},
		func(*metav1.FieldsV1, randfill.Continue) {},
		func(e *runtime.RawExtension, _ randfill.Continue) { e.Raw = []byte(`{"a":1}`) },
	)
	var scratch Scratch
	for _, k := range table {
		for range 20 {
			object, err := Scheme().New(k.In(k.Versions[0]))
			if err != nil {
				break
			}
			filler.Fill(object)
			// Through JSON, an empty list becomes an absent one in both forms.
			filled := encode(t, object)
			object, _ = Scheme().New(k.In(k.Versions[0]))
			check(t, json.Unmarshal([]byte(filled), object))
			before, untyped := encode(t, object), &unstructured.Unstructured{}
			untyped.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			check(t, err)
			for _, p := range []policy{keepListed, keepUnlisted} {
				want, _ := Scheme().New(k.In(k.Versions[0]))
				check(t, json.Unmarshal([]byte(encode(t, k.Fields().trim(untyped, p, nil))), want))
				if diff := cmp.Diff(encode(t, want), encode(t, k.Fields().trim(object, p, &scratch))); diff != "" {
					t.Fatalf("%s (-untyped +typed):\n%s", k.Name, diff)
				}
			}
			if encode(t, object) != before {
				t.Fatalf("trimming changed the caller's %s", k.Name)
			}
		}
	}
}
