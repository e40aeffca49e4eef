package clients

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	_ "google.golang.org/grpc/health" // lets the balancer pass over a replica that is shutting down
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

const serviceConfig = `{
	"loadBalancingConfig": [{"round_robin": {}}],
	"healthCheckConfig": {"serviceName": "stowage.v1.SolverService"}
}`

func dial(address string, opts Options) (*grpc.ClientConn, error) {
	dialOptions := []grpc.DialOption{
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDisableServiceConfig(), // no look-up of one in DNS
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		// A replica whose machine vanishes closes no connection; only a ping finds that out.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstBackoff, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
	}

	target, local := address, strings.HasPrefix(address, "unix:")
	if !local && !strings.Contains(address, "://") {
		replicas, err := parseReplicas(address)
		if err != nil {
			return nil, err
		}
		local = allLoopback(replicas)
		target = "dns:///" + replicas[0].Addr
		if len(replicas) > 1 {
			list := manual.NewBuilderWithScheme("replicas")
			list.InitialState(resolver.State{Addresses: replicas})
			dialOptions = append(dialOptions, grpc.WithResolvers(list))
			target = "replicas:///" + replicas[0].Addr
		}
	}

	credentials, err := credentialOptions(opts, local)
	if err != nil {
		return nil, err
	}
	dialOptions = append(dialOptions, credentials...)
	return grpc.NewClient(target, append(dialOptions, opts.DialOptions...)...)
}

func parseReplicas(list string) ([]resolver.Address, error) {
	var replicas []resolver.Address
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSpace(address)
		host, port, err := net.SplitHostPort(address)
		if err != nil || port == "" {
			return nil, fmt.Errorf("the server's address is %q, must be host:port", address)
		}
		if host == "" {
			address = net.JoinHostPort("localhost", port)
		}
		replicas = append(replicas, resolver.Address{Addr: address, ServerName: address})
	}
	return replicas, nil
}

func allLoopback(replicas []resolver.Address) bool {
	for _, replica := range replicas {
		host, _, _ := net.SplitHostPort(replica.Addr)
		if ip, _ := netip.ParseAddr(host); host != "localhost" && !ip.IsLoopback() {
			return false
		}
	}
	return true
}
