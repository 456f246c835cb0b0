package lifecycle_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
)

const inWorkers = "endpointAccess: Private, network: {zones: [us-east-1a], workerSubnets: [{name: w, zone: us-east-1a, cidr: 10.0.128.0/24}]}"

func TestRefusalNamesTheEndpointsInADisplacedSubnet(t *testing.T) {
	t.Parallel()
	creating := newFixture(t)
	creating.apply(inWorkers)
	creating.begin()
	stored := converged(t, inWorkers)
	for i, s := range stored.Existing {
		if s.Name == "network-subnet-w" {
			stored.Existing[i].Fixed = map[string][]string{"cidrBlock": {"10.0.128.0/24"}}
		}
	}
	for when, f := range map[string]*fixture{"during the create": creating, "once it stands": stored} {
		_, err := f.Apply(f.moment(), change(strings.Replace(inWorkers, "/24", "/23", 1)))
		refusal, ok := errors.AsType[*lifecycle.Refusal](err)
		equal(t, "the endpoint is named "+when, ok && strings.Contains(refusal.Message, "link-private-router-endpoint"), true)
	}
}

func TestTheReadAfterACancelEndsTheExcuseOfASubnetThatStillStands(t *testing.T) {
	t.Parallel()
	f := converged(t, inWorkers)
	missing := func() bool {
		network := &cloud.NetworkFacts{}
		for name, id := range f.Recorded {
			if name != "network-subnet-w" {
				network.Subnets = append(network.Subnets, topology.Existing{Entry: topology.Entry{ID: id}})
			}
		}
		return cloud.CheckPresent(f.Input(nil), network) != nil
	}
	op := f.apply(inWorkers + ", tags: {a: b}")
	f.Vacate([]string{"network-subnet-w"})
	equal(t, "missing while it is being deleted", missing(), false)
	f.cancel(op)
	equal(t, "missing after the cancel, whose delete may have taken effect", missing(), false)
	f.EndVacating()
	equal(t, "missing once it was seen to stand", missing(), true)
}

func TestNamedZonesGiveWayInARecordWithoutDefaultZones(t *testing.T) {
	t.Parallel()
	f := converged(t, "network: {zones: [us-east-1b]}")
	f.Resolved.Network.DefaultZones = nil
	f.Resolved.Network.ZonesNamed = true
	f.apply("")
	f.run()
	equal(t, "the default zones", slices.Equal(f.Resolved.Network.Zones, []string{"us-east-1a", "us-east-1b", "us-east-1c"}), true)
}
