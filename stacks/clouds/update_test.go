package clouds_test

import (
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/spectest"
)

func TestCheckUpdate(t *testing.T) {
	t.Parallel()
	side := func(role string) string {
		return "endpointAccess: Private, privateLink: {roleArn: '" + role + "', services: [{name: s, port: 1, loadBalancer: lb}]}"
	}
	for name, tc := range map[string]struct{ old, next, fields string }{
		"when defaults are spelt out, it should pass":            {"", "infraId: x, network: {cidr: 10.0.0.0/16}", ""},
		"when the place changes, it should refuse":               {"", "aws: {region: us-west-2, account: 222222222222}, infraId: y", "infraId aws.region aws.account"},
		"when a chosen range is dropped, it should refuse":       {"network: {cidr: 10.1.0.0/16}", "", "network.cidr"},
		"when another network is borrowed, it should refuse":     {"network: {id: vpc-1}", "network: {id: vpc-2}", "network.id"},
		"when a role changes within its account, it should pass": {side(otherIAM + "role/a"), side(otherIAM + "role/b"), ""},
		"when a role moves to another account, it should refuse": {side(otherIAM + "role/a"), side(ownIAM + "role/a"), "privateLink.roleArn"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spectest.WantFields(t, cloud.CheckUpdate("x", spectest.Valid(t, tc.old).Spec, spectest.Valid(t, tc.next).Spec), tc.fields)
		})
	}
}

func TestEquivalent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		a, b string
		want bool
	}{
		"when defaults are spelt out, it should hold": {"", "network: {egress: PerZone}, endpointAccess: Public, deletionProtection: false, tags: {}", true},
		"when zones are reordered, it should hold":    {"network: {zones: [us-east-1a, us-east-1b]}", "network: {zones: [us-east-1b, us-east-1a]}", true},
		"when roles are reordered, it should hold": {
			"identity: {roles: [{name: a, serviceAccounts: [n/a, n/b]}, {name: b, serviceAccounts: [n/c]}]}",
			"identity: {roles: [{name: b, serviceAccounts: [n/c]}, {name: a, serviceAccounts: [n/b, n/a]}]}", true,
		},
		"when a domain is written otherwise, it should hold": {"dns: {baseDomain: Example.com.}", "dns: {baseDomain: example.com}", true},
		"when an empty tag is added, it should not hold":     {"", "tags: {a: ''}", false},
		"when a subnet changes plane, it should not hold": {
			"network: {workerSubnets: [{name: a, zone: us-east-1a}]}", "network: {controlPlaneSubnets: [{name: a, zone: us-east-1a}]}", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := cloud.Equivalent("x", spectest.Valid(t, tc.a).Spec, spectest.Valid(t, tc.b).Spec); got != tc.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
