package policy_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/test/iameval"
)

type judgement struct {
	doc     policy.Document
	request iameval.Request
	want    bool
}

func judge(t *testing.T, cases map[string]judgement) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := iameval.Allows(tc.doc.JSON(), tc.request); err != nil || got != tc.want {
				t.Errorf("allowed %v, error %v\n%+v\n%s", got, err, tc.request, tc.doc.JSON())
			}
		})
	}
}

var china = policy.Account{Partition: policy.Partition("cn-northwest-1"), ID: "111111111111"}

func TestTrustLetsInExactlyWhomItNames(t *testing.T) {
	t.Parallel()
	const issuer, audience = "oidc.example.com/x", "sts.amazonaws.com"
	tokens := policy.Issued{ProviderARN: china.Provider("https://" + issuer), IssuerURL: "https://" + issuer, Audiences: []string{policy.DefaultAudience}}
	doc := policy.Trust(tokens, []string{"ns/one", "other/two"}, []string{"eks.amazonaws.com", "pods.eks.amazonaws.com"})
	token := func(issuer, subject, audience string) iameval.Request {
		return iameval.Request{
			Action: "sts:AssumeRoleWithWebIdentity", PrincipalType: "Federated", Principal: "arn:aws-cn:iam::111111111111:oidc-provider/" + issuer,
			Context: map[string]string{issuer + ":sub": "system:serviceaccount:" + subject, issuer + ":aud": audience},
		}
	}
	service := func(action, name string) iameval.Request {
		return iameval.Request{Action: action, PrincipalType: "Service", Principal: name + ".amazonaws.com"}
	}
	judge(t, map[string]judgement{
		"when the token is the first account's, it should allow":  {doc, token(issuer, "ns:one", audience), true},
		"when the token is the second account's, it should allow": {doc, token(issuer, "other:two", audience), true},
		"when the namespace is wrong, it should refuse":           {doc, token(issuer, "other:one", audience), false},
		"when the name only begins alike, it should refuse":       {doc, token(issuer, "ns:one-more", audience), false},
		"when the audience is wrong, it should refuse":            {doc, token(issuer, "ns:one", "openshift"), false},
		"when the issuer is wrong, it should refuse":              {doc, token("oidc.example.com/y", "ns:one", audience), false},
		"when the service is named, it should allow":              {doc, service("sts:AssumeRole", "eks"), true},
		"when the service is not named, it should refuse":         {doc, service("sts:AssumeRole", "ec2"), false},
		"when Pod Identity tags its session, it should allow":     {doc, service("sts:TagSession", "pods.eks"), true},
		"when another service tags its session, it should refuse": {doc, service("sts:TagSession", "eks"), false},
	})
}

func TestTrustIgnoresOrder(t *testing.T) {
	t.Parallel()
	a := policy.Trust(policy.Issued{Audiences: []string{"x", "y"}}, []string{"n/a", "n/b"}, []string{"s", "t"})
	b := policy.Trust(policy.Issued{Audiences: []string{"y", "x"}}, []string{"n/b", "n/a", "n/b"}, []string{"t", "s"})
	if diff := cmp.Diff(a.JSON(), b.JSON()); diff != "" {
		t.Error(diff)
	}
}

func TestARNs(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{
		{china.Root(), "arn:aws-cn:iam::111111111111:root"},
		{china.HostedZone("Z1"), "arn:aws-cn:route53:::hostedzone/Z1"},
		{policy.EC2Service(china.Partition), "ec2.amazonaws.com.cn"},
		{policy.Partition("us-gov-west-1"), "aws-us-gov"},
		{policy.Partition("us-isob-east-1"), "aws-iso-b"},
		{policy.Partition("ca-central-1"), "aws"},
		{policy.WithoutPath("arn:aws:iam::111111111111:role/a/b/c"), "arn:aws:iam::111111111111:role/c"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
