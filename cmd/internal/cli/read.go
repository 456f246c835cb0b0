package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/envvars"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func readCommands() []*cobra.Command {
	var labels []string
	var unhealthy bool
	get := clientCommand("get [NAME]", "Show one cluster, or list them", cobra.MaximumNArgs(1), func(r *remote) error {
		if len(r.args) == 1 {
			if err := r.refuseFlags("a NAME", "label", "unhealthy", "limit", "cursor"); err != nil {
				return err
			}
			return r.showCluster(r.args[0])
		}
		if unhealthy {
			return r.listUnhealthy(labels)
		}
		return r.listClusters(labels)
	})
	get.Flags().BoolVar(&unhealthy, "unhealthy", false, "only clusters in trouble, grouped by cause")
	get.Flags().StringArrayVarP(&labels, "label", "l", nil, "only clusters that match this Kubernetes selector, such as env=prod, env!=dev, 'env in (a,b)' or '!env'; repeatable")

	return []*cobra.Command{
		paged(get, 0), paged(operationsCommand(), 20), logsCommand(), outputsCommand(), trustCommand(),
		paged(clientCommand("resources NAME", "List what a cluster made and what it borrows", cobra.ExactArgs(1), func(r *remote) error {
			resources, err := r.Resources(r.Context(), r.args[0])
			if err != nil {
				return err
			}
			return printList(r, resources, []string{"NAME", "TYPE", "ID", "OWNED"}, func(resource api.Resource) [][]string {
				return [][]string{{resource.Name, resource.Type, resource.ID, strconv.FormatBool(resource.Owned)}}
			})
		}), 0),
	}
}

