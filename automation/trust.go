package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Trust lists whom a cluster's roles and private links let in.
func (s *Service) Trust(ctx context.Context, caller Caller, name string) (status.Trust, error) {
	c, err := s.record(ctx, caller, name)
	if err != nil || c.Applied == nil {
		return explain.Trust(nil, nil), err
	}
	trust := explain.Trust(c.Applied.Resolved, c.Status.Drift)
	trust.InboundRules = c.InboundRules
	trust.CheckedAt = c.CheckedAt()
	return trust, nil
}
