package server

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel/propagation"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/tap"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/server/internal/auth"
	"github.com/stowage-project/stowage/server/internal/wire"
)

func (s *instance) setUpGRPC() {
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(s.mostReadByGRPC()),
		grpc.MaxHeaderListSize(64 << 10),
		grpc.MaxConcurrentStreams(256),
		// A call that waits for its turn holds at most one window. Left alone, windows grow to 16 MiB.
		grpc.StaticStreamWindowSize(256 << 10),
		grpc.StaticConnWindowSize(8 << 20),
		grpc.ConnectionTimeout(10 * time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{
			Time: 20 * time.Second, Timeout: 10 * time.Second, MaxConnectionAge: s.config.MaxConnectionAge,
		}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.InTapHandle(makeAbortable),
	}
	if config := s.gate.TLSConfig(); config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	if s.config.OTLPEndpoint != "" {
		options = append(options, grpc.StatsHandler(otelgrpc.NewServerHandler(
			otelgrpc.WithTracerProvider(s.traces.Provider),
			otelgrpc.WithPropagators(propagation.TraceContext{}),
			otelgrpc.WithFilter(filters.Not(filters.ServicePrefix(housekeepingPrefix))),
		)))
	}
	s.grpc = grpc.NewServer(options...)

	s.health = health.NewServer()
	s.health.SetServingStatus(stowagev1.SolverService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	s.health.SetServingStatus(stowagev1.WhatIfService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	solver := &solverService{instance: s}
	stowagev1.RegisterSolverServiceServer(s, solver)
	stowagev1.RegisterWhatIfServiceServer(s, &whatIfService{solver: solver})
	grpc_health_v1.RegisterHealthServer(s, s.health)
	reflection.Register(s)
}

// mostReadByGRPC is small if workStream reads the requests for work. gRPC then reads only those of health
// and reflection, and health is open to all.
func (s *instance) mostReadByGRPC() int {
	if wire.ReadsInSteps() {
		return housekeepingRequestBytes
	}
	s.log.Warn("with this gRPC, any request up to --max-request-size is read whole before it can be queued or refused",
		zap.String("grpc_version", grpc.Version))
	return int(s.config.MaxRequestBytes)
}

// Health and reflection are gRPC's own services.
const (
	housekeepingPrefix       = "grpc."
	housekeepingRequestBytes = 16 << 10
)

// A method is what the server needs to know of one gRPC method.
type method struct {
	info  grpc.StreamServerInfo
	name  string
	unary bool
	area  auth.Area
	// housekeeping costs nothing, so it is neither queued nor logged, and may go on for ever.
	housekeeping bool
	handler      grpc.StreamHandler
}

// RegisterService adds a service with every method behind [instance.handle]. Unary methods are
// registered as streams, which on the wire they are, because gRPC would decode their requests
// before any interceptor could refuse them.
func (s *instance) RegisterService(desc *grpc.ServiceDesc, impl any) {
	streams := slices.Clone(desc.Streams)
	for _, m := range desc.Methods {
		streams = append(streams, grpc.StreamDesc{StreamName: m.MethodName, Handler: func(srv any, stream grpc.ServerStream) error {
			reply, err := m.Handler(srv, stream.Context(), stream.RecvMsg, nil)
			if err != nil {
				return err
			}
			return stream.SendMsg(reply)
		}})
	}
	for i, stream := range streams {
		m := &method{
			info: grpc.StreamServerInfo{
				FullMethod:     "/" + desc.ServiceName + "/" + stream.StreamName,
				IsClientStream: stream.ClientStreams,
				IsServerStream: stream.ServerStreams,
			},
			name:         stream.StreamName,
			unary:        !stream.ClientStreams && !stream.ServerStreams,
			area:         areaOf(desc.ServiceName),
			housekeeping: strings.HasPrefix(desc.ServiceName, housekeepingPrefix),
			handler:      stream.Handler,
		}
		streams[i].Handler = func(srv any, stream grpc.ServerStream) error { return s.handle(m, srv, stream) }
	}
	s.grpc.RegisterService(&grpc.ServiceDesc{
		ServiceName: desc.ServiceName, HandlerType: desc.HandlerType, Streams: streams, Metadata: desc.Metadata,
	}, impl)
}

// GetServiceInfo lists the services for reflection.
func (s *instance) GetServiceInfo() map[string]grpc.ServiceInfo { return s.grpc.GetServiceInfo() }

func areaOf(service string) auth.Area {
	switch service {
	case grpc_health_v1.Health_ServiceDesc.ServiceName:
		return auth.Probe
	case "grpcplugin.Expander":
		return auth.Expander
	}
	return auth.API
}

type abortKey struct{}

// makeAbortable gives a stream a way to be ended from the server's side. It has to be done in the
// tap, since only that context interrupts a read or write that is blocked on the caller.
func makeAbortable(ctx context.Context, _ *tap.Info) (context.Context, error) {
	ctx, abort := context.WithCancelCause(ctx)
	return context.WithValue(ctx, abortKey{}, abort), nil
}

func abortOf(ctx context.Context) context.CancelCauseFunc {
	return ctx.Value(abortKey{}).(context.CancelCauseFunc)
}
