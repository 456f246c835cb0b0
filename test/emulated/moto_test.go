//go:build emulated

package emulated

import (
	"cmp"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

const ambientAccount = "123456789012"

// place is one region of one account.
type place struct{ account, region string }

// moto is a harness.Cloud: one moto server behind a proxy that fills its gaps.
type moto struct {
	*proxy
	t       *testing.T
	url     string
	configs map[place]aws.Config
}

func newMoto(t *testing.T, _ string) h.Cloud {
	port := freePort(t)
	cmd := exec.CommandContext(t.Context(), filepath.Join(rig, "moto_server"), "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	daemon(t, cmd, port)
	m := &moto{proxy: newProxy("http://127.0.0.1:" + port), t: t, configs: map[place]aws.Config{}}
	front := httptest.NewServer(m.proxy)
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	m.url = front.URL
	return m
}

func (*moto) Flags() []string { return nil }

func (m *moto) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + m.url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "CHECKPOINT_DISABLE=1", "TMPDIR=" + h.Scratch,
		"PULUMI_HOME=" + pulumiHome(), "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_IGNORE_AMBIENT_PLUGINS=true",
	}
}

// config reaches an account as someone other than berth.
func (m *moto) config(p place) aws.Config {
	if cfg, ok := m.configs[p]; ok {
		return cfg
	}
	cfg := aws.Config{Region: p.region, BaseEndpoint: &m.url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), "arn:aws:iam::"+p.account+":role/someone-else"))
	m.configs[p] = cfg
	return cfg
}

func placeOf(r h.Resource) place {
	return place{cmp.Or(r.Account, ambientAccount), cmp.Or(r.Region, "us-east-1")}
}

func (m *moto) Add(r h.Resource) h.Resource {
	t, ctx, p := m.t, m.t.Context(), r.Properties
	cfg := m.config(placeOf(r))
	client, text := ec2.NewFromConfig(cfg), func(name string) *string { return new(p.Text(name)) }
	switch r.Type {
	case spec.TypeVPC:
		r.ID = *h.Must(client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: text("cidrBlock")}))(t).Vpc.VpcId
	case spec.TypeSubnet:
		in := &ec2.CreateSubnetInput{VpcId: text("vpcId"), CidrBlock: text("cidrBlock"), AvailabilityZone: text("availabilityZone")}
		r.ID = *h.Must(client.CreateSubnet(ctx, in))(t).Subnet.SubnetId
	case spec.TypeLoadBalancer:
		in := &elb.CreateLoadBalancerInput{Name: text("name"), Subnets: p.Texts("subnets"), Type: "network", Scheme: "internal"}
		r.ID = *h.Must(elb.NewFromConfig(cfg).CreateLoadBalancer(ctx, in))(t).LoadBalancers[0].LoadBalancerArn
	case spec.TypeEndpoint:
		in := &ec2.CreateVpcEndpointInput{VpcId: text("vpcId"), ServiceName: text("serviceName"), SubnetIds: p.Texts("subnetIds"), VpcEndpointType: "Interface"}
		r.ID = *h.Must(client.CreateVpcEndpoint(ctx, in))(t).VpcEndpoint.VpcEndpointId
	default:
		t.Fatalf("the rig cannot add a %s", r.Type)
	}
	for key, value := range p.Tags() {
		m.Set(r, "tags."+key, value)
	}
	if len(r.SharedWith) > 0 {
		m.share(r.ID, r.Account)
	}
	return r
}

func (m *moto) Remove(r h.Resource) {
	h.Equal(m.t, "the type to remove", r.Type, spec.TypeSubnet)
	client := ec2.NewFromConfig(m.config(placeOf(r)))
	// AWS drops a subnet's association with it; moto does not.
	for _, association := range m.List().Of(spec.TypeRouteAssociation).With("subnetId", r.ID) {
		h.Must(client.DisassociateRouteTable(m.t.Context(), &ec2.DisassociateRouteTableInput{AssociationId: &association.ID}))(m.t)
	}
	h.Must(client.DeleteSubnet(m.t.Context(), &ec2.DeleteSubnetInput{SubnetId: &r.ID}))(m.t)
}

func (m *moto) Set(r h.Resource, property, value string) {
	cfg, ctx := m.config(placeOf(r)), m.t.Context()
	if key, ok := strings.CutPrefix(property, "tags."); ok {
		h.Must(ec2.NewFromConfig(cfg).CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{r.ID}, Tags: []ec2types.Tag{{Key: &key, Value: &value}}}))(m.t)
		return
	}
	h.Equal(m.t, "the property to set", property, "assumeRolePolicy")
	h.Must(iam.NewFromConfig(cfg).UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: &r.ID, PolicyDocument: &value}))(m.t)
}
