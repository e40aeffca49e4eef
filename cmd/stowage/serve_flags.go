package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/internal/quantity"
	"github.com/stowage-project/stowage/server"
)

type serveFlags struct {
	config    server.Config
	log       logFlags
	paths     []string
	cluster   clusterFlags
	catalogue catalogueFlag
}

func (s *serveFlags) register(cmd *cobra.Command) {
	s.config = server.DefaultConfig()
	c, f := &s.config, cmd.Flags()
	f.SortFlags = false

	f.StringVar(&c.Listen, "listen", c.Listen, "`address` for gRPC")
	f.StringVar(&c.HTTPListen, "http-listen", c.HTTPListen, "`address` for probes, metrics and the extender, or off")

	f.StringVar(&c.TLSCertFile, "tls-cert", "", "PEM `file` of the server's certificate")
	f.StringVar(&c.TLSKeyFile, "tls-key", "", "PEM `file` of its key")
	f.StringVar(&c.TLSClientCAFile, "tls-client-ca", "", "require a client certificate from an authority in this PEM `file`")
	f.StringVar(&c.TokenFile, "token-file", "", "require one of the bearer tokens in this `file`")
	f.StringSliceVar(&c.TokenExempt, "token-exempt", nil, "`parts` that need no token: expander, extender, metrics")
	f.StringSliceVar(&c.ClientCertExempt, "client-cert-exempt", nil, "`parts` that need no client certificate: expander, extender, metrics")
	f.BoolVar(&c.AllowPlaintext, "allow-plaintext", false, "serve without TLS beyond the loopback interface")

	f.Var((*byteSize)(&c.MaxRequestBytes), "max-request-size", "largest request")
	f.Var((*byteSize)(&c.Limits.MaxBytes), "max-input-size", "most text in a request once it is unpacked (default: as for solve)")
	f.IntVar(&c.Limits.MaxObjects, "max-objects", 0, "most objects in a request (default: as for solve)")
	f.IntVar(&c.Limits.MaxPods, "max-pods", 0, "most pods in a request, with copies and replicas (default: as for solve)")
	f.IntVar(&c.MaxSolves, "max-solves", c.MaxSolves, "large calls that run at once, one to a CPU; as many small ones run beside them")
	f.IntVar(&c.MaxQueue, "max-queue", c.MaxQueue, "large calls that may wait, and as many small ones")
	f.DurationVar(&c.MaxQueueWait, "max-queue-wait", c.MaxQueueWait, "refuse a call that has waited this long")
	f.DurationVar(&c.MaxSolveTime, "max-solve-time", 0, "cut every search short after this long (default: never)")
	f.DurationVar(&c.TransferTimeout, "transfer-timeout", c.TransferTimeout,
		"time for a caller to send its request, and again to take its reply")
	f.Var((*byteSize)(&c.MemoryLimit), "memory-limit", "memory to stay within (default: the container's, or the machine's)")
	f.Var((*byteSize)(&c.CacheBytes), "cache-size", "memory for the parts that requests share (default: a quarter of the limit)")
	f.DurationVar(&c.MaxConnectionAge, "max-connection-age", c.MaxConnectionAge,
		"have clients connect again after this long, to find new replicas")

	f.StringArrayVarP(&s.paths, "filename", "f", nil, "give the expander and the extender the manifests at `PATH` (repeatable)")
	s.catalogue.register(cmd)
	s.cluster.register(cmd)
	s.cluster.registerInCluster(cmd)
	f.StringSliceVar(&c.Share, "share", nil, "`parts` that any caller of the API may name and so read: catalogue, cluster")
	f.DurationVar(c.SteeringTTL, "steering-ttl", *c.SteeringTTL, "steer pods to a planned node for this long after its creation; 0 is never")
	f.BoolVar(&c.ExtenderFailureInjection, "extender-failure-injection", false,
		"for tests: fail the filter for pods annotated tidb.pingcap.com/fail-scheduler")

	f.DurationVar(&c.ShutdownDelay, "shutdown-delay", 0, "on SIGTERM, go on taking calls for this long after readiness fails")
	f.DurationVar(&c.ShutdownGrace, "shutdown-grace", c.ShutdownGrace, "time that calls then have to finish")

	s.log.register(cmd)
	f.StringVar(&c.OTLPEndpoint, "otlp-endpoint", "", "send traces over OTLP/gRPC to this `URL`")
	f.Float64Var(c.TraceSampleRatio, "trace-sample-ratio", *c.TraceSampleRatio, "share of calls to trace, unless the caller has decided")
	f.BoolVar(&c.Pprof, "pprof", false, "serve profiles under /debug/pprof/ on the HTTP port")
}

func (s *serveFlags) serverConfig(cmd *cobra.Command) (server.Config, error) {
	// A Config would take 0 for the default, which is not what someone who types it means.
	for _, name := range []string{
		"max-request-size", "max-solves", "max-queue", "max-queue-wait", "transfer-timeout", "max-connection-age", "shutdown-grace",
	} {
		if value := cmd.Flags().Lookup(name).Value.String(); value == "0" || value == "0s" {
			return server.Config{}, fmt.Errorf("--%s must be above 0", name)
		}
	}
	if cmd.Flags().Changed("cache-size") && s.config.CacheBytes == 0 {
		s.config.CacheBytes = 1 // which holds nothing
	}
	config := s.config
	if s.cluster.given() {
		config.Cluster = &s.cluster.ClusterOptions
	}
	var err error
	if config.State, err = s.catalogue.with(cmd, s.paths); err != nil {
		return server.Config{}, err
	}
	config.Logger, err = s.log.logger(cmd)
	return config, err
}

// setFlagsFromEnvironment gives each flag that is not on the command line the value of its variable.
func setFlagsFromEnvironment(flags *pflag.FlagSet) error {
	var faults []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "STOWAGE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && flag.Name != "help" {
			if err := flags.Set(flag.Name, value); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", variable, err))
			}
		}
	})
	return errors.Join(faults...)
}

// A byteSize is a flag written as Kubernetes writes memory.
type byteSize int64

func (b *byteSize) Set(text string) error {
	size, err := quantity.Parse(text)
	if err != nil || size.Sign() < 0 || strings.HasSuffix(text, "m") {
		return errors.New("must be a size such as 256Mi or 1G")
	}
	*b = byteSize(size.Value())
	return nil
}

func (b *byteSize) String() string {
	return resource.NewQuantity(int64(*b), resource.BinarySI).String()
}

func (*byteSize) Type() string { return "size" }
