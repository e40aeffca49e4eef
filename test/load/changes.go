package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
)

// A living cluster is asked again and again about a few pods.
type living struct {
	*problem
	client           *clients.Client
	random           *rand.Rand
	others           []runtime.Object
	running, pending []*corev1.Pod
	cataloguePart    *stowagev1.Part
	view             clients.View
	made             int
}

// changes times calls for one to ten new pods, from k8s.io/api values in the client to the plan: with the whole cluster,
// with a view that has not changed, and with one in which 100 pods have. The full calls must get the same plans.
func changes(ctx context.Context, s settings) error {
	const smallPerFull = 20
	cluster, err := prepare(ctx, s.busy)
	if err != nil {
		return err
	}
	p, client, err := startWithClient(ctx, s)
	if err != nil {
		return err
	}
	defer p.kill()
	defer client.Close()
	l, err := newLiving(cluster, client)
	if err != nil {
		return err
	}

	var full []time.Duration
	small := map[int][]time.Duration{}
	for range s.runs {
		for _, changed := range []int{0, 100} {
			var pods []*corev1.Pod
			var plan *stowagev1.Plan
			for range smallPerFull {
				pods = l.draw()
				gone, set := l.change(changed)
				began := time.Now()
				if plan, err = l.askSmall(ctx, pods, gone, set); err != nil {
					return err
				}
				small[changed] = append(small[changed], time.Since(began))
			}
			began := time.Now()
			want, err := l.askFull(ctx, pods)
			if full = append(full, time.Since(began)); err != nil || !proto.Equal(plan, want) {
				return errors.Join(err, fmt.Errorf("with the view the plan is {%v}, and with the whole cluster {%v}", plan, want))
			}
		}
	}

	fmt.Printf("%s: the whole cluster: p50 %v\n", s.busy, percentile(full, 50))
	var missed error
	for _, target := range []struct{ changed, times int }{{0, 100}, {100, 30}} {
		times := small[target.changed]
		ratio := float64(percentile(full, 50)) / float64(percentile(times, 50))
		fmt.Printf("%d pods changed: p50 %v (p90 %v, slowest %v), 1/%.0f of that\n",
			target.changed, percentile(times, 50), percentile(times, 90), percentile(times, 100), ratio)
		if s.judgeSpeed && ratio < float64(target.times) {
			missed = fmt.Errorf("with %d pods changed a call takes more than 1/%d of a full one", target.changed, target.times)
		}
	}
	err = p.profile(ctx, s.profile, func() error { _, err := l.askSmall(ctx, l.draw(), nil, nil); return err })
	return errors.Join(err, missed, p.terminate())
}

func newLiving(cluster *problem, client *clients.Client) (l *living, err error) {
	l = &living{problem: cluster, client: client, random: rand.New(rand.NewPCG(1, 1))}
	var present []runtime.Object
	for _, object := range cluster.Objects {
		switch pod, is := object.(*corev1.Pod); {
		case is && pod.Spec.NodeName == "":
			l.pending = append(l.pending, pod)
			continue
		case is:
			l.running = append(l.running, pod)
		default:
			l.others = append(l.others, object)
		}
		present = append(present, object)
	}
	if len(l.pending) == 0 || len(l.running) == 0 {
		return nil, errors.New("the workload needs both running and pending pods")
	}
	l.cataloguePart, err = clients.NewPart(&stowagev1.SolveRequest{InstanceTypes: cluster.catalogue})
	return l, errors.Join(err, l.view.Set(present...))
}

// draw returns neighbours among the pending pods, which are mostly of one or two services.
func (l *living) draw() []*corev1.Pod {
	first := l.random.IntN(len(l.pending))
	return l.pending[first:min(len(l.pending), first+1+l.random.IntN(10))]
}

// change has half as many pods go, and as many others come in their places.
func (l *living) change(pods int) (gone, set []runtime.Object) {
	first := l.random.IntN(len(l.running))
	for i := range min(pods/2, len(l.running)) {
		at := (first + i*(len(l.running)/(pods/2))) % len(l.running)
		successor := l.running[at].DeepCopy()
		successor.Name, l.made = fmt.Sprint("successor-", l.made), l.made+1
		gone, set, l.running[at] = append(gone, l.running[at]), append(set, successor), successor
	}
	return gone, set
}

func (l *living) askSmall(ctx context.Context, pods []*corev1.Pod, gone, set []runtime.Object) (*stowagev1.Plan, error) {
	if err := errors.Join(l.view.Set(set...), l.view.Delete(gone...)); err != nil {
		return nil, err
	}
	parts, err := l.view.Parts()
	if err != nil {
		return nil, err
	}
	request, err := clients.NewRequest(clients.Cluster{Pods: pods}, nil)
	if err != nil {
		return nil, err
	}
	request.Parts = append([]*stowagev1.Part{l.cataloguePart}, parts...)
	return l.client.Solve(ctx, request)
}

func (l *living) askFull(ctx context.Context, pods []*corev1.Pod) (*stowagev1.Plan, error) {
	request, err := clients.NewRequest(clients.Cluster{Pods: slices.Concat(l.running, pods), Objects: l.others}, nil)
	if err != nil {
		return nil, err
	}
	request.InstanceTypes = l.catalogue
	return l.client.Solve(ctx, request)
}
