package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/berth-infra/berth/stacks/spec/status"
)

type metrics struct {
	registry                               *prometheus.Registry
	operations, deliveries                 *prometheus.CounterVec
	looks, surveyCalls                     *prometheus.CounterVec
	duration, wait                         *prometheus.HistogramVec
	cleanupTimeouts, recoveries, adoptions prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWithPrefix("berth_", registry).MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	seconds := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: name, Help: help, Buckets: []float64{0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 3600},
		}, []string{"kind"})
	}
	m := &metrics{
		registry: registry,
		operations: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_operations_total", Help: "Operations that ended on this server, by kind and result.",
		}, []string{"kind", "result"}),
		deliveries: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_webhook_deliveries_total", Help: "This server's tries to post an event to a webhook, by result.",
		}, []string{"result"}),
		looks: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_quiet_checks_total", Help: "Scheduled drift checks that this server began without a provider, by result.",
		}, []string{"result"}),
		surveyCalls: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_quiet_check_calls_total", Help: "The calls to a cloud that those checks made, by service.",
		}, []string{"service"}),
		duration:        seconds("berth_operation_duration_seconds", "From an operation's first attempt to its end."),
		wait:            seconds("berth_queue_wait_seconds", "From an operation's acceptance to its first attempt."),
		cleanupTimeouts: counter("berth_cleanup_timeouts_total", "Deletions that gave up waiting for private connectivity to go."),
		recoveries:      counter("berth_recoveries_total", "Attempts that took over from one whose server died."),
		adoptions:       counter("berth_recovered_resources_total", "Resources that were found in the cloud and adopted after an interrupted create."),
	}
	// A series that began at 1 would hide its first increase from an alert.
	for _, kind := range []status.Kind{status.Up, status.Refresh, status.Repair, status.Preview, status.Destroy} {
		m.duration.WithLabelValues(string(kind))
		m.wait.WithLabelValues(string(kind))
		for _, result := range []status.State{status.Succeeded, status.Failed, status.Cancelled, status.Superseded} {
			m.operations.WithLabelValues(string(kind), string(result))
		}
	}
	m.deliveries.WithLabelValues(string(status.Succeeded))
	m.deliveries.WithLabelValues(string(status.Failed))
	m.looks.WithLabelValues(unchanged)
	m.looks.WithLabelValues(referred)
	return m
}

func (m *metrics) ended(op status.Operation) {
	m.operations.WithLabelValues(string(op.Kind), string(op.State)).Inc()
	if op.StartedAt != nil {
		m.duration.WithLabelValues(string(op.Kind)).Observe(op.FinishedAt.Sub(*op.StartedAt).Seconds())
	}
}

// Metrics are the server's own.
func (t *Telemetry) Metrics() prometheus.Gatherer { return t.metrics.registry }

// CountAdoptions counts resources that recovery found in the cloud after an interrupted create.
func (t *Telemetry) CountAdoptions(count int) { t.metrics.adoptions.Add(float64(count)) }

// CountDelivery counts one try to post an event to a webhook.
func (t *Telemetry) CountDelivery(delivered bool) {
	result := status.Failed
	if delivered {
		result = status.Succeeded
	}
	t.metrics.deliveries.WithLabelValues(string(result)).Inc()
}

// The results of a look.
const (
	unchanged = "unchanged"
	referred  = "referred"
)

// CountLook counts a scheduled drift check that began without a provider. One that is not settled goes on as a refresh.
func (t *Telemetry) CountLook(settled bool) {
	result := referred
	if settled {
		result = unchanged
	}
	t.metrics.looks.WithLabelValues(result).Inc()
}

// CountSurveyCall counts one call that a look made to a cloud's service.
func (t *Telemetry) CountSurveyCall(service string) {
	t.metrics.surveyCalls.WithLabelValues(service).Inc()
}
