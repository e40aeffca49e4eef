//go:build e2e

package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
)

// A stage is the cluster that a plan's pods come to: machines launched and started, DaemonSet pods
// running, drained nodes and evicted pods gone. It does the work of the controllers that the control
// plane lacks, with none of the engine's or the verifier's code.
type stage struct {
	fleet
	pods        map[string]*corev1.Pod // bound ones, by "namespace/name"
	waiting     map[string]*corev1.Pod // likewise
	controllers map[string]metav1.Object
	others      map[string]runtime.Object
	// arriving are made by controllers, and so pass through admission as it is now.
	arriving []runtime.Object
}

func newStage(objects []runtime.Object, opts engine.Options, plan *engine.Plan) (*stage, error) {
	s, err := readStage(objects)
	if err != nil {
		return nil, err
	}
	s.startClaims()
	s.startNodes(cmp.Or(opts.Now, s.takenAt))
	for _, injection := range plan.Injections {
		if err := s.inject(injection); err != nil {
			return nil, err
		}
	}
	if err := s.drain(opts); err != nil {
		return nil, err
	}
	for _, m := range plan.Machines {
		s.launch(m)
	}
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		s.arriving = append(s.arriving, s.daemonPods(s.nodes[name])...)
	}
	for _, e := range plan.Evictions {
		delete(s.pods, e.Pod)
	}
	for key, pod := range s.waiting {
		s.addNamespace(pod.Namespace)
		refused := func(e engine.PodError) bool { return e.Pod == key && e.Reason == engine.ReasonNotAdmitted }
		if !slices.ContainsFunc(plan.Errors, refused) {
			s.makePending(pod)
		}
	}
	return s, nil
}

func keyOf(o metav1.Object) string { return o.GetNamespace() + "/" + o.GetName() }

func readStage(objects []runtime.Object) (*stage, error) {
	s := &stage{
		fleet: newFleet(), pods: map[string]*corev1.Pod{}, waiting: map[string]*corev1.Pod{},
		controllers: map[string]metav1.Object{}, others: map[string]runtime.Object{},
	}
	for _, o := range objects {
		o = o.DeepCopyObject()
		meta := o.(metav1.Object)
		meta.SetNamespace(cmp.Or(meta.GetNamespace(), metav1.NamespaceDefault)) // Load drops it from kinds that have none
		id := o.GetObjectKind().GroupVersionKind().Kind + "/" + keyOf(meta)
		switch o := o.(type) {
		case *corev1.Pod:
			if o.Spec.NodeName != "" {
				s.pods[keyOf(o)] = o
				// To the scheduler a bound pod runs, and a status takes a request of its own to store.
				if o.Status.Phase == corev1.PodRunning {
					o.Status.Phase = ""
					o.Status.Conditions = slices.DeleteFunc(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
				}
			} else if !finished(o) {
				s.waiting[keyOf(o)] = o
			}
		case *corev1.Node:
			s.addNode(o)
		case *storagev1.CSINode:
			s.csiNodes[o.Name] = o
		case *appsv1.DaemonSet, *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *batchv1.Job:
			s.controllers[id] = meta
		case *unstructured.Unstructured:
			if err := s.addCustom(o); err != nil {
				return nil, err
			}
		default:
			s.others[id] = o
		}
	}
	return s, nil
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// drain takes away the nodes that are named or going, taints those that fail, and leaves the pods of both waiting.
// A plan names only those that are to move.
func (s *stage) drain(opts engine.Options) error {
	drained, err := s.pick(slices.Concat(opts.Drain, s.going()), opts.DrainSelectors)
	if err != nil {
		return err
	}
	failed, err := s.pick(opts.Outage, opts.OutageSelectors)
	for name := range merged(drained, failed) {
		if drained[name] {
			delete(s.nodes, name)
			delete(s.csiNodes, name)
		} else {
			addTaints(s.nodes[name], corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
		}
		for key, pod := range s.pods {
			if pod.Spec.NodeName == name {
				delete(s.pods, key)
				s.waiting[key] = pod
				s.dropEphemeralVolumes(pod)
			}
		}
	}
	return err
}

func (s *stage) pick(names, selectors []string) (map[string]bool, error) {
	picked := map[string]bool{}
	for _, name := range names {
		picked[s.nodeName(name)] = true
	}
	for _, text := range selectors {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, err
		}
		for name, node := range s.nodes {
			if selector.Matches(labels.Set(node.Labels)) {
				picked[name] = true
			}
		}
	}
	return picked, nil
}

// standing returns what is there before any controller or scheduler acts.
func (s *stage) standing() []runtime.Object {
	objects := slices.Collect(maps.Values(s.others))
	for _, node := range s.nodes {
		objects = append(objects, node)
	}
	for _, csiNode := range s.csiNodes {
		objects = append(objects, csiNode)
	}
	for _, pod := range s.pods {
		objects = append(objects, pod)
	}
	return objects
}

// addNamespace keeps a namespace from being relabelled only when its first pod arrives.
func (s *stage) addNamespace(name string) {
	id := "Namespace/" + metav1.NamespaceDefault + "/" + name
	if s.others[id] == nil {
		s.others[id] = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
}

func (s *stage) limitRanges() (ranges []runtime.Object) {
	for _, o := range s.others {
		if _, ok := o.(*corev1.LimitRange); ok {
			ranges = append(ranges, o)
		}
	}
	return ranges
}

func (s *stage) has(kind string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.others)), func(id string) bool { return strings.HasPrefix(id, kind+"/") })
}

func (s *stage) mountsVolumes() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.waiting)), func(pod *corev1.Pod) bool { return len(pod.Spec.Volumes) > 0 })
}
