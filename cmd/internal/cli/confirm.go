package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

func confirmTokensCommand() *cobra.Command {
	var all bool
	cmd := clientCommand("confirm TOKEN...", "Let tokens work again that a restore of the database has suspended", cobra.ArbitraryArgs, func(r *remote) error {
		names, err := tokensToConfirm(r, all)
		if err != nil {
			return err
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

func tokensToConfirm(r *remote, all bool) ([]string, error) {
	if all == (len(r.args) > 0) {
		return nil, errors.New("give either the tokens' names or --all")
	}
	if !all {
		return r.args, nil
	}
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

// tokenState is a token's column in a list.
func tokenState(t api.Token) string {
	switch {
	case t.ExpiresAt != nil && !time.Now().Before(*t.ExpiresAt):
		return "expired"
	case t.SuspendedAt != nil:
		return "suspended"
	}
	return "active"
}
