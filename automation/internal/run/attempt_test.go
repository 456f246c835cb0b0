package run_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestADamagedKubernetesStackStopsAnUpBeforeTheCloudIsTouched(t *testing.T) {
	f := start(t)
	f.objects.damage = &cloud.Failure{Code: status.ReasonStateUnreadable, Message: "the file is cut short"}
	h.Equal(t, "the message", f.fails(f.submit(small), status.ReasonStateUnreadable).Error.Message, "the file is cut short")
	h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
}

func TestAThrottledCreateFinishesWithinItsOperation(t *testing.T) {
	f := start(t)
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Error: "RequestLimitExceeded", Times: 1})
	h.Equal(t, "attempts", f.succeeds(f.submit(small)).Attempt, 2)
	h.Equal(t, "VPCs", len(f.cloud.List().Of(aws.TypeVPC)), 1)
}

func TestDeniedCreateFailsAtOnceAndHealsByItself(t *testing.T) {
	f := start(t)
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeNAT, Error: "UnauthorizedOperation"})
	op := f.fails(f.submit(small), "UnauthorizedOperation")
	h.Equal(t, "attempt and resource", []any{op.Attempt, op.Error.Resource}, []any{1, "network-nat-us-east-1a"})
	first := f.expect(status.NetworkReady, status.False, status.ReasonAccessDenied)
	h.Equal(t, "resources after a failed up", len(f.cluster().Resources()) > 3, true)
	f.workUntil("berth has tried again", func() bool { return len(f.operations) > 2 })
	h.Equal(t, "the condition after more failures", f.expect(status.NetworkReady, status.False, ""), first)

	f.cloud.Heal()
	f.work()
	f.expect(status.Ready, status.True, "")
	for _, later := range f.operations {
		if later.ID != op.ID {
			h.Equal(t, "who asked", later.RequestedBy, "berth")
		}
	}
}

func TestWrongAccountIsCaughtBeforeAnyWrite(t *testing.T) {
	f := start(t)
	f.fails(f.put("aws: {region: us-east-1, account: 012345678901}"), status.ReasonWrongAccount)
	f.expect(status.Stalled, status.True, status.ReasonWrongAccount)
	h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
	f.destroy()
}

func TestStackWithoutARecordIsTakenOverOnlyOnRequest(t *testing.T) {
	f := start(t)
	f.apply(small)
	before := f.cloud.List()
	f.row.stored = nil
	f.writesNothing(func() {
		f.fails(f.submit(small), status.ReasonUnknownStack)
		f.destroy(before...)

		f.fails(f.put(onAWS+", network: {cidr: 10.0.0.0/17, zones: [us-east-1a]}"), status.ReasonUnknownStack)
		f.fails(f.request(lifecycle.Adopt), status.ReasonUnresolvable)
		f.succeeds(f.delete(retaining))

		f.fails(f.submit(small), status.ReasonUnknownStack)
		f.succeeds(f.request(lifecycle.Adopt))
	})
	f.destroy()
}

func TestLostStateIsNeverBuiltAgain(t *testing.T) {
	f := start(t)
	f.apply(small)
	before := f.cloud.List()
	f.stack.exported = nil
	f.fails(f.put(small.spec+", tags: {a: b}"), status.ReasonStateMissing)
	f.fails(f.delete(plainly), status.ReasonStateMissing)
	h.Equal(t, "the cloud", f.cloud.List(), before)
}
