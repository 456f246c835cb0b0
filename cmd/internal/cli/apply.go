package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/client"
)

// application is what berth apply was asked to do with each of its files.
type application struct {
	options client.WriteOptions
	create  bool
}

func applyCommand() *cobra.Command {
	var a application
	var files *[]string
	cmd := waits(clientCommand("apply -f FILE [-f FILE]...", "Create or update clusters", cobra.NoArgs, func(r *remote) error {
		sources, err := readSources(r.Command, *files)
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
	}))
	files = filesFlag(cmd)
	writeFlags(cmd, &a.options)
	cmd.Flags().BoolVar(&a.create, "create", false, "fail if the cluster exists")
	cmd.Flags().StringVar(&a.options.IdempotencyKey, "idempotency-key", "", "as --create, but a repeat with the same key succeeds")
	cmd.MarkFlagsMutuallyExclusive("if-match", "create")
	cmd.MarkFlagsMutuallyExclusive("if-match", "idempotency-key")
	return cmd
}

func (a application) send(r *remote, s source) (client.Written, error) {
	switch {
	case a.create || a.options.IdempotencyKey != "":
		return r.Create(r.Context(), s.body, a.options)
	case s.doc.Name == "":
		return client.Written{}, s.invalid()
	}
	return r.Put(r.Context(), s.doc.Name, s.body, a.options)
}

// applyAll sends no file unless the server would take each. It sends them all before it follows one, so that they run
// side by side, and so that little can change between the check and the request.
func (a application) applyAll(r *remote, sources []source) error {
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
func (a application) checkAll(r *remote, sources []source) error {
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
		for _, claim := range s.doc.Spec.Defaulted(s.doc.Name).Claims() {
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
