package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/cloud"
)

// applyFlags are the flags of berth apply.
type applyFlags struct {
	files   *[]string
	options client.WriteOptions
	create  bool
}

func applyCommand() *cobra.Command {
	var a applyFlags
	cmd := clientCommand(&cobra.Command{
		Use:   "apply -f FILE [-f FILE]...",
		Short: "Create or update clusters",
		Long: `Create the cluster that a file describes, or update it to match the file, and follow the operation
until it ends. A change that would delete or replace resources is refused unless you give
--allow-destructive.

With several files, the server checks all of them first, and none is applied if it would refuse one.`,
		Example: `  berth apply -f dev.yaml

  # Change two clusters side by side
  berth apply -f dev.yaml -f prod.yaml

  # Consent to the losses that a refusal listed
  berth apply -f dev.yaml --allow-destructive`,
		Args: cobra.NoArgs,
	}, a.run)
	addNoWaitFlag(cmd)
	a.files = filesFlag(cmd)
	addWriteFlags(cmd, &a.options)
	cmd.Flags().BoolVar(&a.create, "create", false, "fail if the cluster exists")
	cmd.Flags().StringVar(&a.options.IdempotencyKey, "idempotency-key", "", "as --create, but a repeat with the same key succeeds")
	cmd.MarkFlagsMutuallyExclusive("if-match", "create")
	cmd.MarkFlagsMutuallyExclusive("if-match", "idempotency-key")
	return cmd
}

func (a *applyFlags) run(r *remote) error {
	sources, err := readSources(r.Command, *a.files)
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return a.applyAll(r, sources)
	}
	written, err := a.send(r, sources[0])
	if err != nil {
		return r.explain(sources[0].file, err)
	}
	return r.finishWrite(written)
}

func (a *applyFlags) send(r *remote, s source) (client.Written, error) {
	switch {
	case a.create || a.options.IdempotencyKey != "":
		return r.Create(r.Context(), s.body, a.options)
	case s.doc.Name == "":
		return client.Written{}, s.invalid()
	}
	return r.Put(r.Context(), s.doc.Name, s.body, a.options)
}

// applyAll sends no file unless the server would accept every file. It sends all files before it follows any operation,
// so that the clusters change side by side, and so that little can change between the check and the request.
func (a *applyFlags) applyAll(r *remote, sources []source) error {
	if err := r.refuseFlags("several files", "if-match", "idempotency-key"); err != nil {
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
	for _, written := range accepted {
		outcome = cmp.Or(r.report(written.Cluster.Name, r.finishWrite(written)), outcome)
	}
	if len(accepted) < len(sources) {
		return fmt.Errorf("only %d of the %d files were applied", len(accepted), len(sources))
	}
	return outcome
}

// checkAll reports what the server would refuse in each file, and what two files both claim.
func (a *applyFlags) checkAll(r *remote, sources []source) error {
	options := a.options
	if a.create {
		options.IfNoneMatch = "*"
	}
	claimedBy := map[string]string{}
	return r.eachSource(sources, func(s source) error {
		if s.doc.Name == "" {
			return s.invalid()
		}
		if err := r.DryRunPut(r.Context(), s.doc.Name, s.body, options); err != nil {
			return err
		}
		keys := []string{"the cluster " + s.doc.Name}
		for _, claim := range cloud.Defaulted(s.doc.Name, s.doc.Spec).Claims() {
			if !claim.Borrowed {
				keys = append(keys, claim.Key)
			}
		}
		for _, key := range keys {
			if other, taken := claimedBy[key]; taken {
				return fmt.Errorf("%s is also in %s; keep it in one file", key, other)
			}
		}
		for _, key := range keys {
			claimedBy[key] = s.file
		}
		return nil
	})
}
