// Package azuretrust is a Pulumi component for user-assigned identities that a cluster's service accounts
// may use, with their federated credentials and role assignments.
package azuretrust

import (
	"fmt"
	"slices"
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
	// NameIsWhole makes Name the whole name in Azure.
	NameIsWhole bool
	// ServiceAccounts are written namespace/name. Each takes a credential for each issuer, and there may be 20 credentials.
	ServiceAccounts []string
	Audience        string
	Assignments     []Assignment
}

// Args describe the identities.
type Args struct {
	// IssuerURL may be empty. A change to it rewrites its credentials in place.
	Location, IssuerURL string
	// HashedIssuers are trusted too. Each has credentials of its own, whose names hold a hash of the issuer.
	HashedIssuers []string
	GroupID       pulumi.StringInput
	Identities    []Identity
	// Scopes has the program's other resources that are scopes of assignments: for each ID in lower case, an output of
	// that resource. An assignment waits for its scope. The component's own identities need no entry.
	Scopes  map[string]pulumi.StringOutput
	Tagging tagging.Policy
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
	b := builder{args: args, made: t, ctx: ctx, child: names.Child(name)}
	// One identity can be the scope of another's assignment, so all identities come first.
	for _, step := range []func(Identity) error{b.identity, b.credentials, b.assignments} {
		for _, identity := range args.Identities {
			if err := step(identity); err != nil {
				return nil, fmt.Errorf("identity %s: %w", identity.Key, err)
			}
		}
	}
	return t, ctx.RegisterResourceOutputs(t, pulumi.Map{})
}

type builder struct {
	args  Args
	made  *Trust
	ctx   *pulumi.Context
	child names.Child
}

func (b builder) nameOf(identity Identity) string {
	if identity.NameIsWhole {
		return identity.Name
	}
	return names.Azure(b.args.Tagging.Owner, identity.Name)
}

func (b builder) identity(identity Identity) error {
	made, err := managedidentity.NewUserAssignedIdentity(b.ctx, b.child.Role(identity.Key), &managedidentity.UserAssignedIdentityArgs{
		ResourceGroupName: armid.Group(b.args.GroupID),
		ResourceName:      pulumi.String(b.nameOf(identity)),
		Location:          pulumi.String(b.args.Location),
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the identity: %w", err)
	}
	b.made.Identities[identity.Key] = made
	return nil
}

func (b builder) credentials(identity Identity) error {
	id := b.made.Identities[identity.Key].ID().ToStringOutput()
	// Azure refuses parallel writes to one identity's credentials. Each depends on all before it, so that any of them
	// can also be deleted in turn.
	var earlier []pulumi.Resource
	declare := func(account, issuer, hashed string) error {
		name := names.Azure(account+hashed, strings.NewReplacer("/", "_", ".", "-").Replace(account))
		credential, err := managedidentity.NewFederatedIdentityCredential(b.ctx, b.child.Credential(identity.Key, account, hashed), &managedidentity.FederatedIdentityCredentialArgs{
			ResourceGroupName:                       armid.Group(id),
			ResourceName:                            armid.Name(id),
			FederatedIdentityCredentialResourceName: pulumi.String(name),
			Issuer:                                  pulumi.String(issuer),
			Audiences:                               pulumi.StringArray{pulumi.String(identity.Audience)},
			Subject:                                 pulumi.String("system:serviceaccount:" + strings.Replace(account, "/", ":", 1)),
		}, pulumi.Parent(b.made), pulumi.DependsOn(slices.Clone(earlier)))
		if err != nil {
			return fmt.Errorf("declaring the credential for %s of %s: %w", account, issuer, err)
		}
		earlier = append(earlier, credential)
		return nil
	}
	for _, account := range identity.ServiceAccounts {
		if b.args.IssuerURL != "" {
			if err := declare(account, b.args.IssuerURL, ""); err != nil {
				return err
			}
		}
		for _, issuer := range b.args.HashedIssuers {
			if err := declare(account, issuer, issuer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b builder) assignments(identity Identity) error {
	for _, a := range identity.Assignments {
		role := string(arm.RoleDefinition(arm.ID(a.Scope), a.RoleDefinitionID))
		what := strings.ToLower(role + " " + a.Scope)
		// With the principal's type given, Azure does not wait for a new identity to be known everywhere.
		_, err := authorization.NewRoleAssignment(b.ctx, b.child.Assignment(identity.Key, role, a.Scope), &authorization.RoleAssignmentArgs{
			RoleAssignmentName: pulumi.String(uuid.NewSHA1(uuid.NameSpaceURL, []byte(b.args.Tagging.Owner+" "+identity.Name+" "+what)).String()),
			Scope:              b.scope(a.Scope),
			RoleDefinitionId:   pulumi.String(role),
			PrincipalId:        b.made.Identities[identity.Key].PrincipalId,
			PrincipalType:      pulumi.String("ServicePrincipal"),
		}, pulumi.Parent(b.made), pulumi.DeleteBeforeReplace(true))
		if err != nil {
			return fmt.Errorf("declaring the assignment on %s: %w", a.Scope, err)
		}
	}
	return nil
}

// scope is the ID as it was given, as an input that depends on the resource with that ID. Azure deletes an assignment
// with its scope, so Pulumi must also make the assignment again when it replaces that resource.
func (b builder) scope(id string) pulumi.StringInput {
	source, declared := b.args.Scopes[strings.ToLower(id)]
	for _, identity := range b.args.Identities {
		if arm.ID(id).Is(arm.ID(id).Scope().Provided(arm.Identities, b.nameOf(identity))) {
			source = b.made.Identities[identity.Key].ID().ToStringOutput()
			declared = true
		}
	}
	if !declared {
		return pulumi.String(id)
	}
	return armid.Map(source, func(arm.ID) string { return id })
}
