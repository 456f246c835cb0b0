package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

func confirmTokensCommand() *cobra.Command {
	var all bool
	cmd := clientCommand(&cobra.Command{
		Use:   "confirm TOKEN...",
		Short: "Let suspended tokens work again",
		Long: `When berth finds that its database was restored from a backup, it suspends every named token, since
the backup may hold tokens that were revoked later. Confirm the tokens that should still work.`,
		Example: `  berth tokens confirm payments-ci
  berth tokens confirm --all`,
		Args: cobra.ArbitraryArgs,
	}, func(r *remote) error {
		if all == (len(r.args) > 0) {
			return errors.New("give either the tokens' names or --all")
		}
		names := r.args
		if all {
			suspended, err := suspendedTokens(r)
			if err != nil {
				return err
			}
			names = suspended
		}
		confirmed := []api.Token{}
		for _, name := range names {
			token, err := r.ConfirmToken(r.Context(), name)
			if err != nil {
				return fmt.Errorf("confirming %s: %w", name, err)
			}
			confirmed = append(confirmed, token)
		}
		return printList(r, confirmed, []string{"CONFIRMED"}, func(t api.Token) [][]string { return [][]string{{t.Name}} })
	})
	cmd.Flags().BoolVar(&all, "all", false, "confirm every suspended token")
	return cmd
}

func suspendedTokens(r *remote) ([]string, error) {
	tokens, err := r.Tokens(r.Context())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, token := range tokens {
		if token.SuspendedAt != nil {
			names = append(names, token.Name)
		}
	}
	return names, nil
}
