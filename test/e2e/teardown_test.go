package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const linked = "endpointAccess: Private, privateLink: {services: [{name: private-router}]}"

func TestTeardownGoesInPhasesWithIdentityLast(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", "endpointAccess: Private, privateLink: {managedBy: Berth}, identity: {issuerUrl: 'https://oidc.example.com/a', preset: hypershift}"))
	made := len(account.List())
	account.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSecurityGroup, Error: "DependencyViolation", Times: 3})
	account.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSubnet, Error: "DependencyViolation", Times: 1})
	storage := account.List().Named(t, "network-s3").ID
	h.Equal(t, "deletes on the receipt", b.Destroy("a").Summary.Delete, made)

	var phases []cloud.Phase
	for _, call := range account.Writes(sandbox.OpDelete, "") {
		if call.ID != storage && call.Type != aws.TypeSecurityGroup {
			phases = append(phases, cloud.KindOf(call.Type).Phase)
		}
	}
	h.Equal(t, "phases", slices.Compact(phases), []cloud.Phase{cloud.PhaseEndpoints, cloud.PhaseServices, cloud.PhaseRest, cloud.PhaseIdentity})
	if _, err := os.Stat(b.StatePath("a")); err == nil {
		t.Fatal("the stack outlived its cluster")
	}
}

func TestRoleThatCleanupNeedsGoesLast(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", "identity: {roles: [{name: own, services: [ec2.amazonaws.com]}, {name: z, services: [ec2.amazonaws.com]}]}"))
	b.Change("a", "{aws: {roleArn: 'arn:aws:iam::123456789012:role/a-own'}}")
	b.Destroy("a")
	deletes := account.Writes(sandbox.OpDelete, "")
	h.Equal(t, "the last delete", deletes[len(deletes)-1].ID, "a-own")
	h.Equal(t, "who deleted", deletes[0].Principal, "arn:aws:iam::123456789012:role/a-own")
}

func TestOthersThingsInOurSubnetsStopADeleteUnlessForced(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", linked))
	node := account.Add(h.Resource{Type: "aws:ec2/instance:Instance", Properties: h.Properties{"subnetId": b.Output("a").Network.WorkerSubnets[0].ID}})
	h.Contains(t, b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, node.ID)
	h.Equal(t, "deletes", account.Writes(sandbox.OpDelete, ""), nil)
	h.Equal(t, "the deletion's time", b.Cluster("a").DeletionRequestedAt, nil)
	b.Expect("a", status.Ready, status.True, "")

	forced := h.Must(b.Delete(t.Context(), "a", client.DeleteOptions{Force: true}))(t)
	h.Eventually(t, "all that can go has gone", func() bool { return len(account.List()) == 3 })
	h.Equal(t, "the operation that a second delete joins", b.Remove("a"), forced.ID)
	_, err := b.Propose("a", "{tags: {a: b}}", false)
	h.Refused(t, err, status.ReasonDeleting)
	account.Remove(node)
	b.Succeeds(forced.ID)
	h.Equal(t, "what is left", account.List().IDs(), nil)
}

func TestNetworkThatAnotherClusterBorrowsIsInUse(t *testing.T) {
	b, _ := start(t)
	b.Apply(small("a", ""))
	b.Apply("name: b\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], id: " + b.Output("a").Network.ID + "}}")
	h.Contains(t, b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, "cluster b")
	b.Succeeds(b.Remove("b"))
	b.Destroy("a")
}

func TestWhatIsAlreadyGoneIsDone(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", linked))
	account.Remove(account.List().Named(t, "dns-local"))
	account.Remove(account.List().Named(t, "link-private-router-endpoint"))
	// This "not found" is about something else, and must not make berth forget the address.
	account.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeAddress, Error: "InvalidNetworkInterfaceID.NotFound", Times: 1})
	b.Destroy("a")
}

func TestProtectionAndRetain(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", "deletionProtection: true"))
	h.Equal(t, "the operation of a spec that leaves protection out", b.Submit(small("a", "")), "")
	_, err := b.Delete(t.Context(), "a", client.DeleteOptions{Retain: true})
	h.Refused(t, err, status.CodeDeletionProtected)
	b.Change("a", "{deletionProtection: false}")

	before := account.List()
	h.Equal(t, "what the receipt leaves", len(b.Do(b.Delete(t.Context(), "a", client.DeleteOptions{Retain: true})).Left), len(before))
	h.Equal(t, "the cloud", account.List(), before)
	h.Must(os.Stat(b.StatePath("a")))(t)
	_, _, err = b.Get(t.Context(), "a")
	h.Refused(t, err, status.CodeNotFound)
}

func TestDeleteInTheMiddleOfACreate(t *testing.T) {
	b, account := start(t)
	account.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeLoadBalancer, Delay: 2 * time.Second})
	up := b.Submit(small("a", linked))
	began(b, up, aws.TypeLoadBalancer)
	destroy := b.Destroy("a")
	h.Equal(t, "what superseded the up", b.Ends(up, status.Superseded).SupersededBy, destroy.ID)
}
