package main

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	encoding "github.com/stowage-project/stowage/internal/request"
	"github.com/stowage-project/stowage/server"
)

// A solver answers the controller, in this process if it has no client.
type solver struct {
	client *clients.Client
	remote *remoteFlags
	view   *encoding.View
	cache  *server.Cache
}

// solverCache has room for a cluster of Kubernetes' largest size, and the one that came before it.
const solverCache = 384 << 20

func newSolver(client *clients.Client, remote *remoteFlags) solver {
	return solver{client, remote, new(encoding.View), server.NewCache(solverCache)}
}

func (s solver) Solve(ctx context.Context, request *stowagev1.SolveRequest, objects []runtime.Object) (*stowagev1.Plan, error) {
	return call(ctx, s, solveMethod, request, request, objects)
}

func (s solver) Consolidate(ctx context.Context, request *stowagev1.ConsolidateRequest, objects []runtime.Object) (*stowagev1.Consolidation, error) {
	return call(ctx, s, consolidateMethod, request, request.GetInput(), objects)
}

// call adds the objects to a request, of which input is a part.
func call[Request, Reply any](
	ctx context.Context, s solver, m method[Request, Reply], request Request, input *stowagev1.SolveRequest, objects []runtime.Object,
) (reply Reply, err error) {
	if input.Parts, err = s.view.Become(objects); err != nil {
		return reply, err
	}
	if s.client == nil {
		return m.local(ctx, request, server.CallOptions{Cache: s.cache})
	}
	reply, err = m.remote(s.client, ctx, request)
	return reply, s.remote.explain(err)
}
