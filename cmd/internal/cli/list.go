package cli

import (
	"errors"
	"io"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

// allItems is the value of --limit that lists everything.
const allItems = 0

// addPageFlags adds the flags that choose a page of a list.
func addPageFlags(cmd *cobra.Command, defaultLimit int) {
	cmd.Flags().Int("limit", defaultLimit, "how many to list; 0 for all")
	cmd.Flags().String("cursor", "", "go on from where a list with --limit stopped")
}

// readPage makes the client's lists return the page that the flags choose.
func (r *remote) readPage() error {
	r.page.Limit, _ = r.Flags().GetInt("limit") // Only commands that list have these.
	r.page.Cursor, _ = r.Flags().GetString("cursor")
	if r.page.Limit < 0 {
		return errors.New("--limit is negative; give how many to list, or 0 for all")
	}
	r.Client = r.Paged(&r.page)
	return nil
}

func printList[T any](r *remote, items []T, header []string, rowsOf func(T) [][]string) error {
	return printPage(r, items, func(w io.Writer) {
		rows := [][]string{header}
		for _, item := range items {
			rows = append(rows, rowsOf(item)...)
		}
		printTable(w, rows)
	})
}

func printPage[T any](r *remote, items []T, text func(io.Writer)) error {
	return r.output.print(r.Command, api.List[T]{Items: items, NextCursor: r.page.Next}, func(w io.Writer) {
		text(w)
		if r.page.Next != "" {
			printf(r.ErrOrStderr(), "There are more; go on with --cursor %s\n", plain(shellescape.Quote(r.page.Next)))
		}
	})
}
