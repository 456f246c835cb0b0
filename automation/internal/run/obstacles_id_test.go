package run

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	_ "github.com/berth-infra/berth/stacks/clouds" // A node's kind comes from the registry.
)

func TestOnlySomeKindsAreKnownByTheEndOfTheirID(t *testing.T) {
	t.Parallel()
	nodes := []lifecycle.Node{
		{Resource: cloud.Resource{Type: aws.TypeLoadBalancer, ID: "arn:aws:elasticloadbalancing:us-east-1:111111111111:loadbalancer/net/api/50dc"}},
		{Resource: cloud.Resource{Type: azure.TypeLoadBalancer, ID: "/subscriptions/1/loadBalancers/router"}},
	}
	for id, want := range map[string]bool{
		"net/api/50dc":                          true,
		"et/api/50dc":                           false,
		"/subscriptions/1/loadbalancers/ROUTER": true,
		"router":                                false,
	} {
		if got := hasID(nodes, id); got != want {
			t.Errorf("hasID(%q) is %t; want %t", id, got, want)
		}
	}
}
