package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func addPlaceFlags(flags *pflag.FlagSet, place *api.Place) {
	flags.StringVar(&place.Account, "account", "", "the account to look into")
	flags.StringVar(&place.Region, "region", "", "the region, with --account")
	flags.StringVar(&place.RoleARN, "role-arn", "", "a role in the account for the server to assume")
	flags.StringVar(&place.ExternalID, "external-id", "", "the external ID of that role")
	flags.StringVar(&place.Subscription, "subscription", "", "the Azure subscription to look into")
	flags.StringVar(&place.Environment, "environment", "", "the Azure cloud: public, usgovernment or china")
	flags.StringVar(&place.Tenant, "tenant", "", "with --client-id, which of the server's Azure identities to use")
	flags.StringVar(&place.ClientID, "client-id", "", "with --tenant, which of the server's Azure identities to use")
}

// flagsByField has the flag of each field of a request whose name differs from it.
var flagsByField = map[string]string{
	"name": "NAME", "roleArn": "--role-arn", "externalId": "--external-id", "clientId": "--client-id", "infraId": "--infra-id",
	"dnsZones": "--dns-zones", "from": "--from-cluster", "trustedProfileId": "--trusted-profile",
}

// blameFlags rewords the server's refusal of a request's fields for someone who gave flags.
func blameFlags(err error) error {
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || len(problem.Errors) == 0 {
		return err
	}
	var faults spec.Faults
	for _, fault := range problem.Errors {
		field, _, _ := strings.Cut(fault.Field, "[")
		faults.Add(cmp.Or(flagsByField[field], "--"+field), "%s", fault.Message)
	}
	return faults
}

func importCommand(wiring Wiring) *cobra.Command {
	var request api.ImportRequest
	var infraFile string
	cmd := clientCommand(&cobra.Command{
		Use:   "import NAME [IAM.json]",
		Short: "Print the cluster that takes over an existing network",
		Long: `Survey a VPC or a VNet that another tool made, and print the cluster that describes it as it is.
Applying that cluster adopts the resources: berth marks them, and from then on changes and deletes
them. What a spec cannot express is listed on standard error, and stays others'. This command itself
changes nothing. It needs the admin role.

To take back a whole stack that this server's state backend still holds, use berth repair --adopt.`,
		Example: `  berth import prod --account 111111111111 --region us-east-1 --network vpc-0a1b2c3d >prod.yaml
  berth preview -f prod.yaml
  berth apply -f prod.yaml

  # With roles and their OIDC provider
  berth import prod --account 111111111111 --region us-east-1 --network vpc-0a1b2c3d --roles prod-ebs,prod-dns

  # From the files of hypershift create infra aws and hypershift create iam aws
  berth import prod --account 111111111111 --from-hypershift infra.json iam.json`,
		Args: cobra.RangeArgs(1, 2),
	}, func(r *remote) error {
		request.Name = r.args[0]
		if err := readHyperShift(r, wiring, &request, infraFile); err != nil {
			return err
		}
		found, err := r.Import(r.Context(), request)
		if err != nil {
			return blameFlags(err)
		}
		if err := r.output.printRecord(r.Command, found.Cluster); err != nil {
			return err
		}
		for _, note := range found.Notes {
			printf(r.ErrOrStderr(), "# Note: %s\n", strings.ReplaceAll(plain(note), "\n", " "))
		}
		printLeftByImport(r, found.Left)
		return nil
	})
	cmd.ValidArgsFunction = nil // The name is a new one.
	flags := cmd.Flags()
	addPlaceFlags(flags, &request.Place)
	flags.StringVar(&request.Network, "network", "", "the ID of the VPC or the VNet")
	flags.StringSliceVar(&request.Roles, "roles", nil, "IAM roles to adopt, by name or ARN; their OIDC provider comes with them")
	flags.StringSliceVar(&request.DNSZones, "dns-zones", nil, "the IDs of private hosted zones to adopt, and of a public one to borrow")
	flags.StringVar(&request.InfraID, "infra-id", "", "the prefix of the names that berth gives from now on (default: NAME)")
	flags.StringVar(&request.From, "from-cluster", "", "the UID in the network's mark, if that cluster is gone and this server never knew it")
	flags.StringVar(&infraFile, "from-hypershift", "", "take the region, the network and the zones from this file of hypershift create infra aws")
	return cmd
}

// readHyperShift completes a request from HyperShift's one or two files, if any were named.
func readHyperShift(r *remote, wiring Wiring, request *api.ImportRequest, infraFile string) error {
	if infraFile == "" {
		if len(r.args) > 1 {
			return fmt.Errorf("%s is taken for HyperShift's IAM file, which needs --from-hypershift; give that, or only the cluster's name", r.args[1])
		}
		return nil
	}
	if err := r.refuseFlags("--from-hypershift", "network", "infra-id", "subscription"); err != nil {
		return err
	}
	for i, file := range append([]string{infraFile}, r.args[1:]...) {
		data, err := readFile(r.Command, file)
		if err != nil {
			return err
		}
		if err := wiring.HyperShiftFiles[i](request, document.Text(data)); err != nil {
			return fmt.Errorf("%s %w", file, err)
		}
	}
	return nil
}

// printLeftByImport writes comments, so that the output is still a cluster if both streams go to one file.
func printLeftByImport(r *remote, left []spec.Left) {
	if len(left) == 0 {
		return
	}
	printf(r.ErrOrStderr(), "# Not adopted. berth leaves these as they are. Some go with the cluster's deletion, and others hold it up:\n")
	for _, item := range left {
		printf(r.ErrOrStderr(), "#   %s\n", strings.ReplaceAll(plain(item.Message), "\n", " "))
	}
}

func scanCommand() *cobra.Command {
	var place api.Place
	cmd := clientCommand(&cobra.Command{
		Use:   "scan",
		Short: "List what bears berth's mark and belongs to no live cluster",
		Long: `Search an account for resources that bear a cluster's mark and are in no live cluster's stack. WHY is
retained, abandoned, orphaned (berth is still deleting it), duplicated (a live cluster's mark on
something that its stack lacks), lost (the database has no record of its stack) or unknown (perhaps
another server's). This changes nothing. It needs the admin role.`,
		Example: `  berth scan --account 111111111111 --region us-east-1
  berth scan --subscription 00000000-0000-0000-0000-000000000001`,
		Args: cobra.NoArgs,
	}, func(r *remote) error {
		items, err := r.Scan(r.Context(), place)
		if err != nil {
			return blameFlags(err)
		}
		return printList(r, items, []string{"CLUSTER", "WHY", "TYPE", "ID"}, func(item api.Unowned) [][]string {
			return [][]string{{item.Cluster, string(item.Why), item.Type, item.ID}}
		})
	})
	addPlaceFlags(cmd.Flags(), &place)
	cmd.Flags().StringVar(&place.TrustedProfileID, "trusted-profile", "", "an IBM Cloud trusted profile for the server to act as")
	addPageFlags(cmd, allItems)
	return cmd
}
