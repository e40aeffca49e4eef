package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type protobufObject interface {
	runtime.Object
	Unmarshal([]byte) error
}

// protobufOnly holds the k8s.io/api types of kinds that we otherwise read into types of our own.
var protobufOnly = map[typeMeta]reflect.Type{
	{KubernetesGroup + "/v1alpha3", "PodGroup"}: reflect.TypeFor[schedulingv1alpha3.PodGroup](),
	{KubernetesGroup + "/v1beta1", "PodGroup"}:  reflect.TypeFor[schedulingv1beta1.PodGroup](),
	{KubernetesGroup + "/v1alpha3", "Workload"}: reflect.TypeFor[schedulingv1alpha3.Workload](),
	{KubernetesGroup + "/v1beta1", "Workload"}:  reflect.TypeFor[schedulingv1beta1.Workload](),
}

var envelopeMagic = []byte("k8s\x00")

// Protobuf reads a Kubernetes protobuf message of the hint's kind, or one in the API server's
// envelope. It may be a typed list. Fields that scheduling never reads are left out.
func (d *Decoder) Protobuf(h Hint, data []byte, s Sink) {
	out := delivery{decoder: d, hint: h, sink: s}
	if out.stopped() {
		return
	}
	defer out.finish()
	if err := d.spendBytes(len(data)); err != nil {
		out.report(0, errorNote(err))
		return
	}
	t := typeMeta{h.APIVersion, h.Kind}
	if wrapped, found := bytes.CutPrefix(data, envelopeMagic); found {
		var envelope runtime.Unknown
		if err := envelope.Unmarshal(wrapped); err != nil {
			out.report(0, &note{problem: "is not a valid protobuf envelope: " + err.Error()})
			return
		}
		t, data = typeMeta{cmp.Or(envelope.APIVersion, t.apiVersion), cmp.Or(envelope.Kind, t.kind)}, envelope.Raw
	}
	item, isList := t.itemType()
	switch {
	case t.kind == "":
		out.report(0, &note{field: "kind", problem: "is missing, and bare protobuf does not name its own"})
	case t.kind == "List":
		out.report(0, &note{object: t.kind, problem: "cannot be read from protobuf; send its items one by one"})
	case isList:
		out.protobufList(item, data)
	default:
		out.protobuf(t, data)
	}
}

func (dl *delivery) protobufList(item typeMeta, data []byte) {
	const itemsField = 2
	for len(data) > 0 && !dl.stopped() {
		f, ok := nextField(&data)
		if !ok || f.number == itemsField && f.wireType != protowire.BytesType {
			dl.report(0, &note{object: item.kind + "List", problem: "is not valid protobuf"})
			return
		}
		if f.number == itemsField {
			dl.protobuf(item, f.value)
		}
	}
}

var trimmers = sync.Pool{New: func() any { return new(trimmer) }}

func (dl *delivery) protobuf(t typeMeta, data []byte) {
	k := kindOf(t)
	if k == nil {
		n := skippedKind(t)
		if n != nil {
			n.object = t.kind
		}
		dl.deliver(event{counts: true, note: n})
		return
	}
	goType := k.wire
	if other, found := protobufOnly[t]; found {
		goType = other
	}
	object, ok := reflect.New(goType).Interface().(protobufObject)
	if !ok {
		dl.report(0, &note{object: t.kind, problem: "cannot be read from protobuf in " + t.apiVersion + "; send it as JSON or YAML"})
		return
	}

	tr := trimmers.Get().(*trimmer)
	defer trimmers.Put(tr)
	*tr = trimmer{out: tr.out[:0], findings: findings{path: tr.path[:0]}}
	if len(data) > maxObjectBytes {
		tr.passLimit(0, errObjectSize)
	}
	tr.message(data, shapeOf(goType))
	if !tr.failed {
		if err := object.Unmarshal(tr.out); err != nil {
			tr.fail(0, fmt.Sprintf("is not the protobuf of a %s: %s", t.kind, strings.TrimPrefix(err.Error(), "proto: ")))
		}
	}
	for _, f := range tr.notes {
		f.note.object, f.note.topic = describeProtobuf(k, data), t.kind+" "+f.note.topic
		dl.report(0, f.note)
	}
	if tr.failed {
		return
	}
	if goType != k.wire {
		dl.marshalled(object, t)
		return
	}
	if tr.workloadRef != nil {
		tr.workloadRef.annotate(podMetadata(object))
	}
	dl.deliver(event{counts: true, value: k.finish(object, t, nil)})
}

// podMetadata returns the metadata that goes with the one pod spec in an object.
func podMetadata(object any) *metav1.ObjectMeta {
	if pod, ok := object.(*corev1.Pod); ok {
		return &pod.ObjectMeta
	}
	return reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("Template").FieldByName("ObjectMeta").Addr().Interface().(*metav1.ObjectMeta)
}

// describeProtobuf names an object that may not decode.
func describeProtobuf(k *kind, data []byte) string {
	const metadataField, nameField, namespaceField = 1, 1, 3
	metadata := fieldValue(data, metadataField)
	name := string(fieldValue(metadata, nameField))
	if k.namespaced {
		return describeNamespaced(k.name, string(fieldValue(metadata, namespaceField)), name)
	}
	return describeNamed(k.name, name)
}
