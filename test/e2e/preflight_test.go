package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

func addMachine(b *h.Berth, subnetID string) h.Resource {
	return b.Cloud.Add(h.Resource{Type: "aws:ec2/instance:Instance", Properties: h.Properties{"subnetId": subnetID}})
}

// firstDrift refreshes the cluster, and demands that something has drifted.
func firstDrift(b *h.Berth) status.Drift {
	b.T.Helper()
	drift := b.Drift("a")
	if len(drift) == 0 {
		b.T.Fatal("the refresh found no drift")
	}
	return drift[0]
}

func TestAnOccupiedSubnetIsNotTouchedAndGoingBackWorks(t *testing.T) {
	b, cloud := start(t)
	network := func(zones, block string) string {
		return "{paused: true, network: {zones: [" + zones + "], workerSubnets: [{name: w, zone: us-east-1a, cidr: " + block + "}]}}"
	}
	const both, first, second = "us-east-1a, us-east-1b", "10.0.128.0/24", "10.0.129.0/24"
	b.Apply("name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, " + network(both, first)[1:])
	before := cloud.List()
	subnet := before.Named(t, "network-subnet-w").ID
	machines := []h.Resource{addMachine(b, before.Named(t, "network-private-us-east-1b").ID), addMachine(b, subnet)}
	writesNothing(b, "changes that cannot finish", func() {
		for i, patch := range []string{network("us-east-1a", first), network(both, second)} {
			h.Contains(t, b.Fails(h.Must(b.Propose("a", patch, true))(t), status.ReasonInUse).Error.Message, machines[i].ID)
		}
		planned := b.Fails(h.Must(b.Preview(t.Context(), "a", nil))(t).ID, status.ReasonInUse)
		h.Contains(t, effects(planned, status.EffectSubnetRemoved), subnet)
		h.Equal(t, "the operation of a new policy", h.Must(b.Propose("a", "{driftPolicy: Repair}", false))(t), "")
		// The consent was to a replacement.
		h.Contains(t, fmt.Sprint(named(b, "{network: {workerSubnets: null}}")), "network-subnet-w")
	})
	for _, machine := range machines {
		cloud.Remove(machine)
	}

	cloud.DenyWrites(h.Delete, aws.TypeSubnet)
	b.Fails(h.Must(b.Propose("a", network(both, second), true))(t), "UnauthorizedOperation")
	cloud.Heal()
	machine := addMachine(b, subnet)
	b.Force("a", network(both, first))
	h.Equal(t, "subnets", cloud.List().Of(aws.TypeSubnet).IDs(), before.Of(aws.TypeSubnet).IDs())

	cloud.Remove(machine)
	cloud.HangCreate(aws.TypeSubnet)
	h.Must(b.Propose("a", network(both, second), true))(t)
	h.Eventually(t, "the new subnet exists", func() bool { return cloud.Hung() == 1 })
	back := h.Must(b.Propose("a", network(both, first), true))(t)
	b.Restart()
	b.Succeeds(back)
	h.Equal(t, "subnets after a kill", cloud.List().Of(aws.TypeSubnet).IDs(), before.Of(aws.TypeSubnet).IDs())
	h.Equal(t, "resources", cloud.List().Counts(), before.Counts())
	h.Equal(t, "drift", b.Drift("a"), nil)
}

func TestAnOccupiedAzureSubnetIsNotTouchedAndGoingBackWorks(t *testing.T) {
	b, cloud := start(t)
	network := func(block string) string {
		return "paused: true, network: {egress: Single, workerSubnets: [{name: w, cidr: " + block + "}]}"
	}
	original, moved := network("10.0.128.0/24"), network("10.0.129.0/24")
	b.Apply(onAzure("a", original))
	before := cloud.List()
	subnet := before.With("subnetName", "w").One(t).ID
	machine := others(b, "azure-native:network:NetworkInterface", ownSubscription, "ipConfigurations: [{subnet: {id: %s}}]", subnet)
	writesNothing(b, "changes that cannot finish", func() {
		for _, patch := range []string{"network: {egress: None, workerSubnets: null}", moved} {
			h.Contains(t, b.Fails(h.Must(b.Propose("a", "{"+patch+"}", true))(t), status.ReasonInUse).Error.Message, machine.ID)
		}
		// The last consent was to a new block.
		h.Equal(t, "the losses of a deletion", named(b, "{network: {workerSubnets: null}}"), []string{"network-subnet-w"})
	})

	// Azure changes a subnet's block in place.
	cloud.Remove(machine)
	cloud.HangWrite(h.Update, azure.TypeSubnet)
	h.Must(b.Propose("a", "{"+moved+"}", true))(t)
	h.Eventually(t, "the block has changed", func() bool { return len(cloud.List().With("addressPrefix", "10.0.129.0/24")) == 1 })
	back := h.Must(b.Propose("a", "{"+original+"}", true))(t)
	b.Restart()
	b.Succeeds(back)
	h.Equal(t, "resources after a kill", cloud.List().IDs(), before.IDs())
	h.Equal(t, "the subnets' blocks", values(cloud.List(), "addressPrefix"), values(before, "addressPrefix"))
}

