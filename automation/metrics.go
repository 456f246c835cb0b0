package automation

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	registry        *prometheus.Registry
	operations      *prometheus.CounterVec
	cleanupTimeouts prometheus.Counter
	adoptions       prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	return &metrics{
		registry: registry,
		operations: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_operations_total", Help: "Operations that ended on this server, by kind and result.",
		}, []string{"kind", "result"}),
		cleanupTimeouts: factory.NewCounter(prometheus.CounterOpts{
			Name: "berth_cleanup_timeouts_total", Help: "Deletions that gave up waiting for private connectivity to go.",
		}),
		adoptions: factory.NewCounter(prometheus.CounterOpts{
			Name: "berth_recovered_resources_total", Help: "Resources that were found in the cloud and adopted after an interrupted create.",
		}),
	}
}

// Metrics are the service's own.
func (s *Service) Metrics() prometheus.Gatherer { return s.metrics.registry }
