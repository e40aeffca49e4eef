// Package request encodes Kubernetes objects for the API: as a request, or as parts that follow their changes.
package request

import (
	"encoding/json"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/kinds"
)

// A Builder drops what scheduling does not read, and sends like pods once.
type Builder struct {
	// Ages gives each copy of a pod its own age, which servers of the first release refuse. Without it, ages are only
	// as exact as a plan for just these pods needs.
	Ages bool

	req  stowagev1.SolveRequest
	pods []*corev1.Pod
}

// Request returns what has been added.
func (b *Builder) Request(options *stowagev1.Options) (_ *stowagev1.SolveRequest, err error) {
	b.req.Options = options
	if b.req.Pods, err = foldPods(b.pods, b.Ages, options.GetPreempt()); err != nil {
		return nil, err
	}
	return &b.req, nil
}

func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}

// Add adds objects, and names the field that they come from in its error.
func Add[T runtime.Object](b *Builder, field string, objects []T) error {
	for i, object := range objects {
		if isNil(object) {
			return fmt.Errorf("%s[%d] is nil", field, i)
		}
		if err := b.add(object); err != nil {
			return fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return nil
}

func (b *Builder) add(object runtime.Object) error {
	switch object := object.(type) {
	case *corev1.Pod:
		b.pods = append(b.pods, object)
		return nil
	case *corev1.Node:
		return appendProtobuf(&b.req.Nodes, object, schema.GroupVersionKind{})
	case *appsv1.DaemonSet:
		return appendProtobuf(&b.req.DaemonSets, object, schema.GroupVersionKind{})
	}
	if meta.IsListType(object) {
		items, err := meta.ExtractList(object)
		if err != nil {
			return err
		}
		return Add(b, "Items", items)
	}
	if raw, ok := object.(*runtime.Unknown); ok { // an item of a v1 List
		b.req.Objects = append(b.req.Objects, &stowagev1.Object{Form: &stowagev1.Object_File{File: raw.Raw}})
		return nil
	}

	kind, builtIn := kindOf(object)
	switch {
	case kind.Kind == "":
		return fmt.Errorf("the %T states no apiVersion and kind", object)
	case kind.Group == "" && (kind.Kind == "Secret" || kind.Kind == "ConfigMap" && nameOf(object) != kinds.AutoscalerStatus.OnlyName):
		return nil
	case builtIn:
		return appendProtobuf(&b.req.Objects, object, kind)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	text, err := json.Marshal(kinds.FieldsOf(kind).Drop(&unstructured.Unstructured{Object: content}, nil))
	if err != nil {
		return err
	}
	b.req.Objects = append(b.req.Objects, &stowagev1.Object{Form: &stowagev1.Object_Text{Text: string(text)}})
	return nil
}

func nameOf(object runtime.Object) string {
	name, _ := meta.NewAccessor().Name(object) // what has no metadata has no name
	return name
}

type protobufMessage interface{ Marshal() ([]byte, error) }

// appendProtobuf adds a k8s.io/api value to a list, under the kind to be stated there.
func appendProtobuf(list *[]*stowagev1.Object, value runtime.Object, stated schema.GroupVersionKind) error {
	kind, _ := kindOf(value)
	// The copy is deep because encoding a quantity writes to it.
	encoded, err := kinds.FieldsOf(kind).Drop(value, nil).DeepCopyObject().(protobufMessage).Marshal()
	if err != nil {
		return err
	}
	object := &stowagev1.Object{Form: &stowagev1.Object_Protobuf{Protobuf: encoded}}
	object.ApiVersion, object.Kind = stated.ToAPIVersionAndKind()
	*list = append(*list, object)
	return nil
}

// kindOf goes by an object's Go type first, because informers clear the kind that it states.
func kindOf(object runtime.Object) (kind schema.GroupVersionKind, builtIn bool) {
	if _, typed := object.(protobufMessage); typed {
		if known, _, err := kinds.Scheme().ObjectKinds(object); err == nil {
			return known[0], true
		}
	}
	return object.GetObjectKind().GroupVersionKind(), false
}
