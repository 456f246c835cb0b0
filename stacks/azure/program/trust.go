package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/trust/azuretrust"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (p *builder) declareTrust() error {
	if p.Identity == nil {
		return nil
	}
	args := azuretrust.Args{Location: p.Region, IssuerURL: p.Issuer(), GroupID: p.network.GroupID, Tagging: p.Tagging}
	for _, role := range p.Identity.Roles {
		identity := azuretrust.Identity{Key: role.Key, Name: role.Name, ServiceAccounts: role.ServiceAccounts, Audience: role.Audiences[0]}
		for _, a := range role.Assignments {
			identity.Assignments = append(identity.Assignments, azuretrust.Assignment(a))
		}
		args.Identities = append(args.Identities, identity)
	}
	trust, err := azuretrust.New(p.Context, string(cloud.TrustName), args, p.providers[spec.ForCluster])
	if err != nil {
		return err
	}
	roles := pulumi.Map{}
	for key, identity := range trust.Identities {
		roles[key] = pulumi.Map{"clientId": identity.ClientId, "principalId": identity.PrincipalId}
	}
	outputs := pulumi.Map{"roles": roles}
	if p.Outputs["identity"] = outputs; p.Issuer() != "" {
		outputs["issuerUrl"] = pulumi.String(p.Issuer())
	}
	return nil
}
