package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// planFlags are the flags of berth plan.
type planFlags struct {
	files            *[]string
	selectors        []string
	prune            bool
	out              string
	detailedExitCode bool
}

func planCommand() *cobra.Command {
	var f planFlags
	cmd := clientCommand(&cobra.Command{
		Use:   "plan -f FILE|DIR... | PLAN",
		Short: "Work out and store the changes that many files ask for",
		Long: `Preview every cluster whose spec or labels differ from its file, store the result on the server, and
print one summary, with losses and access first. berth apply --plan then applies exactly that.
A cluster that is as its file says is left alone, and is not compared with the cloud.

Given a plan's file or its ID, print that plan again. This needs the role planner.`,
		Example: `  berth plan -f clusters/ --out fleet.plan

  # Also delete this team's clusters that have no file, and write a comment for a pull request
  berth plan -f clusters/ --prune -l team=payments --out fleet.plan -o markdown

  berth plan fleet.plan -o json`,
		Args: cobra.MaximumNArgs(1),
	}, f.run)
	f.files = filesFlag(cmd)
	cmd.Flags().BoolVar(&f.prune, "prune", false, "delete the clusters that match -l and are in none of the files")
	cmd.Flags().StringArrayVarP(&f.selectors, "label", "l", nil, "with --prune, a Kubernetes selector such as team=payments; repeatable")
	cmd.Flags().StringVar(&f.out, "out", "", "write the plan to this file, for berth apply --plan")
	cmd.Flags().BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 2 if anything would change")
	allowMarkdown(cmd)
	return cmd
}

func (f *planFlags) run(r *remote) error {
	id, err := f.choose(r)
	if err != nil {
		return r.explain("the plan", err)
	}
	plan, err := r.AwaitPlan(r.Context(), id)
	if err != nil {
		return err
	}
	if f.out != "" {
		data, err := jsonOutput.encode(plan)
		if err := cmp.Or(err, os.WriteFile(f.out, data, 0o600)); err != nil {
			return fmt.Errorf("saving plan %s: %w", plan.ID, err)
		}
	}
	if err := r.printFleetChange(plan, planReport(plan)); err != nil {
		return err
	}
	switch {
	case plan.State == status.Failed:
		return errReported
	case f.detailedExitCode && len(plan.Clusters) > 0:
		return changesPending
	}
	return nil
}

// choose returns the ID of the plan that the argument names, or else of a new plan.
func (f *planFlags) choose(r *remote) (id string, err error) {
	switch {
	case len(r.args) == 1:
		if err := r.refuseFlags("a PLAN", "file", "prune", "label", messageFlag); err != nil {
			return "", err
		}
		return planID(r.args[0])
	case len(*f.files) == 0:
		return "", errors.New("give -f with the clusters' files or their directory")
	case f.prune && len(f.selectors) == 0:
		return "", errors.New("--prune needs a selector, so that it deletes no cluster of someone else's; give one such as -l team=payments")
	case !f.prune && len(f.selectors) > 0:
		return "", errors.New("-l only says what to prune; give --prune too, or leave it out")
	}
	files, err := readFiles(r.Command, *f.files)
	if err != nil {
		return "", err
	}
	request := api.PlanRequest{Prune: f.prune, Selector: strings.Join(f.selectors, ",")}
	for _, file := range files {
		if !file.found && len(document.Split(file.data)) == 0 {
			return "", fmt.Errorf("%s holds no cluster; write one in JSON or YAML, or leave the file out", file.name)
		}
		request.Files = append(request.Files, api.File{Name: file.name, Text: string(document.Text(file.data))})
	}
	plan, err := r.CreatePlan(r.Context(), request)
	return plan.ID, err
}

// planID takes a plan's ID, or the file that berth plan has written. Only the ID is read from the file, so that what is
// applied is what the server has stored.
func planID(given string) (string, error) {
	data, err := os.ReadFile(given) //nolint:gosec // The user named it.
	if err != nil && uuid.Validate(given) == nil {
		return given, nil
	}
	if err != nil {
		return "", err
	}
	var plan struct{ ID string }
	if json.Unmarshal(document.Text(data), &plan) != nil || plan.ID == "" {
		return "", fmt.Errorf("%s is not a plan; give the file of berth plan --out, or the plan's ID", given)
	}
	return plan.ID, nil
}

func (r *remote) applyPlan(given string) error {
	if err := r.refuseFlags("--plan", "file", "allow-destructive", "create", "idempotency-key", "if-match"); err != nil {
		return err
	}
	id, err := planID(given)
	if err != nil {
		return err
	}
	printf(r.ErrOrStderr(), "checking that plan %s still holds\n", plain(id))
	plan, err := r.ApplyPlan(r.Context(), id)
	if err != nil {
		return err
	}
	var operations []string
	for _, change := range plan.Clusters {
		if change.Operation != "" {
			operations = append(operations, change.Operation)
		}
	}
	outcome := r.awaitAll(operations, plan.Unchanged+len(plan.Clusters)-len(operations))
	return cmp.Or(r.output.print(r.Command, plan, func(io.Writer) {}), outcome)
}

func planReport(plan api.Plan) fleetReport {
	report := fleetReport{FleetChange: plan.FleetChange, title: "plan " + plan.ID + sandboxNote(plan.Sandbox)}
	if len(plan.Unhealthy) > 0 {
		report.notes = append(report.notes, "Not ready or drifted, and left so: "+someNames(plan.Unhealthy))
	}
	if plan.State != status.Planned {
		report.notes = append(report.notes, strings.TrimSuffix(fmt.Sprintf("The plan's state is %s: %s", plan.State, plan.Reason), ": "))
	}
	return report
}
