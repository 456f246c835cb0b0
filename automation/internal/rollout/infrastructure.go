package rollout

import (
	"context"
	"log/slog"
	"time"

	"github.com/berth-infra/berth/automation/internal/kube"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// byInfrastructure is who requests the rollouts that an Infrastructure object starts.
const byInfrastructure = "infrastructure"

// Infrastructure makes the fleet's tags those of an Infrastructure object.
type Infrastructure struct {
	Driver Driver
	// Context names the object's cluster in Kubeconfig.
	Kubeconfig, Context string
	Policy              lifecycle.Policy
	Log                 *slog.Logger
}

// Follow watches the object until ctx ends. Whenever the object cannot be read, the tags stay as they were last seen.
func (i Infrastructure) Follow(ctx context.Context) {
	for consecutiveFailures := 1; ; consecutiveFailures++ {
		cluster, err := kube.Connect(i.Kubeconfig, i.Context)
		if err == nil {
			err = cluster.WatchInfrastructure(ctx, func(seen kube.Tags) error {
				consecutiveFailures = 1
				_, err := i.Driver.StartTags(ctx, TagChange{By: byInfrastructure, Edit: func(old spec.PlatformTags) spec.PlatformTags {
					next := spec.FleetTagsBy(seen)
					next.Strategy = old.Strategy
					return next
				}})
				return err
			})
		}
		if ctx.Err() != nil {
			return
		}
		i.Log.Warn("cannot read the Infrastructure object; keeping the last known platform tags", "context", i.Context, "error", err)
		select {
		case <-time.After(min(i.Policy.Backoff(consecutiveFailures, i.Driver.Intake.Moment().Chance()), 30*time.Second)):
		case <-ctx.Done():
			return
		}
	}
}
