// Package azuretrust is a Pulumi component for user-assigned identities that a cluster's service accounts
// may use, with their federated credentials and role assignments.
package azuretrust

import (
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
)

// Assignment gives an identity a role within a scope.
type Assignment struct {
	// RoleDefinitionID is a role's GUID or its whole ID.
	RoleDefinitionID, Scope string
}

// Identity is one user-assigned identity.
type Identity struct {
	// Key names the identity in Pulumi, and Name begins its name in Azure.
	Key, Name string
	// ServiceAccounts are written namespace/name. There may be 20.
	ServiceAccounts []string
	Audience        string
	Assignments     []Assignment
}

// Args describe the identities.
type Args struct {
	Location, IssuerURL string
	GroupID             pulumi.StringInput
	Identities          []Identity
	Tagging             tagging.Policy
}

// Trust is a cluster's identities.
type Trust struct {
	pulumi.ResourceState

	// Identities holds each identity by its key.
	Identities map[string]*managedidentity.UserAssignedIdentity
}

// New declares the identities.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Trust, error) {
	t := &Trust{Identities: map[string]*managedidentity.UserAssignedIdentity{}}
	if err := ctx.RegisterComponentResource(names.TypeAzureTrust, name, t, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	for _, identity := range args.Identities {
		if err := t.declare(ctx, names.Child(name), identity, args); err != nil {
			return nil, fmt.Errorf("identity %s: %w", identity.Key, err)
		}
	}
	return t, ctx.RegisterResourceOutputs(t, pulumi.Map{})
}

func (t *Trust) declare(ctx *pulumi.Context, child names.Child, identity Identity, args Args) error {
	made, err := managedidentity.NewUserAssignedIdentity(ctx, child.Role(identity.Key), &managedidentity.UserAssignedIdentityArgs{
		ResourceGroupName: armid.Group(args.GroupID),
		ResourceName:      pulumi.String(names.Azure(args.Tagging.Owner, identity.Name)),
		Location:          pulumi.String(args.Location),
	}, pulumi.Parent(t))
	if err != nil {
		return fmt.Errorf("declaring the identity: %w", err)
	}
	t.Identities[identity.Key] = made

	// Azure refuses parallel writes to one identity's credentials.
	var previous []pulumi.Resource
	for _, account := range identity.ServiceAccounts {
		credential, err := managedidentity.NewFederatedIdentityCredential(ctx, child.Of("credential", identity.Key+"/"+account), &managedidentity.FederatedIdentityCredentialArgs{
			ResourceGroupName:                       armid.Group(made.ID().ToStringOutput()),
			ResourceName:                            armid.Name(made.ID().ToStringOutput()),
			FederatedIdentityCredentialResourceName: pulumi.String(names.Azure(account, strings.NewReplacer("/", "_", ".", "-").Replace(account))),
			Issuer:                                  pulumi.String(args.IssuerURL),
			Audiences:                               pulumi.StringArray{pulumi.String(identity.Audience)},
			Subject:                                 pulumi.String("system:serviceaccount:" + strings.Replace(account, "/", ":", 1)),
		}, pulumi.Parent(t), pulumi.DependsOn(previous))
		if err != nil {
			return fmt.Errorf("declaring the credential for %s: %w", account, err)
		}
		previous = []pulumi.Resource{credential}
	}

	for _, a := range identity.Assignments {
		role := string(arm.RoleDefinition(arm.ID(a.Scope), a.RoleDefinitionID))
		what := strings.ToLower(role + " " + a.Scope)
		// With the principal's type given, Azure does not wait for a new identity to be known everywhere.
		_, err := authorization.NewRoleAssignment(ctx, child.Of("assignment", identity.Key, names.Hash(what)), &authorization.RoleAssignmentArgs{
			RoleAssignmentName: pulumi.String(uuid.NewSHA1(uuid.NameSpaceURL, []byte(args.Tagging.Owner+" "+identity.Name+" "+what)).String()),
			Scope:              pulumi.String(a.Scope),
			RoleDefinitionId:   pulumi.String(role),
			PrincipalId:        made.PrincipalId,
			PrincipalType:      pulumi.String("ServicePrincipal"),
		}, pulumi.Parent(t), pulumi.DeleteBeforeReplace(true))
		if err != nil {
			return fmt.Errorf("declaring the assignment on %s: %w", a.Scope, err)
		}
	}
	return nil
}
