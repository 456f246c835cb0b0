package policy_test

import (
	"errors"
	"testing"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/test/iameval"
)

func registration(t *testing.T, hub, managed string) policy.Registration {
	t.Helper()
	h, hubErr := policy.ParseEKSCluster("arn:aws:eks:us-west-2:" + hub)
	m, managedErr := policy.ParseEKSCluster("arn:aws:eks:us-east-1:" + managed)
	if err := errors.Join(hubErr, managedErr); err != nil {
		t.Fatal(err)
	}
	return policy.Registration{Hub: h, Managed: m}
}

// The inputs are from Open Cluster Management's tests and documentation.
func TestRoleNamesAreThoseThatOCMDerives(t *testing.T) {
	t.Parallel()
	for suffix, clusters := range map[string][2]string{
		"7f8141296c75f2871e3d030f85c35692": {"123456789012:cluster/hub-cluster1", "123456789012:cluster/managed-cluster1"},
		"960c4e56c25ba0b571ddcdaa7edc943e": {"123456789012:cluster/hub-cluster", "123456789012:cluster/spoke-cluster"},
		"138c525cf3b7f74ba3b945e7847792cc": {"123456789012:cluster/hub", "567890123456:cluster/spoke"},
		"e193e4e72356b46c545a00480407da09": {"123456789012:cluster/hub-cluster", "123456789013:cluster/managed-cluster"},
	} {
		if r := registration(t, clusters[0], clusters[1]); r.HubRole() != "ocm-hub-"+suffix || r.ManagedRole() != "ocm-managed-cluster-"+suffix {
			t.Errorf("%v: got %s and %s, want the suffix %s", clusters, r.HubRole(), r.ManagedRole(), suffix)
		}
	}
}

func TestHubLetsInOnlyTheTaggedManagedRole(t *testing.T) {
	t.Parallel()
	const suffix = "138c525cf3b7f74ba3b945e7847792cc"
	r := registration(t, "123456789012:cluster/hub", "567890123456:cluster/spoke")
	from := func(account, wrongTag string) iameval.Request {
		context := map[string]string{}
		for key, value := range map[string]string{
			"hub_cluster_account_id": "123456789012", "hub_cluster_name": "hub", "managed_cluster_account_id": "567890123456", "managed_cluster_name": "spoke",
		} {
			if key == wrongTag {
				value = "wrong"
			}
			context["aws:PrincipalTag/"+key] = value
		}
		return iameval.Request{Action: "sts:AssumeRole", PrincipalType: "AWS", Principal: "arn:aws:iam::" + account + ":role/ocm-managed-cluster-" + suffix, Context: context}
	}
	cases := map[string]judgement{
		"when the role has its tags, it should allow":           {r.HubTrust(), from("567890123456", ""), true},
		"when the role is in another account, it should refuse": {r.HubTrust(), from("999999999999", ""), false},
		"when the agent assumes its hub role, it should allow":  {r.ManagedPolicy(), on("sts:AssumeRole", "arn:aws:iam::123456789012:role/ocm-hub-"+suffix), true},
		"when the agent assumes another role, it should refuse": {r.ManagedPolicy(), on("sts:AssumeRole", "arn:aws:iam::123456789012:role/ocm-hub-0"), false},
	}
	for key := range r.PrincipalTags() {
		cases["when "+key+" is wrong, it should refuse"] = judgement{r.HubTrust(), from("567890123456", key), false}
	}
	judge(t, cases)
}

func TestParseEKSClusterRefusesOtherText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "arn:aws:eks", "arn:aws:ecs:us-west-2:123456789012:cluster/x", "arn:aws:eks:us-west-2:123456789012:cluster/"} {
		if got, err := policy.ParseEKSCluster(text); err == nil {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}
