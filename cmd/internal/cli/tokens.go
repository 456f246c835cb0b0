package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/access"
)

func tokensCommand() *cobra.Command {
	list := func(r *remote) error {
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
	cmd := paged(clientCommand("tokens", "List, make and revoke named tokens", cobra.NoArgs, list), 0)
	cmd.AddCommand(paged(clientCommand("list", "List the named tokens", cobra.NoArgs, list), 0), createTokenCommand(), confirmTokensCommand(),
		clientCommand("revoke TOKEN", "Revoke the token of this name", cobra.ExactArgs(1), func(r *remote) error {
			return r.RevokeToken(r.Context(), r.args[0])
		}))
	return cmd
}

func createTokenCommand() *cobra.Command {
	var wanted api.TokenRequest
	var labels []string
	cmd := clientCommand("create TOKEN", "Make a token of this name, and print its secret once", cobra.ExactArgs(1), func(r *remote) (err error) {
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
	flags.StringVar((*string)(&wanted.Role), "role", string(access.Viewer), "viewer, operator or admin")
	flags.StringVar(&wanted.ExpiresIn, "expires-in", "", "how long it lasts, such as 720h (default: until it is revoked)")
	flags.StringSliceVarP(&labels, "label", "l", nil, "only clusters with this key=value; repeatable")
	flags.StringSliceVar(&wanted.Accounts, "accounts", nil, "the AWS accounts that its specs may name; for each such list, '' allows none")
	flags.StringSliceVar(&wanted.Subscriptions, "subscriptions", nil, "the Azure subscriptions that they may name")
	flags.StringSliceVar(&wanted.ClientIDs, "client-ids", nil, "the server's Azure identities that they may choose")
	flags.StringSliceVar(&wanted.Contexts, "contexts", nil, "the Kubernetes contexts that they may name")
	flags.StringSliceVar(&wanted.Issuers, "issuers", nil, "the issuers that they may name; URL/* stands for all beneath it")
	flags.StringSliceVar(&wanted.Policies, "policies", nil, "the managed policies and Azure roles that they may name, and inline or hypershift")
	flags.StringVar(&wanted.PermissionsBoundary, "permissions-boundary", "", "the boundary that they must set")
	return cmd
}

func whoamiCommand() *cobra.Command {
	return clientCommand("whoami", "Show the token's name, role and limits", cobra.NoArgs, func(r *remote) error {
		caller, err := r.Whoami(r.Context())
		if err != nil {
			return err
		}
		return cmp.Or(r.output, "yaml").print(r.Command, caller, nil)
	})
}

func auditCommand() *cobra.Command {
	return paged(clientCommand("audit [NAME]", "List who changed one cluster, or anything, newest first", cobra.MaximumNArgs(1), func(r *remote) error {
		records, err := r.Audit(r.Context(), strings.Join(r.args, ""), 0)
		if err != nil {
			return err
		}
		return printList(r, records, []string{"TIME", "BY", "CLUSTER", "REQUEST"}, func(record api.Record) [][]string {
			return [][]string{{record.Time.Format(time.RFC3339), record.By, record.Cluster, record.Request}}
		})
	}), 50)
}