func trustCommand() *cobra.Command {
	return clientCommand("trust NAME", "List whom a cluster's roles and private links let in", cobra.ExactArgs(1), func(r *remote) error {
		trust, err := r.Trust(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		if r.output == "" {
			printTrustNotes(r.OutOrStdout(), trust)
		}
		return cmp.Or(r.output, "yaml").print(r.Command, trust, nil)
	})
}

// printTrustNotes says, in YAML's comments, how far the list that follows can be believed.
func printTrustNotes(w io.Writer, trust api.Trust) {
	if trust.CheckedAt == nil {
		printf(w, "# This has not been compared with the cloud; berth refresh does that.\n")
	}
	if len(trust.Drift) > 0 {
		printf(w, "# WARNING: access in the cloud differs from what roles and links say. See drift.\n")
	}
}

func outputsCommand() *cobra.Command {
	var format string
	cmd := clientCommand("outputs NAME", "Print the outputs of a cluster's last successful up", cobra.ExactArgs(1), func(r *remote) error {
		if format != "" {
			return r.export(r.args[0], format)
		}
		outputs, err := r.Outputs(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return cmp.Or(r.output, "json").print(r.Command, outputs, nil)
	})
	cmd.Flags().StringVar(&format, "format", "", "hypershift-infra, hypershift-iam or env")
	return cmd
}

// export prints a file for another tool as it is or, with -o, its values.
func (r *remote) export(name, format string) error {
	if format == "env" && r.output != "" {
		return r.printVariables(name)
	}
	data, err := r.Export(r.Context(), name, format)
	if err != nil {
		return err
	}
	if r.output == "" {
		_, err = r.OutOrStdout().Write(data)
		return err
	}
	return r.output.print(r.Command, json.RawMessage(data), nil)
}

// printVariables prints the variables of the env format as an object.
func (r *remote) printVariables(name string) error {
	outputs, err := r.Outputs(r.Context(), name)
	if err != nil {
		return err
	}
	variables, err := envvars.Of(&outputs)
	if err != nil {
		return err
	}
	return r.output.print(r.Command, variables, nil)
}

func (r *remote) listClusters(labels []string) error {
	clusters, err := r.List(r.Context(), labels...)
	if err != nil {
		return err
	}
	return printList(r, clusters, []string{"NAME", "CLOUD", "READY", "REASON", "DRIFTED", "GENERATION"}, func(c api.Cluster) [][]string {
		ready, drifted := c.Status.Conditions.Get(status.Ready), c.Status.Conditions.Get(status.Drifted)
		reason := ready.Reason
		if blocked := c.Status.Conditions.Get(status.DeletionBlocked); blocked.Status == status.True {
			reason = blocked.Type + ": " + blocked.Reason
		}
		return [][]string{{c.Name, place(c), string(ready.Status), reason, string(drifted.Status), strconv.FormatInt(c.Generation, 10)}}
	})
}

func place(c api.Cluster) string {
	if c.Spec.Azure != nil {
		return "azure/" + c.Spec.Azure.Location + sandboxNote(c.Sandbox)
	}
	return "aws/" + c.Spec.AWS.Region + sandboxNote(c.Sandbox)
}

func (r *remote) showCluster(name string) error {
	c, etag, err := r.Get(r.Context(), name)
	if err != nil {
		return err
	}
	return r.output.print(r.Command, c, func(w io.Writer) {
		printf(w, "%s on %s, generation %d, ETag %s\n\n", c.Name, place(c), c.Generation, etag)
		rows := [][]string{{"CONDITION", "STATUS", "REASON", "MESSAGE"}}
		for _, condition := range c.Status.Conditions {
			rows = append(rows, []string{condition.Type, string(condition.Status), condition.Reason, condition.Message})
		}
		printTable(w, rows)
		for _, drift := range c.Status.Drift {
			printf(w, "\n")
			printDrift(w, drift)
		}
		if c.Status.Conditions.Get(status.HubRegistered).Reason == status.ReasonPendingAcceptance && c.Spec.Hub != nil {
			printf(w, "\nTo accept exactly this registration: berth accept %s --if-match %s\n", c.Name, etag)
			printRegistration(w, c)
		}
	})
}

func operationsCommand() *cobra.Command {
	var id string
	var wait time.Duration
	cmd := clientCommand("operations [NAME]", "List the operations of one cluster or of all, newest first", cobra.MaximumNArgs(1), func(r *remote) error {
		if id == "" && r.Flags().Changed("wait") {
			return errors.New("--wait needs the operation to wait for; give it with --id")
		}
		if id != "" {
			if err := r.refuseFlags("--id", "limit", "cursor"); err != nil {
				return err
			}
			op, err := r.operationOf(strings.Join(r.args, ""), id, wait)
			if err != nil {
				return err
			}
			return cmp.Or(r.output, "yaml").print(r.Command, op, nil)
		}
		operations, err := r.Operations(r.Context(), strings.Join(r.args, ""), 0)
		if err != nil {
			return err
		}
		return printList(r, operations, []string{"ID", "CLUSTER", "KIND", "STATE", "BY", "CREATED"}, func(op api.Operation) [][]string {
			return [][]string{{op.ID, op.Cluster + sandboxNote(op.Sandbox), string(op.Kind), string(op.State), op.RequestedBy, op.CreatedAt.Format(time.RFC3339)}}
		})
	})
	cmd.Flags().StringVar(&id, "id", "", "show this one operation in full")
	cmd.Flags().DurationVar(&wait, "wait", 0, "with --id, wait this long for it to end")
	return cmd
}

// operationOf returns an operation, which must be a cluster's unless that is "".
func (r *remote) operationOf(cluster, id string, wait time.Duration) (api.Operation, error) {
	op, err := r.Operation(r.Context(), id, wait)
	if err == nil && cluster != "" && op.Cluster != cluster {
		return op, fmt.Errorf("operation %s is of %s, not of %s; berth operations %[3]s lists that cluster's", id, op.Cluster, cluster)
	}
	return op, err
}

func logsCommand() *cobra.Command {
	var id string
	cmd := clientCommand("logs NAME", "Print the events of a cluster's latest operation, and follow it if it is live", cobra.ExactArgs(1), func(r *remote) error {
		if id == "" {
			latest, err := r.Operations(r.Context(), r.args[0], 1)
			if err != nil {
				return err
			}
			if len(latest) == 0 {
				return fmt.Errorf("no cluster %q has had an operation; berth get lists the clusters", r.args[0])
			}
			id = latest[0].ID
		} else if _, err := r.operationOf(r.args[0], id, 0); err != nil {
			return err
		}
		var printErr error
		op, err := r.Follow(r.Context(), id, func(event api.Event) {
			printErr = errors.Join(printErr, r.output.print(r.Command, event, func(w io.Writer) { printEvent(w, event) }))
		})
		if err == nil && r.output == "" {
			printSummary(r.OutOrStdout(), op)
		}
		return errors.Join(err, printErr)
	})
	cmd.Flags().StringVar(&id, "operation", "", "this operation rather than the latest")
	return cmd
}
