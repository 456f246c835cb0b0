package lifecycle

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Health sums the cluster up for the list of the fleet. Its message names no other cluster.
func (c *Cluster) Health() status.ClusterHealth {
	s := cloud.Defaulted(c.Name, c.Spec)
	home := s.Accesses()[spec.ForCluster]
	gravest := c.Status.Conditions.Gravest()
	health := status.ClusterHealth{
		Name: c.Name, Labels: c.Labels, Cloud: s.Cloud.Traits().Title, Region: home.Region, Account: home.Account,
		Health: gravest.Health(), Title: healthTitle(gravest), Paused: c.Spec.Paused, Since: gravest.LastTransitionTime,
	}
	if health.Health != status.HealthReady {
		health.Cause = &status.Cause{Condition: gravest.Type, Reason: gravest.Reason, Code: c.codeBehind(gravest), Message: c.Status.Explain(gravest)}
	}
	return health
}

func healthTitle(gravest status.Condition) string {
	switch {
	case gravest.Type == status.DeletionBlocked:
		return "Deletion blocked"
	case gravest.Reason == status.ReasonDeleting:
		return "Deleting"
	case gravest.Reason == status.ReasonDriftDetected && gravest.Health() == status.HealthAttention:
		return "Drifted"
	}
	return gravest.Health().Title()
}

// codeBehind is the code of the failure that a condition reports, or "" if the condition's reason says as much.
func (c *Cluster) codeBehind(condition status.Condition) string {
	failures := slices.Clone(c.Failures)
	for _, f := range []*cloud.Failure{c.deletionFailure(), c.Drift.Failure, c.FleetTags.Failure} {
		if f != nil {
			failures = append(failures, *f)
		}
	}
	for _, f := range failures {
		if f.Code != condition.Reason && f.Message != "" && strings.Contains(condition.Message, f.Message) {
			return f.Code
		}
	}
	return ""
}
