package telemetry

import (
	"context"
	"fmt"
	"net/url"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
)

// Traces sends spans to a collector, or nowhere.
type Traces struct {
	Provider trace.TracerProvider
	Tracer   trace.Tracer
	// Flush sends what is still held, and ends the export.
	Flush func(context.Context) error
}

// NewTraces exports over OTLP/gRPC to endpoint, unless that is empty. Of the calls whose caller has
// not decided, the given share is sampled.
func NewTraces(ctx context.Context, endpoint string, ratio float64, log *zap.Logger) (*Traces, error) {
	const scope = "github.com/stowage-project/stowage/server"
	if endpoint == "" {
		off := noop.NewTracerProvider()
		return &Traces{Provider: off, Tracer: off.Tracer(scope), Flush: func(context.Context) error { return nil }}, nil
	}
	if u, err := url.Parse(endpoint); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return nil, fmt.Errorf("--otlp-endpoint is %q, must be a URL such as http://collector:4317", endpoint)
	}
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	if err != nil {
		return nil, fmt.Errorf("--otlp-endpoint: %w", err)
	}
	identity, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "stowage")), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	// By default the SDK writes its errors to standard error, outside the log's format.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("cannot export traces", zap.Error(err)) }))
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter),
		sdktrace.WithResource(identity),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(ratio))),
	)
	return &Traces{Provider: provider, Tracer: provider.Tracer(scope), Flush: provider.Shutdown}, nil
}
