package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

func largeRequest() *stowagev1.SolveRequest { return textRequest(strings.Repeat("#", 3<<20)) }

func retryHint(err error) time.Duration {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration()
		}
	}
	return 0
}

func TestAFullQueueRefusesWithAHintAndStarvesNothingElse(t *testing.T) {
	s := startServer(t, Config{MaxSolves: 1, MaxQueue: 1})
	conn := s.dial(t)
	hold := func(req proto.Message) <-chan error {
		return inBackground(func() error { return invoke(t.Context(), conn, holdMethod, req) })
	}
	first := hold(largeRequest())
	<-s.entered
	second := hold(largeRequest())
	s.awaitCalls(t, 1, 1)

	var trailer metadata.MD
	err := conn.Invoke(t.Context(), holdMethod, largeRequest(), &emptypb.Empty{}, grpc.Trailer(&trailer))
	wantStatus(t, err, codes.ResourceExhausted, "its large lane holds 2 calls")
	if retryHint(err) <= 0 || len(trailer.Get("grpc-retry-pushback-ms")) != 1 {
		t.Errorf("the refusal has the hint %v and the trailer %v, want both", retryHint(err), trailer)
	}

	small := hold(&stowagev1.SolveRequest{})
	<-s.entered
	if _, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}); err != nil {
		t.Errorf("health: %v", err)
	}
	if code, _ := fetch(t, &http.Transport{}, http.MethodPost, "http://"+s.httpAddr+echoRoute, "", "{}"); code != http.StatusOK {
		t.Errorf("the extender's lane answers %d", code)
	}
	_, metrics := s.get(t, "/metrics")
	for _, want := range []string{
		`stowage_queue_depth{lane="large"} 1`, `stowage_solves_running{lane="small"} 1`, `stowage_refusals_total{cause="queue_full"} 1`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}

	for range 3 {
		s.release <- struct{}{}
	}
	for _, result := range []<-chan error{first, second, small} {
		if err := <-result; err != nil {
			t.Error(err)
		}
	}
	s.awaitCalls(t, 0, 0)
}

func TestALongWaitIsRefusedWithAHint(t *testing.T) {
	s := startServer(t, Config{MaxSolves: 1, MaxQueueWait: 50 * time.Millisecond})
	conn := s.dial(t)
	inBackground(func() error { return invoke(t.Context(), conn, holdMethod, &stowagev1.SolveRequest{}) })
	<-s.entered

	err := invoke(t.Context(), conn, holdMethod, &stowagev1.SolveRequest{})
	wantStatus(t, err, codes.ResourceExhausted, "did not come in time")
	if retryHint(err) <= 0 {
		t.Error("the refusal has no hint")
	}
}

func TestAVanishedCallerFreesItsPlace(t *testing.T) {
	s := startServer(t, Config{MaxSolves: 1})
	conn := s.dial(t)
	for range 2 {
		inBackground(func() error { return invoke(t.Context(), conn, holdMethod, &stowagev1.SolveRequest{}) })
	}
	s.awaitCalls(t, 1, 1)
	conn.Close()
	s.awaitCalls(t, 0, 0)
}

func TestASlowReaderHoldsNoSlotAndIsDropped(t *testing.T) {
	s := startServer(t, Config{MaxSolves: 1, TransferTimeout: time.Second})
	stream, err := s.dial(t).NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true}, floodMethod)
	if err != nil {
		t.Fatal(err)
	}
	if err := stream.SendMsg(&stowagev1.SolveRequest{}); err != nil {
		t.Fatal(err)
	}
	if err := stream.RecvMsg(&stowagev1.Warning{}); err != nil {
		t.Fatal(err)
	}
	if running, _ := s.calls(); running != 0 {
		t.Error("a call that is sending its reply still has its slot")
	}
	s.awaitCalls(t, 0, 0)
	eventually(t, "the log line", func() bool { return strings.Contains(s.logged.String(), `"refused":"slow_peer"`) })
}

// announce begins a gRPC call that claims a size, sends nothing more, and returns its status message.
func announce(t *testing.T, s *testServer, size uint32) string {
	t.Helper()
	stalled, writer := io.Pipe()
	defer writer.Close()
	header := binary.BigEndian.AppendUint32([]byte{0}, size)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+s.grpcAddr+holdMethod,
		struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(header), stalled), stalled})
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/grpc")
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Grpc-Message")
}

func TestASlowSenderIsDropped(t *testing.T) {
	s := startServer(t, Config{TransferTimeout: 50 * time.Millisecond})
	if message := announce(t, s, 1000); !strings.Contains(message, "--transfer-timeout") {
		t.Errorf("a request that stalls ends with %q", message)
	}
	silent, err := s.dial(t).NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, holdMethod)
	if err != nil {
		t.Fatal(err)
	}
	wantStatus(t, silent.RecvMsg(&emptypb.Empty{}), codes.DeadlineExceeded, "--transfer-timeout")
	s.awaitCalls(t, 0, 0)
}

