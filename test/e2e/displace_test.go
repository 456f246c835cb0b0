package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// named is the sorted list of the losses that a patch is refused for.
func named(b *h.Berth, patch string) (names []string) {
	b.T.Helper()
	_, err := b.Propose("a", patch, false)
	for _, loss := range h.Refused(b.T, err, status.ReasonDestructiveChange).Errors {
		names = append(names, loss.Field)
	}
	return slices.Sorted(slices.Values(names))
}

func TestSubnetTakesAnothersBlockOnceThatIsEmpty(t *testing.T) {
	b, cloud := start(t)
	network := func(name, block string) string {
		return "network: {zones: [us-east-1a], egress: None, workerSubnets: [{name: " + name + ", zone: us-east-1a, cidr: " + block + "}]}"
	}
	cluster := func(network string) string {
		return "name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, " + private + ", privateLink: {services: [{name: s, port: 1, records: [api]}]}, " + network + "}"
	}
	b.Apply(cluster(network("w", "10.0.128.0/24")))
	counts, renamed := cloud.List().Counts(), network("v", "10.0.128.0/24")
	losses := named(b, "{"+renamed+"}")
	h.Equal(t, "the losses", losses, []string{"link-s-endpoint", "network-association-subnet-w", "network-subnet-w", "record-api.a.hypershift.local"})
	planned := preview(b, "a", cluster(renamed))
	h.Equal(t, "the preview's losses", gone(planned), losses)
	h.Contains(t, effects(planned, status.EffectLinkCut), "is cut")

	node := cloud.Add(h.Resource{Type: "aws:ec2/instance:Instance", Properties: h.Properties{"subnetId": cloud.List().Named(t, "network-subnet-w").ID}})
	writes := len(cloud.Writes("", ""))
	refused := b.Fails(h.Must(b.Propose("a", "{paused: true, "+renamed+"}", true))(t), status.ReasonInUse)
	h.Contains(t, refused.Error.Message, node.ID)
	h.Equal(t, "writes while it is in use", len(cloud.Writes("", "")), writes)
	cloud.Remove(node)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSubnet, Error: "Throttling", Times: 1})
	h.Equal(t, "what the up lost", gone(b.Change("a", "{paused: false}")), losses)

	// A subnet that berth deleted has not vanished, wherever the run is cut short.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSubnet, Hang: true, Times: 1})
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeSubnet, Error: "Throttling", Times: 1})
	id := h.Must(b.Propose("a", "{"+network("v", "10.0.128.0/23")+"}", true))(t)
	h.Eventually(t, "the subnet is gone", func() bool { return len(cloud.Writes(sandbox.OpDelete, aws.TypeSubnet)) == 2 })
	b.Restart()
	b.Succeeds(id)
	h.Equal(t, "resources", cloud.List().Counts(), counts)

	successor := cloud.List().With("cidrBlock", "10.0.128.0/23").One(t)
	cloud.Remove(successor)
	b.Fails(h.Must(b.Propose("a", "{tags: {a: b}}", false))(t), status.ReasonResourceMissing)
}

func TestAzureSubnetsSwapBlocksAndSpareTheRest(t *testing.T) {
	b, cloud := start(t)
	network := func(one, two string) string {
		return "network: {egress: None, controlPlaneSubnets: [{name: spared}], workerSubnets: [{name: one, cidr: " + one + "}, {name: two, cidr: " + two + "}]}"
	}
	b.Apply(onAzure("a", private+", "+network("10.0.128.0/24", "10.0.129.0/24")))
	counts, swapped := cloud.List().Counts(), "{"+network("10.0.129.0/24", "10.0.128.0/24")+"}"
	losses := named(b, swapped)
	h.Equal(t, "the losses", losses, []string{"link-private-router-endpoint", "network-subnet-one", "network-subnet-two", "record-_any.apps", "record-api"})
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: azure.TypeSubnet, Delay: time.Second})
	op := b.Force("a", swapped)
	h.Equal(t, "what the up lost, and its attempts", []any{gone(op), op.Attempt}, []any{losses, 1})
	h.Equal(t, "the first subnet's block", values(cloud.List().With("subnetName", "one"), "addressPrefix"), []string{"10.0.129.0/24"})
	h.Equal(t, "resources", cloud.List().Counts(), counts)
}
