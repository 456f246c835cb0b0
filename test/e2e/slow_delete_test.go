package e2e

import (
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAnEndpointMayTakeMinutesToDelete(t *testing.T) {
	e := embed(t, nil)
	e.Apply(small("a", linked))
	// The clock jumps while the delete is in flight. The delay is real, and outlasts the grace of an interrupted run.
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeEndpoint, Delay: 6 * time.Second, Times: 1})
	id := h.Must(e.Propose("a", "{endpointAccess: Public}", true))(t)
	began(e.Berth, id, aws.TypeEndpoint)
	e.clock.Advance(7 * time.Minute)

	op, err := e.Follow(t.Context(), id, func(event status.Event) {
		if event.Type == status.EventError {
			t.Fatalf("the delete was cut short: %s", event.Message)
		}
	})
	h.OK(t, err)
	h.Equal(t, "the operation", op.State, status.Succeeded)
	h.Equal(t, "interface endpoints", e.cloud.List().With("vpcEndpointType", "Interface").IDs(), nil)
}
