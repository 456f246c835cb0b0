package aws_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	_ "github.com/berth-infra/berth/stacks/clouds"
)

func TestWhichRoutesLeadToTheInternet(t *testing.T) {
	t.Parallel()
	for route, want := range map[string]bool{
		"0.0.0.0/0 igw-1": true, "0.0.0.0/0 nat-1": true, "0.0.0.0/0 tgw-1": true, "0.0.0.0/0 vpce-1": true, "128.0.0.0/1 pcx-1": true,
		"10.0.0.0/7 vgw-1": true, "::/0 eni-1": true, "2000::/3 tgw-1": true, "203.0.113.7/32 igw-1": true, "2001:db8::/32 eigw-1": true,
		"64:ff9b::/96 nat-1": true, "203.0.113.0/24 cagw-1": true, "172.0.0.0/11 nat-1": true, "pl-1 igw-1": true,

		"10.0.0.0/8 tgw-1": false, "10.1.0.0/16 igw-1": false, "172.31.0.0/16 nat-1": false, "192.168.0.0/16 pcx-1": false,
		"100.64.0.0/10 nat-1": false, "fc00::/7 tgw-1": false, "fd00::/8 eigw-1": false, "11.0.0.0/8 tgw-1": false,
		"203.0.113.0/24 vgw-1": false, "pl-1 vpce-1": false, "pl-1 tgw-1": false,
	} {
		destination, target, _ := strings.Cut(route, " ")
		r := aws.Route{Destination: destination, Target: target}
		if r.ToInternet() {
			t.Errorf("%s counts although it was propagated", route)
		}
		r.Created = true
		if r.ToInternet() != want {
			t.Errorf("%s leads to the internet: got %t", route, !want)
		}
	}
}

func TestALargeAccountIsSearchedByTheNamesThatBerthGives(t *testing.T) {
	t.Parallel()
	const provider = "arn:aws:iam::111111111111:oidc-provider/a.test"
	for _, infraID := range []string{"x", "internal", "a-very-long-name-that-gets-cut-short"} {
		mark := aws.Mark{Mark: inspect.Mark{UID: "uid", InfraID: infraID, Names: []string{provider}}}
		for typ, own := range map[string]string{
			aws.TypeRole: infraID + "-r", aws.TypeInstanceProfile: infraID + "-worker", aws.TypeOIDCProvider: provider,
			aws.TypeLoadBalancer: names.Physical(names.BalancerLimit, "uid", infraID+"-api"),
			aws.TypeTargetGroup:  names.Physical(names.BalancerLimit, "uid", infraID+"-api", "443"),
		} {
			if !mark.Examines(typ, own, 5000) || mark.Examines(typ, "theirs", 5000) || !mark.Examines(typ, "theirs", 20) {
				t.Errorf("among many, want only the %s %s to be read, and among few all", typ, own)
			}
		}
	}
}
