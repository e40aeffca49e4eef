package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"

	"github.com/stowage-project/stowage/server/internal/admission"
	"github.com/stowage-project/stowage/server/internal/auth"
	"github.com/stowage-project/stowage/server/internal/telemetry"
)

// Run serves until ctx ends. It then fails readiness, lets the calls in progress finish within the
// grace period, and returns nil.
//
// It takes the process's memory to be its own: it sets the runtime's memory limit, and refuses
// calls by the size of the heap.
func Run(ctx context.Context, config Config) error {
	// What runs beside the calls must outlast ctx, until they have finished.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	s, err := newInstance(background, config)
	if err != nil {
		return err
	}
	defer s.flushTraces()
	return s.serve(ctx)
}

// An instance is one running server.
type instance struct {
	config    Config
	log       *zap.Logger
	gate      *auth.Gate
	admission *admission.Controller
	cache     *Cache
	shared    sharedParts
	metrics   *telemetry.Metrics
	traces    *telemetry.Traces

	grpc   *grpc.Server
	health *health.Server
	mux    *http.ServeMux
	// plainHTTP says whether routes other than the probes are served without TLS.
	plainHTTP bool

	// ready, if set, holds /readyz back until it is true.
	ready    func() bool
	draining atomic.Bool
	// closing ends when no new call is taken. It ends the streams that would never end by themselves.
	closing    context.Context
	beginClose context.CancelFunc
}

// newInstance starts what runs until ctx ends, but does not listen.
func newInstance(ctx context.Context, config Config) (*instance, error) {
	config = config.withDefaults()
	err := config.validate()
	if err != nil {
		return nil, err
	}
	config.MemoryLimit, err = claimMemory(config.MemoryLimit)
	if err != nil {
		return nil, err
	}
	s := &instance{config: config, log: config.Logger}
	s.gate, err = auth.New(auth.Config{
		CertFile: config.TLSCertFile, KeyFile: config.TLSKeyFile, ClientCAFile: config.TLSClientCAFile, TokenFile: config.TokenFile,
		TokenExempt: config.TokenExempt, ClientCertExempt: config.ClientCertExempt,
	})
	if err != nil {
		return nil, err
	}
	s.traces, err = telemetry.NewTraces(ctx, config.OTLPEndpoint, *config.TraceSampleRatio, s.log)
	if err != nil {
		return nil, err
	}
	s.admission = admission.New(admission.Limits{
		Solves: config.MaxSolves, Queue: config.MaxQueue, Wait: config.MaxQueueWait, Memory: config.MemoryLimit,
	})
	s.cache = NewCache(cmp.Or(config.CacheBytes, config.MemoryLimit/4))
	s.metrics = telemetry.NewMetrics(s.admission.Load, s.cache.parts.Bytes)
	s.closing, s.beginClose = context.WithCancel(ctx)
	s.setUpGRPC()
	s.setUpHTTP()
	if err := s.setUpIntegrations(ctx); err != nil {
		return nil, err
	}

	go s.admission.Guard(ctx, s.cache.parts.Drop)
	go s.gate.Watch(ctx, s.log)
	return s, nil
}

func (s *instance) serve(ctx context.Context) error {
	grpcListener, httpListener, err := s.listen()
	if err != nil {
		return err
	}
	s.metrics.GRPC.InitializeMetrics(s.grpc)
	httpServer := s.newHTTPServer()

	var (
		failures = make(chan error, 2)
		httpAddr net.Addr
	)
	go func() { failures <- s.grpc.Serve(grpcListener) }()
	addresses := []zap.Field{zap.Stringer("grpc", grpcListener.Addr())}
	if httpListener != nil {
		httpAddr = httpListener.Addr()
		addresses = append(addresses, zap.Stringer("http", httpAddr))
		go func() { failures <- serveHTTP(httpServer, httpListener, s.gate.TLSConfig()) }()
	}
	s.log.Info("serving", append(addresses,
		zap.Bool("tls", s.config.TLSCertFile != ""),
		zap.Int("max_solves", s.config.MaxSolves),
		zap.Int64("memory_limit", s.config.MemoryLimit))...)
	if s.config.OnListen != nil {
		s.config.OnListen(grpcListener.Addr(), httpAddr)
	}

	select {
	case <-ctx.Done():
	case failure := <-failures:
		err = fmt.Errorf("serving: %w", failure)
	}
	s.drain(httpServer)
	return err
}

func (s *instance) drain(httpServer *http.Server) {
	s.log.Info("shutting down", zap.Duration("delay", s.config.ShutdownDelay), zap.Duration("grace", s.config.ShutdownGrace))
	s.draining.Store(true)
	s.health.Shutdown()
	time.Sleep(s.config.ShutdownDelay)

	grace, cancel := context.WithTimeout(context.Background(), s.config.ShutdownGrace)
	defer cancel()
	s.beginClose()
	finished := make(chan struct{})
	go func() {
		s.grpc.GracefulStop()
		close(finished)
	}()
	select {
	case <-finished:
	case <-grace.Done():
		s.log.Warn("the grace period is over; breaking off the calls that are left")
		// Stop closes the connections at once, but then shares GracefulStop's wait for the handlers.
		go s.grpc.Stop()
		select {
		case <-finished:
		case <-time.After(time.Second):
		}
	}
	// The HTTP port goes last, so that probes and scrapes are answered for as long as work goes on.
	if err := httpServer.Shutdown(grace); err != nil && !errors.Is(err, net.ErrClosed) {
		httpServer.Close()
	}
	s.log.Info("stopped")
}

func (s *instance) flushTraces() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := s.traces.Flush(ctx); err != nil {
		s.log.Warn("cannot export the last traces", zap.Error(err))
	}
}
