// Package telemetry holds the server's metrics and traces.
//
// Every label and attribute comes from a fixed set, never from a request, so that nothing of a pod
// can reach them.
package telemetry

import (
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/server/internal/admission"
)

// The causes of refusal beyond those of admission.
const (
	Unauthenticated admission.Cause = "unauthenticated"
	SlowPeer        admission.Cause = "slow_peer"
)

var secondsBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}

// Metrics are those of one server.
type Metrics struct {
	Registry *prometheus.Registry
	GRPC     *grpcprom.ServerMetrics

	phases, http          *prometheus.HistogramVec
	pods, parts, refusals *prometheus.CounterVec
	gap                   prometheus.Histogram
	cutShort, panics      prometheus.Counter
}

// NewMetrics registers every metric. load and cached are called for each scrape.
func NewMetrics(load func() []admission.LaneLoad, cached func() int64) *Metrics {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	m := &Metrics{
		Registry: registry,
		GRPC:     grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram(grpcprom.WithHistogramBuckets(secondsBuckets))),
		phases: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stowage_phase_duration_seconds", Help: "Time that calls spend in each phase.", Buckets: secondsBuckets,
		}, []string{"method", "phase"}),
		http: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stowage_http_request_duration_seconds", Help: "Time to answer on the HTTP port.", Buckets: secondsBuckets,
		}, []string{"route", "code"}),
		pods: add.NewCounterVec(prometheus.CounterOpts{
			Name: "stowage_pods_total", Help: "Pods in Solve's plans, by outcome and, for the unplaced, by reason.",
		}, []string{"outcome", "reason"}),
		parts: add.NewCounterVec(prometheus.CounterOpts{
			Name: "stowage_parts_total", Help: "Parts of requests, by whether the cache held them or lacked them.",
		}, []string{"outcome"}),
		refusals: add.NewCounterVec(prometheus.CounterOpts{
			Name: "stowage_refusals_total", Help: "Calls turned away or broken off, by cause.",
		}, []string{"cause"}),
		gap: add.NewHistogram(prometheus.HistogramOpts{
			Name: "stowage_bound_gap_ratio", Help: "How far a plan's price is above its lower bound, as a share of the bound.",
			Buckets: []float64{.001, .005, .01, .02, .03, .05, .07, .1, .2, .5, 1},
		}),
		cutShort: add.NewCounter(prometheus.CounterOpts{
			Name: "stowage_plans_cut_short_total", Help: "Plans of Solve whose search a deadline ended.",
		}),
		panics: add.NewCounter(prometheus.CounterOpts{
			Name: "stowage_panics_total", Help: "Calls that failed on a fault in the server.",
		}),
	}
	registry.MustRegister(m.GRPC, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	add.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "stowage_cache_bytes", Help: "An estimate of the memory that cached parts take.",
	}, func() float64 { return float64(cached()) })
	m.Parts(0, 0)
	for i, lane := range load() {
		labels := prometheus.Labels{"lane": lane.Lane}
		add.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "stowage_queue_depth", Help: "Admitted calls that are waiting or on the wire.", ConstLabels: labels,
		}, func() float64 { return float64(load()[i].Waiting) })
		add.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "stowage_solves_running", Help: "Calls being worked on.", ConstLabels: labels,
		}, func() float64 { return float64(load()[i].Running) })
	}
	// A series that appears only with its first event hides that event from rate().
	for _, cause := range []admission.Cause{
		admission.QueueFull, admission.QueueTimeout, admission.Memory, admission.TooLarge, Unauthenticated, SlowPeer,
	} {
		m.refusals.WithLabelValues(string(cause))
	}
	return m
}

// Planned counts a plan of Solve.
func (m *Metrics) Planned(plan *stowagev1.Plan) {
	summary := plan.GetSummary()
	m.pods.WithLabelValues("nominated", "").Add(float64(summary.GetPodsNominated()))
	m.pods.WithLabelValues("on_machine", "").Add(float64(summary.GetPodsOnMachines()))
	unplaced := map[stowagev1.Reason]int{}
	for _, e := range plan.GetErrors() {
		unplaced[e.GetReason()]++
	}
	for reason, pods := range unplaced {
		m.pods.WithLabelValues("unplaced", reason.String()).Add(float64(pods))
	}
	if bound := summary.GetLowerBoundPerHour(); bound > 0 {
		m.gap.Observe(max(0, (summary.GetPricePerHour()-summary.GetHeadroomPricePerHour())/bound-1))
	}
	if summary.GetCutShort() {
		m.cutShort.Inc()
	}
}

// Parts counts those of one request.
func (m *Metrics) Parts(held, lacked int) {
	m.parts.WithLabelValues("held").Add(float64(held))
	m.parts.WithLabelValues("lacked").Add(float64(lacked))
}

// Refused counts a call that was turned away.
func (m *Metrics) Refused(cause admission.Cause) { m.refusals.WithLabelValues(string(cause)).Inc() }

// Panicked counts a recovered panic.
func (m *Metrics) Panicked() { m.panics.Inc() }

// AnsweredHTTP times a request on the HTTP port.
func (m *Metrics) AnsweredHTTP(route, code string, took time.Duration) {
	m.http.WithLabelValues(route, code).Observe(took.Seconds())
}

// Abstentions registers the expander's counter, and returns the function that counts one of the causes.
func (m *Metrics) Abstentions(causes []string) func(cause string) {
	counter := promauto.With(m.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "stowage_expander_abstentions_total", Help: "Choices that the expander left to the next one, by cause.",
	}, []string{"cause"})
	for _, cause := range causes {
		counter.WithLabelValues(cause)
	}
	return func(cause string) { counter.WithLabelValues(cause).Inc() }
}
