package run_test

import (
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestTeardownGoesInPhasesWithIdentityLast(t *testing.T) {
	f := start(t)
	f.apply(hypershift)
	made := len(f.cloud.List())
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSecurityGroup, Error: "DependencyViolation", Times: 3})
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSubnet, Error: "DependencyViolation", Times: 1})
	storage := f.cloud.List().Named(t, "network-s3").ID
	h.Equal(t, "deletes on the receipt", f.destroy().Summary.Delete, made)

	var phases []cloud.Phase
	for _, call := range f.cloud.Writes(sandbox.OpDelete, "") {
		if call.ID != storage && call.Type != aws.TypeSecurityGroup {
			phases = append(phases, cloud.KindOf(call.Type).Phase)
		}
	}
	h.Equal(t, "phases", slices.Compact(phases), []cloud.Phase{cloud.PhaseEndpoints, cloud.PhaseServices, cloud.PhaseRest, cloud.PhaseIdentity})
	h.Equal(t, "the stack outlived its cluster", f.stack.exported != nil, false)
}

func TestRoleThatCleanupNeedsGoesLast(t *testing.T) {
	f := start(t)
	f.apply(roles)
	f.apply(ownRole)
	f.destroy()
	deletes := f.cloud.Writes(sandbox.OpDelete, "")
	h.Equal(t, "the last delete", deletes[len(deletes)-1].ID, "a-own")
	h.Equal(t, "who deleted", deletes[0].Principal, ownRoleARN)
}

func TestOthersThingsInOurSubnetsStopADeleteUnlessForced(t *testing.T) {
	f := start(t)
	f.apply(linked)
	node := f.cloud.Add(h.Resource{Type: "aws:ec2/instance:Instance", Properties: h.Properties{"subnetId": f.cluster().Outputs.Network.WorkerSubnets[0].ID}})
	h.Contains(t, f.fails(f.delete(plainly), status.ReasonInUse).Error.Message, node.ID)
	h.Equal(t, "deletes", f.cloud.Writes(sandbox.OpDelete, ""), nil)
	h.Equal(t, "the deletion's time", f.cluster().DeletionRequestedAt, nil)
	f.expect(status.Ready, status.True, "")

	forced := f.delete(forcibly)
	f.workUntil("all that can go has gone", func() bool { return len(f.cloud.List()) == 3 })
	h.Equal(t, "the operation that a second delete joins", f.delete(plainly), forced)
	_, err := f.patch("tags: {a: b}")
	refused(t, err, status.ReasonDeleting)
	f.cloud.Remove(node)
	f.succeeds(forced)
	h.Equal(t, "what is left", f.cloud.List().IDs(), nil)
}

func TestWhatIsAlreadyGoneIsDone(t *testing.T) {
	f := start(t)
	f.apply(linked)
	f.cloud.Remove(f.cloud.List().Named(t, "dns-local"))
	f.cloud.Remove(f.cloud.List().Named(t, "link-s-endpoint"))
	// This "not found" is about something else, and must not make berth forget the address.
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeAddress, Error: "InvalidNetworkInterfaceID.NotFound", Times: 1})
	f.destroy()
}

func TestProtectionAndRetain(t *testing.T) {
	f := start(t)
	f.apply(small.with("deletionProtection: true"))
	h.Equal(t, "the operation of a spec that leaves protection out", f.submit(small), "")
	_, err := f.tryDelete(retaining)
	refused(t, err, status.CodeDeletionProtected)
	f.change("deletionProtection: false")

	before := f.cloud.List()
	h.Equal(t, "what the receipt leaves", len(f.succeeds(f.delete(retaining)).Left), len(before))
	h.Equal(t, "the cloud", f.cloud.List(), before)
	h.Equal(t, "the stack is kept", f.stack.exported != nil, true)
	h.Equal(t, "the cluster exists", f.cluster().Exists(), false)
}

func TestAzureGroupThatHoldsOthersThingsIsAnOrphan(t *testing.T) {
	f := start(t)
	f.apply(smallAzure)
	outputs := f.cluster().Outputs
	disk := f.cloud.Add(h.Resource{Type: "azure-native:compute:Disk", Properties: h.Properties{"resourceGroupName": outputs.ResourceGroup}})
	nic := f.addToAzure("azure-native:network:NetworkInterface", h.Properties{
		"ipConfigurations": []any{map[string]any{"subnet": map[string]any{"id": outputs.Network.WorkerSubnets[0].ID}}},
	})
	h.Contains(t, f.fails(f.delete(plainly), status.ReasonInUse).Error.Message, nic.ID)
	f.expect(status.NetworkReady, status.True, "")

	f.cloud.Remove(nic)
	f.ends(f.delete(forcibly), status.Failed)
	h.Equal(t, "orphans", f.orphans(), map[string]string{"network-group": status.ReasonInUse})
	h.Equal(t, "what is left", f.cloud.List().Counts(), map[string]int{azure.TypeGroup: 1, disk.Type: 1})
	f.cloud.Remove(disk)
	f.succeeds(f.retryOrphans())
	h.Equal(t, "what is left at last", f.cloud.List().IDs(), nil)
}

func TestAzureCleanupHonoursRetryAfterAndTimesOut(t *testing.T) {
	f := start(t)
	f.apply(linkedAzure)
	f.cloud.Remove(f.cloud.List().Of(azure.TypeZone).One(t))
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: azure.TypeRecord, Error: "404"})
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: azure.TypeService, Error: "429", RetryAfter: 6 * time.Minute})
	id := f.delete(plainly)
	f.workFor(5 * time.Minute)
	h.Equal(t, "attempts before the wait is over", f.operations[id].Attempt, 1)
	f.clock.Advance(5 * time.Minute)
	h.Equal(t, "attempts in all", f.fails(id, status.ReasonCleanupTimedOut).Attempt, 2)
	h.Equal(t, "the service's code", f.orphans()["link-s-service"], "TooManyRequests")
	h.Equal(t, "identities and endpoints", len(f.cloud.List().Of(azure.TypeIdentity))+len(f.cloud.List().Of(azure.TypeEndpoint)), 0)

	f.cloud.Heal()
	f.succeeds(f.retryOrphans())
	h.Equal(t, "what is left", f.cloud.List().IDs(), nil)
}
