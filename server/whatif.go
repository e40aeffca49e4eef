package server

import (
	"context"

	"google.golang.org/grpc"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/convert"
	"github.com/stowage-project/stowage/server/internal/fragment"
)

// Diff says what a change does to the cost and to pods' places, and plays its rollouts.
func Diff(ctx context.Context, req *stowagev1.DiffRequest, opts CallOptions) (*stowagev1.DiffReport, error) {
	return job{CallOptions: opts}.diff(ctx, req)
}

// Survive tries the failure of each zone, of all spot capacity and of each node.
func Survive(ctx context.Context, req *stowagev1.SurviveRequest, opts CallOptions) (*stowagev1.SurvivalReport, error) {
	return job{CallOptions: opts}.survive(ctx, req)
}

// Advise says which few node groups would run all pods cheapest.
func Advise(ctx context.Context, req *stowagev1.AdviseRequest, opts CallOptions) (*stowagev1.Advice, error) {
	return job{CallOptions: opts}.advise(ctx, req)
}

func (j job) advise(ctx context.Context, req *stowagev1.AdviseRequest) (*stowagev1.Advice, error) {
	advice, err := decide(ctx, j, req.GetInput(), func(ctx context.Context, in *engine.Input, o engine.Options) (*engine.Advice, error) {
		return engine.Advise(ctx, in, engine.AdviseOptions{Options: o, MaxTypes: int(req.GetMaxTypes()), CapacityType: req.GetCapacityType()})
	})
	if err != nil {
		return nil, err
	}
	return convert.Advice(advice), nil
}

func (j job) diff(ctx context.Context, req *stowagev1.DiffRequest) (*stowagev1.DiffReport, error) {
	j.sides = []objectList{{field: "before", objects: req.GetBefore(), side: engine.Before}, {field: "after", objects: req.GetAfter(), side: engine.After}}
	report, err := decide(ctx, j, req.GetInput(), engine.Diff)
	if err != nil {
		return nil, err
	}
	return convert.DiffReport(report), nil
}

func (j job) survive(ctx context.Context, req *stowagev1.SurviveRequest) (*stowagev1.SurvivalReport, error) {
	report, err := decide(ctx, j, req.GetInput(), engine.Survive)
	if err != nil {
		return nil, err
	}
	return convert.SurvivalReport(report), nil
}

// whatIfService puts them on gRPC.
type whatIfService struct {
	stowagev1.UnimplementedWhatIfServiceServer
	solver *solverService
}

// heldPlans is how many plans of its input one of its methods holds at once, at the most.
const heldPlans = 3

func (s *whatIfService) Diff(req *stowagev1.DiffRequest, stream grpc.ServerStreamingServer[stowagev1.DiffReport]) error {
	report, err := s.solver.weighedJob(stream.Context(), req.GetInput(), heldPlans).diff(stream.Context(), req)
	if err != nil {
		return err
	}
	return fragment.Send(report, stream.Send)
}

func (s *whatIfService) Survive(req *stowagev1.SurviveRequest, stream grpc.ServerStreamingServer[stowagev1.SurvivalReport]) error {
	report, err := s.solver.weighedJob(stream.Context(), req.GetInput(), heldPlans).survive(stream.Context(), req)
	if err != nil {
		return err
	}
	return fragment.Send(report, stream.Send)
}

func (s *whatIfService) Advise(ctx context.Context, req *stowagev1.AdviseRequest) (*stowagev1.Advice, error) {
	return s.solver.weighedJob(ctx, req.GetInput(), heldPlans).advise(ctx, req)
}
