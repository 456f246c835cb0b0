package clouds_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func existing(r *spec.Resolved) []cloud.Resource {
	var list []cloud.Resource
	for _, p := range cloud.Inventory(r) {
		s := cloud.Resource{Type: p.Type, Name: p.Name, Part: p.Part, ID: "id-" + p.Name, Fixed: map[string][]string{}, Subnets: p.Subnets}
		for _, property := range cloud.KindOf(p.Type).Fixed {
			s.Fixed[property] = slices.Clone(p.Values[property])
			for _, name := range p.Refs[property] {
				s.Fixed[property] = append(s.Fixed[property], "id-"+name)
			}
		}
		list = append(list, s)
	}
	return list
}

func TestLosses(t *testing.T) {
	t.Parallel()
	const (
		private = "endpointAccess: Private, privateLink: {services: [{name: s, port: 1}]}, "
		one     = "network: {zones: [us-east-1a]}"
		two     = "network: {zones: [us-east-1a, us-east-1b]}"
		workers = "network: {zones: [us-east-1a], workerSubnets: [{name: w, zone: us-east-1a, cidr: 10.0.128.0/24}]}"
	)
	renamed := strings.Replace(workers, "name: w", "name: v", 1)
	pair := func(v, w string) string {
		return "network: {workerSubnets: [{name: v, zone: us-east-1a, cidr: 10.0." + v + "}, {name: w, zone: us-east-1a, cidr: 10.0." + w + "}]}"
	}
	// A name with + is replaced rather than deleted, and one with ! must go first.
	for name, tc := range map[string]struct{ before, after, want string }{
		"when only tags change, it should lose nothing":         {private + hub, private + hub + ", tags: {a: b}", ""},
		"when a zone is added, it should lose nothing":          {private + one, private + two, ""},
		"when workers get subnets, it should lose nothing":      {private + one, private + workers, ""},
		"when a subnet's block changes, it should be replaced":  {workers, strings.Replace(workers, "128", "129", 1), "network-subnet-w+"},
		"when a subnet grows in place, it should go first":      {workers, strings.Replace(workers, "/24", "/23", 1), "network-subnet-w+!"},
		"when a subnet is renamed, it should go first":          {workers, renamed, "network-subnet-w!"},
		"when subnets swap blocks, both should go first":        {pair("128.0/24", "129.0/24"), pair("129.0/24", "128.0/24"), "network-subnet-v+! network-subnet-w+!"},
		"when a subnet only changes zone, it should go first":   {pair("128.0/24", "129.0/24"), strings.Replace(pair("128.0/24", "129.0/24"), "1a", "1b", 1), "network-subnet-v+!"},
		"when an endpoint's subnet moves, it should stay":       {private + workers, private + strings.Replace(renamed, "128", "129", 1), "network-subnet-w"},
		"when an endpoint's subnet goes first, so should it":    {private + workers, private + renamed, "network-subnet-w! link-s-endpoint+"},
		"when named zones are among the defaults, they may go":  {two, "", ""},
		"when egress becomes single, it should lose a gateway":  {two, strings.Replace(two, "{", "{egress: Single, ", 1), "network-eip-us-east-1b network-nat-us-east-1b"},
		"when the cluster turns public, it should lose a chain": {private, "", "dns-local link-s-nlb link-s-targets-1 link-s-service link-s-endpoint"},
		"when the local zone is renamed, it should be replaced": {private, private + "dns: {localZone: a.b}", "dns-local+"},
		"when the issuer goes, it should lose the provider":     {"identity: {issuerUrl: 'https://a.example'}", "", cloud.TrustName.Provider("https://a.example")},
		"when a zone goes, it should also replace the chain": {
			private + two, private + one,
			"network-private-us-east-1b network-public-us-east-1b network-eip-us-east-1b network-nat-us-east-1b link-s-nlb+ link-s-service+ link-s-endpoint+",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := resolve(t, input(t, tc.before), cloud.Facts{})
			in, network := after(t, before, tc.after)
			var got []string
			for _, loss := range cloud.Losses(existing(before), resolve(t, in, cloud.Facts{Network: network})) {
				if loss.Fate == cloud.Replaced {
					loss.Name += "+"
				}
				if loss.Displaced {
					loss.Name += "!"
				}
				got = append(got, loss.Name)
			}
			if diff := cmp.Diff(strings.Fields(tc.want), got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABlockIsReusedOnlyWhereItsSubnetCanGoFirst(t *testing.T) {
	t.Parallel()
	const workers = "network: {zones: [us-east-1a], workerSubnets: [{name: w, zone: us-east-1a, cidr: 10.0.128.0/24}]}"
	before := resolve(t, input(t, workers), cloud.Facts{})
	for name, change := range map[string]func(*cloud.Input){
		"when nobody will delete it, it should refuse": func(in *cloud.Input) { in.Displace = false },
		"when it waits to be deleted, it should refuse": func(in *cloud.Input) {
			in.Spec.Network.WorkerSubnets[0].CIDR = "10.0.200.0/24"
		},
		"when its subnet stays, it should refuse": func(in *cloud.Input) { in.Spec.Network.WorkerSubnets[0].CIDR = "10.0.0.0/24" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, network := after(t, before, strings.Replace(workers, "/24", "/23", 1))
			network.Subnets = append(network.Subnets, topology.Existing{Entry: topology.Entry{ID: "replaced", Zone: "us-east-1a", CIDR: "10.0.200.0/24"}})
			change(&in)
			_, err := cloud.Resolve(in, cloud.Facts{Zones: zones, Network: network})
			wantFailure(t, err, status.ReasonUnresolvable, "spec.network.workerSubnets[0].cidr")
		})
	}
}

func TestHeldPartsAreNotLost(t *testing.T) {
	t.Parallel()
	in := input(t, "endpointAccess: Private")
	if got := cloud.Losses(existing(resolve(t, in, cloud.Facts{})), cloud.ResolveIdentity(in)); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestOthersFrontendDoesNotCostAnAzureService(t *testing.T) {
	t.Parallel()
	r := forecast(t, onAzure("endpointAccess: Private, privateLink: {services: [{name: s, port: 1}]}"), cloud.Input{})
	for frontends, lost := range map[string]bool{"id-link-s-nlb theirs": false, "theirs": true} {
		list := existing(r)
		i := slices.IndexFunc(list, cloud.Resource.IsService)
		list[i].Fixed["loadBalancerFrontendIpConfigurations.id"] = strings.Fields(frontends)
		if losses := cloud.Losses(list, r); (len(losses) > 0) != lost {
			t.Errorf("with the frontends %s, the losses are %v", frontends, losses)
		}
	}
}
