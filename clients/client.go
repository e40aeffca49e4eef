// Package clients is the Go client of a stowage server.
//
// [NewRequest] builds a compact request from k8s.io/api values, and a [View] keeps later ones small. A [Client] balances calls over
// replicas, tries again where that can help, and returns an answer whole or not at all. Its errors
// carry a gRPC status.
package clients

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Options say how to reach a server. The zero value is plain text with no credentials.
type Options struct {
	// TLS, if set, turns TLS on.
	TLS *TLSOptions
	// Token is a bearer token. TokenFile holds one instead, and is read for each call so that it can rotate.
	Token, TokenFile string
	// AllowPlaintextToken lets a token travel without TLS to a host that is not this one.
	AllowPlaintextToken bool
	// MaxAttempts is how often a call is tried; 0 means 6.
	MaxAttempts int
	// DialOptions are applied after the client's own.
	DialOptions []grpc.DialOption
}

// TLSOptions name PEM files. They are read for each new connection, so that they can rotate.
type TLSOptions struct {
	// CAFile holds the authorities to trust; empty means the system's.
	CAFile string
	// CertFile and KeyFile are the client's certificate, for mutual TLS.
	CertFile, KeyFile string
	// ServerName is the name that the server's certificate must have; empty means the host dialled.
	ServerName string
}

// A Client calls the replicas of one stowage service. It is safe for concurrent use.
type Client struct {
	conn        *grpc.ClientConn
	solver      stowagev1.SolverServiceClient
	whatIf      stowagev1.WhatIfServiceClient
	maxAttempts int
	lacked      *lackedParts
}

// New returns a client, which connects when it is first used. The address is "host:port", where
// each address of the host is a replica; several of those, separated by commas; or a gRPC target
// with a scheme.
func New(address string, opts Options) (*Client, error) {
	if opts.MaxAttempts < 0 {
		return nil, fmt.Errorf("MaxAttempts is %d, must be at least 0", opts.MaxAttempts)
	}
	if opts.MaxAttempts == 0 {
		opts.MaxAttempts = defaultAttempts
	}
	conn, err := dial(address, opts)
	if err != nil {
		return nil, err
	}
	return &Client{
		conn: conn, solver: stowagev1.NewSolverServiceClient(conn), whatIf: stowagev1.NewWhatIfServiceClient(conn), maxAttempts: opts.MaxAttempts,
		lacked: new(lackedParts),
	}, nil
}

// Close ends the client's connections and any calls on them.
func (c *Client) Close() error { return c.conn.Close() }

// Solve places the request's pending pods. If ctx has a deadline, the server answers shortly before
// it with the best plan so far.
func (c *Client) Solve(ctx context.Context, req *stowagev1.SolveRequest) (*stowagev1.Plan, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.SolveRequest, opts ...grpc.CallOption) (*stowagev1.Plan, error) {
		stream, err := c.solver.Solve(ctx, req, opts...)
		if err != nil {
			return nil, err
		}
		return merge(new(stowagev1.Plan), stream.Recv, func(p *stowagev1.Plan) bool { return p.Summary != nil })
	})
}

// Consolidate finds the nodes to remove or replace.
func (c *Client) Consolidate(ctx context.Context, req *stowagev1.ConsolidateRequest) (*stowagev1.Consolidation, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.ConsolidateRequest, opts ...grpc.CallOption) (*stowagev1.Consolidation, error) {
		stream, err := c.solver.Consolidate(ctx, req, opts...)
		if err != nil {
			return nil, err
		}
		return merge(new(stowagev1.Consolidation), stream.Recv, func(c *stowagev1.Consolidation) bool { return c.GetPlan().GetSummary() != nil })
	})
}

// Capacity counts how many more replicas of a workload fit.
func (c *Client) Capacity(ctx context.Context, req *stowagev1.CapacityRequest) (*stowagev1.CapacityReport, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.CapacityRequest, opts ...grpc.CallOption) (*stowagev1.CapacityReport, error) {
		return c.solver.Capacity(ctx, req, opts...)
	})
}

// Explain gives the verdict of each provisioner and each group of like nodes on one pod.
func (c *Client) Explain(ctx context.Context, req *stowagev1.ExplainRequest) (*stowagev1.Explanation, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.ExplainRequest, opts ...grpc.CallOption) (*stowagev1.Explanation, error) {
		return c.solver.Explain(ctx, req, opts...)
	})
}

// Diff says what a change does to the cost and to pods' places, and plays its rollouts.
func (c *Client) Diff(ctx context.Context, req *stowagev1.DiffRequest) (*stowagev1.DiffReport, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.DiffRequest, opts ...grpc.CallOption) (*stowagev1.DiffReport, error) {
		stream, err := c.whatIf.Diff(ctx, req, opts...)
		if err != nil {
			return nil, err
		}
		return merge(new(stowagev1.DiffReport), stream.Recv, func(r *stowagev1.DiffReport) bool { return r.DeltaPerHour != nil })
	})
}

// Advise says which few node groups would run all pods cheapest.
func (c *Client) Advise(ctx context.Context, req *stowagev1.AdviseRequest) (*stowagev1.Advice, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.AdviseRequest, opts ...grpc.CallOption) (*stowagev1.Advice, error) {
		return c.whatIf.Advise(ctx, req, opts...)
	})
}

// Survive tries the failure of each zone, of all spot capacity and of each node.
func (c *Client) Survive(ctx context.Context, req *stowagev1.SurviveRequest) (*stowagev1.SurvivalReport, error) {
	return call(ctx, c, req, func(ctx context.Context, req *stowagev1.SurviveRequest, opts ...grpc.CallOption) (*stowagev1.SurvivalReport, error) {
		stream, err := c.whatIf.Survive(ctx, req, opts...)
		if err != nil {
			return nil, err
		}
		return merge(new(stowagev1.SurvivalReport), stream.Recv, func(r *stowagev1.SurvivalReport) bool { return r.PodsUnplaced != nil })
	})
}

// merge adds a stream's fragments to whole, and fails unless the last of them, and no other, sums it up.
func merge[M proto.Message](whole M, receive func() (M, error), summedUp func(M) bool) (M, error) {
	var none M
	for {
		fragment, err := receive()
		complete := summedUp(whole)
		switch {
		case err == nil && complete:
			return none, status.Error(codes.DataLoss, "the reply goes on after its summary, so there is no plan")
		case err == nil:
			proto.Merge(whole, fragment)
		case !errors.Is(err, io.EOF):
			return none, err
		case !complete:
			return none, status.Error(codes.DataLoss, "the reply ended without its summary, so there is no plan")
		default:
			return whole, nil
		}
	}
}
