// Package awstrust holds two Pulumi components: Trust, an OIDC provider with the IAM roles that a cluster's
// service accounts may assume, and HubAccess, a cluster's way into an Open Cluster Management hub.
package awstrust

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/tagging"
)

// Role is one IAM role.
type Role struct {
	// Key identifies the role within the component; Name is its name in IAM.
	Key, Name string
	// The role trusts exactly these: service accounts written namespace/name, and AWS service principals.
	ServiceAccounts, Services []string
	// Pods are service accounts that get the role by the Pod Identity of the component's PodCluster.
	Pods []string
	// OneIssuer keeps out the tokens of the component's AdditionalIssuers.
	OneIssuer bool
	// Path is that of the role and its instance profile. The default is /.
	Path string
	// Audiences narrows those of the component for this role.
	Audiences  []string
	PolicyARNs []string
	// Policy is an inline policy as JSON.
	Policy pulumi.StringInput
	// PolicyName is the name of the inline policy. The default is Name.
	PolicyName string
	// TrustPolicy, if set, is the policy that an adopted role came with. It must let in those whom the fields above name.
	TrustPolicy policy.Document
	// Tags win over those of the tagging policy.
	Tags map[string]string
	// InstanceProfile is the name of a profile to make for the role.
	InstanceProfile string
}

// Args describe a cluster's trust.
type Args struct {
	// Account must be that of the component's provider.
	Account policy.Account
	// IssuerURL begins with https://. It may be empty only if no role trusts a service account.
	IssuerURL string
	// Audiences default to sts.amazonaws.com.
	Audiences []string
	// Thumbprints are those of the issuer's certificate authorities, which IAM uses only if it does not trust
	// them already. The default is policy.PlaceholderThumbprint, with which the issuer need not be published yet.
	Thumbprints []string
	// KeepThumbprints declares no thumbprints in place of that default. An existing provider then keeps what it
	// has, and for a new provider IAM fetches a thumbprint from the issuer.
	KeepThumbprints bool
	// BorrowProvider says that the account already has the issuer's OIDC provider.
	BorrowProvider bool
	// AdditionalIssuers are trusted beside IssuerURL.
	AdditionalIssuers   []Issuer
	PodCluster          PodCluster
	PermissionsBoundary string
	Roles               []Role
	Tagging             tagging.Policy
}

// Issuer is a further issuer of the cluster's tokens. Its fields mean what those of Args do.
type Issuer struct {
	URL             string
	Thumbprints     []string
	KeepThumbprints bool
	BorrowProvider  bool
}

func (a Issuer) thumbprints() pulumi.StringArrayInput {
	switch {
	case len(a.Thumbprints) > 0:
		return pulumi.ToStringArray(a.Thumbprints)
	case a.KeepThumbprints:
		return nil
	}
	return pulumi.StringArray{pulumi.String(policy.PlaceholderThumbprint)}
}

// Trust is an OIDC provider with its roles.
type Trust struct {
	pulumi.ResourceState

	// ProviderARN is empty without an issuer.
	ProviderARN string
	// Roles holds every role by its key.
	Roles map[string]*iam.Role
}

// New declares the provider and the roles.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Trust, error) {
	t := &Trust{Roles: map[string]*iam.Role{}}
	if err := ctx.RegisterComponentResource(names.TypeTrust, name, t, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	if len(args.Audiences) == 0 {
		args.Audiences = []string{policy.DefaultAudience}
	}
	b := &builder{Args: args, trust: t, ctx: ctx, name: names.Child(name), providers: map[string]pulumi.Resource{}}
	if args.IssuerURL != "" {
		t.ProviderARN = args.Account.Provider(args.IssuerURL)
		first := Issuer{URL: args.IssuerURL, Thumbprints: args.Thumbprints, KeepThumbprints: args.KeepThumbprints, BorrowProvider: args.BorrowProvider}
		b.issuers = append([]Issuer{first}, args.AdditionalIssuers...)
	}
	if err := b.makeProviders(); err != nil {
		return nil, fmt.Errorf("trust %s: %w", name, err)
	}
	for _, role := range args.Roles {
		if err := b.makeRole(role); err != nil {
			return nil, fmt.Errorf("trust %s: role %s: %w", name, role.Name, err)
		}
	}
	return t, ctx.RegisterResourceOutputs(t, pulumi.Map{"providerArn": pulumi.String(t.ProviderARN)})
}

type builder struct {
	Args
	trust   *Trust
	ctx     *pulumi.Context
	name    names.Child
	issuers []Issuer
	// providers holds the OIDC providers that the component makes, by their issuers.
	providers map[string]pulumi.Resource
}

