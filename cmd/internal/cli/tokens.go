package cli

import (
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/access"
)

func tokensCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "tokens",
		Short: "List, make and revoke named tokens",
		Long: `Manage the named tokens with which people and programs call the server. Without a subcommand, list
the tokens. These commands need the admin role.`,
		Example: `  berth tokens
  berth tokens create dashboard --role viewer`,
		Args: cobra.NoArgs,
	}, listTokens)
	addPageFlags(cmd, allItems)
	cmd.AddCommand(listTokensCommand(), createTokenCommand(), confirmTokensCommand(), revokeTokenCommand())
	return cmd
}

func listTokensCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "list",
		Short: "List the named tokens",
		Long: `List the named tokens, each with its role, its limits and whether it is active, suspended or
expired. Secrets are not shown.`,
		Example: "  berth tokens list",
		Args:    cobra.NoArgs,
	}, listTokens)
	addPageFlags(cmd, allItems)
	return cmd
}

func listTokens(r *remote) error {
	tokens, err := r.Tokens(r.Context())
	if err != nil {
		return err
	}
	return printList(r, tokens, []string{"NAME", "CREATED", "BY", "EXPIRES", "STATE", "GRANT"}, func(t api.Token) [][]string {
		expires := "never"
		if t.ExpiresAt != nil {
			expires = t.ExpiresAt.Format(time.RFC3339)
		}
		grant, _ := json.Marshal(t.Grant) // It came from JSON.
		return [][]string{{t.Name, t.CreatedAt.Format(time.RFC3339), t.CreatedBy, expires, tokenState(t), string(grant)}}
	})
}

// tokenState returns the STATE column of a token.
func tokenState(t api.Token) string {
	switch {
	case t.ExpiresAt != nil && !time.Now().Before(*t.ExpiresAt):
		return "expired"
	case t.SuspendedAt != nil:
		return "suspended"
	}
	return "active"
}

func revokeTokenCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "revoke TOKEN",
		Short:   "Revoke the token of this name",
		Long:    "Revoke a token on every replica at once. Operations that the token has started go on.",
		Example: "  berth tokens revoke payments-ci",
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		return r.RevokeToken(r.Context(), r.args[0])
	})
}

func createTokenCommand() *cobra.Command {
	var wanted api.TokenRequest
	var labels []string
	cmd := clientCommand(&cobra.Command{
		Use:   "create TOKEN",
		Short: "Make a token of this name, and print its secret once",
		Long: `Make a named token and print its secret. The server stores only a hash, so the secret cannot be
shown again. An operator can use the server's cloud credentials, so confine the token to the
clusters and accounts that it needs.`,
		Example: `  berth tokens create dashboard --role viewer

  # Confine a pipeline to one team's clusters in one account, for 90 days
  berth tokens create payments-ci --role operator -l team=payments --accounts 123456789012 --expires-in 2160h`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) (err error) {
		wanted.Name = r.args[0]
		wanted.Labels, err = keyValues("--label", labels)
		if err != nil {
			return err
		}
		token, err := r.CreateToken(r.Context(), wanted)
		if err != nil {
			return err
		}
		return r.output.print(r.Command, token, func(w io.Writer) { printf(w, "%s\n", token.Secret) })
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&wanted.Role), "role", string(access.Viewer), "viewer, planner, auditor, operator or admin")
	flags.StringVar(&wanted.ExpiresIn, "expires-in", "", "how long it lasts, such as 720h (default: until it is revoked)")
	flags.StringSliceVarP(&labels, "label", "l", nil, "only clusters with this key=value; repeatable")
	flags.StringSliceVar(&wanted.Accounts, "accounts", nil, "the AWS and IBM Cloud accounts that its specs may name; for each such list, '' allows none")
	flags.StringSliceVar(&wanted.Subscriptions, "subscriptions", nil, "the Azure subscriptions that they may name")
	flags.StringSliceVar(&wanted.ClientIDs, "client-ids", nil, "the server's Azure identities and the IBM Cloud trusted profiles that they may choose")
	flags.StringSliceVar(&wanted.Contexts, "contexts", nil, "the Kubernetes contexts that they may name")
	flags.StringSliceVar(&wanted.Issuers, "issuers", nil, "the issuers, and the EKS clusters for Pod Identity, that they may name; URL/* stands for all beneath it")
	flags.StringSliceVar(&wanted.Policies, "policies", nil, "the managed policies, Azure roles, presets and flow logs' buckets that they may name, and inline")
	flags.StringSliceVar(&wanted.Pools, "pools", nil, "the address pools from which they must take their ranges (default: none, if the token has any other limit)")
	flags.StringVar(&wanted.PermissionsBoundary, "permissions-boundary", "", "the boundary that they must set")
	return cmd
}

func whoamiCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "whoami",
		Short: "Show the token's name, role and limits",
		Long:  "Show the name, the role and the limits that the server gives the token in use.",
		Example: `  berth whoami
  berth whoami --token "$token"`,
		Args: cobra.NoArgs,
	}, func(r *remote) error {
		caller, err := r.Whoami(r.Context())
		if err != nil {
			return err
		}
		return r.output.printRecord(r.Command, caller)
	})
}
