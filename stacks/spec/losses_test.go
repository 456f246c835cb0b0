package spec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-infra/berth/stacks/spec"
)

func standing(r *spec.Resolved) []spec.Standing {
	var list []spec.Standing
	for _, p := range r.Inventory() {
		s := spec.Standing{Type: p.Type, Name: p.Name, Part: p.Part, ID: "id-" + p.Name, Fixed: map[string][]string{}}
		for _, property := range spec.Kinds[p.Type].Fixed {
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
	// A name that ends in + is replaced rather than deleted.
	for name, tc := range map[string]struct{ before, after, want string }{
		"when only tags change, it should lose nothing":         {private + hub, private + hub + ", tags: {a: b}", ""},
		"when a zone is added, it should lose nothing":          {private + one, private + two, ""},
		"when workers get subnets, it should lose nothing":      {private + one, private + workers, ""},
		"when a subnet's block changes, it should be replaced":  {workers, strings.Replace(workers, "128", "129", 1), "network-subnet-w+"},
		"when egress becomes single, it should lose a gateway":  {two, "network: {egress: Single}", "network-eip-us-east-1b network-nat-us-east-1b"},
		"when the cluster turns public, it should lose a chain": {private, "", "dns-local link-s-nlb link-s-service link-s-endpoint"},
		"when the local zone is renamed, it should be replaced": {private, private + "dns: {localZone: a.b}", "dns-local+"},
		"when the issuer goes, it should lose the provider":     {"identity: {issuerUrl: 'https://a.example'}", "", spec.TrustName.Provider("https://a.example")},
		"when a zone goes, it should also replace the chain": {
			private + two, private + one,
			"network-private-us-east-1b network-public-us-east-1b network-eip-us-east-1b network-nat-us-east-1b link-s-nlb+ link-s-service+ link-s-endpoint+",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := resolve(t, input(t, tc.before), spec.Facts{})
			in, network := after(t, before, tc.after)
			var got []string
			for _, loss := range spec.Losses(standing(before), resolve(t, in, spec.Facts{Network: network})) {
				if loss.Remade {
					loss.Name += "+"
				}
				got = append(got, loss.Name)
			}
			if diff := cmp.Diff(strings.Fields(tc.want), got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestHeldPartsAreNotLost(t *testing.T) {
	t.Parallel()
	in := input(t, "endpointAccess: Private")
	if got := spec.Losses(standing(resolve(t, in, spec.Facts{})), spec.ResolveIdentity(in)); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}
