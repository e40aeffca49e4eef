//go:build e2e

package clients_test

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

type planStream = grpc.ServerStreamingServer[stowagev1.Plan]

// A faultySolver sends one fragment and then fails its first calls as told, in ways that the real
// server cannot be made to on demand.
type faultySolver struct {
	stowagev1.UnimplementedSolverServiceServer
	fail     func(planStream) error
	failures int32
	calls    atomic.Int32
}

func (s *faultySolver) Solve(_ *stowagev1.SolveRequest, stream planStream) error {
	if err := stream.Send(&stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "first"}}}); err != nil {
		return err
	}
	if s.calls.Add(1) <= s.failures {
		return s.fail(stream)
	}
	return stream.Send(&stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "second"}}, Summary: &stowagev1.Summary{}})
}

func TestFaults(t *testing.T) {
	with := func(code codes.Code) func(planStream) error {
		return func(planStream) error { return status.Error(code, "as the test asks") }
	}
	busy := func(stream planStream) error {
		stream.SetTrailer(metadata.Pairs("grpc-retry-pushback-ms", "10"))
		s, _ := status.New(codes.ResourceExhausted, "busy").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(10 * time.Millisecond)})
		return s.Err()
	}
	silent := func(stream planStream) error {
		<-stream.Context().Done()
		return status.Error(codes.DeadlineExceeded, "too late")
	}
	whole := &stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "first"}, {Name: "second"}}, Summary: &stowagev1.Summary{}}

	for name, c := range map[string]struct {
		fail      func(planStream) error
		failures  int32
		timeoutMs int
		want      codes.Code
		wantCalls int32
	}{
		"no summary":           {with(codes.OK), 1, 60_000, codes.DataLoss, 1},
		"unavailable twice":    {with(codes.Unavailable), 2, 60_000, codes.OK, 3},
		"unavailable for good": {with(codes.Unavailable), 100, 60_000, codes.Unavailable, 6},
		"busy":                 {busy, 2, 60_000, codes.OK, 3},
		"too large":            {with(codes.ResourceExhausted), 1, 60_000, codes.ResourceExhausted, 1},
		"internal":             {with(codes.Internal), 1, 60_000, codes.Internal, 1},
		"silent":               {silent, 100, 2000, codes.DeadlineExceeded, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachLanguage(t, func(t *testing.T, call caller) {
				solver, server := &faultySolver{fail: c.fail, failures: c.failures}, grpc.NewServer()
				stowagev1.RegisterSolverServiceServer(server, solver)
				listener, err := net.Listen("tcp", "127.0.0.1:0")
				check(t, err)
				go func() { _ = server.Serve(listener) }()
				defer server.Stop()

				j := solveJob(t, "testdata/bad.yaml", listener.Addr().String())
				j.TimeoutMs = c.timeoutMs
				outcomes := call(t, j)
				if o, calls := outcomes[0], solver.calls.Load(); o.code != c.want || calls != c.wantCalls {
					t.Errorf("got %v %q after %d calls, want %v after %d", o.code, o.message, calls, c.want, c.wantCalls)
				}
				if c.want == codes.OK {
					expectAll(t, outcomes, whole)
				}
			})
		})
	}
}
