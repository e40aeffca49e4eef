// Package expander serves Cluster Autoscaler's gRPC expander protocol.
//
// The autoscaler offers one option for each node group: so many nodes, for these pods. Options need
// not cover the same pods, so each is charged its own nodes and what the pods that it leaves would
// then cost in the other groups. The lowest total wins.
package expander

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/expander/expanderpb"
)

const (
	// patience is the autoscaler's fixed timeout.
	patience = 5 * time.Second
	// tolerance is the relative difference below which two totals are a tie, for the next expander to break.
	tolerance = 1e-9
)

// An Expander is the service. It is safe for concurrent use.
type Expander struct {
	expanderpb.UnimplementedExpanderServer
	log       *zap.Logger
	abstained func(cause string)

	mu         sync.Mutex
	catalogue  catalogue
	daemonSets map[types.NamespacedName]*appsv1.DaemonSet
}

// New returns an Expander that knows no prices. It calls abstained with one of Causes each time that it does.
func New(log *zap.Logger, abstained func(cause string)) *Expander {
	return &Expander{
		log: log, abstained: abstained, daemonSets: map[types.NamespacedName]*appsv1.DaemonSet{},
		catalogue: catalogue{map[string]*engine.InstanceType{}, map[string]*engine.NodeGroup{}},
	}
}

// Set adds or replaces an *engine.InstanceType, an *engine.NodeGroup or an *appsv1.DaemonSet, and ignores other objects.
func (e *Expander) Set(object any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch o := object.(type) {
	case *engine.InstanceType:
		e.catalogue.types[o.Name] = o
	case *engine.NodeGroup:
		e.catalogue.stated[cmp.Or(o.ID, o.Name)] = o
	case *appsv1.DaemonSet:
		e.daemonSets[types.NamespacedName{Namespace: o.Namespace, Name: o.Name}] = o
	}
}

// Delete removes an *appsv1.DaemonSet.
func (e *Expander) Delete(object any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if o, ok := object.(*appsv1.DaemonSet); ok {
		delete(e.daemonSets, types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
	}
}

// BestOptions returns the cheapest options, or all of them if it cannot tell. It never returns none
// of several, which would stop the scale-up.
func (e *Expander) BestOptions(ctx context.Context, req *expanderpb.BestOptionsRequest) (*expanderpb.BestOptionsResponse, error) {
	groups, err := groupsOf(req)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	daemonSets, why := e.price(groups)
	if why != nil {
		e.abstained(why.cause)
		e.log.Warn("the expander abstains", zap.String("cause", why.cause), zap.String("error", why.text))
		return response(groups), nil
	}
	if inStock := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.soldOut }); len(inStock) > 0 {
		groups = inStock
	}

	// Half of the time that is left goes to planning; the engine then stops with what it has.
	budget := patience
	if deadline, ok := ctx.Deadline(); ok {
		budget = min(budget, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeout(ctx, budget/2)
	defer cancel()
	best, err := cheapest(ctx, groups, newEstimator(groups, daemonSets, e.log))
	if err != nil {
		return nil, err
	}
	return response(best), nil
}

// price fills in the groups' prices, and returns the DaemonSets known at that moment.
func (e *Expander) price(groups []*group) ([]*appsv1.DaemonSet, *abstention) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.daemonSets)), e.catalogue.priceAll(groups)
}

func cheapest(ctx context.Context, groups []*group, rest *estimator) ([]*group, error) {
	// Options that leave few pods go first: they are quick to total, and their totals rule out others.
	groups = slices.SortedFunc(slices.Values(groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(len(b.pods), len(a.pods)), cmp.Compare(a.cost(), b.cost()), cmp.Compare(a.id, b.id))
	})
	var (
		best   []*group
		lowest float64
	)
	for _, g := range groups {
		if best != nil && g.cost() > lowest*(1+tolerance) {
			continue
		}
		left, err := rest.costLeftBy(ctx, g)
		if err != nil {
			return nil, err
		}
		switch total := g.cost() + left; {
		case best == nil || total < lowest*(1-tolerance):
			best, lowest = []*group{g}, total
		// Of equal totals, the option that places more pods now saves a round.
		case total <= lowest*(1+tolerance) && len(g.pods) == len(best[0].pods):
			best = append(best, g)
		}
	}
	return best, nil
}

func response(groups []*group) *expanderpb.BestOptionsResponse {
	reply := &expanderpb.BestOptionsResponse{}
	for _, g := range groups {
		reply.Options = append(reply.Options, &expanderpb.Option{NodeGroupId: g.id})
	}
	return reply
}
