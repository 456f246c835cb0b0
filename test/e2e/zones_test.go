package e2e

import (
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

func TestDefaultZonesAreAvailableAndALocalZoneWorks(t *testing.T) {
	b, cloud := start(t)
	addZone := func(name, property, value string) h.Resource {
		return cloud.Add(h.Resource{Type: "aws:index/availabilityZone:AvailabilityZone", Properties: h.Properties{"name": name, "zoneId": name + "-id", property: value}})
	}
	const local = "us-east-1-atl-1a"
	first := addZone("us-east-1a", "state", "available")
	zones := h.Resources{first, addZone("us-east-1b", "state", "constrained"), addZone(local, "zoneType", "local-zone")}
	b.Apply(h.Example(t, "aws-minimal") + "  endpointAccess: Private\n")
	var used []string
	for _, subnet := range b.Output("minimal").Network.WorkerSubnets {
		used = append(used, subnet.Zone)
	}
	h.Equal(t, "the default zones", used, []string{"us-east-1a", "us-east-1c", "us-east-1d"})

	cloud.Set(first, "state", "unavailable")
	b.Steady("minimal")

	op := b.Change("minimal", "{network: {zones: [us-east-1a, us-east-1c, us-east-1d, "+local+"]}}")
	h.Equal(t, "replaced and deleted", op.Summary.Replace+op.Summary.Delete, 0)
	made := cloud.List()
	route := made.Of(aws.TypeRoute).With("routeTableId", made.Named(t, "network-routes-private-"+local).ID).One(t)
	h.Equal(t, "the Local Zone's way out", route.Properties.Text("natGatewayId"), made.Named(t, "network-nat-us-east-1a").ID)
	h.Equal(t, "endpoints there", made.Of(aws.TypeEndpoint).With("subnetIds", made.Named(t, "network-private-"+local).ID).IDs(), nil)
	b.Destroy("minimal", zones...)
}
