package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/document"
)

// applyFlags are the flags of berth apply.
type applyFlags struct {
	files   *[]string
	options client.WriteOptions
	create  bool
	plan    string
}

func applyCommand() *cobra.Command {
	var a applyFlags
	cmd := clientCommand(&cobra.Command{
		Use:   "apply -f FILE|DIR... | --plan PLAN",
		Short: "Create or update clusters",
		Long: `Create the cluster that a file describes, or update it to match the file, and follow the operation
until it ends. A change that would delete or replace resources is refused unless you give
--allow-destructive.

With several clusters, the server checks all of them first, and none is applied if it would refuse one.
They then change side by side.

With --plan, apply what berth plan showed. That is the consent to exactly the losses in the plan.
Nothing runs if a spec, the platform tags or the cloud has changed under it.`,
		Example: `  berth apply -f dev.yaml

  # Change all the clusters in a directory
  berth apply -f clusters/ --message "Add the backup role"

  # Consent to the losses that a refusal listed
  berth apply -f dev.yaml --allow-destructive

  # Apply a plan that has been reviewed
  berth apply --plan fleet.plan`,
		Args: cobra.NoArgs,
	}, a.run)
	addNoWaitFlag(cmd)
	a.files = filesFlag(cmd)
	addWriteFlags(cmd, &a.options)
	cmd.Flags().BoolVar(&a.create, "create", false, "fail if the cluster exists")
	cmd.Flags().StringVar(&a.options.IdempotencyKey, "idempotency-key", "", "as --create, but a repeat with the same key succeeds")
	cmd.Flags().StringVar(&a.plan, "plan", "", "a file of berth plan --out, or a plan's ID")
	cmd.MarkFlagsOneRequired("file", "plan")
	cmd.MarkFlagsMutuallyExclusive("if-match", "create")
	cmd.MarkFlagsMutuallyExclusive("if-match", "idempotency-key")
	return cmd
}

func (a *applyFlags) run(r *remote) error {
	if a.plan != "" {
		return r.applyPlan(a.plan)
	}
	sources, err := readSources(r.Command, *a.files)
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return a.applyAll(r, sources)
	}
	written, err := a.send(r, sources[0])
	if err != nil {
		return r.explain(sources[0].File, err)
	}
	return r.finishWrite(written)
}

func (a *applyFlags) send(r *remote, s source) (client.Written, error) {
	switch {
	case a.create || a.options.IdempotencyKey != "":
		return r.Create(r.Context(), s.Body(), a.options)
	case s.Name == "":
		return client.Written{}, invalid(s.Check())
	}
	return r.Put(r.Context(), s.Name, s.Body(), a.options)
}

// applyAll sends no file unless the server would accept every file. It sends all files before it follows any operation,
// so that the clusters change side by side, and so that little can change between the check and the request.
func (a *applyFlags) applyAll(r *remote, sources []source) error {
	if err := r.refuseFlags("several clusters", "if-match", "idempotency-key"); err != nil {
		return err
	}
	if a.checkAll(r, sources) != nil {
		return errors.New("no file was applied")
	}
	var accepted []client.Written
	outcome := r.eachSource(sources, func(s source) error {
		written, err := a.send(r, s)
		if err == nil {
			accepted = append(accepted, written)
		}
		return err
	})
	outcome = cmp.Or(r.finishWrites(accepted), outcome)
	if len(accepted) < len(sources) {
		return fmt.Errorf("only %d of the %d clusters were applied", len(accepted), len(sources))
	}
	return outcome
}

// finishWrites is finishWrite for many clusters.
func (r *remote) finishWrites(accepted []client.Written) (outcome error) {
	var operations []string
	for _, written := range accepted {
		if written.OperationID != "" {
			operations = append(operations, written.OperationID)
		}
	}
	if !r.noWait || r.output == defaultOutput {
		outcome = r.awaitAll(operations, len(accepted)-len(operations))
	}
	if r.output == defaultOutput {
		return outcome
	}
	for _, written := range accepted {
		cluster, _, err := r.Get(r.Context(), written.Cluster.Name)
		if err == nil {
			err = r.output.printDocument(r.Command, cluster)
		}
		outcome = cmp.Or(r.report(written.Cluster.Name, err), outcome)
	}
	return outcome
}

// checkAll reports what the server would refuse in each cluster, and what two of them both claim.
func (a *applyFlags) checkAll(r *remote, sources []source) error {
	options := a.options
	if a.create {
		options.IfNoneMatch = "*"
	}
	err := r.eachSource(sources, func(s source) error {
		if s.Name == "" {
			return invalid(s.Check())
		}
		return r.DryRunPut(r.Context(), s.Name, s.Body(), options)
	})
	if clashes := document.Clashes(sources); len(clashes) > 0 {
		return r.explain("", invalid(clashes))
	}
	return err
}
