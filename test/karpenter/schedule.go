package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	scheduler "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/daemonset"
	"sigs.k8s.io/karpenter/pkg/utils/nodepool"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
)

// A cluster is the state that a running Karpenter has at hand before it schedules. Building it is not timed.
type cluster struct {
	client        *indexedClient
	state         *state.Cluster
	pools         []*karpv1.NodePool
	instanceTypes map[string][]*cloudprovider.InstanceType
	daemonPods    []*corev1.Pod
	pending       []*corev1.Pod
	volumeNeeds   map[types.UID][]scheduling.Requirements
}

type result struct {
	scheduler.Results
	took     time.Duration
	cutShort bool
}

type noEvents struct{}

func (noEvents) Publish(...events.Event) {}

// withOptions sets the defaults of Karpenter's flags, and no logging.
func withOptions(ctx context.Context) context.Context {
	return options.ToContext(log.IntoContext(ctx, logr.Discard()), &options.Options{
		PreferencePolicy:  options.PreferencePolicyRespect,
		MinValuesPolicy:   options.MinValuesPolicyStrict,
		IgnoreDRARequests: true,
		FeatureGates:      options.FeatureGates{ReservedCapacity: true},
	})
}

func newCluster(ctx context.Context, in *input) (*cluster, error) {
	c := &cluster{
		client: newIndexedClient(in), pools: in.pools,
		instanceTypes: map[string][]*cloudprovider.InstanceType{}, volumeNeeds: map[types.UID][]scheduling.Requirements{},
	}
	nodepool.OrderByWeight(c.pools)
	catalogue := newCatalogue(in.instanceTypes)
	for _, pool := range c.pools {
		c.instanceTypes[pool.Name] = catalogue
	}
	for _, d := range in.daemonSets {
		c.daemonPods = append(c.daemonPods, daemonset.PodForDaemonSet(d))
	}

	c.state = state.NewCluster(clock.RealClock{}, c.client, nil)
	for _, claim := range in.claims {
		c.state.UpdateNodeClaim(claim)
	}
	for _, node := range in.nodes {
		if err := c.state.UpdateNode(ctx, node); err != nil {
			return nil, fmt.Errorf("node %s: %w", node.Name, err)
		}
	}
	for _, pod := range in.pods {
		if err := c.addPod(ctx, pod); err != nil {
			return nil, fmt.Errorf("pod %s: %w", key(pod), err)
		}
	}
	return c, nil
}

func (c *cluster) addPod(ctx context.Context, pod *corev1.Pod) error {
	if podutils.IsScheduled(pod) {
		return c.state.UpdatePod(ctx, pod)
	}
	if !podutils.IsActive(pod) || podutils.IsOwnedByDaemonSet(pod) {
		return nil
	}
	c.pending = append(c.pending, pod)
	needs, err := scheduler.NewVolumeTopology(c.client).GetRequirements(ctx, pod)
	if len(needs) > 0 {
		c.volumeNeeds[pod.UID] = needs
	}
	return err
}

// schedule makes the three calls at the heart of Karpenter's Provisioner.Schedule, and times them.
func (c *cluster) schedule(ctx context.Context, timeout time.Duration) (result, error) {
	nodes := c.state.DeepCopyNodes().Active()
	var pods []*corev1.Pod
	for _, pod := range c.pending {
		if len(pod.Spec.SchedulingGates) == 0 {
			pods = append(pods, pod.DeepCopy())
		}
	}
	settings := []scheduler.Options{
		scheduler.DisableReservedCapacityFallback,
		scheduler.NumConcurrentReconciles(runtime.GOMAXPROCS(0)),
		scheduler.MinValuesPolicy(options.MinValuesPolicyStrict),
	}

	start := time.Now()
	topology, err := scheduler.NewTopology(ctx, c.client, c.state, nodes, c.pools, c.instanceTypes, pods, settings...)
	if err != nil {
		return result{}, err
	}
	s := scheduler.NewScheduler(ctx, c.client, c.pools, c.state, nodes, topology, c.instanceTypes, c.daemonPods,
		noEvents{}, clock.RealClock{}, c.volumeNeeds, nil, settings...)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results, err := s.Solve(ctx, pods)
	r := result{Results: results, took: time.Since(start), cutShort: errors.Is(err, context.DeadlineExceeded)}
	if r.cutShort {
		err = nil
	}
	return r, err
}
