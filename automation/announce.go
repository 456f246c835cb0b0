package automation

import (
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// announce logs and counts what a committed change did.
func (s *Service) announce(c *lifecycle.Cluster) {
	for _, event := range c.Outbox.Events {
		log := s.log.With("cluster", lifecycle.Subject(c.Name), "operation", event.OperationID)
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
	if c.Outbox.CleanupTimedOut {
		s.metrics.cleanupTimeouts.Inc()
	}
	if c.Outbox.Recovering {
		s.metrics.recoveries.Inc()
	}
	if op := c.Outbox.Began; op != nil {
		s.metrics.wait.WithLabelValues(string(op.Kind)).Observe(op.StartedAt.Sub(op.CreatedAt).Seconds())
	}
	for _, op := range c.Outbox.Ended {
		s.metrics.ended(op.Operation)
	}
}
