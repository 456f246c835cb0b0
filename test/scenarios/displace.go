package scenarios

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func subnetGrowsInPlace(t *testing.T, b *h.Berth) {
	network := func(block string) string {
		return "network: {zones: [us-east-1a], egress: None, workerSubnets: [{name: w, zone: us-east-1a, cidr: " + block + "}]}"
	}
	b.Apply("name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, " + network("10.0.128.0/24") + "}")
	b.Steady("a")
	before := b.Cloud.List()
	old := before.Named(t, "network-subnet-w")

	_, err := b.Propose("a", "{"+network("10.0.128.0/23")+"}", false)
	h.Contains(t, h.Refused(t, err, status.ReasonDestructiveChange).Detail, fmt.Sprintf("subnet network-subnet-w (%s) would be replaced", old.ID))
	op := b.Force("a", "{"+network("10.0.128.0/23")+"}")
	h.Equal(t, "the subnet and its association", op.Summary, status.Summary{Replace: 2, Same: len(before) - 2})
	cloud := b.Cloud.List()
	subnet := cloud.Named(t, "network-subnet-w")
	h.Equal(t, "the block", subnet.Properties.Text("cidrBlock"), "10.0.128.0/23")
	h.Equal(t, "resources", cloud.Counts(), before.Counts())
	cloud.Of(aws.TypeRouteAssociation).With("subnetId", subnet.ID).One(t)
	b.Steady("a")
	b.Destroy("a")
}
