package main

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An indexedClient answers the scheduler's reads from maps, without deep copies. That is faster
// than the informer cache that Karpenter has in production, which scans a namespace for each selector.
type indexedClient struct {
	client.Client // nil: the scheduler only reads

	objects     map[objectKey]client.Object
	namespaces  []*corev1.Namespace
	inNamespace map[string][]*corev1.Pod
	onNode      map[string][]*corev1.Pod
	withLabel   map[podLabel][]*corev1.Pod
}

type objectKey struct {
	kind reflect.Type
	name client.ObjectKey
}

type podLabel struct{ namespace, key, value string }

func newIndexedClient(in *input) *indexedClient {
	c := &indexedClient{
		objects: map[objectKey]client.Object{}, namespaces: in.namespaces,
		inNamespace: map[string][]*corev1.Pod{}, onNode: map[string][]*corev1.Pod{}, withLabel: map[podLabel][]*corev1.Pod{},
	}
	keep := func(o client.Object) { c.objects[objectKey{reflect.TypeOf(o), client.ObjectKeyFromObject(o)}] = o }
	for _, o := range in.storage {
		keep(o)
	}
	for _, node := range in.nodes {
		keep(node)
	}
	for _, pod := range in.pods {
		if pod.Spec.NodeName == "" {
			continue // every caller would skip it
		}
		c.inNamespace[pod.Namespace] = append(c.inNamespace[pod.Namespace], pod)
		c.onNode[pod.Spec.NodeName] = append(c.onNode[pod.Spec.NodeName], pod)
		for k, v := range pod.Labels {
			label := podLabel{pod.Namespace, k, v}
			c.withLabel[label] = append(c.withLabel[label], pod)
		}
	}
	return c
}

func (c *indexedClient) Get(_ context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := reflect.TypeOf(into)
	object, ok := c.objects[objectKey{kind, name}]
	if !ok {
		// As with a real client, a namespace is ignored for a kind that has none.
		object, ok = c.objects[objectKey{kind, client.ObjectKey{Name: name.Name}}]
	}
	if !ok {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Elem().Name()}, name.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
	return nil
}

func (c *indexedClient) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	o := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(options)
	switch list := into.(type) {
	case *corev1.PodList:
		list.Items = nil
		for _, pod := range c.candidates(o) {
			if o.LabelSelector.Matches(labels.Set(pod.Labels)) {
				list.Items = append(list.Items, *pod)
			}
		}
	case *corev1.NamespaceList:
		list.Items = nil
		for _, namespace := range c.namespaces {
			if o.LabelSelector.Matches(labels.Set(namespace.Labels)) {
				list.Items = append(list.Items, *namespace)
			}
		}
	default:
		return fmt.Errorf("the benchmark's client cannot list %T", into)
	}
	return nil
}

// candidates returns the shortest index entry that holds every match.
func (c *indexedClient) candidates(o *client.ListOptions) []*corev1.Pod {
	if o.FieldSelector != nil {
		node, _ := o.FieldSelector.RequiresExactMatch("spec.nodeName")
		return c.onNode[node]
	}
	pods := c.inNamespace[o.Namespace]
	requirements, _ := o.LabelSelector.Requirements()
	for _, r := range requirements {
		values := r.ValuesUnsorted()
		if len(values) != 1 || r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		if indexed := c.withLabel[podLabel{o.Namespace, r.Key(), values[0]}]; len(indexed) < len(pods) {
			pods = indexed
		}
	}
	return pods
}
