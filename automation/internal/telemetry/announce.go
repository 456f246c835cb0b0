// Package telemetry turns committed changes into log lines and Prometheus metrics.
package telemetry

import (
	"log/slog"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Telemetry is one server's log of changes, and its metrics.
type Telemetry struct {
	log     *slog.Logger
	metrics *metrics
}

// New registers the metrics. Those of the whole fleet are read from db at each scrape.
func New(db *store.Store, log *slog.Logger) *Telemetry {
	m := newMetrics()
	m.registry.MustRegister(fleet{db})
	return &Telemetry{log: log, metrics: m}
}

// Announce logs and counts what a committed change did.
func (t *Telemetry) Announce(record lifecycle.Record) {
	outbox := record.Work().Outbox
	for _, event := range outbox.Events {
		log := t.log.With("cluster", record.Header().Cluster, "operation", event.OperationID)
		switch event.Type {
		case status.EventError:
			log.Error("attempt failed", "error", event.Message)
		case status.EventWarning:
			log.Warn(event.Message)
		case status.EventStarted, status.EventFinished, status.EventInfo:
			log.Info(event.Message)
		default:
		}
	}
	if outbox.CleanupTimedOut {
		t.metrics.cleanupTimeouts.Inc()
	}
	if outbox.Recovering {
		t.metrics.recoveries.Inc()
	}
	if op := outbox.Began; op != nil {
		t.metrics.wait.WithLabelValues(string(op.Kind)).Observe(op.StartedAt.Sub(op.CreatedAt).Seconds())
	}
	for _, op := range outbox.Ended {
		t.metrics.ended(op.Operation)
	}
}
