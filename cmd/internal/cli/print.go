package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// printf writes text for people. It drops the error of a failed write, since there is nowhere left to report it.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// plain replaces control characters with spaces, so that text from a user or a cloud cannot steer the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

func sandboxNote(sandbox bool) string {
	if sandbox {
		return " (sandbox)"
	}
	return ""
}

func printTable(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(plain(cell), "\n", " ")
		}
		printf(table, "%s\n", strings.Join(row, "\t"))
	}
	_ = table.Flush() // See printf.
}

// printFaults writes each fault as a compiler would, so that an editor can jump to it.
func printFaults(w io.Writer, file string, faults spec.Faults) {
	for _, fault := range faults {
		where := cmp.Or(fault.File, file)
		if fault.Line > 0 {
			where = fmt.Sprintf("%s:%d", where, fault.Line)
		}
		printf(w, "%s\n", plain(where+": "+spec.Faults{fault}.Error()))
	}
}

func printProblem(w io.Writer, file string, problem *api.Problem) {
	if problem.Code != status.ReasonDestructiveChange {
		printFaults(w, file, problem.Errors)
		return
	}
	printf(w, "%s: nothing was changed, because\n", problem.Code)
	for _, loss := range problem.Errors {
		printf(w, "  %s\n", plain(loss.Message))
	}
	printf(w, "Repeat the command with --allow-destructive to accept that.\n")
}

func printSummary(w io.Writer, op api.Operation) {
	s := op.Summary
	if op.Kind == status.Preview {
		printPreview(w, op)
		return
	}
	printf(w, "%s%s: %s%d created, %d updated, %d replaced, %d deleted, %d unchanged\n",
		op.Cluster, sandboxNote(op.Sandbox), adoptedCount(s, "adopted"), s.Create, s.Update, s.Replace, s.Delete, s.Same)
	printLeft(w, op)
	if op.Kind == status.Refresh {
		drifted := op.Conditions.Get(status.Drifted)
		printf(w, "%s=%s: %s\n", drifted.Type, drifted.Status, plain(drifted.Message))
	}
}

// printLeft says what a destroy did not delete. What berth made comes last, where it is seen.
func printLeft(w io.Writer, op api.Operation) {
	var owned []api.Resource
	for _, left := range op.Left {
		if left.Owned {
			owned = append(owned, left)
			continue
		}
		printf(w, "left in place: %s (%s), which was borrowed\n", left.Name, plain(left.ID))
	}
	for _, left := range owned {
		printf(w, "left in place: %s (%s)\n", left.Name, plain(left.ID))
	}
	if len(owned) > 0 {
		printf(w, "NOT DELETED: %d of the resources that berth made for %s stay in the cloud, and may go on being billed. berth no longer manages them.\n",
			len(owned), op.Cluster)
	}
}

func printDrift(w io.Writer, drift status.Drift) {
	if drift.Kind == status.DriftAdded {
		printf(w, "%s\n", plain(fmt.Sprintf("added: %s (%s): %s", drift.Name, drift.ID, drift.Message)))
	} else {
		printf(w, "%s (%s) is %s\n", drift.Name, plain(drift.ID), drift.Kind)
	}
	for _, p := range drift.Properties {
		printf(w, "%s\n", plain(fmt.Sprintf("  %s: want %s, got %s", p.Path, valueText(p.Want), valueText(p.Got))))
	}
}

// valueText writes a text as it is, and any other value as JSON.
func valueText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(cloud.Encode(value))
}
