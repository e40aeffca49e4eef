package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	coltrace "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
)

// A collector keeps the spans that it is sent, as text.
type collector struct {
	coltrace.UnimplementedTraceServiceServer
	spans lockedBuffer
}

func (c *collector) Export(_ context.Context, req *coltrace.ExportTraceServiceRequest) (*coltrace.ExportTraceServiceResponse, error) {
	for _, resource := range req.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				fmt.Fprintf(&c.spans, "%x %s: %v\n", span.GetTraceId(), span.GetName(), span)
			}
		}
	}
	return &coltrace.ExportTraceServiceResponse{}, nil
}

func startCollector(t *testing.T) (*collector, string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c, server := new(collector), grpc.NewServer()
	coltrace.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return c, "http://" + listener.Addr().String()
}

func wantAll(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lack %s:\n%.3000s", what, want, text)
		}
	}
}

func TestASolveShowsInTheLogTheMetricsAndTheCallersTrace(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	collector, endpoint := startCollector(t)
	s := startServer(t, Config{OTLPEndpoint: endpoint})
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", "00-"+traceID+"-0123456789abcdef-01")
	if _, err := s.client(t, clients.Options{}).Solve(ctx, withCatalogue(deployment("web", 4, "1")+deployment("huge", 2, "96"))); err != nil {
		t.Fatal(err)
	}

	_, metrics := s.get(t, "/metrics")
	wantAll(t, "the metrics", metrics,
		`grpc_server_handled_total{grpc_code="OK",grpc_method="Solve",grpc_service="stowage.v1.SolverService",grpc_type="server_stream"} 1`,
		`grpc_server_started_total{grpc_method="Explain",grpc_service="stowage.v1.SolverService",grpc_type="unary"} 0`,
		`stowage_phase_duration_seconds_count{method="Solve",phase="queue"} 1`,
		`stowage_phase_duration_seconds_count{method="Solve",phase="search"} 1`,
		`stowage_pods_total{outcome="on_machine",reason=""} 4`,
		`stowage_pods_total{outcome="unplaced",reason="REASON_INSUFFICIENT_RESOURCES"} 2`,
		`stowage_bound_gap_ratio_count 1`)
	if code, _ := s.get(t, "/debug/pprof/"); code != http.StatusNotFound {
		t.Errorf("without its flag, pprof answers %d", code)
	}
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}

	log := s.logged.String()
	if lines := strings.Count(log, stowagev1.SolverService_Solve_FullMethodName); lines != 1 {
		t.Errorf("the call has %d log lines", lines)
	}
	wantAll(t, "the log's lines", log, `"code":"OK"`, `"pods_placed":4`, `"pods_unplaced":2`, `"search":`, `"trace_id":"`+traceID)
	wantAll(t, "the spans", collector.spans.String(), traceID+" stowage.v1.SolverService/Solve:", traceID+" read:", traceID+" search:")
}

func TestPodContentsAndTokensReachNoLogTraceOrMetric(t *testing.T) {
	const secret = "hunter2"
	collector, endpoint := startCollector(t)
	s := startServer(t, Config{OTLPEndpoint: endpoint, TokenFile: tempFile(t, secret)})
	conn, ctx := s.dial(t), withToken(t.Context(), secret)
	pod := strings.ReplaceAll(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "S", "annotations": {"S": "S"}}, "spec": {"S": "S",
		"nodeSelector": {"S": "S"}, "containers": [{"name": "a", "image": "S", "args": ["S"], "env": [{"name": "S", "value": "S"}]}]}}`, `"S"`, `"`+secret+`"`)
	const solve = stowagev1.SolverService_Solve_FullMethodName

	wantStatus(t, invoke(ctx, conn, solve, withCatalogue(pod)), codes.OK, "")
	wantStatus(t, invoke(ctx, conn, solve, withCatalogue(deployment("web", 1, secret))), codes.InvalidArgument, secret)
	wantStatus(t, invoke(withToken(t.Context(), secret+"x"), conn, solve, withCatalogue(pod)), codes.Unauthenticated, "")
	wantStatus(t, invoke(ctx, conn, panicMethod, textRequest(pod)), codes.Internal, "please report it")
	if code, _ := fetch(t, &http.Transport{}, http.MethodPost, "http://"+s.httpAddr+echoRoute+"?"+secret, secret, "panic "+pod); code != http.StatusInternalServerError {
		t.Errorf("a panic on the HTTP port is answered with %d", code)
	}
	s.awaitCalls(t, 0, 0)

	_, metrics := fetch(t, &http.Transport{}, http.MethodGet, "http://"+s.httpAddr+"/metrics", secret, "")
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}
	wantAll(t, "the metrics", metrics, "stowage_panics_total 2")
	wantAll(t, "the log's lines", s.logged.String(), "harness_test.go", `"faults":1`)
	wantAll(t, "the spans", collector.spans.String(), "test.Test/Panic", echoRoute)
	for what, text := range map[string]string{"log": s.logged.String(), "traces": collector.spans.String(), "metrics": metrics} {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in the %s", what)
		}
	}
}
