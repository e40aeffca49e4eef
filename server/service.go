package server

import (
	"context"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/request"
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
	callOf(ctx).parts.notePlanned(plan.GetSummary())
	noteSummary(ctx, plan.GetSummary())
	return fragment.Send(plan, stream.Send)
}

func (s *solverService) Consolidate(req *stowagev1.ConsolidateRequest, stream grpc.ServerStreamingServer[stowagev1.Consolidation]) error {
	ctx := stream.Context()
	consolidation, err := s.weighedJob(ctx, req.GetInput(), 1).consolidate(ctx, req)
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
	return s.weighedJob(ctx, req.GetInput(), 1).capacity(ctx, req)
}

func (s *solverService) Explain(ctx context.Context, req *stowagev1.ExplainRequest) (*stowagev1.Explanation, error) {
	return s.job(ctx, req.GetInput()).explain(ctx, req)
}

// job is for a question about the pending pods, which need not go through those that run in a cached cluster.
func (s *solverService) job(ctx context.Context, req *stowagev1.SolveRequest) job {
	o := req.GetOptions()
	if o.GetPreempt() || o.GetUnsteered() || o.GetReplicas() == stowagev1.Replicas_REPLICAS_MAX ||
		len(o.GetDrain())+len(o.GetDrainSelectors())+len(o.GetOutage())+len(o.GetOutageSelectors()) > 0 {
		return s.weighedJob(ctx, req, 1)
	}
	return s.weighedJob(ctx, req, 0)
}

// weighedJob is admitted as so many plans of its whole input would be; with 0, as one of what is not cached.
func (s *solverService) weighedJob(ctx context.Context, req *stowagev1.SolveRequest, plans int) job {
	c, config, parts := callOf(ctx), s.instance.config, len(req.GetParts())
	return job{
		CallOptions: CallOptions{Limits: config.Limits, Cache: s.instance.cache, OnPhase: func(phase engine.Phase) { c.phases.Begin(string(phase)) }},
		maxTime:     config.MaxSolveTime,
		pace:        c.ticket.Pace,
		caller:      c.identity,
		shared:      &s.instance.shared,
		onHeld: func(held int) {
			s.instance.metrics.Parts(held, parts-held)
			c.fields = append(c.fields, zap.Int("parts", parts), zap.Int("parts_held", held))
			_ = grpc.SetTrailer(ctx, metadata.Pairs(request.HeldTrailer, strconv.Itoa(held))) // it fails only if the caller is gone
		},
		afterRead: func(ctx context.Context, in *engine.Input, start *partsRead) error {
			pods := in.Pods()
			if req.GetOptions().GetReplicas() == stowagev1.Replicas_REPLICAS_MAX {
				pods = in.PeakPods()
			}
			if c.parts = start; plans == 0 {
				pods = start.discount(pods)
			}
			for _, headroom := range req.GetOptions().GetHeadroom() {
				pods += max(0, int(headroom.GetReplicas()))
			}
			if req != nil {
				req.Reset() // the input has all that is needed of it
			}
			c.phases.Begin(phaseQueue)
			return c.ticket.Weigh(ctx, max(1, plans)*pods)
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
