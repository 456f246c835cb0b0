package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/plaincli"
)

// Pulumi runs the plain CLI on a cluster's stack. That goes past berth's guards and shows the state's secrets, so
// it is for admins. If the CLI fails, the error is an *exec.ExitError.
func (s *Service) Pulumi(ctx context.Context, caller Caller, invocation plaincli.Invocation) error {
	ctx, err := caller.authorize(ctx, Admins)
	if err != nil {
		return err
	}
	invocation, err = invocation.Checked()
	if err != nil {
		return err
	}
	c, err := s.record(ctx, caller, invocation.Cluster)
	if err != nil {
		return err
	}
	passthrough := plaincli.Passthrough{
		Store:           s.store,
		Engine:          s.engine,
		Lease:           s.config.Lease,
		KeepTagPrefixes: s.workers.Replicas.KeepTagPrefixes,
		Moment:          s.moment,
		Log:             s.config.Log,
	}
	return passthrough.Run(ctx, caller.Name, c, invocation)
}