func TestSizeIsJudgedBeforeTheRequestIsSent(t *testing.T) {
	s := startServer(t, Config{MemoryLimit: 512 << 20})
	for size, want := range map[uint32]string{256<<20 + 1: "--max-request-size of 256Mi", 200 << 20: "give the server more memory"} {
		if message := announce(t, s, size); !strings.Contains(message, want) {
			t.Errorf("a request of %d bytes ends with %q, want %q in it", size, message, want)
		}
	}
}

func TestWhatCanNeverFitIsRefusedWithoutAHint(t *testing.T) {
	s := startServer(t, Config{MaxRequestBytes: 2 << 20, MemoryLimit: 256 << 20})
	conn := s.dial(t)
	emptyObjects := bytes.Repeat([]byte{0x22, 0}, 1<<20)
	for name, c := range map[string]struct {
		req     proto.Message
		options []grpc.CallOption
		want    string
	}{
		"too many bytes":               {req: largeRequest(), want: "--max-request-size of 2Mi"},
		"too many bytes once unzipped": {req: largeRequest(), options: []grpc.CallOption{grpc.UseCompressor("gzip")}, want: "--max-request-size of 2Mi"},
		"few bytes that decode large":  {req: rawMessage(emptyObjects), want: "decoding the request takes"},
	} {
		t.Run(name, func(t *testing.T) {
			err := invoke(t.Context(), conn, holdMethod, c.req, c.options...)
			wantStatus(t, err, codes.ResourceExhausted, c.want)
			if retryHint(err) != 0 {
				t.Error("the refusal has a hint")
			}
		})
	}
	if code, _ := fetch(t, &http.Transport{}, http.MethodPost, "http://"+s.httpAddr+echoRoute, "", strings.Repeat("x", 2<<20+1)); code != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized HTTP request is answered with %d", code)
	}
	s.awaitCalls(t, 0, 0)
}

func TestAGzippedRequestIsRead(t *testing.T) {
	s := startServer(t, Config{})
	s.release <- struct{}{}
	if err := invoke(t.Context(), s.dial(t), holdMethod, largeRequest(), grpc.UseCompressor("gzip")); err != nil {
		t.Error(err)
	}
}

func TestAMalformedRequestIsInvalid(t *testing.T) {
	s := startServer(t, Config{})
	conn := s.dial(t)
	newer := &stowagev1.SolveRequest{Pods: []*stowagev1.Object{{}, {Copies: []*stowagev1.Copy{{Name: "a"}}}}}
	newer.Pods[1].Copies[0].ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1))
	for want, req := range map[string]proto.Message{
		"pods[1].copies[0]: has a field numbered 99": newer,
		"is not a protobuf stowage.v1.SolveRequest":  rawMessage([]byte{0x22, 9, 0}),
		"has a string that is not UTF-8":             rawMessage([]byte{0x22, 3, 0x1a, 1, 0xff}),
	} {
		wantStatus(t, invoke(t.Context(), conn, stowagev1.SolverService_Solve_FullMethodName, req), codes.InvalidArgument, want)
	}
	err := invoke(t.Context(), conn, stowagev1.SolverService_Explain_FullMethodName, &stowagev1.ExplainRequest{Input: newer})
	wantStatus(t, err, codes.InvalidArgument, "input.pods[1].copies[0]")
}

func TestShutdownFailsReadinessAndFinishesCalls(t *testing.T) {
	s := startServer(t, Config{MaxSolves: 1})
	conn := s.dial(t)
	watch, err := grpc_health_v1.NewHealthClient(conn).Watch(context.WithoutCancel(t.Context()), &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := watch.Recv(); err != nil {
		t.Fatal(err)
	}
	hold := func() error { return invoke(t.Context(), conn, holdMethod, &stowagev1.SolveRequest{}) }
	running, queued := inBackground(hold), inBackground(hold)
	s.awaitCalls(t, 1, 1)
	if code, _ := s.get(t, "/readyz"); code != http.StatusOK {
		t.Errorf("/readyz is %d before the shutdown", code)
	}

	stopped := inBackground(s.stop)
	eventually(t, "readiness to fail", func() bool {
		code, _ := s.get(t, "/readyz")
		return code == http.StatusServiceUnavailable
	})
	if code, _ := s.get(t, "/healthz"); code != http.StatusOK {
		t.Errorf("/healthz is %d during the shutdown", code)
	}
	s.release <- struct{}{}
	s.release <- struct{}{}
	for _, result := range []<-chan error{running, queued, stopped} {
		if err := <-result; err != nil {
			t.Error(err)
		}
	}
	if strings.Contains(s.logged.String(), "grace period is over") {
		t.Error("the health watch held the shutdown up")
	}
}

func TestCallsPastTheGracePeriodEndAsUnavailable(t *testing.T) {
	s := startServer(t, Config{ShutdownGrace: 50 * time.Millisecond})
	conn := s.dial(t)
	result := inBackground(func() error { return invoke(t.Context(), conn, holdMethod, &stowagev1.SolveRequest{}) })
	<-s.entered
	if err := s.stop(); err != nil {
		t.Error(err)
	}
	wantStatus(t, <-result, codes.Unavailable, "")
}
