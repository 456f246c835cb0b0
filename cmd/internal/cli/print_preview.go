package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// verdict sums a preview up in one line.
func verdict(op api.Operation) string {
	s := op.Summary
	switch {
	case op.State.Live():
		return "the preview " + op.ID + " is " + string(op.State)
	case op.Error != nil:
		return "the preview failed: " + op.Error.Message
	case op.State != status.Succeeded:
		return "the preview was " + string(op.State)
	case len(op.Steps) == 0:
		return "no changes"
	default:
		return adoptedCount(s, "to adopt") + fmt.Sprintf("%d to create, %d to update, %d to replace, %d to delete, %d unchanged", s.Create, s.Update, s.Replace, s.Delete, s.Same)
	}
}

// adoptedCount begins the summary of an operation that adopts something. Few do, so the others leave it out.
func adoptedCount(s status.Summary, verb string) string {
	if s.Adopt == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s, ", s.Adopt, verb)
}

var stepSigns = map[string]string{status.OpAdopt: "=", status.OpCreate: "+", status.OpUpdate: "~", status.OpReplace: "±", status.OpDelete: "-"}

// stepLines describes the steps of a preview. No line holds a line break, since every value is shown as JSON.
func stepLines(op api.Operation) (lines []string) {
	for _, step := range op.Steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s %s", stepSigns[step.Op], step.Op, cloud.KindOf(step.Type).Noun, step.Name, step.ID)))
		for _, p := range step.Properties {
			want := string(cloud.Encode(p.Want))
			if p.Unknown {
				want = "(known after the up)"
			}
			switch {
			case step.Op != status.OpCreate:
				lines = append(lines, fmt.Sprintf("      %s: %s → %s", p.Path, cloud.Encode(p.Got), want))
			case !p.Unknown && p.Path != "tags":
				lines = append(lines, fmt.Sprintf("      %s: %s", p.Path, want))
			}
		}
	}
	return lines
}

func printPreview(w io.Writer, op api.Operation) {
	for _, line := range stepLines(op) {
		printf(w, "%s\n", plain(line))
	}
	if len(op.Effects) > 0 {
		printf(w, "\nWhat this means:\n")
		var rows [][]string
		for _, effect := range op.Effects {
			rows = append(rows, []string{"  " + effect.Kind, effect.Message})
		}
		printTable(w, rows)
		printf(w, "\n")
	}
	printf(w, "%s%s: %s\n", op.Cluster, sandboxNote(op.Sandbox), plain(verdict(op)))
}

func printMarkdown(w io.Writer, op api.Operation) {
	printf(w, "### berth preview of %s%s\n\n%s\n", literal(op.Cluster), sandboxNote(op.Sandbox), literal(verdict(op)))
	if len(op.Effects) > 0 {
		printf(w, "\n| Effect | What it means |\n| --- | --- |\n")
		for _, effect := range op.Effects {
			printf(w, "| %s | %s |\n", effect.Kind, literal(effect.Message))
		}
	}
	if len(op.Steps) == 0 {
		return
	}
	printf(w, "\n<details><summary>Steps</summary>\n\n%s\n\n</details>\n", fenced(stepLines(op)))
}
