package lifecycle

import (
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// partDeleting is the verdict on each part of a cluster once a teardown may delete resources.
var partDeleting = verdict{status.False, status.ReasonDeleting, "the cluster is being deleted"}

// deletionFailure is why the last pass of a deletion in progress did not finish, or nil.
func (s *Stack) deletionFailure() *cloud.Failure {
	if s.DeletionRequestedAt == nil || s.Teardown == nil {
		return nil
	}
	return s.Teardown.Failure
}

// beingTornDown is the verdict on Ready and on Reconciling during a deletion.
func (s *Stack) beingTornDown(truth status.Truth) verdict {
	message := "the cluster is being deleted"
	if failure := s.deletionFailure(); failure != nil {
		message += ", but " + failure.Message
	}
	return verdict{truth, status.ReasonDeleting, message}
}

// stillDeleting is the verdict on Stalled during a deletion that has met a failure.
func stillDeleting(failure *cloud.Failure) verdict {
	return verdict{status.False, status.ReasonNotStalled, "berth goes on trying to delete the cluster, but " + failure.Message}
}

func (s *Stack) deletionBlocked() verdict {
	if failure := s.deletionFailure(); failure != nil {
		return failed(status.True, *failure)
	}
	return verdict{}
}

func (s *Stack) cleanedUp() verdict {
	switch {
	case s.DeletionRequestedAt == nil:
		return verdict{}
	case s.Teardown == nil || s.Teardown.Cleanup == "":
		return verdict{status.Unknown, status.ReasonDeleting, "endpoints and endpoint services have yet to be removed"}
	case s.Teardown.Cleanup == status.ReasonCleanupTimedOut:
		return verdict{status.False, status.ReasonCleanupTimedOut, "some endpoints or endpoint services could not be removed in time"}
	}
	return verdict{status.True, status.ReasonCleanupComplete, "no endpoint or endpoint service is left"}
}
