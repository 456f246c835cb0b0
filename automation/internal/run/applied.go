package run

import (
	"context"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// checkApplied fails if something that can be checked only after an up keeps the cluster from working.
func (a *attempt) checkApplied(ctx context.Context, r *spec.Resolved) error {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	return a.inspector.CheckApplied(ctx, a.accounts, r, a.owned().Recorded[cloud.NetworkName.VPC()])
}
