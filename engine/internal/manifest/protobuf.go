package manifest

import (
	"bytes"
	"cmp"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/internal/kinds"
)

type protobufObject interface {
	runtime.Object
	bind.Message
}

// protobufOnly holds the k8s.io/api types of kinds that we otherwise read into types of our own.
var protobufOnly = map[typeMeta]reflect.Type{
	{KubernetesGroup + "/v1alpha3", "PodGroup"}: reflect.TypeFor[schedulingv1alpha3.PodGroup](),
	{KubernetesGroup + "/v1beta1", "PodGroup"}:  reflect.TypeFor[schedulingv1beta1.PodGroup](),
	{KubernetesGroup + "/v1alpha3", "Workload"}: reflect.TypeFor[schedulingv1alpha3.Workload](),
	{KubernetesGroup + "/v1beta1", "Workload"}:  reflect.TypeFor[schedulingv1beta1.Workload](),

	{"autoscaling/v1", "HorizontalPodAutoscaler"}: reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler](),
	{"autoscaling/v2", "HorizontalPodAutoscaler"}: reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](),
	{"v1", "ConfigMap"}:                           reflect.TypeFor[corev1.ConfigMap](),
	{"batch/v1", CronJobKind}:                     reflect.TypeFor[batchv1.CronJob](),
	{"v1", "ReplicationController"}:               reflect.TypeFor[corev1.ReplicationController](),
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
		out.report(0, finding.OfError(err))
		return
	}
	t := typeMeta{h.APIVersion, h.Kind}
	if wrapped, found := bytes.CutPrefix(data, envelopeMagic); found {
		var envelope runtime.Unknown
		if err := envelope.Unmarshal(wrapped); err != nil {
			out.report(0, &finding.Note{Problem: "is not a valid protobuf envelope: " + err.Error()})
			return
		}
		t, data = typeMeta{cmp.Or(envelope.APIVersion, t.apiVersion), cmp.Or(envelope.Kind, t.kind)}, envelope.Raw
	}
	item, isList := t.itemType()
	switch {
	case t.kind == "":
		out.report(0, &finding.Note{Field: "kind", Problem: "is missing, and bare protobuf does not name its own"})
	case t.kind == "List":
		out.report(0, &finding.Note{Object: t.kind, Problem: "cannot be read from protobuf; send its items one by one"})
	case isList:
		out.protobufList(item, data)
	default:
		out.protobuf(t, data)
	}
}

func (dl *delivery) protobufList(item typeMeta, data []byte) {
	const itemsField = 2
	valid := bind.EachMessage(data, itemsField, func(message []byte) bool {
		dl.protobuf(item, message)
		return !dl.stopped()
	})
	if !valid {
		dl.report(0, &finding.Note{Object: item.kind + "List", Problem: "is not valid protobuf"})
	}
}

func (dl *delivery) protobuf(t typeMeta, data []byte) {
	k, goType := kindOf(t), protobufOnly[t]
	switch {
	case goType != nil:
	case k != nil:
		goType = k.wire
	default:
		n := skippedKind(t)
		if n != nil {
			n.Object = t.kind
		}
		dl.deliver(event{counts: true, note: n})
		return
	}
	object, ok := reflect.New(goType).Interface().(protobufObject)
	if !ok {
		dl.report(0, &finding.Note{Object: t.kind, Problem: "cannot be read from protobuf in " + t.apiVersion + "; send it as JSON or YAML"})
		return
	}

	notes, ok := bind.Protobuf(data, object, t.kind, kinds.FieldsOf(t.groupVersionKind()))
	for _, f := range notes {
		f.Note.Object, f.Note.Topic = describeProtobuf(t, data), t.kind+" "+f.Note.Topic
		dl.report(0, f.Note)
	}
	if !ok {
		return
	}
	if protobufOnly[t] != nil {
		dl.marshalled(object, t)
		return
	}
	dl.deliver(event{counts: true, value: k.finish(object, t, nil)})
}

// describeProtobuf names an object that may not decode.
func describeProtobuf(t typeMeta, data []byte) string {
	const metadataField, nameField, namespaceField = 1, 1, 3
	metadata := bind.FieldValue(data, metadataField)
	name := string(bind.FieldValue(metadata, nameField))
	if k := kindOf(t); k == nil || k.namespaced() {
		return describeNamespaced(t.kind, string(bind.FieldValue(metadata, namespaceField)), name)
	}
	return describeNamed(t.kind, name)
}
