package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"time"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/admission"
	"github.com/stowage-project/stowage/server/internal/telemetry"
)

// A call is the state of one gRPC request.
type call struct {
	method   *method
	phases   *telemetry.Phases
	ticket   *admission.Ticket // nil until it is admitted
	identity string
	parts    *partsRead // nil until the request is read
	// fields are for its log line. They hold counts and fixed words, and nothing that a caller wrote.
	fields []zap.Field
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// handle runs every gRPC request. From the outside in: metrics and the log line, which must see the
// status that the caller gets; recovery; credentials, before the caller may cost anything; admission.
func (s *instance) handle(m *method, srv any, stream grpc.ServerStream) error {
	logged := func(srv any, stream grpc.ServerStream) error {
		began := time.Now()
		c := &call{method: m, phases: telemetry.NewPhases(stream.Context(), s.traces.Tracer, s.metrics, m.name)}
		wrapped := middleware.WrapServerStream(stream)
		wrapped.WrappedContext = context.WithValue(stream.Context(), callKey{}, c)

		recovering := recovery.StreamServerInterceptor(recovery.WithRecoveryHandler(func(value any) error { return newPanicError(value) }))
		err := recovering(srv, wrapped, &m.info, s.dispatch)
		return s.conclude(c, wrapped, err, time.Since(began))
	}
	if !m.unary {
		return s.metrics.GRPC.StreamServerInterceptor()(srv, stream, &m.info, logged)
	}
	_, err := s.metrics.GRPC.UnaryServerInterceptor()(stream.Context(), nil, &grpc.UnaryServerInfo{FullMethod: m.info.FullMethod},
		func(context.Context, any) (any, error) { return nil, logged(srv, stream) })
	return err
}

func (s *instance) dispatch(srv any, stream grpc.ServerStream) error {
	ctx := stream.Context()
	m := callOf(ctx).method
	if err := s.gate.Check(m.area, tlsStateOf(ctx), authorizationOf(ctx)); err != nil {
		s.metrics.Refused(telemetry.Unauthenticated)
		return status.Error(codes.Unauthenticated, err.Error())
	}
	if m.housekeeping {
		if !m.unary {
			defer context.AfterFunc(s.closing, func() { abortOf(ctx)(errShuttingDown) })()
		}
		return m.handler(srv, stream)
	}
	callOf(ctx).identity = s.gate.Identity(tlsStateOf(ctx), authorizationOf(ctx))
	work := &workStream{ServerStream: stream, instance: s, call: callOf(ctx)}
	defer work.close()
	return m.handler(srv, work)
}

func tlsStateOf(ctx context.Context) *tls.ConnectionState {
	if p, ok := peer.FromContext(ctx); ok {
		if info, ok := p.AuthInfo.(credentials.TLSInfo); ok {
			return &info.State
		}
	}
	return nil
}

// callerOf tells apart those who get equal turns: by their credentials, and by their hosts.
func callerOf(ctx context.Context) string {
	caller := callOf(ctx).identity
	if p, ok := peer.FromContext(ctx); ok {
		host, _, _ := net.SplitHostPort(p.Addr.String())
		caller += host
	}
	return caller
}

func authorizationOf(ctx context.Context) string {
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		return values[0]
	}
	return ""
}

// conclude counts and logs a call, and returns the status for its caller.
func (s *instance) conclude(c *call, stream grpc.ServerStream, err error, took time.Duration) error {
	ctx := stream.Context()
	crash, crashed := errors.AsType[*panicError](err)
	if err != nil && !crashed && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	answer := statusOf(err)

	level := zap.InfoLevel
	fields := []zap.Field{zap.String("method", c.method.info.FullMethod), zap.Stringer("code", answer.Code()), zap.Duration("duration", took)}
	refusal, refused := errors.AsType[*admission.Refusal](err)
	invalid, isInvalid := errors.AsType[*engine.InputError](err)
	switch {
	case crashed:
		s.metrics.Panicked()
		level, fields = zap.ErrorLevel, append(fields, zap.String("panic", crash.summary), zap.String("stack", crash.stack))
	case refused:
		s.metrics.Refused(refusal.Cause)
		if refusal.RetryAfter > 0 {
			stream.SetTrailer(metadata.Pairs("grpc-retry-pushback-ms", strconv.FormatInt(refusal.RetryAfter.Milliseconds(), 10)))
		}
		level, fields = zap.WarnLevel, append(fields, zap.String("refused", string(refusal.Cause)))
	case errors.Is(err, errSlowPeer):
		s.metrics.Refused(telemetry.SlowPeer)
		level, fields = zap.WarnLevel, append(fields, zap.String("refused", string(telemetry.SlowPeer)))
	case isInvalid: // faults quote the input, so only their number is logged
		fields = append(fields, zap.Int("faults", len(invalid.Faults)+invalid.Omitted))
	case answer.Code() == codes.Unauthenticated:
		level, fields = zap.WarnLevel, append(fields, zap.String("error", answer.Message()))
	case answer.Code() == codes.Internal:
		level, fields = zap.ErrorLevel, append(fields, zap.String("error", answer.Message()))
	case c.method.housekeeping:
		level = zap.DebugLevel
	}

	if p, ok := peer.FromContext(ctx); ok {
		fields = append(fields, zap.Stringer("peer", p.Addr))
	}
	if c.phases.End() {
		fields = append(fields, zap.Object("phases", c.phases))
	}
	s.log.Log(level, "call", append(append(fields, c.fields...), traceField(ctx))...)
	return answer.Err()
}

func traceField(ctx context.Context) zap.Field {
	if span := trace.SpanContextFromContext(ctx); span.IsSampled() {
		return zap.Stringer("trace_id", span.TraceID())
	}
	return zap.Skip()
}
