package clouds_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const localZone = "us-east-1-atl-1a"

// regionWithout has a Local Zone and the zones a to d, of which those with the given letters are unavailable.
func regionWithout(letters ...string) []cloud.Zone {
	list := []cloud.Zone{{Name: localZone, ID: "atl1", Edge: true}}
	for _, letter := range []string{"a", "b", "c", "d"} {
		list = append(list, cloud.Zone{Name: "us-east-1" + letter, ID: letter, Unavailable: slices.Contains(letters, letter)})
	}
	return list
}

func resolveIn(t *testing.T, region []cloud.Zone, previous *spec.Resolved, body string) *spec.Resolved {
	t.Helper()
	in, facts := input(t, body), cloud.Facts{Zones: region}
	if previous != nil {
		in, facts.Network = after(t, previous, body)
	}
	r, err := cloud.Resolve(in, facts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(topology.Subnet{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDefaultZonesAreAvailableOnes(t *testing.T) {
	t.Parallel()
	wantSame(t, "a new cluster's", resolveIn(t, regionWithout("b"), nil, "").Network.Zones, []string{"us-east-1a", "us-east-1c", "us-east-1d"})

	named := resolveIn(t, regionWithout(), nil, "network: {zones: [us-east-1a]}")
	wantSame(t, "once the zones are no longer named", resolveIn(t, regionWithout("a", "b"), named, "").Network.Zones, []string{"us-east-1a", "us-east-1c", "us-east-1d"})

	_, err := cloud.Resolve(input(t, ""), cloud.Facts{Zones: regionWithout("a", "b", "c", "d")})
	wantFailure(t, err, status.ReasonUnresolvable, "spec.network.zones")
}

func TestAZoneInUseIsKeptWhenItTurnsUnavailable(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"endpointAccess: Private", "network: {zones: [us-east-1a]}", "network: {workerSubnets: [{name: w, zone: us-east-1d}]}"} {
		first := resolveIn(t, regionWithout(), nil, body)
		wantSame(t, body, resolveIn(t, regionWithout("a", "d"), first, body), first)
	}

	first := resolveIn(t, regionWithout(), nil, "")
	named := resolveIn(t, regionWithout("a"), first, "network: {zones: [us-east-1a, us-east-1b, us-east-1c]}")
	wantSame(t, "after the zones were named for a while", resolveIn(t, regionWithout("a"), named, ""), first)
}

func TestALocalZoneGetsSubnetsAndNothingThatAWSRefusesThere(t *testing.T) {
	t.Parallel()
	for egress, nats := range map[string][]string{"PerZone": {"us-east-1a", "us-east-1b"}, "Single": {"us-east-1a"}, "None": nil} {
		body := "endpointAccess: Private, network: {zones: [" + localZone + ", us-east-1a, us-east-1b], egress: " + egress + "}"
		r := resolveIn(t, regionWithout(), nil, body)
		regional := []string{"private-us-east-1a", "private-us-east-1b"}
		wantSame(t, "private zones", r.Network.PrivateZones(), []string{localZone, "us-east-1a", "us-east-1b"})
		wantSame(t, "NAT gateways", r.Network.NATZones, nats)
		wantSame(t, "the load balancer's subnets", r.Services[0].LoadBalancerSubnets, regional)
		wantSame(t, "the endpoint's subnets", r.Services[0].EndpointSubnets, regional)

		// A forecast that differed would report losses at every change.
		again, _ := after(t, r, body)
		for _, in := range []cloud.Input{input(t, body), again} {
			forecast, err := cloud.Forecast(in)
			if err != nil {
				t.Fatal(err)
			}
			wantSame(t, "the forecast", forecast, r)
		}
	}
}

func TestLocalZonesAloneAreRefusedWhereTheyCannotWork(t *testing.T) {
	t.Parallel()
	const network = "network: {zones: [" + localZone + "], egress: None}"
	wantSame(t, "zones", resolveIn(t, regionWithout(), nil, network).Network.Zones, []string{localZone})

	in := input(t, network)
	in.Spec.Network.Egress = topology.Single
	_, err := cloud.Resolve(in, cloud.Facts{Zones: regionWithout()})
	wantFailure(t, err, status.ReasonUnresolvable, "spec.network.egress")
	if faults := cloud.Validate(spec.Cluster{Name: in.Name, Spec: in.Spec}); len(faults) != 1 || faults[0].Field != "spec.network.egress" {
		t.Errorf("validation found %v", faults)
	}
	// A cluster that exists must still be able to correct its roles while it is deleted.
	stored := document.Document{Cluster: spec.Cluster{Name: in.Name, Spec: in.Spec}, Provisioned: true}
	wantSame(t, "a stored cluster's faults", stored.Check(), nil)

	_, err = cloud.Resolve(input(t, network+", endpointAccess: Private"), cloud.Facts{Zones: regionWithout()})
	wantFailure(t, err, status.ReasonUnresolvable, "spec.network.zones")
}
