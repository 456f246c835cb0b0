package trust_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/dryrun"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/components/trust/azuretrust"
)

func Example_aws() {
	dryrun.Run(func(ctx *pulumi.Context) error {
		_, err := awstrust.New(ctx, "trust", awstrust.Args{
			Account: policy.Account{Partition: "aws", ID: "123456789012"}, IssuerURL: "https://oidc.example.com/dev", Audiences: []string{policy.DefaultAudience},
			Roles: []awstrust.Role{{
				Key: "backups", Name: "dev-backups", ServiceAccounts: []string{"velero/velero"},
				Policy: pulumi.String(policy.New(policy.Allow([]string{"s3:PutObject"}, "arn:aws:s3:::backups/*")).JSON()),
			}},
		})
		return err
	})
	// Output:
	// trust-oidc-ecf26600
	// trust-policy-backups
	// trust-role-backups
}

func Example_azure() {
	dryrun.Run(func(ctx *pulumi.Context) error {
		_, err := azuretrust.New(ctx, "trust", azuretrust.Args{
			Location: "eastus", IssuerURL: "https://oidc.example.com/dev",
			GroupID:    pulumi.String("/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/dev"),
			Identities: []azuretrust.Identity{{Key: "backups", Name: "dev-backups", ServiceAccounts: []string{"velero/velero"}, Audience: policy.AzureAudience}},
		})
		return err
	})
	// Output:
	// trust-credential-backups/velero/velero
	// trust-role-backups
}
