package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (b *builder) declareHub() error {
	if b.Hub == nil || !b.Hub.Granted {
		return nil
	}
	provider, err := b.provider(spec.ForHub)
	if err != nil {
		return err
	}
	_, err = awstrust.NewHubAccess(b.Context, string(cloud.HubName), awstrust.HubArgs{
		Registration:       b.Hub.Registration,
		ManagedClusterName: b.Hub.ManagedClusterName,
		ManagedRole:        b.trust.Roles[cloud.ManagedRoleKey],
		Tagging:            b.Tagging,
	}, pulumi.Providers(provider))
	return err
}

// exportHub gives the ARNs of both roles even before the roles exist, since they follow from the names.
func (b *builder) exportHub() {
	if b.Hub == nil {
		return
	}
	registration := b.Hub.Registration
	b.Outputs["hub"] = pulumi.Map{
		"roleSuffix":     pulumi.String(registration.Suffix()),
		"hubRoleArn":     pulumi.String(registration.Hub.Account.Role(registration.HubRole())),
		"managedRoleArn": pulumi.String(registration.Managed.Account.Role(registration.ManagedRole())),
	}
}
