package topology_test

import (
	"testing"

	"github.com/berth-infra/berth/components/plan/topology"
)

func TestARegionalSubnetKeepsSomeoneElsesGateway(t *testing.T) {
	t.Parallel()
	layout, err := topology.Plan(topology.Request{
		InfraID: "x", Regional: true, Ranges: []string{"10.0.0.0/16"}, Egress: topology.Single,
		ControlPlane: []topology.Entry{{Name: "plain", CIDR: "10.0.0.0/24"}}, Workers: []topology.Entry{{Name: "routed", CIDR: "10.0.1.0/24"}},
		Adopted: &topology.Shape{Subnets: []topology.FoundSubnet{{Name: "plain"}, {Name: "routed", OthersNAT: true}}},
	})
	if err != nil || len(layout.Subnets) != 2 || layout.Subnets[0].WithoutNAT || !layout.Subnets[1].WithoutNAT {
		t.Errorf("want only the plain subnet to get the new gateway: %+v, error %v", layout.Subnets, err)
	}
}
