package policy_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/test/iameval"
)

func on(action, resource string) iameval.Request {
	return iameval.Request{Action: action, Resource: resource}
}

func operators(h policy.HyperShift) map[string]policy.Document {
	h.Account, h.InfraID, h.PublicZoneID, h.PrivateZoneID, h.LocalZoneID = china, "x", "PUBLIC", "PRIVATE", "LOCAL"
	docs := map[string]policy.Document{}
	for _, operator := range h.Operators() {
		docs[operator.Suffix] = operator.Policy
	}
	return docs
}

func TestOperatorsReachOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	const ingress, control, role = "openshift-ingress", "control-plane-operator", "arn:aws-cn:iam::111111111111:role/"
	own, shared := operators(policy.HyperShift{}), operators(policy.HyperShift{EndpointRoleARN: role + "endpoints", Route53RoleARN: role + "dns"})
	write := func(zone string) iameval.Request {
		return on("route53:ChangeResourceRecordSets", "arn:aws-cn:route53:::hostedzone/"+zone)
	}
	judge(t, map[string]judgement{
		"when ingress writes the private zone, it should allow":              {own[ingress], write("PRIVATE"), true},
		"when ingress writes the local zone, it should refuse":               {own[ingress], write("LOCAL"), false},
		"when the control plane writes the local zone, it should allow":      {own[control], write("LOCAL"), true},
		"when the control plane writes the public zone, it should refuse":    {own[control], write("PUBLIC"), false},
		"when no VPC is shared, it should assume no role":                    {own[control], on("sts:AssumeRole", role+"endpoints"), false},
		"when the node pool passes its worker role, it should allow":         {own["node-pool"], on("iam:PassRole", role+"x-worker-role"), true},
		"when the node pool passes another cluster's, it should refuse":      {own["node-pool"], on("iam:PassRole", role+"y-worker-role"), false},
		"when a key grant is not for an AWS resource, it should refuse":      {own["node-pool"], on("kms:CreateGrant", "key"), false},
		"when the VPC is shared, it should assume the endpoint role":         {shared[control], on("sts:AssumeRole", role+"endpoints"), true},
		"when the VPC is shared, it should make no endpoint itself":          {shared[control], on("ec2:CreateVpcEndpoint", "*"), false},
		"when the VPC is shared, it should let ingress assume the DNS role":  {shared[ingress], on("sts:AssumeRole", role+"dns"), true},
		"when the VPC is shared, it should keep ingress from the other role": {shared[ingress], on("sts:AssumeRole", role+"endpoints"), false},
		"when the VPC is shared, it should not write the private zone":       {shared[ingress], write("PRIVATE"), false},
	})
}

func TestOperatorPoliciesFitIAMAndThePartition(t *testing.T) {
	t.Parallel()
	docs := operators(policy.HyperShift{})
	if len(docs) != 7 {
		t.Errorf("got %d operators, want 7", len(docs))
	}
	for suffix, doc := range docs {
		text := doc.JSON()
		if allowed, err := iameval.Allows(text, on("iam:CreateRole", "*")); allowed || err != nil || len(text) > 10240 || strings.Contains(text, "arn:aws:") {
			t.Errorf("%s: makes roles %v, error %v\n%s", suffix, allowed, err, text)
		}
	}
}
