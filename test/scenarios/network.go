package scenarios

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func network(t *testing.T, b *h.Berth) {
	b.Apply(h.Example(t, "aws-minimal"))
	cloud := b.Cloud.List()
	h.Equal(t, "resources", cloud.Counts(), map[string]int{
		aws.TypeVPC: 1, aws.TypeSubnet: 6, aws.TypeGateway: 1, aws.TypeAddress: 3, aws.TypeNAT: 3, aws.TypeEndpoint: 1,
		aws.TypeRouteTable: 4, aws.TypeRoute: 4, aws.TypeRouteAssociation: 6,
	})
	outputs := b.Output("minimal").Network
	h.Equal(t, "the VPC", cloud.Of(aws.TypeVPC).One(t).ID, outputs.ID)
	h.Equal(t, "worker subnets", outputs.WorkerSubnets, outputs.ControlPlaneSubnets)
	for _, subnet := range outputs.WorkerSubnets {
		table := cloud.Of(aws.TypeRouteAssociation).With("subnetId", subnet.ID).One(t).Properties.Text("routeTableId")
		nat := cloud.Of(aws.TypeRoute).With("routeTableId", table).One(t).Properties.Text("natGatewayId")
		h.Equal(t, "the way out of "+subnet.Zone, nat, cloud.Named(t, "network-nat-"+subnet.Zone).ID)
	}
	b.Steady("minimal")

	subnet := cloud.Named(t, "network-private-us-east-1a")
	b.Cloud.Set(subnet, "tags.karpenter.sh/discovery", "minimal")
	h.Equal(t, "drift after another's tag", b.SettledDrift("minimal"), nil)
	op := b.Change("minimal", "{tags: {team: a}, network: {zones: [us-east-1d, us-east-1c, us-east-1b, us-east-1a]}}")
	h.Equal(t, "replaced and deleted", op.Summary.Replace+op.Summary.Delete, 0)
	h.Equal(t, "the first subnets", b.Output("minimal").Network.WorkerSubnets[:3], outputs.WorkerSubnets)
	everyTag(t, b, "team", "a")
	b.Steady("minimal")

	b.Force("minimal", "{tags: null, network: {egress: Single}}")
	everyTag(t, b, "team", "")
	cloud = b.Cloud.List()
	h.Equal(t, "routes through the one gateway", len(cloud.With("natGatewayId", cloud.Of(aws.TypeNAT).One(t).ID)), 4)
	h.Equal(t, "the other's tag", cloud.Named(t, "network-private-us-east-1a").Properties.Tags()["karpenter.sh/discovery"], "minimal")
	b.Steady("minimal")

	b.Cloud.Remove(subnet)
	b.Fails(h.Must(b.Propose("minimal", "{tags: {team: b}}", false))(t), status.ReasonResourceMissing)
	b.Expect("minimal", status.Ready, status.False, status.ReasonResourceMissing)
	b.Mend("minimal")
	again := b.Cloud.List().Named(t, "network-private-us-east-1a")
	h.Equal(t, "the new subnet's block", again.Properties.Text("cidrBlock"), subnet.Properties.Text("cidrBlock"))
	b.Steady("minimal")
	b.Destroy("minimal")
}

// everyTag demands that all of the cloud's resources of a kind that takes tags have a value. "" is absent.
func everyTag(t *testing.T, b *h.Berth, key, want string) {
	t.Helper()
	for _, r := range b.Cloud.List() {
		if have := r.Properties.Tags(); cloud.KindOf(r.Type).TagLimit > 0 && (have[key] != want || have[tags.KeyUID] == "") {
			t.Fatalf("%s %s has the tags %v, want %s=%q and berth's own", r.Type, r.ID, have, key, want)
		}
	}
}

// AddNetwork makes a VPC of someone else's with a subnet in each zone. The VPC is first in the result.
func AddNetwork(b *h.Berth, account, prefix string, sharedWith []string, zones ...string) h.Resources {
	vpc := b.Cloud.Add(h.Resource{Type: aws.TypeVPC, Account: account, Properties: h.Properties{"cidrBlock": prefix + ".0.0/16"}})
	list := h.Resources{vpc}
	for i, zone := range zones {
		list = append(list, b.Cloud.Add(h.Resource{Type: aws.TypeSubnet, Account: account, SharedWith: sharedWith, Properties: h.Properties{
			"vpcId": vpc.ID, "availabilityZone": "us-east-1" + zone, "cidrBlock": fmt.Sprintf("%s.%d.0/24", prefix, i),
			"tags": map[string]any{"Name": fmt.Sprintf("theirs-%d", i)},
		}}))
	}
	return list
}

// Borrowing is a cluster that borrows the first two subnets of a network, and makes one of its own.
func Borrowing(name string, network h.Resources) string {
	return fmt.Sprintf(`
name: %[1]s
spec:
  aws: {region: us-east-1, account: "123456789012"}
  network:
    id: %[2]s
    controlPlaneSubnets: [{id: %[3]s}, {name: theirs-1}]
    workerSubnets: [{name: %[1]s-own, zone: us-east-1a}]
  tags: {team: %[1]s}`, name, network[0].ID, network[1].ID)
}

func borrowedNetwork(t *testing.T, b *h.Berth) {
	theirs := AddNetwork(b, "123456789012", "10.8", nil, "a", "b")
	namesakes := AddNetwork(b, "123456789012", "10.9", nil, "a", "b")
	tagsOf := func(i int) map[string]string {
		return b.Cloud.List().Where(func(r h.Resource) bool { return r.ID == theirs[i].ID }).One(t).Properties.Tags()
	}
	b.Apply(Borrowing("one", theirs))
	b.Apply(Borrowing("two", theirs))
	b.Steady("one")
	b.Steady("two")
	h.Equal(t, "a borrowed subnet's tags", tagsOf(2), map[string]string{
		"Name": "theirs-1", "kubernetes.io/cluster/one": "shared", "kubernetes.io/cluster/two": "shared",
	})
	h.Equal(t, "the borrowed VPC's tags", tagsOf(0), nil)
	h.Equal(t, "blocks", []string{b.Output("one").Network.WorkerSubnets[0].CIDR, b.Output("two").Network.WorkerSubnets[0].CIDR},
		[]string{"10.8.16.0/20", "10.8.32.0/20"})

	receipt := b.Succeeds(b.Remove("one"))
	h.Equal(t, "what the receipt leaves", len(receipt.Left), 3)
	h.Equal(t, "the tags once one is gone", tagsOf(2), map[string]string{"Name": "theirs-1", "kubernetes.io/cluster/two": "shared"})

	b.Cloud.Remove(theirs[1])
	b.Destroy("two", slices.Concat(namesakes, h.Resources{theirs[0], theirs[2]})...)
	h.Equal(t, "the tags once both are gone", tagsOf(2), map[string]string{"Name": "theirs-1"})
}
