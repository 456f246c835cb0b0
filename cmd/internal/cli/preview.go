package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// changesPending is the exit code that Terraform and OpenTofu use for the same.
const changesPending exitCode = 2

const markdown output = "markdown"

// previewOutput is -o with one more format.
type previewOutput struct{ *output }

func (o previewOutput) Set(format string) error {
	if output(format) == markdown {
		*o.output = markdown
	} else if o.output.Set(format) != nil {
		return errors.New("use json, yaml or markdown")
	}
	return nil
}

func previewCommand() *cobra.Command {
	var files []string
	var detailed bool
	cmd := waits(clientCommand("preview [NAME] [-f FILE]...", "Show what a spec would change, and what that means", cobra.MaximumNArgs(1), func(r *remote) error {
		previews, err := r.startPreviews(files)
		var pending bool
		for _, op := range previews {
			op, showErr := r.showPreview(op)
			err = cmp.Or(r.report(op.Cluster, showErr), err)
			pending = pending || len(op.Steps)+len(op.Effects) > 0
		}
		if err == nil && detailed && pending {
			return changesPending
		}
		return err
	}))
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "a proposed cluster, or - for standard input; repeatable (default: NAME as it is stored)")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if changes are pending")
	cmd.MarkFlagsMutuallyExclusive("detailed-exitcode", "no-wait")
	flag := cmd.Flags().Lookup("output")
	if plain, ok := flag.Value.(*output); ok {
		flag.Value, flag.Usage = previewOutput{plain}, "json, yaml or markdown"
	}
	return cmd
}

// startPreviews returns the previews that were accepted, also beside an error about the others.
func (r *remote) startPreviews(files []string) (previews []api.Operation, err error) {
	name := strings.Join(r.args, "")
	switch {
	case len(files) == 0 && name == "":
		return nil, errors.New("give -f FILE, or the name of a stored cluster")
	case len(files) > 1 && name != "":
		return nil, errors.New("a NAME goes with one file; leave it out, and let each file name its cluster")
	case len(files) == 0:
		op, err := r.Preview(r.Context(), name, nil)
		if err != nil {
			return nil, r.explain(name, err)
		}
		return []api.Operation{op}, nil
	}
	sources, err := readSources(r.Command, files)
	if err != nil {
		return nil, err
	}
	err = r.eachSource(sources, func(s source) error {
		name := cmp.Or(name, s.doc.Name)
		if name == "" || !s.doc.Readable() {
			return s.invalid()
		}
		op, err := r.Preview(r.Context(), name, s.body)
		if err == nil {
			previews = append(previews, op)
		}
		return err
	})
	return previews, err
}

// showPreview waits for a preview, unless told not to, and prints it. It fails if the preview does.
func (r *remote) showPreview(op api.Operation) (_ api.Operation, err error) {
	if !r.noWait {
		// The plan is the output, and may be on its way into a file.
		op, err = r.Follow(r.Context(), op.ID, func(e api.Event) { printEvent(r.ErrOrStderr(), e) })
		if err != nil {
			return op, err
		}
	}
	if r.output == markdown {
		printMarkdown(r.OutOrStdout(), op)
	} else if err := r.output.print(r.Command, op, func(w io.Writer) { printPlan(w, op) }); err != nil {
		return op, err
	}
	if !r.noWait && op.State != status.Succeeded {
		return op, errReported
	}
	return op, nil
}

func verdict(op api.Operation) string {
	switch s := op.Summary; {
	case op.State.Live():
		return "the preview " + op.ID + " is " + string(op.State)
	case op.Error != nil:
		return "the preview failed: " + op.Error.Message
	case op.State != status.Succeeded:
		return "the preview was " + string(op.State)
	case len(op.Steps) == 0:
		return "no changes"
	default:
		return fmt.Sprintf("%d to create, %d to update, %d to replace, %d to delete, %d unchanged", s.Create, s.Update, s.Replace, s.Delete, s.Same)
	}
}

var stepSigns = map[string]string{status.OpCreate: "+", status.OpUpdate: "~", status.OpReplace: "±", status.OpDelete: "-"}

// stepLines has no line break within a line, since every value is shown as JSON.
func stepLines(op api.Operation) (lines []string) {
	show := func(value any) string {
		data, _ := json.Marshal(value) // It came from JSON.
		return string(data)
	}
	for _, step := range op.Steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s %s", stepSigns[step.Op], step.Op, spec.Kinds[step.Type].Noun, step.Name, step.ID)))
		for _, p := range step.Properties {
			want := show(p.Want)
			if p.Unknown {
				want = "(known after the up)"
			}
			switch {
			case step.Op != status.OpCreate:
				lines = append(lines, fmt.Sprintf("      %s: %s → %s", p.Path, show(p.Got), want))
			case !p.Unknown && p.Path != "tags":
				lines = append(lines, fmt.Sprintf("      %s: %s", p.Path, want))
			}
		}
	}
	return lines
}

func printPlan(w io.Writer, op api.Operation) {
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

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#@~$!]")
	backticks = regexp.MustCompile("`+")
)

// literal keeps text from being read as Markdown or HTML.
func literal(text string) string {
	return markup.ReplaceAllString(strings.ReplaceAll(plain(text), "\n", " "), `\$0`)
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
	steps, fence := plain(strings.Join(stepLines(op), "\n")), "```"
	for _, run := range backticks.FindAllString(steps, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	printf(w, "\n<details><summary>Steps</summary>\n\n%[1]sdiff\n%[2]s\n%[1]s\n\n</details>\n", fence, steps)
}
