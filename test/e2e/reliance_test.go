package e2e

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

func TestAzureRulesAndPeeringsOfOthersAreShownAndStopADeletion(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", "network: {egress: None}"))
	group, network := cloud.List().Named(t, "network-nsg"), cloud.List().Named(t, "network-vpc")
	const inbound = "access: Allow, direction: Inbound, protocol: Tcp"
	const controllers = "{name: k8s-azure-lb_allow_IPv4_0a1b, priority: 500, sourceAddressPrefix: Internet, destinationPortRanges: ['80', '443'], " + inbound + "}"
	write(b, group, "securityRules: ["+controllers+", {name: ssh, priority: 100, sourceAddressPrefix: '*', destinationPortRange: '22', "+inbound+"}, "+
		"{name: no-mail, priority: 101, access: Deny, direction: Outbound, protocol: Tcp}]")
	write(b, network, "virtualNetworkPeerings: [{name: hub}]")

	t.Run("trust shows what the rules let in", func(t *testing.T) {
		h.Equal(t, "drift", b.Drift("a"), nil)
		h.Equal(t, "the inbound rules", h.Must(b.Trust(t.Context(), "a"))(t).InboundRules, []string{
			"k8s-azure-lb_allow_IPv4_0a1b: Tcp 80,443 from Internet", "ssh: Tcp 22 from *",
		})
	})
	writesNothing(b, "deleting a network with others' rules and peerings", func() {
		h.Equal(t, "the obstacles", b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, fmt.Sprintf(
			"peering %[1]s/virtualNetworkPeerings/hub is in virtual network network-vpc (%[1]s); "+
				"security rule %[2]s/securityRules/no-mail is in security group network-nsg (%[2]s); "+
				"security rule %[2]s/securityRules/ssh is in security group network-nsg (%[2]s); remove them first, or delete with force=true", network.ID, group.ID))
	})
	write(b, group, "securityRules: ["+controllers+"]")
	write(b, network, "virtualNetworkPeerings: []")
	h.Contains(t, fmt.Sprint(scenarios.Deleted(b.Destroy("a"))), group.ID+"/securityRules/k8s-azure-lb_allow_IPv4_0a1b")
}

func TestAzureServiceIsNotRemadeOverAPoolThatIsFilledByAddress(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", oneLink+", paused: true, network: {egress: None}"))
	network := arm.ID(cloud.List().Named(t, "network-vpc").ID)
	natSubnet := cloud.Add(h.Resource{Type: azure.TypeSubnet, Account: ownSubscription, Properties: h.Properties{
		"resourceGroupName": network.GroupName(), "virtualNetworkName": network.Name(), "subnetName": "theirs",
		"addressPrefix": "10.0.200.0/24", "privateLinkServiceNetworkPolicies": "Disabled",
	}})
	write(b, cloud.List().Named(t, "link-s-nlb"), "backendAddressPools: [{name: default, loadBalancerBackendAddresses: [{name: node, ipAddress: 10.0.0.9}]}]")
	h.Equal(t, "drift", b.Drift("a"), nil)
	writesNothing(b, "replacing a service that Azure would not make again", func() {
		moved := "{privateLink: {services: [{name: s, port: 1, records: [api], natSubnetId: " + natSubnet.ID + "}]}}"
		failed := b.Fails(h.Must(b.Propose("a", moved, true))(t), status.ReasonUnresolvable)
		h.Contains(t, failed.Error.Message, "fills the pool default by IP address")
	})
}

func TestOneConsentMovesAnAzureServiceToAnotherGroup(t *testing.T) {
	b, _ := start(t)
	b.Apply(onAzure("a", oneLink+", network: {egress: None}"))
	others(b, azure.TypeGroup, ownSubscription, "")
	const move = "{privateLink: {resourceGroup: theirs}}"
	_, err := b.Propose("a", move, false)
	h.Contains(t, h.Refused(t, err, status.ReasonDestructiveChange).Detail, "load balancer link-s-nlb", "link-s-service", "link-s-endpoint")
	b.Succeeds(h.Must(b.Propose("a", move, true))(t))
}
