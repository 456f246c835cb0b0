package automation

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/berth-infra/berth/automation/internal/kube"
	"github.com/berth-infra/berth/stacks/spec"
)

// byInfrastructure is who requests the rollouts that an Infrastructure object starts.
const byInfrastructure = "infrastructure"

// followInfrastructure makes the platform tags those of the Infrastructure object, until ctx ends.
// Whenever it cannot be read, the tags stay as they were last seen.
func (s *Service) followInfrastructure(ctx context.Context) {
	for setbacks := 1; ; setbacks++ {
		cluster, err := kube.Connect(s.config.Kubeconfig, s.config.InfrastructureContext)
		if err == nil {
			err = cluster.WatchInfrastructure(ctx, func(seen kube.Tags) error {
				setbacks = 1
				_, err := s.changePlatformTags(ctx, byInfrastructure, false, func(old spec.PlatformTags) spec.PlatformTags {
					return spec.PlatformTags{AWS: seen.AWS, Azure: seen.Azure, Strategy: old.Strategy}
				})
				return err
			})
		}
		if ctx.Err() != nil {
			return
		}
		s.log.Warn("cannot read the Infrastructure object; keeping the last known platform tags", "context", s.config.InfrastructureContext, "error", err)
		select {
		case <-time.After(min(s.policy.Backoff(setbacks, rand.Float64()), 30*time.Second)): //nolint:gosec // It is only jitter.
		case <-ctx.Done():
			return
		}
	}
}
