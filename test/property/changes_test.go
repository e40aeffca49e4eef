package property_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/internal/parallel"
	"github.com/stowage-project/stowage/server"
	"github.com/stowage-project/stowage/test/internal/generate"
)

func TestChangesAddUp(t *testing.T)        { check(t, anyCluster, changesAddUp) }
func TestCrowdedChangesAddUp(t *testing.T) { check(t, generate.Preempting, changesAddUp) }

// A history is a cluster that changes at random.
type history struct {
	*rand.Rand
	objects map[string]runtime.Object
	spare   []runtime.Object // earlier states, and namesakes from other clusters
	// untold are the objects that have changed since the view was last told, as they were when they were last there.
	untold map[string]runtime.Object
	view   clients.View
}

func nameOf(o runtime.Object) string {
	return o.GetObjectKind().GroupVersionKind().GroupKind().String() + "/" + o.(metav1.Object).GetNamespace() + "/" + o.(metav1.Object).GetName()
}

// changesAddUp wants of parts, a cache and a request's own changes the very answer that all the objects at once get.
func changesAddUp(ctx context.Context, w *world) error {
	seed := uint64(len(w.Objects))
	h := &history{Rand: rand.New(rand.NewPCG(seed, 1)), objects: map[string]runtime.Object{}, untold: map[string]runtime.Object{}}
	h.spare = slices.Concat(w.Objects, generate.Cluster(generate.Seed(seed), anyCluster).Objects)
	for _, o := range w.Objects {
		h.set(o)
	}
	cache := server.NewCache(1 << 30)
	for step := range 12 {
		if step == 0 || h.IntN(3) > 0 {
			if err := h.tell(); err != nil {
				return err
			}
		}
		options := &stowagev1.Options{Effort: stowagev1.Effort_EFFORT_FAST, Preempt: w.Options.Preempt && step%4 != 3, NoSpread: step%5 == 4}
		small, whole, err := h.requests(options)
		if err != nil {
			return err
		}
		// Another kind of question shares the cache meanwhile, and must leave no trace.
		other := parallel.Start(func() error { _, err := ask(ctx, step+3, small, server.CallOptions{Cache: cache}); return err })
		got, gotErr := ask(ctx, step, small, server.CallOptions{Cache: cache})
		_ = other.Wait()
		want, wantErr := ask(ctx, step, whole, server.CallOptions{})
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && !proto.Equal(got, want) {
			now := generate.Case{Objects: slices.Collect(maps.Values(h.objects))}
			return fmt.Errorf("changes do not add up: at step %d, with parts\n%s %s\nand without\n%s %s\nfor\n%s",
				step, fmt.Sprint(gotErr), protojson.Format(got), fmt.Sprint(wantErr), protojson.Format(want), now.YAML())
		}
		if wantErr != nil { // so that later steps have answers to compare
			h.become(w.Objects)
		}
		for range h.IntN(4) {
			h.change()
		}
	}
	return nil
}

func ask(ctx context.Context, step int, req *stowagev1.SolveRequest, opts server.CallOptions) (proto.Message, error) {
	if step%6 == 5 {
		return server.Consolidate(ctx, &stowagev1.ConsolidateRequest{Input: req}, opts)
	}
	return server.Solve(ctx, req, opts)
}

func (h *history) set(o runtime.Object) { h.objects[nameOf(o)], h.untold[nameOf(o)] = o, o }

func (h *history) remove(o runtime.Object) {
	h.untold[nameOf(o)] = o
	delete(h.objects, nameOf(o))
}

func (h *history) become(objects []runtime.Object) {
	for _, o := range h.objects {
		h.remove(o)
	}
	for _, o := range objects {
		h.set(o)
	}
}

func (h *history) tell() (err error) {
	for name, o := range h.untold {
		if h.objects[name] == nil {
			err = errors.Join(err, h.view.Delete(o))
		} else {
			err = errors.Join(err, h.view.Set(o))
		}
	}
	clear(h.untold)
	return err
}

// pick returns a copy of one of the history's objects of a type.
func pick[T runtime.Object](h *history) (picked T, found bool) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(h.objects)), func(name string) bool { _, is := h.objects[name].(T); return !is })
	if len(names) == 0 {
		return picked, false
	}
	return h.objects[names[h.IntN(len(names))]].DeepCopyObject().(T), true
}

func (h *history) change() {
	object, anyObject := pick[runtime.Object](h)
	pod, anyPod := pick[*corev1.Pod](h)
	node, anyNode := pick[*corev1.Node](h)
	switch what := h.IntN(8); {
	case what == 0 && anyObject:
		h.remove(object)
	case what == 1 && anyPod:
		h.remove(pod)
	case what == 2 && anyNode:
		node.Spec.Unschedulable = !node.Spec.Unschedulable
		h.set(node)
	case what > 3 && anyPod && anyNode:
		h.changePod(pod, node.Name)
		h.set(pod)
	default:
		h.set(h.spare[h.IntN(len(h.spare))])
	}
}

func (h *history) changePod(pod *corev1.Pod, node string) {
	if h.IntN(2) == 0 {
		pod.Name, pod.CreationTimestamp = fmt.Sprint("new-", h.IntN(8)), metav1.NewTime(time.Unix(1_700_000_000+h.Int64N(1000), 0))
	}
	switch h.IntN(12) {
	case 0, 1, 2:
		pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
	case 3, 4, 5:
		pod.Spec.NodeName, pod.Spec.SchedulingGates = node, nil
	case 6:
		pod.Spec.NodeName = "gone"
	case 7:
		pod.Status.Phase = corev1.PodSucceeded
	case 8:
		pod.DeletionTimestamp = new(metav1.NewTime(time.Unix(1_700_000_000, 0)))
	case 9:
		other, _ := pick[*corev1.Pod](h)
		pod.Labels = other.Labels
	case 10:
		pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(h.Int64N(4)-1, resource.DecimalSI)}}
	}
}

// requests returns one with the view's parts and what the view has not been told, and one with every object as it is.
func (h *history) requests(options *stowagev1.Options) (small, whole *stowagev1.SolveRequest, err error) {
	small, whole = &stowagev1.SolveRequest{Options: proto.CloneOf(options)}, &stowagev1.SolveRequest{Options: options}
	for name, o := range h.objects {
		text, err := json.Marshal(o)
		if err != nil {
			return nil, nil, err
		}
		whole.Objects = append(whole.Objects, &stowagev1.Object{Form: &stowagev1.Object_File{File: text}})
		if h.untold[name] != nil {
			own, err := clients.NewRequest(clients.Cluster{Objects: []runtime.Object{o}}, options)
			if err != nil {
				return nil, nil, err
			}
			proto.Merge(small, own)
		}
	}
	for name, o := range h.untold {
		if h.objects[name] == nil {
			gone := &stowagev1.Reference{Namespace: o.(metav1.Object).GetNamespace(), Name: o.(metav1.Object).GetName()}
			gone.ApiVersion, gone.Kind = o.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
			small.Removed = append(small.Removed, gone)
		}
	}
	small.Parts, err = h.view.Parts()
	return small, whole, err
}
