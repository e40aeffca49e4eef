package telemetry

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap/zapcore"
)

// Phases times the stages of one call, for its trace, the metrics and its log line.
type Phases struct {
	ctx     context.Context
	tracer  trace.Tracer
	metrics *Metrics
	method  string

	totals  []phaseTotal
	current int // in totals
	since   time.Time
	span    trace.Span // nil between phases
}

type phaseTotal struct {
	name string
	took time.Duration
}

// NewPhases makes each phase a child of ctx's span.
func NewPhases(ctx context.Context, tracer trace.Tracer, metrics *Metrics, method string) *Phases {
	return &Phases{ctx: ctx, tracer: tracer, metrics: metrics, method: method}
}

// Begin ends the phase before it. A phase may come more than once.
func (p *Phases) Begin(name string) {
	if p.span != nil && p.totals[p.current].name == name {
		return
	}
	p.pause()
	p.current = slices.IndexFunc(p.totals, func(t phaseTotal) bool { return t.name == name })
	if p.current < 0 {
		p.current = len(p.totals)
		p.totals = append(p.totals, phaseTotal{name: name})
	}
	p.since = time.Now()
	_, p.span = p.tracer.Start(p.ctx, name)
}

func (p *Phases) pause() {
	if p.span != nil {
		p.totals[p.current].took += time.Since(p.since)
		p.span.End()
		p.span = nil
	}
}

// End ends the last phase and records them all. It reports whether there were any.
func (p *Phases) End() bool {
	p.pause()
	for _, t := range p.totals {
		p.metrics.phases.WithLabelValues(p.method, t.name).Observe(t.took.Seconds())
	}
	return len(p.totals) > 0
}

// MarshalLogObject writes the time of each phase.
func (p *Phases) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, t := range p.totals {
		enc.AddDuration(t.name, t.took.Round(time.Microsecond))
	}
	return nil
}
