package clients

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

type planStream = grpc.ServerStreamingServer[stowagev1.Plan]

// A replica answers Solve as a test tells it to.
type replica struct {
	stowagev1.UnimplementedSolverServiceServer
	server  *grpc.Server
	address string
	answer  func(*replica, planStream) error
	calls   atomic.Int32
}

func (r *replica) Solve(_ *stowagev1.SolveRequest, stream planStream) error {
	r.calls.Add(1)
	return r.answer(r, stream)
}

func startReplica(t *testing.T, answer func(*replica, planStream) error) *replica {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &replica{server: grpc.NewServer(), address: listener.Addr().String(), answer: answer}
	stowagev1.RegisterSolverServiceServer(r.server, r)
	serving := health.NewServer()
	serving.SetServingStatus(stowagev1.SolverService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(r.server, serving)
	go func() { _ = r.server.Serve(listener) }()
	t.Cleanup(r.server.Stop)
	return r
}

func connect(t *testing.T, address string, opts Options) *Client {
	t.Helper()
	client, err := New(address, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

var (
	firstHalf  = &stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "a"}}}
	secondHalf = &stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "b"}}, Summary: &stowagev1.Summary{}}
	wholePlan  = &stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "a"}, {Name: "b"}}, Summary: &stowagev1.Summary{}}
)

func sending(fragments ...*stowagev1.Plan) func(*replica, planStream) error {
	return func(_ *replica, stream planStream) error {
		for _, fragment := range fragments {
			if err := stream.Send(fragment); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestAStreamThatDoesNotEndWithItsSummaryIsNoPlan(t *testing.T) {
	for _, fragments := range [][]*stowagev1.Plan{nil, {firstHalf}, {secondHalf, firstHalf}} {
		client := connect(t, startReplica(t, sending(fragments...)).address, Options{})
		if plan, err := client.Solve(t.Context(), &stowagev1.SolveRequest{}); plan != nil || status.Code(err) != codes.DataLoss {
			t.Errorf("%v gives %v and %v", fragments, plan, err)
		}
	}
}

func TestCallsAreBalancedAndOutliveAReplicaKilledInMidStream(t *testing.T) {
	received := make(chan struct{}, 1)
	healthy := startReplica(t, sending(firstHalf, secondHalf))
	doomed := startReplica(t, func(r *replica, stream planStream) error {
		if err := stream.Send(&stowagev1.Plan{Machines: []*stowagev1.Machine{{Name: "doomed"}}}); err != nil {
			return err
		}
		<-received
		go r.server.Stop()
		<-stream.Context().Done()
		return nil
	})
	notice := func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, opts...)
		return noticingStream{stream, received}, err
	}
	client := connect(t, healthy.address+", "+doomed.address, Options{DialOptions: []grpc.DialOption{grpc.WithStreamInterceptor(notice)}})

	for deadline := time.Now().Add(time.Minute); doomed.calls.Load() == 0; {
		plan, err := client.Solve(t.Context(), &stowagev1.SolveRequest{})
		if err != nil || !proto.Equal(plan, wholePlan) {
			t.Fatalf("got %v and %v", plan, err)
		}
		if time.Now().After(deadline) {
			t.Fatal("the second replica is never called")
		}
	}
}

// noticingStream tells when the doomed replica's fragment has arrived.
type noticingStream struct {
	grpc.ClientStream
	received chan<- struct{}
}

func (s noticingStream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if plan, ok := m.(*stowagev1.Plan); ok && err == nil && plan.GetMachines()[0].GetName() == "doomed" {
		s.received <- struct{}{}
	}
	return err
}

func TestWhatIsTriedAgainAndWhen(t *testing.T) {
	hinted, err := status.New(codes.ResourceExhausted, "busy").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(10 * time.Second)})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		err               error
		timeout           time.Duration
		attempts          int
		leastTotalWaiting time.Duration
	}{
		"unavailable":            {status.Error(codes.Unavailable, ""), time.Hour, 4, 350 * time.Millisecond},
		"busy":                   {hinted.Err(), time.Hour, 4, 30 * time.Second},
		"busy past the deadline": {hinted.Err(), 9 * time.Second, 1, 0},
		"too large":              {status.Error(codes.ResourceExhausted, ""), time.Hour, 1, 0},
		"invalid":                {status.Error(codes.InvalidArgument, ""), time.Hour, 1, 0},
		"unauthenticated":        {status.Error(codes.Unauthenticated, ""), time.Hour, 1, 0},
		"a fault in the server":  {status.Error(codes.Internal, ""), time.Hour, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			began, attempts := time.Now(), 0
			_, err := retry(ctx, 4, func(context.Context) (*stowagev1.Plan, error) {
				attempts++
				return nil, c.err
			})
			waited := time.Since(began)
			if status.Code(err) != status.Code(c.err) || attempts != c.attempts || waited < c.leastTotalWaiting || waited > c.leastTotalWaiting*3/2 {
				t.Errorf("%s: %d attempts in %v, ending with %v", name, attempts, waited, err)
			}
		})
	}
}

// New does not connect, so the hosts here are never looked up.
func TestBadOptionsFailAtOnce(t *testing.T) {
	for want, c := range map[string]struct {
		address string
		opts    Options
	}{
		"must be host:port":      {"localhost", Options{}},
		"in plain text":          {"localhost:1,stowage.invalid:1", Options{Token: "t"}},
		"not both":               {"localhost:1", Options{Token: "t", TokenFile: "f"}},
		"reading the token file": {"localhost:1", Options{TokenFile: "absent"}},
		"reading the CA file":    {"localhost:1", Options{TLS: &TLSOptions{CAFile: "absent"}}},
		"must be given together": {"localhost:1", Options{TLS: &TLSOptions{KeyFile: "key"}}},
	} {
		if _, err := New(c.address, c.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
