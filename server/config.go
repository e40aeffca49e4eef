package server

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/stowage-project/stowage/server/internal/auth"
)

// Config says how to serve. Each field has a flag of `stowage serve`, by which errors name it, and
// a zero field takes its value from [DefaultConfig].
type Config struct {
	// Listen is the address for gRPC. HTTPListen is that for probes, metrics and the extender, or "off".
	Listen, HTTPListen string

	// TLSCertFile and TLSKeyFile turn TLS on. Like the next two files, they are reloaded when they change.
	TLSCertFile, TLSKeyFile string
	// TLSClientCAFile makes callers present a certificate from one of its authorities.
	TLSClientCAFile string
	// TokenFile makes callers present one of its bearer tokens: one to a line, each optionally
	// followed by an expiry in RFC 3339 form.
	TokenFile string
	// TokenExempt and ClientCertExempt list which of "expander", "extender" and "metrics" need no
	// such credential. Probes never do.
	TokenExempt, ClientCertExempt []string
	// AllowPlaintext permits serving without TLS beyond the loopback interface.
	AllowPlaintext bool

	// MaxRequestBytes bounds a request, after gRPC's own decompression.
	MaxRequestBytes int64
	Limits          InputLimits
	// MaxSolves is how many large calls run at once. As many small ones may run beside them.
	MaxSolves int
	// MaxQueue is how many large calls may wait, and how many small ones.
	MaxQueue     int
	MaxQueueWait time.Duration
	// MaxSolveTime caps every request's timeout. By default there is no cap.
	MaxSolveTime time.Duration
	// TransferTimeout is how long a caller has to send its request, and again to take its reply.
	TransferTimeout time.Duration
	// MemoryLimit is for the whole process. By default it is the container's, or else the machine's.
	MemoryLimit int64
	// MaxConnectionAge makes clients connect again, and so find new replicas. Calls in progress go on.
	MaxConnectionAge time.Duration

	// ShutdownDelay is how long new calls are still taken once readiness has failed.
	ShutdownDelay time.Duration
	// ShutdownGrace is how long calls in progress then have to finish.
	ShutdownGrace time.Duration

	// State and Cluster give the expander and the extender what their protocols do not carry.
	// State is read once. Cluster, if set, is watched, and
	// only instance types and DaemonSets are then taken from State.
	State   []Source
	Cluster *ClusterOptions
	// Share lists which of "catalogue", which is State, and "cluster" any caller of the API may name as a part of its request.
	Share []string
	// CacheBytes bounds what is kept of requests' parts. By default it is a quarter of MemoryLimit.
	CacheBytes int64
	// SteeringTTL is how long after a planned node's creation the extender steers pods to it. 0 is not at all.
	SteeringTTL *time.Duration
	// ExtenderFailureInjection makes the filter fail for a pod annotated tidb.pingcap.com/fail-scheduler.
	ExtenderFailureInjection bool

	// Logger gets a line for each request; nil logs nothing.
	Logger *zap.Logger
	// OTLPEndpoint is the URL of a collector that takes traces over gRPC; empty is no tracing.
	OTLPEndpoint string
	// TraceSampleRatio is the share of calls traced, of those whose caller has not decided. Nil is all.
	TraceSampleRatio *float64
	// Pprof serves Go's profiles on the HTTP port.
	Pprof bool

	// OnListen, if set, is told the addresses once both accept connections. http is nil if it is off.
	OnListen func(grpc, http net.Addr)
}

// DefaultConfig returns the values that a Config's zero fields stand for.
func DefaultConfig() Config {
	return Config{
		Listen:           "127.0.0.1:7411",
		HTTPListen:       "127.0.0.1:7412",
		MaxRequestBytes:  256 << 20,
		MaxSolves:        runtime.GOMAXPROCS(0),
		MaxQueue:         64,
		MaxQueueWait:     30 * time.Second,
		TransferTimeout:  30 * time.Second,
		MaxConnectionAge: 5 * time.Minute,
		ShutdownGrace:    25 * time.Second,
		SteeringTTL:      new(10 * time.Minute),
		TraceSampleRatio: new(1.0),
		Logger:           zap.NewNop(),
	}
}

