package control

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Every label's value comes from a fixed set, never from the cluster.
type metrics struct {
	registry *prometheus.Registry

	// Every replica's.
	canPlan, price, plannedPrice, unpriced, pending, unplaced, plannedSteps, leading prometheus.Gauge
	errors                                                                           prometheus.Counter

	// The leader's.
	held, shunned         prometheus.Gauge
	holds                 prometheus.Histogram
	pods, launches, steps *prometheus.CounterVec
	moved, capped         prometheus.Counter
}

func newMetrics() *metrics {
	const prefix = "stowage_control_"
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return add.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
	}
	byOutcome := func(name, help string, outcomes ...string) *prometheus.CounterVec {
		counters := add.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{"outcome"})
		for _, outcome := range outcomes {
			counters.WithLabelValues(outcome)
		}
		return counters
	}
	return &metrics{
		registry:     registry,
		canPlan:      gauge("can_plan", "1 if this replica's last attempt to plan worked."),
		price:        gauge("price_per_hour", "What the cluster's nodes cost."),
		plannedPrice: gauge("planned_price_per_hour", "What they would cost with the pending pods placed and every step carried out."),
		unpriced:     gauge("unpriced_nodes", "Nodes that the catalogue has no price for."),
		pending:      gauge("pending_pods", "Pods that need a place."),
		unplaced:     gauge("unplaced_pods", "Pods that the plan has no place for."),
		plannedSteps: gauge("planned_steps", "Steps that the controller would take if all were handed over."),
		leading:      gauge("leading", "1 on the replica that acts."),
		errors:       counter("errors_total", "Rounds and reports that failed."),
		held:         gauge("held_pods", "Pods behind the scheduling gate."),
		shunned:      gauge("shunned_offerings", "Offerings that are not launched for now, since a launch failed."),
		holds: add.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "hold_seconds", Help: "Time from a pod's creation, which is stated in whole seconds, until it is sent to its node.",
			Buckets: []float64{1, 2, 5, 10, 20, 40, 60, 90, 120, 300, 600},
		}),
		pods: byOutcome("pods_total", "Held pods, by where they landed or why they were left to Karpenter.",
			"as_planned", "elsewhere", notHandedOver, noPlace, overCap, heldTooLong, seatsFailed, claimRefused),
		launches: byOutcome("launches_total", "NodeClaims that were created, were refused, became ready or failed.", "created", "refused", "ready", "failed"),
		steps:    byOutcome("steps_total", "Steps of consolidation.", "drained", "abandoned"),
		moved:    counter("moved_pods_total", "Pods on the nodes that steps drained."),
		capped:   counter("capped_total", "Plans and steps that a cap on launches or spending held back."),
	}
}

// set leaves the last figures standing while there is no plan.
func (m *metrics) set(r *Report) {
	if r.Error != "" {
		m.canPlan.Set(0)
		return
	}
	m.canPlan.Set(1)
	m.price.Set(r.PricePerHour)
	m.plannedPrice.Set(r.PlannedPricePerHour)
	m.unpriced.Set(float64(r.UnpricedNodes))
	m.pending.Set(float64(r.PendingPods))
	m.unplaced.Set(float64(r.UnplacedPods))
	m.plannedSteps.Set(float64(len(r.Steps)))
}
