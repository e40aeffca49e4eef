//go:build e2e

package controlplane

import (
	"bytes"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// Decode reads YAML or JSON manifests, Lists included, with none of the engine's code.
func Decode(text []byte) ([]runtime.Object, error) {
	var objects []runtime.Object
	add := func(o runtime.Object) error {
		o, err := Typed(o)
		objects = append(objects, o)
		return err
	}
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); ; {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		o, err := runtime.Decode(unstructured.UnstructuredJSONScheme, document.Raw)
		if list, ok := o.(*unstructured.UnstructuredList); ok && err == nil {
			err = list.EachListItem(add)
		} else if err == nil {
			err = add(o)
		}
		if err != nil {
			return nil, err
		}
	}
}

// Typed turns an Unstructured of one of Kubernetes' own kinds into its k8s.io/api value, and
// returns any other object as it is.
func Typed(o runtime.Object) (runtime.Object, error) {
	u, ok := o.(*unstructured.Unstructured)
	if !ok || !scheme.Scheme.Recognizes(u.GroupVersionKind()) {
		return o, nil
	}
	text, err := u.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return runtime.Decode(scheme.Codecs.UniversalDeserializer(), text)
}
