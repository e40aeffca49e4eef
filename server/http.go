package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"

	"github.com/stowage-project/stowage/server/internal/admission"
	"github.com/stowage-project/stowage/server/internal/auth"
	"github.com/stowage-project/stowage/server/internal/telemetry"
)

func (s *instance) setUpHTTP() {
	s.mux = http.NewServeMux()
	s.route(auth.Probe, "GET /healthz", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }))
	s.route(auth.Probe, "GET /readyz", http.HandlerFunc(s.answerReadiness))
	s.route(auth.Metrics, "GET /metrics", promhttp.HandlerFor(s.metrics.Registry, promhttp.HandlerOpts{}))
	if s.config.Pprof {
		s.route(auth.Debug, "GET /debug/pprof/", http.HandlerFunc(pprof.Index))
		s.route(auth.Debug, "GET /debug/pprof/profile", http.HandlerFunc(pprof.Profile))
		s.route(auth.Debug, "GET /debug/pprof/trace", http.HandlerFunc(pprof.Trace))
	}
}

// answerReadiness does not look at the load: a busy replica that left its Service would make the others busier.
func (s *instance) answerReadiness(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Load():
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case s.ready != nil && !s.ready():
		http.Error(w, "starting", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}

func (s *instance) newHTTPServer() *http.Server {
	// What net/http reports is failed handshakes, of which any port scan makes plenty.
	errorLog, _ := zap.NewStdLogAt(s.log, zap.DebugLevel)
	return &http.Server{
		Handler:           s.mux,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       s.config.TransferTimeout,
		WriteTimeout:      2 * s.config.TransferTimeout, // it runs while the request is read
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          errorLog,
	}
}

// route adds a handler behind the same layers as a gRPC method has.
func (s *instance) route(area auth.Area, pattern string, handler http.Handler) {
	routine := area == auth.Probe || area == auth.Metrics
	s.mux.HandleFunc(pattern, func(plain http.ResponseWriter, r *http.Request) {
		began, w := time.Now(), &statusRecorder{ResponseWriter: plain}
		if !routine {
			ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
			ctx, span := s.traces.Tracer.Start(ctx, pattern, trace.WithSpanKind(trace.SpanKindServer))
			defer func() {
				span.SetAttributes(attribute.Int("http.response.status_code", w.status()))
				span.End()
			}()
			r = r.WithContext(ctx)
		}
		defer func() {
			level, fields := zap.InfoLevel, []zap.Field{traceField(r.Context())}
			if value := recover(); value != nil {
				crash := newPanicError(value)
				s.metrics.Panicked()
				http.Error(w, statusOf(crash).Message(), http.StatusInternalServerError)
				level, fields = zap.ErrorLevel, append(fields, zap.String("panic", crash.summary), zap.String("stack", crash.stack))
			} else if routine && w.status() != http.StatusUnauthorized {
				level = zap.DebugLevel
			}
			took := time.Since(began)
			s.metrics.AnsweredHTTP(pattern, strconv.Itoa(w.status()), took)
			s.log.Log(level, "request", append([]zap.Field{
				zap.String("route", pattern), zap.Int("code", w.status()), zap.Duration("duration", took), zap.String("peer", r.RemoteAddr),
			}, fields...)...)
		}()

		switch {
		case !s.allow(area, w, r):
		case area == auth.Extender:
			s.admitHTTP(w, r, handler)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

// allow answers a request that may not enter the area, and reports whether it may.
func (s *instance) allow(area auth.Area, w http.ResponseWriter, r *http.Request) bool {
	if r.TLS == nil && !s.plainHTTP && area != auth.Probe {
		http.Error(w, "this route is served over HTTPS only", http.StatusForbidden)
		return false
	}
	if err := s.gate.Check(area, r.TLS, r.Header.Get("Authorization")); err != nil {
		s.metrics.Refused(telemetry.Unauthenticated)
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return false
	}
	return true
}

// admitHTTP runs a handler once there is memory for the request's body.
func (s *instance) admitHTTP(w http.ResponseWriter, r *http.Request, handler http.Handler) {
	size := r.ContentLength
	if size < 0 { // not announced, so the most that the server could decode is reserved
		size = min(s.config.MaxRequestBytes, s.config.MemoryLimit/4)
	}
	if size > s.config.MaxRequestBytes {
		s.refuseHTTP(w, s.tooLarge())
		return
	}
	ctx, abort := context.WithCancelCause(r.Context())
	defer abort(nil)
	ticket, err := s.admission.Admit(ctx, admission.Call{Bytes: size, Integration: true, Abort: abort})
	if err == nil {
		defer ticket.Release()
		err = ticket.Start(ctx)
	}
	if err != nil {
		s.refuseHTTP(w, err)
		return
	}
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, size)
	handler.ServeHTTP(w, r)
}

func (s *instance) refuseHTTP(w http.ResponseWriter, err error) {
	code := http.StatusServiceUnavailable
	if refusal, ok := errors.AsType[*admission.Refusal](err); ok {
		s.metrics.Refused(refusal.Cause)
		if refusal.RetryAfter == 0 {
			code = http.StatusRequestEntityTooLarge
		} else {
			w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(refusal.RetryAfter.Seconds())))
		}
	}
	http.Error(w, err.Error(), code)
}

type statusRecorder struct {
	http.ResponseWriter
	code int
}

func (r *statusRecorder) WriteHeader(code int) {
	r.code = code
	r.ResponseWriter.WriteHeader(code)
}

func (r *statusRecorder) status() int { return cmp.Or(r.code, http.StatusOK) }

// Unwrap lets a profile extend its write deadline.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
