package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
)

// defaultAuditLimit is how many audit records are listed without --limit.
const defaultAuditLimit = 50

// since is the value of a flag that takes a time, or how long ago that was.
type since struct{ at *time.Time }

const sinceUsage = "only from this time on: a duration such as 24h, a date in UTC, or an RFC 3339 time"

func (since) String() string { return "" }
func (since) Type() string   { return "time" }

func (s since) Set(text string) error {
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		*s.at = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			*s.at = at
			return nil
		}
	}
	return errors.New("write it as 24h, 2026-01-31 or 2026-01-31T08:00:00Z")
}

func auditCommand() *cobra.Command {
	var query client.AuditQuery
	cmd := clientCommand(&cobra.Command{
		Use:   "audit [NAME]",
		Short: "List who changed what, and who was refused, newest first",
		Long: `List the audit records of one cluster, or of the whole server, newest first. They include the
requests that a role or a confinement did not allow. This needs the role auditor or admin.`,
		Example: `  berth audit
  berth audit dev --limit 0
  berth audit --by payments-ci --since 24h`,
		Args: cobra.MaximumNArgs(1),
	}, func(r *remote) error {
		query.Cluster = r.optionalName()
		records, err := r.SearchAudit(r.Context(), query)
		if err != nil {
			return err
		}
		return printList(r, records, []string{"TIME", "BY", "CLUSTER", "REQUEST", "MESSAGE"}, func(record api.Record) [][]string {
			if record.Refused != "" {
				record.Request = "REFUSED " + record.Request
			}
			return [][]string{{record.Time.Format(time.RFC3339), record.By, record.Cluster, record.Request, cmp.Or(record.Refused, record.Message)}}
		})
	})
	addPageFlags(cmd, defaultAuditLimit)
	cmd.Flags().StringVar(&query.By, "by", "", "only the requests of the caller with this name")
	cmd.Flags().Var(since{&query.Since}, "since", sinceUsage)
	return cmd
}

func eventsCommand() *cobra.Command {
	var query client.EventQuery
	cmd := clientCommand(&cobra.Command{
		Use:   "events",
		Short: "List what has happened in the fleet, oldest first",
		Long: `List the fleet's events: changes, failures, stalls, drift, orphans and the course of rollouts. With
--follow, wait for more, also across a restart of the server. berth logs has one operation's progress.`,
		Example: `  berth events --since 1h
  berth events --follow -l env=prod -o json`,
		Args: cobra.NoArgs,
	}, func(r *remote) error {
		var printErr error
		err := r.Events(r.Context(), query, func(event api.FleetEvent) {
			printErr = cmp.Or(printErr, r.output.print(r.Command, event, func(w io.Writer) {
				printf(w, "%d %s %s%s %s: %s\n", event.ID, event.Time.Format(time.RFC3339), cmp.Or(event.Cluster, event.Rollout), sandboxNote(event.Sandbox),
					event.Type, strings.ReplaceAll(plain(event.Message), "\n", " "))
			}))
		})
		return cmp.Or(err, printErr)
	})
	flags := cmd.Flags()
	flags.BoolVar(&query.Follow, "follow", false, "wait for more events")
	flags.Int64Var(&query.After, "after", 0, "only those after the event with this ID")
	flags.Var(since{&query.Since}, "since", sinceUsage)
	flags.StringArrayVarP(&query.Selectors, "label", "l", nil, "only those of clusters that match this Kubernetes selector; repeatable")
	return cmd
}
