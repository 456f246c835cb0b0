package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// changesPending is the exit code of a preview that found changes, as in Terraform and OpenTofu.
const changesPending exitCode = 2

// previewOutput is the value of a preview's -o, which also takes markdown.
type previewOutput struct{ *output }

func (o previewOutput) Set(format string) error {
	if output(format) == markdownOutput {
		*o.output = markdownOutput
		return nil
	}
	if o.output.Set(format) != nil {
		return errors.New("use json, yaml or markdown")
	}
	return nil
}

// previewFlags are the flags of berth preview.
type previewFlags struct {
	files            []string
	detailedExitCode bool
}

func previewCommand() *cobra.Command {
	var flags previewFlags
	cmd := clientCommand(&cobra.Command{
		Use:   "preview [NAME] [-f FILE|DIR]...",
		Short: "Show what a spec would change, and what that means",
		Long: `Show the steps that applying a spec would take, who would gain or lose access, and what would be
billed. Nothing is written to the cloud. The plan goes to standard output, and progress to standard
error. For a pull request that changes many clusters, see berth plan.`,
		Example: `  berth preview -f dev.yaml

  # Compare a cluster's stored spec with the cloud
  berth preview dev

  # Write a comment for a pull request, and exit with 2 if there are changes
  berth preview -f dev.yaml -o markdown --detailed-exitcode`,
		Args: cobra.MaximumNArgs(1),
	}, flags.run)
	addNoWaitFlag(cmd)
	cmd.Flags().StringArrayVarP(&flags.files, "file", "f", nil, filesUsage+" (default: NAME as it is stored)")
	cmd.Flags().BoolVar(&flags.detailedExitCode, "detailed-exitcode", false, "exit with 2 if changes are pending")
	cmd.MarkFlagsMutuallyExclusive("detailed-exitcode", "no-wait")
	allowMarkdown(cmd)
	return cmd
}

func allowMarkdown(cmd *cobra.Command) {
	flag := cmd.Flags().Lookup("output")
	if value, ok := flag.Value.(*output); ok {
		flag.Value = previewOutput{value}
		flag.Usage = "json, yaml or markdown"
	}
}

func (f *previewFlags) run(r *remote) error {
	previews, err := r.startPreviews(f.files)
	var pending, failed int
	for _, op := range previews {
		op, showErr := r.showPreview(op)
		err = cmp.Or(r.report(op.Cluster, showErr), err)
		if showErr != nil {
			failed++
		} else if len(op.Steps)+len(op.Effects) > 0 {
			pending++
		}
	}
	if len(previews) > 1 && !r.noWait {
		printf(r.progressOut(), "%d would change, %d would not, %d failed\n", pending, len(previews)-pending-failed, failed)
	}
	if err == nil && f.detailedExitCode && pending > 0 {
		return changesPending
	}
	return err
}

// startPreviews returns the previews that the server accepted, even if it also returns an error about other files.
func (r *remote) startPreviews(files []string) (previews []api.Operation, err error) {
	name := r.optionalName()
	switch {
	case len(files) == 0 && name == "":
		return nil, errors.New("give -f FILE, or the name of a stored cluster")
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
	if len(sources) > 1 && name != "" {
		return nil, errors.New("a NAME goes with one cluster; leave it out, and let each file name its cluster")
	}
	err = r.eachSource(sources, func(s source) error {
		name := cmp.Or(name, s.Name)
		if name == "" || !s.Readable() {
			return invalid(s.Check())
		}
		op, err := r.Preview(r.Context(), name, s.Body())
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
	if r.output == markdownOutput {
		printMarkdown(r.OutOrStdout(), op)
	} else if err := r.output.print(r.Command, op, func(w io.Writer) { printPreview(w, op) }); err != nil {
		return op, err
	}
	if !r.noWait && op.State != status.Succeeded {
		return op, errReported
	}
	return op, nil
}

// dryRun shows the preview that a command has started in place of its change. subject is what a fault is reported against.
func (r *remote) dryRun(subject string, op api.Operation, err error) error {
	if err == nil {
		_, err = r.showPreview(op)
	}
	return r.explain(subject, err)
}

// addDryRunFlag adds the flag that makes a command a preview.
func addDryRunFlag(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "show what would happen, and change nothing")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "if-match")
}
