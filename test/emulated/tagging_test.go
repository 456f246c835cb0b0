//go:build emulated

package emulated

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/smithy-go"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

// addTaggables makes one resource of each kind that has a tagging call of its own.
func addTaggables(m *moto) h.Resources {
	t, ctx, cfg := m.t, m.t.Context(), m.config(placeOf(h.Resource{}))
	vpc := m.Add(h.Resource{Type: awscloud.TypeVPC, Properties: h.Properties{"cidrBlock": "10.0.0.0/16"}})
	subnet := m.Add(h.Resource{Type: awscloud.TypeSubnet, Properties: h.Properties{"vpcId": vpc.ID, "cidrBlock": "10.0.0.0/24", "availabilityZone": "us-east-1a"}})
	m.Add(h.Resource{Type: awscloud.TypeLoadBalancer, Properties: h.Properties{"name": "a", "subnets": []any{subnet.ID}}})
	h.Must(elb.NewFromConfig(cfg).CreateTargetGroup(ctx, &elb.CreateTargetGroupInput{Name: new("a"), VpcId: &vpc.ID, Port: new(int32(443)), Protocol: "TCP"}))(t)
	h.Must(ec2.NewFromConfig(cfg).AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: ec2types.DomainTypeVpc}))(t)
	h.Must(route53.NewFromConfig(cfg).CreateHostedZone(ctx, &route53.CreateHostedZoneInput{
		Name: new("a.internal"), CallerReference: new("a"), VPC: &route53types.VPC{VPCId: &vpc.ID, VPCRegion: "us-east-1"},
	}))(t)
	identity := iam.NewFromConfig(cfg)
	const trust = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}`
	role := h.Must(identity.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("a"), AssumeRolePolicyDocument: new(trust)}))(t).Role
	h.Must(identity.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("a")}))(t)
	h.Must(identity.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: new("a"), RoleName: new("a")}))(t)
	h.Must(identity.CreateOpenIDConnectProvider(ctx, &iam.CreateOpenIDConnectProviderInput{
		Url: new("https://oidc.example.com"), ThumbprintList: []string{"0123456789012345678901234567890123456789"},
	}))(t)
	h.Must(eks.NewFromConfig(cfg).CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{ClusterName: new("hub"), PrincipalArn: role.Arn}))(t)
	return m.List()
}

func TestRigTagsEachKindAndItsGateDeniesThat(t *testing.T) {
	t.Parallel()
	m := newMoto(t, "").(*moto)
	resources := addTaggables(m)
	h.Equal(t, "kinds", len(resources.Counts()), 10)
	// gated makes the same calls as m, but through the gate.
	gated := &moto{proxy: m.proxy, t: t, ungatedURL: m.url, configs: map[place]aws.Config{}}
	for _, r := range resources {
		m.DenyWrites(h.Update, r.Type)
		for _, other := range resources {
			err := gated.tag(other, "team", "a")
			if other.Type != r.Type {
				h.OK(t, err)
			} else if denial, ok := errors.AsType[smithy.APIError](err); !ok || denial.ErrorCode() != h.DenialCode(r.Type) {
				t.Fatalf("tagging a %s: want %s, have %v", r.Type, h.DenialCode(r.Type), err)
			}
		}
		h.Equal(t, "the denial has struck", m.Struck(), true)
		m.Set(r, "tags.karpenter.sh/discovery", "x")
		m.Heal()
	}
	h.Equal(t, "what others have tagged", m.List().With("tags.karpenter.sh/discovery", "x").IDs(), resources.IDs())
	for _, r := range resources {
		m.Untag(r, "karpenter.sh/discovery")
	}
	h.Equal(t, "what still has their tag", m.List().With("tags.karpenter.sh/discovery", "x").IDs(), nil)
	h.Equal(t, "what has the other tag", m.List().With("tags.team", "a").IDs(), resources.IDs())
}
