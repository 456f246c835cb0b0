//go:build emulated

package emulated

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

// The create of a role is allowed here, and the tags that it carries are not. So the test fails unless the
// proxy applies the printed policies, to the provider's calls, with the actions that those depend on.
func TestAnActionThatThePoliciesLackIsDeniedUntilItIsGranted(t *testing.T) {
	t.Parallel()
	b := h.Start(t, newMoto, "--lease", "10s")
	cloud := b.Cloud.(*moto)
	cloud.grants.withhold(func(policy string) string { return strings.ReplaceAll(policy, `"iam:TagRole",`, "") })
	theirs := scenarios.AddNetwork(b, ambientAccount, "10.8", nil, "a", "b")
	cluster := scenarios.Borrowing("a", theirs) + `
  paused: true
  identity:
    permissionsBoundary: arn:aws:iam::aws:policy/PowerUserAccess
    roles: [{name: r, services: [ec2.amazonaws.com]}]`

	b.Fails(b.Submit(cluster), "AccessDenied")
	b.Expect("a", status.Ready, status.False, status.ReasonAccessDenied)
	h.Equal(t, "denials", cloud.grants.refused(), []string{"iam:TagRole on arn:aws:iam::123456789012:role/a-r for " + principal("")})
	h.Equal(t, "roles", cloud.List().Of(awscloud.TypeRole).IDs(), nil)

	cloud.grants.withhold(nil)
	b.Change("a", "{identity: {permissionsBoundary: 'arn:aws:iam::aws:policy/ReadOnlyAccess'}}")
	h.Equal(t, "roles", cloud.List().Of(awscloud.TypeRole).IDs(), []string{"a-r"})
	b.Destroy("a", theirs...)
}

func TestEachServiceDeniesWithItsOwnCode(t *testing.T) {
	t.Parallel()
	cloud := h.New(t, newMoto).Cloud.(*moto)
	cloud.grants.withhold(func(policy string) string { return policy })
	cfg := aws.Config{Region: "us-east-1", BaseEndpoint: &cloud.url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	ctx := t.Context()
	for _, tc := range []struct {
		action, code string
		err          error
	}{
		{"ec2:DescribeVpcs", "UnauthorizedOperation", errorOf(ctx, ec2.NewFromConfig(cfg).DescribeVpcs, nil)},
		{"elasticloadbalancing:DescribeLoadBalancers", "AccessDenied", errorOf(ctx, elb.NewFromConfig(cfg).DescribeLoadBalancers, nil)},
		{"iam:GetRole", "AccessDenied", errorOf(ctx, iam.NewFromConfig(cfg).GetRole, &iam.GetRoleInput{RoleName: new("r")})},
		{"route53:GetHostedZone", "AccessDenied", errorOf(ctx, route53.NewFromConfig(cfg).GetHostedZone, &route53.GetHostedZoneInput{Id: new("Z1")})},
		{"eks:DescribeAccessEntry", "AccessDeniedException", errorOf(ctx, eks.NewFromConfig(cfg).DescribeAccessEntry,
			&eks.DescribeAccessEntryInput{ClusterName: new("hub"), PrincipalArn: new("arn:aws:iam::123456789012:role/r")})},
	} {
		denial, ok := errors.AsType[smithy.APIError](tc.err)
		if !ok || denial.ErrorCode() != tc.code || !strings.Contains(denial.ErrorMessage(), "perform: "+tc.action+" ") {
			t.Errorf("%s got %v; want %s", tc.action, tc.err, tc.code)
		}
	}
}

func errorOf[In, Out, Options any](ctx context.Context, call func(context.Context, *In, ...Options) (Out, error), in *In) error {
	_, err := call(ctx, in)
	return err
}
