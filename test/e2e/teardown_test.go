package e2e

import (
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const linked = "endpointAccess: Private, privateLink: {services: [{name: private-router}]}"

func TestNetworkThatAnotherClusterBorrowsIsInUse(t *testing.T) {
	b, _ := start(t)
	b.Apply(small("a", ""))
	b.Apply("name: b\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], id: " + b.Output("a").Network.ID + "}}")
	h.Contains(t, b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, "cluster b")
	b.Succeeds(b.Remove("b"))
	b.Destroy("a")
}

func TestDeleteInTheMiddleOfACreate(t *testing.T) {
	b, account := start(t)
	account.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeLoadBalancer, Delay: 2 * time.Second})
	up := b.Submit(small("a", linked))
	began(b, up, aws.TypeLoadBalancer)
	destroy := b.Destroy("a")
	h.Equal(t, "what superseded the up", b.Ends(up, status.Superseded).SupersededBy, destroy.ID)
}