func (c Config) withDefaults() Config {
	d := DefaultConfig()
	c.Listen = cmp.Or(c.Listen, d.Listen)
	c.HTTPListen = cmp.Or(c.HTTPListen, d.HTTPListen)
	c.MaxRequestBytes = cmp.Or(c.MaxRequestBytes, d.MaxRequestBytes)
	c.MaxSolves = cmp.Or(c.MaxSolves, d.MaxSolves)
	c.MaxQueue = cmp.Or(c.MaxQueue, d.MaxQueue)
	c.MaxQueueWait = cmp.Or(c.MaxQueueWait, d.MaxQueueWait)
	c.TransferTimeout = cmp.Or(c.TransferTimeout, d.TransferTimeout)
	c.MaxConnectionAge = cmp.Or(c.MaxConnectionAge, d.MaxConnectionAge)
	c.ShutdownGrace = cmp.Or(c.ShutdownGrace, d.ShutdownGrace)
	c.TraceSampleRatio = cmp.Or(c.TraceSampleRatio, d.TraceSampleRatio)
	c.SteeringTTL = cmp.Or(c.SteeringTTL, d.SteeringTTL)
	c.Logger = cmp.Or(c.Logger, d.Logger)
	return c
}

const leastMemory = 64 << 20

func (c Config) validate() error {
	var faults []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	require((c.TLSCertFile == "") == (c.TLSKeyFile == ""), "--tls-cert and --tls-key must be given together")
	require(c.TLSClientCAFile == "" || c.TLSCertFile != "", "--tls-client-ca needs --tls-cert and --tls-key")
	require(!c.Pprof || c.HTTPListen != listenOff, "--pprof needs the HTTP port, but --http-listen is off")
	for _, area := range slices.Concat(c.TokenExempt, c.ClientCertExempt) {
		require(slices.Contains(auth.Exemptible, auth.Area(area)),
			"%q cannot be exempt from credentials; --token-exempt and --client-cert-exempt take %v", area, auth.Exemptible)
	}
	for _, name := range c.Share {
		require(name == sharedCatalogue || name == sharedCluster, "--share is %q, must be catalogue or cluster", name)
		require(name != sharedCatalogue || len(c.State) > 0, "--share catalogue needs -f or --catalogue")
		require(name != sharedCluster || c.Cluster != nil, "--share cluster needs --kubeconfig, --context or --in-cluster")
	}
	for _, setting := range []struct {
		flag  string
		value int64
	}{
		{"max-request-size", c.MaxRequestBytes},
		{"max-input-size", c.Limits.MaxBytes},
		{"cache-size", c.CacheBytes},
		{"max-objects", int64(c.Limits.MaxObjects)},
		{"max-pods", int64(c.Limits.MaxPods)},
		{"max-solves", int64(c.MaxSolves)},
		{"max-queue", int64(c.MaxQueue)},
		{"max-queue-wait", int64(c.MaxQueueWait)},
		{"max-solve-time", int64(c.MaxSolveTime)},
		{"transfer-timeout", int64(c.TransferTimeout)},
		{"max-connection-age", int64(c.MaxConnectionAge)},
		{"steering-ttl", int64(*c.SteeringTTL)},
		{"shutdown-delay", int64(c.ShutdownDelay)},
		{"shutdown-grace", int64(c.ShutdownGrace)},
	} {
		require(setting.value >= 0, "--%s must not be negative", setting.flag)
	}
	require(c.MaxRequestBytes <= math.MaxInt32, "--max-request-size must be under 2Gi, which is protobuf's limit")
	require(c.MemoryLimit == 0 || c.MemoryLimit >= leastMemory, "--memory-limit is %d bytes, must be at least 64Mi", c.MemoryLimit)
	require(*c.TraceSampleRatio >= 0 && *c.TraceSampleRatio <= 1, "--trace-sample-ratio is %v, must be from 0 to 1", *c.TraceSampleRatio)
	return errors.Join(faults...)
}