func (b *builder) makeProviders() (err error) {
	for _, issuer := range b.issuers {
		if issuer.BorrowProvider {
			continue
		}
		b.providers[issuer.URL], err = iam.NewOpenIdConnectProvider(b.ctx, b.name.Provider(issuer.URL), &iam.OpenIdConnectProviderArgs{
			Url:             pulumi.String(issuer.URL),
			ClientIdLists:   pulumi.ToStringArray(b.Audiences),
			ThumbprintLists: issuer.thumbprints(),
		}, pulumi.Parent(b.trust))
		if err != nil {
			return fmt.Errorf("declaring the provider of %s: %w", issuer.URL, err)
		}
	}
	return nil
}

// trusted says whom a role lets in, and which of the component's providers that needs.
func (b *builder) trusted(r Role) (trusted policy.Trusted, providers []pulumi.Resource) {
	trusted = policy.Trusted{ServiceAccounts: r.ServiceAccounts, Services: r.Services, Pods: r.Pods, ClusterARN: b.PodCluster.ARN}
	audiences := b.Audiences
	if len(r.Audiences) > 0 {
		audiences = r.Audiences
	}
	for i, issuer := range b.issuers {
		if len(r.ServiceAccounts) == 0 || r.OneIssuer && i > 0 {
			break
		}
		trusted.Issuers = append(trusted.Issuers, policy.Issued{ProviderARN: b.Account.Provider(issuer.URL), IssuerURL: issuer.URL, Audiences: audiences})
		if provider, made := b.providers[issuer.URL]; made {
			providers = append(providers, provider)
		}
	}
	return trusted, providers
}

func (b *builder) makeRole(r Role) error {
	switch {
	case len(r.ServiceAccounts)+len(r.Services)+len(r.Pods) == 0:
		return errors.New("it trusts nobody; give ServiceAccounts or Services")
	case len(r.ServiceAccounts) > 0 && b.IssuerURL == "":
		return errors.New("service accounts need an IssuerURL")
	case len(r.Pods) > 0 && (b.PodCluster.Name == "" || b.PodCluster.ARN == ""):
		return errors.New("pods need the Name and the ARN of a PodCluster")
	}
	trusted, providers := b.trusted(r)
	trustPolicy := r.TrustPolicy
	if trustPolicy.Empty() {
		trustPolicy = trusted.Policy()
	}
	args := &iam.RoleArgs{
		Name:             pulumi.String(r.Name),
		Path:             r.path(),
		AssumeRolePolicy: pulumi.String(trustPolicy.JSON()),
		Tags:             pulumi.ToStringMap(r.Tags),
	}
	if b.PermissionsBoundary != "" {
		args.PermissionsBoundary = pulumi.String(b.PermissionsBoundary)
	}
	role, err := iam.NewRole(b.ctx, b.name.Role(r.Key), args, pulumi.Parent(b.trust), pulumi.DependsOn(providers))
	if err != nil {
		return fmt.Errorf("declaring the role: %w", err)
	}
	b.trust.Roles[r.Key] = role
	if err := b.attach(role, r); err != nil {
		return err
	}
	return b.associate(role, r)
}

func (r Role) path() pulumi.StringPtrInput {
	if r.Path == "" {
		return nil
	}
	return pulumi.String(r.Path)
}

// attach declares a role's policies and its instance profile.
func (b *builder) attach(role *iam.Role, r Role) error {
	parent := pulumi.Parent(b.trust)
	for _, arn := range r.PolicyARNs {
		args := &iam.RolePolicyAttachmentArgs{Role: role.Name, PolicyArn: pulumi.String(arn)}
		if _, err := iam.NewRolePolicyAttachment(b.ctx, b.name.Attachment(r.Key, arn), args, parent); err != nil {
			return fmt.Errorf("attaching %s: %w", arn, err)
		}
	}
	if r.Policy != nil {
		args := &iam.RolePolicyArgs{Role: role.Name, Name: pulumi.String(cmp.Or(r.PolicyName, r.Name)), Policy: r.Policy}
		if _, err := iam.NewRolePolicy(b.ctx, b.name.InlinePolicy(r.Key), args, parent); err != nil {
			return fmt.Errorf("declaring the inline policy: %w", err)
		}
	}
	if r.InstanceProfile == "" {
		return nil
	}
	args := &iam.InstanceProfileArgs{Name: pulumi.String(r.InstanceProfile), Path: r.path(), Role: role.Name}
	if _, err := iam.NewInstanceProfile(b.ctx, b.name.Profile(r.Key), args, parent); err != nil {
		return fmt.Errorf("declaring the instance profile: %w", err)
	}
	return nil
}
