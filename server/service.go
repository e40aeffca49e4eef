package server

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/fragment"
)

// solverService puts the methods' bodies on gRPC.
type solverService struct {
	stowagev1.UnimplementedSolverServiceServer
	instance *instance
}

func (s *solverService) Solve(req *stowagev1.SolveRequest, stream grpc.ServerStreamingServer[stowagev1.Plan]) error {
	ctx := stream.Context()
	plan, err := s.job(ctx, req).solve(ctx, req)
	if err != nil {
		return err
	}
	s.instance.metrics.Planned(plan)
	noteSummary(ctx, plan.GetSummary())
	return fragment.Send(plan, stream.Send)
}

func (s *solverService) Consolidate(req *stowagev1.ConsolidateRequest, stream grpc.ServerStreamingServer[stowagev1.Consolidation]) error {
	ctx := stream.Context()
	consolidation, err := s.job(ctx, req.GetInput()).consolidate(ctx, req)
	if err != nil {
		return err
	}
	noteSummary(ctx, consolidation.GetPlan().GetSummary())
	c := callOf(ctx)
	c.fields = append(c.fields,
		zap.Int("removals", len(consolidation.GetRemovals())), zap.Float64("saving_per_hour", consolidation.GetSavingPerHour()))
	return fragment.Send(consolidation, stream.Send)
}

func (s *solverService) Capacity(ctx context.Context, req *stowagev1.CapacityRequest) (*stowagev1.CapacityReport, error) {
	return s.job(ctx, req.GetInput()).capacity(ctx, req)
}

func (s *solverService) Explain(ctx context.Context, req *stowagev1.ExplainRequest) (*stowagev1.Explanation, error) {
	return s.job(ctx, req.GetInput()).explain(ctx, req)
}

func (s *solverService) job(ctx context.Context, req *stowagev1.SolveRequest) job {
	return s.weighedJob(ctx, req, 1)
}

// weighedJob is admitted as so many plans of its input would be.
func (s *solverService) weighedJob(ctx context.Context, req *stowagev1.SolveRequest, plans int) job {
	c, config := callOf(ctx), s.instance.config
	return job{
		CallOptions: CallOptions{Limits: config.Limits, OnPhase: func(phase engine.Phase) { c.phases.Begin(string(phase)) }},
		maxTime:     config.MaxSolveTime,
		afterRead: func(ctx context.Context, in *engine.Input) error {
			pods := in.Pods()
			if req.GetOptions().GetReplicas() == stowagev1.Replicas_REPLICAS_MAX {
				pods = in.PeakPods()
			}
			for _, headroom := range req.GetOptions().GetHeadroom() {
				pods += max(0, int(headroom.GetReplicas()))
			}
			if req != nil {
				req.Reset() // the input has all that is needed of it
			}
			c.phases.Begin(phaseQueue)
			return c.ticket.Weigh(ctx, plans*pods)
		},
	}
}

// noteSummary puts a plan's totals in the call's log line and span.
func noteSummary(ctx context.Context, summary *stowagev1.Summary) {
	placed, unplaced := int(summary.GetPodsNominated()+summary.GetPodsOnMachines()), int(summary.GetPodsUnplaced())
	c := callOf(ctx)
	c.fields = append(c.fields,
		zap.Int("pods_placed", placed),
		zap.Int("pods_unplaced", unplaced),
		zap.Int32("machines", summary.GetMachines()),
		zap.Float64("price_per_hour", summary.GetPricePerHour()),
		zap.Float64("lower_bound_per_hour", summary.GetLowerBoundPerHour()),
		zap.Bool("cut_short", summary.GetCutShort()))
	trace.SpanFromContext(ctx).SetAttributes(
		attribute.Int("stowage.pods_placed", placed),
		attribute.Int("stowage.pods_unplaced", unplaced),
		attribute.Int("stowage.machines", int(summary.GetMachines())),
		attribute.Bool("stowage.cut_short", summary.GetCutShort()))
}
