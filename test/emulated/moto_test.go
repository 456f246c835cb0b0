//go:build emulated

package emulated

import (
	"cmp"
	"net/http"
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
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

const ambientAccount = "123456789012"

// place is one region of one account.
type place struct{ account, region string }

// moto is a harness.Cloud: one moto server behind a proxy that fills its gaps.
type moto struct {
	*proxy
	t    *testing.T
	gate *gate
	// url is berth's way in, through the gate. The test's own calls go to ungatedURL.
	url, ungatedURL string
	configs         map[place]aws.Config
}

func newMoto(t *testing.T, _ string) h.Cloud {
	port := freePort(t)
	cmd := exec.CommandContext(t.Context(), filepath.Join(rig, "moto_server"), "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	daemon(t, cmd, port)
	m := &moto{proxy: newProxy("http://127.0.0.1:" + port), t: t, configs: map[place]aws.Config{}}
	m.gate = &gate{next: m.proxy}
	m.url = m.listen(m.gate)
	m.ungatedURL = m.listen(m.proxy)
	return m
}

// listen serves a handler until the test ends, and returns its URL.
func (m *moto) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	m.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (m *moto) DenyWrites(op, typ string) { m.gate.arm(m.t, op, typ, gateDenies) }
func (m *moto) DenySearch(typ string)     { m.gate.arm(m.t, opSearch, typ, gateDenies) }
func (m *moto) DelayWrite(op, typ string) { m.gate.arm(m.t, op, typ, gateDelays) }
func (m *moto) HangWrite(op, typ string)  { m.gate.arm(m.t, op, typ, gateHangs) }
func (m *moto) Struck() bool              { return m.gate.hasStruck() }

func (m *moto) Heal() {
	m.gate.open()
	m.proxy.Heal()
}

func (*moto) Flags() []string { return nil }

func (m *moto) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + m.url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "CHECKPOINT_DISABLE=1", "TMPDIR=" + h.Scratch,
		"PULUMI_HOME=" + pulumiHome(), "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_IGNORE_AMBIENT_PLUGINS=true",
	}
}

// serveThisProcess points the SDK in the test's own process at the rig.
func (m *moto) serveThisProcess() {
	for _, variable := range m.Env() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			m.t.Setenv(name, value)
		}
	}
}

// config reaches an account as someone other than berth.
func (m *moto) config(p place) aws.Config {
	if cfg, ok := m.configs[p]; ok {
		return cfg
	}
	cfg := aws.Config{Region: p.region, BaseEndpoint: &m.ungatedURL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), "arn:aws:iam::"+p.account+":role/someone-else"))
	m.configs[p] = cfg
	return cfg
}

func placeOf(r h.Resource) place {
	return place{cmp.Or(r.Account, ambientAccount), cmp.Or(r.Region, "us-east-1")}
}

func (m *moto) Set(r h.Resource, property, value string) {
	if key, ok := strings.CutPrefix(property, "tags."); ok {
		h.OK(m.t, m.tag(r, key, value))
		return
	}
	h.Equal(m.t, "the property to set", property, "assumeRolePolicy")
	client := iam.NewFromConfig(m.config(placeOf(r)))
	h.Must(client.UpdateAssumeRolePolicy(m.t.Context(), &iam.UpdateAssumeRolePolicyInput{RoleName: &r.ID, PolicyDocument: &value}))(m.t)
}

func (m *moto) tag(r h.Resource, key, value string) (err error) {
	cfg, ctx := m.config(placeOf(r)), m.t.Context()
	iamTags := []iamtypes.Tag{{Key: &key, Value: &value}}
	switch r.Type {
	case awscloud.TypeLoadBalancer, awscloud.TypeTargetGroup, awscloud.TypeListener:
		_, err = elb.NewFromConfig(cfg).AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{r.ID}, Tags: []elbtypes.Tag{{Key: &key, Value: &value}}})
	case awscloud.TypeZone:
		in := &route53.ChangeTagsForResourceInput{ResourceId: &r.ID, ResourceType: "hostedzone", AddTags: []route53types.Tag{{Key: &key, Value: &value}}}
		_, err = route53.NewFromConfig(cfg).ChangeTagsForResource(ctx, in)
	case awscloud.TypeRole:
		_, err = iam.NewFromConfig(cfg).TagRole(ctx, &iam.TagRoleInput{RoleName: &r.ID, Tags: iamTags})
	case awscloud.TypeOIDCProvider:
		_, err = iam.NewFromConfig(cfg).TagOpenIDConnectProvider(ctx, &iam.TagOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.ID, Tags: iamTags})
	case awscloud.TypeInstanceProfile:
		_, err = iam.NewFromConfig(cfg).TagInstanceProfile(ctx, &iam.TagInstanceProfileInput{InstanceProfileName: &r.ID, Tags: iamTags})
	case awscloud.TypeAccessEntry, awscloud.TypePodIdentity:
		in := &eks.TagResourceInput{ResourceArn: new(eksARN(r)), Tags: map[string]string{key: value}}
		_, err = eks.NewFromConfig(m.config(entryPlace(r))).TagResource(ctx, in)
	default:
		_, err = ec2.NewFromConfig(cfg).CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{r.ID}, Tags: []ec2types.Tag{{Key: &key, Value: &value}}})
	}
	return err
}

func (m *moto) Untag(r h.Resource, key string) {
	cfg, ctx, keys := m.config(placeOf(r)), m.t.Context(), []string{key}
	var err error
	switch r.Type {
	case awscloud.TypeLoadBalancer, awscloud.TypeTargetGroup, awscloud.TypeListener:
		_, err = elb.NewFromConfig(cfg).RemoveTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{r.ID}, TagKeys: keys})
	case awscloud.TypeZone:
		in := &route53.ChangeTagsForResourceInput{ResourceId: &r.ID, ResourceType: "hostedzone", RemoveTagKeys: keys}
		_, err = route53.NewFromConfig(cfg).ChangeTagsForResource(ctx, in)
	case awscloud.TypeRole:
		_, err = iam.NewFromConfig(cfg).UntagRole(ctx, &iam.UntagRoleInput{RoleName: &r.ID, TagKeys: keys})
	case awscloud.TypeOIDCProvider:
		_, err = iam.NewFromConfig(cfg).UntagOpenIDConnectProvider(ctx, &iam.UntagOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.ID, TagKeys: keys})
	case awscloud.TypeInstanceProfile:
		_, err = iam.NewFromConfig(cfg).UntagInstanceProfile(ctx, &iam.UntagInstanceProfileInput{InstanceProfileName: &r.ID, TagKeys: keys})
	case awscloud.TypeAccessEntry, awscloud.TypePodIdentity:
		in := &eks.UntagResourceInput{ResourceArn: new(eksARN(r)), TagKeys: keys}
		_, err = eks.NewFromConfig(m.config(entryPlace(r))).UntagResource(ctx, in)
	default:
		_, err = ec2.NewFromConfig(cfg).DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{r.ID}, Tags: []ec2types.Tag{{Key: &key}}})
	}
	h.OK(m.t, err)
}

func eksARN(r h.Resource) string {
	return cmp.Or(r.Properties.Text("accessEntryArn"), r.Properties.Text("associationArn"))
}

// entryPlace is where an access entry or an association is. A listed entry has its region only in its ARN.
func entryPlace(r h.Resource) place {
	return place{placeOf(r).account, strings.Split(eksARN(r), ":")[3]}
}
