package generate

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// The few names that all objects draw on.
const (
	zoneKey         = corev1.LabelTopologyZone
	hostnameKey     = corev1.LabelHostname
	archKey         = corev1.LabelArchStable
	typeKey         = corev1.LabelInstanceTypeStable
	capacityTypeKey = "karpenter.sh/capacity-type"
	poolKey         = "karpenter.sh/nodepool"
	familyKey       = "example.com/family"
	generationKey   = "example.com/generation"
	teamKey         = "example.com/team"
	rackKey         = "example.com/rack"

	gpu       corev1.ResourceName = "example.com/gpu"
	hugePages corev1.ResourceName = "hugepages-2Mi"

	doNotDisrupt = "karpenter.sh/do-not-disrupt"
)

var (
	capacityTypes = []string{"on-demand", "spot"}
	teams         = []string{"red", "blue"}
	racks         = []string{"rack-1", "rack-2"}
	epoch         = metav1.NewTime(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))
)

// fields is part of a custom resource. It holds only what JSON decodes to, as Unstructured demands.
type fields = map[string]any

func custom(apiVersion, kind, namespace, name string, spec fields) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

func listOf[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func stringFields(m map[string]string) fields {
	f := fields{}
	for k, v := range m {
		f[k] = v
	}
	return f
}

func resourceFields(resources corev1.ResourceList) fields {
	f := fields{}
	for name, q := range resources {
		f[string(name)] = q.String()
	}
	return f
}

func taintFields(t corev1.Taint) any {
	f := fields{"key": t.Key, "effect": string(t.Effect)}
	if t.Value != "" {
		f["value"] = t.Value
	}
	return f
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

// ownerMeta is the metadata of an object that others name as their owner.
func ownerMeta(kind, namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(fmt.Sprintf("%s-%s-%s", kind, namespace, name))}
}

func ownedBy(t metav1.TypeMeta, m metav1.ObjectMeta) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: t.APIVersion, Kind: t.Kind, Name: m.Name, UID: m.UID, Controller: new(true)}}
}

func millicores(n int) resource.Quantity {
	return *resource.NewMilliQuantity(int64(n), resource.DecimalSI)
}

func mebibytes(n int) resource.Quantity {
	return *resource.NewQuantity(int64(n)<<20, resource.BinarySI)
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }
