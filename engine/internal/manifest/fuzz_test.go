package manifest

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "sigs.k8s.io/json"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
	"github.com/stowage-project/stowage/internal/kinds"
)

const anchoredList = `kind: PodList
apiVersion: v1
items:
- metadata: &meta {name: a, labels: {x: "1"}}
  spec: &spec
    containers: [{name: c, resources: {requests: {cpu: 0.5, memory: 1e9}}}]
# between
- metadata:
    <<: *meta
    name: b
    annotations:
      text: |
        - not an item
  spec: *spec
`

// FuzzText holds that no text crashes decoding or validation, and that cutting a list into items
// changes no object.
func FuzzText(f *testing.F) {
	for doc := range strings.SplitSeq(clusterYAML(f), "---\n") {
		f.Add(doc)
	}
	for _, archive := range loadArchives(f) {
		for _, file := range archive.Files {
			f.Add(parseCase(file).input)
		}
	}
	f.Add(anchoredList)
	f.Add(clusterList(f))
	f.Add(toYAML(f, clusterList(f)))
	f.Add(gzipped(utf16Text(anchoredList, false)))
	f.Add("{\n  apiVersion: \"v1\",\n  items: [{\n metadata: {name: \"a\"},\n}],\n  kind: \"PodList\",\n}\n")
	same := equality.Semantic.Copy()
	if err := same.AddFuncs(func(a, b Custom) bool { return a.described == b.described }, func(a, b Part) bool { return a.Template == b.Template }); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, split := read(text), readSplit(text)
		if len(whole.faults)+len(split.faults) == 0 && !same.DeepEqual(whole.values, split.values) {
			t.Errorf("whole: %v\nsplit: %v", whole.values, split.values)
		}
		for _, message := range slices.Concat(whole.validated().faults, whole.warnings, split.faults) {
			if strings.Contains(message, "internal error while") || strings.ContainsAny(message, "\n\r\x1b") {
				t.Errorf("message %q", message)
			}
		}
	})
}

// FuzzJSON holds our reading of a pod to the API server's.
func FuzzJSON(f *testing.F) {
	f.Add(clusterJSON(f)[1])
	f.Add(`{"metadata":{"name":"\u00e9\ud83d","labels":{"a":null}},"spec":{"priority":-1,"hostNetwork":true,"overhead":{"cpu":1e-3}},"status":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		var ours, theirs corev1.Pod
		var found finding.List
		bind.JSON(rawjson.Cursor{Data: []byte(text)}, &ours, &found)
		if len(found.Notes) > 0 || strings.Contains(text, "workloadRef") {
			return
		}
		if err := kubejson.UnmarshalCaseSensitivePreserveInts([]byte(text), &theirs); err != nil {
			return // we also take 3.0 for 3, and do not look into managedFields
		}
		theirs.ManagedFields = nil
		if !equality.Semantic.DeepEqual(&ours, &theirs) {
			t.Errorf("ours:   %v\ntheirs: %v", &ours, &theirs)
		}
	})
}

// FuzzProtobuf holds that no message crashes or hangs decoding, and that trimming it changes
// nothing that scheduling reads.
func FuzzProtobuf(f *testing.F) {
	every := everyKind()
	for _, value := range read(clusterYAML(f)).values {
		if object, ok := value.(interface{ Marshal() ([]byte, error) }); ok {
			data, _ := object.Marshal()
			k := kindsByPointer[reflect.TypeOf(value)]
			f.Add(uint8(slices.Index(every, k)), false, data)
			wrapped, _ := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: k.apiVersion, Kind: k.Name}, Raw: data}).Marshal()
			f.Add(uint8(0), true, slices.Concat(envelopeMagic, wrapped))
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, list bool, data []byte) {
		k := every[int(index)%len(every)]
		meta := k.typeMeta
		if list {
			meta.kind += "List"
		}
		r := readProtobuf(meta, data).validated()
		if list || len(r.values) != 1 || bytes.HasPrefix(data, envelopeMagic) {
			return
		}
		ours := r.values[0]
		theirs, ok := k.newWire().(protobufObject)
		if !ok || theirs.Unmarshal(data) != nil || mentionsUnnamedOrGrouped(ours) {
			return
		}
		k.finish(theirs, meta, nil)
		dropIrrelevant(reflect.ValueOf(theirs), k.Fields())
		if !equality.Semantic.DeepEqual(ours, any(theirs)) {
			t.Errorf("ours:   %v\ntheirs: %v", ours, theirs)
		}
	})
}

// mentionsUnnamedOrGrouped reports whether decoding may have added a name or an annotation.
func mentionsUnnamedOrGrouped(value any) bool {
	text, err := json.Marshal(value)
	return err != nil || bytes.Contains(text, []byte("generateName")) || bytes.Contains(text, []byte(WorkloadRefAnnotation))
}

// dropIrrelevant clears the fields that are never decoded, and those that have no bearing by the table.
func dropIrrelevant(v reflect.Value, fields *kinds.Field) {
	switch v.Kind() {
	case reflect.Pointer:
		dropIrrelevant(v.Elem(), fields)
	case reflect.Slice:
		for i := range v.Len() {
			dropIrrelevant(v.Index(i), fields)
		}
	case reflect.Struct:
		for f, value := range v.Fields() {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			switch {
			case !f.IsExported():
			case name == "managedFields", name == "images", fields.Part(name).Use == kinds.NoBearing:
				value.SetZero()
			case name == "":
				dropIrrelevant(value, fields)
			default:
				dropIrrelevant(value, fields.Part(name))
			}
		}
	default:
	}
}
