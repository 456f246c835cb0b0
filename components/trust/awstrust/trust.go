// Package awstrust holds two Pulumi components: Trust, an OIDC provider with the IAM roles that a cluster's
// service accounts may assume, and HubAccess, a cluster's way into an Open Cluster Management hub.
package awstrust

import (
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
	// Audiences narrows those of the component for this role.
	Audiences  []string
	PolicyARNs []string
	// Policy is an inline policy as JSON.
	Policy pulumi.StringInput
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
	BorrowProvider      bool
	PermissionsBoundary string
	Roles               []Role
	Tagging             tagging.Policy
}

func (a Args) thumbprints() pulumi.StringArrayInput {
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
	if args.IssuerURL != "" {
		t.ProviderARN = args.Account.Provider(args.IssuerURL)
	}
	var providers []pulumi.Resource
	if args.IssuerURL != "" && !args.BorrowProvider {
		provider, err := iam.NewOpenIdConnectProvider(ctx, names.Child(name).Provider(args.IssuerURL), &iam.OpenIdConnectProviderArgs{
			Url:             pulumi.String(args.IssuerURL),
			ClientIdLists:   pulumi.ToStringArray(args.Audiences),
			ThumbprintLists: args.thumbprints(),
		}, pulumi.Parent(t))
		if err != nil {
			return nil, fmt.Errorf("trust %s: %w", name, err)
		}
		providers = append(providers, provider)
	}
	for _, role := range args.Roles {
		if err := t.makeRole(ctx, names.Child(name), args, role, providers); err != nil {
			return nil, fmt.Errorf("trust %s: role %s: %w", name, role.Name, err)
		}
	}
	return t, ctx.RegisterResourceOutputs(t, pulumi.Map{"providerArn": pulumi.String(t.ProviderARN)})
}

func (t *Trust) makeRole(ctx *pulumi.Context, name names.Child, args Args, r Role, providers []pulumi.Resource) error {
	tokens := policy.Issued{ProviderARN: t.ProviderARN, IssuerURL: args.IssuerURL, Audiences: args.Audiences}
	if len(r.Audiences) > 0 {
		tokens.Audiences = r.Audiences
	}
	trust := policy.Trust(tokens, r.ServiceAccounts, r.Services)
	switch {
	case trust.Empty():
		return errors.New("it trusts nobody; give ServiceAccounts or Services")
	case len(r.ServiceAccounts) == 0:
		providers = nil
	case args.IssuerURL == "":
		return errors.New("service accounts need an IssuerURL")
	}
	roleArgs := &iam.RoleArgs{Name: pulumi.String(r.Name), AssumeRolePolicy: pulumi.String(trust.JSON()), Tags: pulumi.ToStringMap(r.Tags)}
	if args.PermissionsBoundary != "" {
		roleArgs.PermissionsBoundary = pulumi.String(args.PermissionsBoundary)
	}
	role, err := iam.NewRole(ctx, name.Role(r.Key), roleArgs, pulumi.Parent(t), pulumi.DependsOn(providers))
	if err != nil {
		return fmt.Errorf("declaring the role: %w", err)
	}
	t.Roles[r.Key] = role
	return t.attach(ctx, name, role, r)
}

// attach declares a role's policies and its instance profile.
func (t *Trust) attach(ctx *pulumi.Context, name names.Child, role *iam.Role, r Role) error {
	parent := pulumi.Parent(t)
	for _, arn := range r.PolicyARNs {
		args := &iam.RolePolicyAttachmentArgs{Role: role.Name, PolicyArn: pulumi.String(arn)}
		if _, err := iam.NewRolePolicyAttachment(ctx, name.Of("attachment", r.Key, names.Hash(arn)), args, parent); err != nil {
			return fmt.Errorf("attaching %s: %w", arn, err)
		}
	}
	if r.Policy != nil {
		args := &iam.RolePolicyArgs{Role: role.Name, Name: pulumi.String(r.Name), Policy: r.Policy}
		if _, err := iam.NewRolePolicy(ctx, name.Of("policy", r.Key), args, parent); err != nil {
			return fmt.Errorf("declaring the inline policy: %w", err)
		}
	}
	if r.InstanceProfile == "" {
		return nil
	}
	_, err := iam.NewInstanceProfile(ctx, name.Of("profile", r.Key), &iam.InstanceProfileArgs{Name: pulumi.String(r.InstanceProfile), Role: role.Name}, parent)
	if err != nil {
		return fmt.Errorf("declaring the instance profile: %w", err)
	}
	return nil
}
