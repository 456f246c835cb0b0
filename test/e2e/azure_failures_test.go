package e2e

import (
	"testing"
	"time"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAzureGroupThatHoldsOthersThingsIsAnOrphan(t *testing.T) {
	e := embed(t, nil)
	e.Apply(onAzure("a", ""))
	outputs := e.Output("a")
	disk := e.cloud.Add(h.Resource{Type: "azure-native:compute:Disk", Properties: h.Properties{"resourceGroupName": outputs.ResourceGroup}})
	nic := others(e.Berth, "azure-native:network:NetworkInterface", ownSubscription, "ipConfigurations: [{subnet: {id: %s}}]", outputs.Network.WorkerSubnets[0].ID)
	h.Contains(t, e.Fails(e.Remove("a"), status.ReasonInUse).Error.Message, nic.ID)
	e.Expect("a", status.NetworkReady, status.True, "")

	e.cloud.Remove(nic)
	e.Await(h.Must(e.Delete(t.Context(), "a", client.DeleteOptions{Force: true}))(t).ID)
	h.Equal(t, "orphans", e.orphans(), map[string]string{"network-group": status.ReasonInUse})
	h.Equal(t, "what is left", e.cloud.List().Counts(), map[string]int{azure.TypeGroup: 1, disk.Type: 1})
	e.cloud.Remove(disk)
	e.Do(e.RetryOrphans(t.Context(), "a", nil))
	h.Equal(t, "what is left at last", e.cloud.List().IDs(), nil)
}

func TestAzureCleanupHonoursRetryAfterAndTimesOut(t *testing.T) {
	e := embed(t, nil)
	e.Apply(onAzure("a", private+", identity: {roles: [{name: r, serviceAccounts: [a/b]}]}"))
	e.cloud.Remove(e.cloud.List().Of(azure.TypeZone).One(t))
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: azure.TypeRecord, Error: "404"})
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: azure.TypeService, Error: "429", RetryAfter: 6 * time.Minute})
	id := e.Remove("a")
	e.idleAfter(id, 1)
	e.clock.Advance(5 * time.Minute)
	h.Equal(t, "attempts before the wait is over", h.Must(e.Operation(t.Context(), id, 3*time.Second))(t).Attempt, 1)
	e.clock.Advance(5 * time.Minute)
	e.Fails(id, status.ReasonCleanupTimedOut)
	h.Equal(t, "the service's code", e.orphans()["link-private-router-service"], "TooManyRequests")
	h.Equal(t, "identities and endpoints", len(e.cloud.List().Of(azure.TypeIdentity))+len(e.cloud.List().Of(azure.TypeEndpoint)), 0)

	e.cloud.Heal()
	e.Do(e.RetryOrphans(t.Context(), "a", nil))
	h.Equal(t, "what is left", e.cloud.List().IDs(), nil)
}

func TestAzureCreateThatACancelAbortsIsAdopted(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: azure.TypeSubnet, Delay: time.Hour, Times: 1})
	id := b.Submit(onAzure("a", ""))
	began(b, id, azure.TypeSubnet)
	h.Eventually(t, "the call has reached the cloud", func() bool { return len(h.Must(cloud.Faults(t.Context()))(t)) == 0 })
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	b.Tidy()
	b.Mend("a")
	h.Equal(t, "creates of a subnet", len(cloud.Writes(sandbox.OpCreate, azure.TypeSubnet)), 1)
	b.Destroy("a")
}

func TestAzureNamesakeIsNeitherOverwrittenNorDeleted(t *testing.T) {
	b, cloud := start(t)
	others(b, azure.TypeGroup, ownSubscription, "")
	others(b, azure.TypeZone, ownSubscription, "privateZoneName: a.example.com, location: global")
	theirs := cloud.List()
	id := b.Submit("name: a\nspec: {azure: {location: East US, subscription: " + ownSubscription + ", resourceGroup: theirs}, dns: {baseDomain: example.com}}")
	h.Contains(t, b.Fails(id, status.ReasonAlreadyExists).Error.Message, theirs[1].ID)
	b.Change("a", "{dns: {privateZoneId: "+theirs[1].ID+"}, azure: {tenant: "+otherSubscription+", clientId: "+otherSubscription+"}}")
	h.Equal(t, "who linked the borrowed zone", cloud.Writes(sandbox.OpCreate, azure.TypeZoneLink)[0].Principal, otherSubscription)
	b.Destroy("a", theirs...)
}

func TestAzureVanishedSubnetWaitsForRepairAndDeniedReadIsUnknown(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", "driftPolicy: Repair"))
	cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: azure.TypeNAT, Error: "AuthorizationFailed"})
	b.Fails(h.Must(b.Refresh(t.Context(), "a"))(t).ID, "AuthorizationFailed")
	b.Expect("a", status.Drifted, status.Unknown, status.ReasonAccessDenied)
	cloud.Heal()
	cloud.Remove(cloud.List().Of(azure.TypeSubnet).One(t))
	b.Drift("a")
	b.Expect("a", status.Stalled, status.True, status.ReasonResourceMissing)
	b.Mend("a")
	b.Expect("a", status.Ready, status.True, "")
}
