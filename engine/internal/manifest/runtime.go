package manifest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/limit"
	"github.com/stowage-project/stowage/engine/internal/manifest/split"
)

// Runtime takes an object that is already decoded, or a list of them. A k8s.io/api value is
// delivered as it is, without a copy; any other is read through its JSON.
func (d *Decoder) Runtime(h Hint, obj runtime.Object, s Sink) {
	out := delivery{decoder: d, hint: h, sink: s}
	out.runtime(obj, 0)
	out.finish()
}

func (dl *delivery) runtime(obj runtime.Object, depth int) {
	if dl.stopped() {
		return
	}
	if v := reflect.ValueOf(obj); obj == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		dl.report(0, &finding.Note{Problem: "is nil, must be a Kubernetes object"})
		return
	}
	if kindsByPointer[reflect.TypeOf(obj)] != nil {
		dl.deliver(event{counts: true, value: obj})
		return
	}
	if unknown, ok := obj.(*runtime.Unknown); ok { // an item of a v1.List
		dl.raw(unknown.Raw)
		return
	}
	if !meta.IsListType(obj) {
		dl.marshalled(obj, goTypeMeta(obj))
		return
	}
	if depth > limit.Depth {
		dl.report(0, finding.OfError(limit.ErrDepth))
		return
	}
	outer := dl.hint
	if item, typed := goTypeMeta(obj).itemType(); typed {
		dl.hint.APIVersion, dl.hint.Kind = item.apiVersion, item.kind
	}
	items, err := meta.ExtractList(obj) // EachListItem would drop a v1.List's undecoded items
	if err != nil {
		dl.report(0, &finding.Note{Problem: "is not a valid list: " + err.Error()})
	}
	for _, item := range items {
		dl.runtime(item, depth+1)
	}
	dl.hint = outer
}

func (dl *delivery) raw(data []byte) {
	if bytes.HasPrefix(data, envelopeMagic) {
		dl.decoder.Protobuf(dl.hint, data, dl.sink)
	} else {
		dl.decoder.Text(context.Background(), dl.hint, bytes.NewReader(data), dl.sink)
	}
}

// goTypeMeta returns an object's kind. Clients leave it out of typed values, so the Go type fills in.
func goTypeMeta(obj runtime.Object) typeMeta {
	var t typeMeta
	t.apiVersion, t.kind = obj.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	if _, untyped := obj.(runtime.Unstructured); untyped || t.kind != "" {
		return t
	}
	goType := reflect.Indirect(reflect.ValueOf(obj)).Type()
	t.kind = goType.Name()
	switch pkg := goType.PkgPath(); {
	case pkg == "k8s.io/api/core/v1":
		t.apiVersion = "v1"
	case strings.HasPrefix(pkg, "k8s.io/api/batch/"), strings.HasPrefix(pkg, "k8s.io/api/autoscaling/"):
		t.apiVersion = strings.TrimPrefix(pkg, "k8s.io/api/")
	case strings.HasPrefix(pkg, "k8s.io/api/scheduling/"):
		t.apiVersion = KubernetesGroup + "/" + path.Base(pkg)
	case strings.HasPrefix(pkg, "sigs.k8s.io/karpenter/pkg/apis/"):
		t.apiVersion = "karpenter.sh/" + path.Base(pkg)
	case strings.Contains(pkg, "/karpenter-provider-") && kindsByName[t.kind] != nil:
		t.apiVersion = kindsByName[t.kind][0].Group + "/" + path.Base(pkg)
	}
	return t
}

// marshalled reads an object through its JSON.
func (dl *delivery) marshalled(obj runtime.Object, t typeMeta) {
	data, err := json.Marshal(obj)
	if err != nil {
		dl.report(0, &finding.Note{Object: t.kind, Problem: "cannot be written as JSON: " + err.Error()})
		return
	}
	p := parser{hint: Hint{APIVersion: cmp.Or(t.apiVersion, dl.hint.APIVersion), Kind: cmp.Or(t.kind, dl.hint.Kind)}}
	p.parse(split.Document{Data: data})
	dl.deliver(p.events...)
}