func TestGoingBackOverShiftedBlocks(t *testing.T) {
	b, cloud := start(t)
	network := func(v, w int) string {
		return fmt.Sprintf("paused: true, network: {zones: [us-east-1a], egress: None, workerSubnets: "+
			"[{name: v, zone: us-east-1a, cidr: 10.0.%d.0/24}, {name: w, zone: us-east-1a, cidr: 10.0.%d.0/24}]}", v, w)
	}
	b.Apply("name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, " + network(128, 129) + "}")
	before := cloud.List()
	v := before.Named(t, "network-subnet-v").ID
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSubnet, ID: v, Error: "UnauthorizedOperation"})
	b.Fails(h.Must(b.Propose("a", "{"+network(129, 130)+"}", true))(t), "UnauthorizedOperation")

	b.Force("a", "{"+network(128, 129)+"}")
	after := cloud.List()
	h.Equal(t, "the subnet that never went", after.Named(t, "network-subnet-v").ID, v)
	h.Equal(t, "the other's block", after.Named(t, "network-subnet-w").Properties.Text("cidrBlock"), "10.0.129.0/24")
	h.Equal(t, "resources", after.Counts(), before.Counts())
	after.Of(aws.TypeRouteAssociation).With("subnetId", v).One(t)
}

func TestAForcedDeletionLeavesABorrowedSubnetItsWayOut(t *testing.T) {
	b, cloud := start(t)
	b.Apply(small("a", ""))
	network := b.Output("a").Network
	subnet := network.WorkerSubnets[0].ID
	b.Apply(fmt.Sprintf("name: b\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: "+
		"{id: %s, controlPlaneSubnets: [{id: %s}], workerSubnets: [{id: %[2]s}]}}", network.ID, subnet))
	routing := func() []string {
		return cloud.List().Where(func(r h.Resource) bool {
			return slices.Contains([]string{aws.TypeRoute, aws.TypeRouteAssociation, aws.TypeNAT, aws.TypeGateway}, r.Type)
		}).IDs()
	}
	before := routing()

	h.Must(b.Delete(t.Context(), "a", client.DeleteOptions{Force: true}))(t)
	b.Becomes("a", status.DeletionBlocked)
	h.Contains(t, b.Expect("a", status.DeletionBlocked, status.True, status.ReasonInUse).Message, "borrowed by cluster b")
	h.Contains(t, b.Raw("GET", "/metrics", "").Body, `berth_clusters{condition="DeletionBlocked",reason="InUse",status="True"} 1`)
	h.Equal(t, "routes, associations and gateways", routing(), before)
}

func TestASubnetThatAnotherClusterBorrowsIsInUse(t *testing.T) {
	for name, place := range map[string]func(*h.Berth) (cloud, network, made string){
		"aws": func(b *h.Berth) (string, string, string) {
			return "aws: {region: us-east-1, account: '123456789012'}", scenarios.AddNetwork(b, "", "10.9", nil)[0].ID, "zone: us-east-1a"
		},
		"azure": func(b *h.Berth) (string, string, string) {
			network, _ := othersNetwork(b, ownSubscription)
			return "azure: {location: eastus, subscription: " + ownSubscription + "}", network, ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, _ := start(t)
			cloud, network, made := place(b)
			subnets := func(entry string) string {
				return fmt.Sprintf("controlPlaneSubnets: [{%s}], workerSubnets: [{%[1]s}]", entry)
			}
			cluster := func(name, entry string) string {
				return fmt.Sprintf("name: %s\nspec: {%s, network: {id: %s, %s}}", name, cloud, network, subnets(entry))
			}
			b.Apply(cluster("a", "name: shared, "+made))
			b.Apply(cluster("b", "name: shared"))
			writesNothing(b, "deleting what is borrowed", func() {
				h.Contains(t, b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, "borrowed by cluster b")
				_, err := b.Propose("a", "{network: {"+subnets("name: other, "+made)+"}}", true)
				h.Contains(t, h.Refused(t, err, status.ReasonInUse).Detail, "borrowed by cluster b")
			})
		})
	}
}

func TestEndpointsAdmitARangeThatTheNetworkGains(t *testing.T) {
	b, cloud := start(t)
	cluster := tiny("a", oneLink)
	b.Apply(cluster)
	cloud.Add(h.Resource{Type: "aws:ec2/vpcIpv4CidrBlockAssociation:VpcIpv4CidrBlockAssociation", Properties: h.Properties{
		"vpcId": b.Output("a").Network.ID, "cidrBlock": "100.64.0.0/16",
	}})
	h.Equal(t, "what has drifted", firstDrift(b).Name, "link-s-group")
	b.Apply(cluster)
	h.Equal(t, "who is let in", values(cloud.List().Of(aws.TypeSecurityGroup), "ingress.cidrBlocks"), []string{"10.0.0.0/16", "100.64.0.0/16"})
}
