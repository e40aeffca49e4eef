package intake

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"github.com/stowage-project/stowage/internal/kinds"
)

// unkept says why intake need not keep some fields that are read.
var unkept = map[string]string{
	"apiVersion":                 "decoding has used it",
	"kind":                       "decoding has used it",
	"spec.workloadRef":           "decoding turns it into an annotation",
	"spec.os.name":               "it is only validated, and that for each pod",
	"spec.volumes.hostPath.type": "it is read only so that trimming leaves the volume",
	"status.resize":              "the scheduler reads the condition that has replaced it",
	"spec.volumes.persistentVolumeClaim.readOnly": "the claim's access modes decide who may share it",
}

// telling holds two values for each field that a random one leaves without meaning.
var telling = map[string][2]string{
	"metadata.annotations":         {`{"karpenter.sh/do-not-disrupt": "true"}`, `{"karpenter.sh/do-not-disrupt": "false"}`},
	"metadata.deletionTimestamp":   {`null`, `"2026-01-01T00:00:00Z"`},
	"metadata.uid":                 {`""`, `"admitted"`},
	"spec.activeDeadlineSeconds":   {`null`, `60`},
	"spec.volumes.emptyDir.medium": {`""`, `"Memory"`},
	"status.phase":                 {`"Running"`, `"Failed"`},
	"status.conditions.status":     {`"True"`, `"False"`},
	"status.conditions.type":       {`"PodScheduled"`, `"PodResizePending"`},
	"status.conditions.reason":     {`"Deferred"`, `"Infeasible"`},
}

func TestPodsThatDifferInAReadFieldStayApart(t *testing.T) {
	paths := kinds.Pod.Fields().Paths(kinds.Read)
	for _, path := range paths {
		a, b := podWith(t, path, 0), podWith(t, path, 1)
		trusted := NewTrusted()
		merged := reflect.DeepEqual(trusted.Digest(a), trusted.Digest(b))
		if why := unkept[path]; merged && why == "" {
			t.Errorf("pods that differ in %s are merged", path)
		} else if !merged && why != "" {
			t.Errorf("%s is kept after all, though listed as not: %s", path, why)
		}
	}
	for path := range unkept {
		if !slices.Contains(paths, path) {
			t.Errorf("%s is not read", path)
		}
	}
}

// podWith returns a pod that is being resized, with the first or second of two values at a path.
func podWith(t *testing.T, path string, which int) *corev1.Pod {
	held := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	pod := &corev1.Pod{
		Spec: corev1.PodSpec{
			Containers:     []corev1.Container{{Name: "app"}},
			InitContainers: []corev1.Container{{Name: "init"}},
		},
		Status: corev1.PodStatus{
			AllocatedResources: held,
			Conditions:         []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible}},
		},
	}
	if path == "status.conditions.status" {
		pod.Status.Conditions[0].Type = corev1.PodReady
	}
	field := reflect.ValueOf(pod).Elem()
	for name := range strings.SplitSeq(path, ".") {
		if field = enter(field, name); !field.IsValid() {
			return pod
		}
	}
	if values, ok := telling[path]; ok {
		if err := json.Unmarshal([]byte(values[which]), field.Addr().Interface()); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		return pod
	}
	randfill.NewWithSeed(int64(which)).NilChance(0).NumElements(1, 1).Funcs(
		func(b *bool, _ randfill.Continue) { *b = which == 1 },
		func(s *string, _ randfill.Continue) { *s = "ab"[which:] },
		func(q *resource.Quantity, _ randfill.Continue) { q.Set(int64(which + 1)) },
		func(at *metav1.Time, _ randfill.Continue) { *at = metav1.Unix(int64(which+1), 0) },
	).Fill(field.Addr().Interface())
	return pod
}

// enter returns the field with a JSON name, of a struct or of the first in a list. It makes what is missing on the way.
func enter(v reflect.Value, name string) reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return enter(v.Elem(), name)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		return enter(v.Index(0), name)
	}
	for field, inner := range v.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tag == name {
			return inner
		}
		if field.Anonymous && tag == "" {
			if found := enter(inner, name); found.IsValid() {
				return found
			}
		}
	}
	return reflect.Value{}
}
