package cli

import (
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func getCommand() *cobra.Command {
	var labels []string
	var unhealthy bool
	cmd := clientCommand(&cobra.Command{
		Use:   "get [NAME]",
		Short: "Show one cluster, or list them",
		Long: `List the clusters, or show one cluster's conditions and drift. With -o the result includes the spec,
and can be edited and applied again.`,
		Example: `  berth get
  berth get -l env=prod
  berth get dev

  # List the clusters in trouble, grouped by cause
  berth get --unhealthy

  # Save a cluster to a file
  berth get dev -o yaml >dev.yaml`,
		Args: cobra.MaximumNArgs(1),
	}, func(r *remote) error {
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
	addPageFlags(cmd, allItems)
	cmd.Flags().BoolVar(&unhealthy, "unhealthy", false, "only clusters in trouble, grouped by cause")
	cmd.Flags().StringArrayVarP(&labels, "label", "l", nil, "only clusters that match this Kubernetes selector, such as env=prod, env!=dev, 'env in (a,b)' or '!env'; repeatable")
	return cmd
}

func resourcesCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "resources NAME",
		Short: "List what a cluster owns and what it borrows",
		Long: `List a cluster's cloud resources. berth made the resources that are marked as owned, and deletes
them with the cluster. It never deletes the others, which are borrowed.`,
		Example: "  berth resources dev",
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		resources, err := r.Resources(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return printList(r, resources, []string{"NAME", "TYPE", "ID", "OWNED"}, func(resource api.Resource) [][]string {
			return [][]string{{resource.Name, resource.Type, resource.ID, strconv.FormatBool(resource.Owned)}}
		})
	})
	addPageFlags(cmd, allItems)
	return cmd
}

func (r *remote) listClusters(labels []string) error {
	clusters, err := r.List(r.Context(), labels...)
	if err != nil {
		return err
	}
	return printList(r, clusters, []string{"NAME", "CLOUD", "READY", "REASON", "DRIFTED", "GENERATION"}, func(c api.Cluster) [][]string {
		ready := c.Status.Conditions.Get(status.Ready)
		drifted := c.Status.Conditions.Get(status.Drifted)
		reason := ready.Reason
		if blocked := c.Status.Conditions.Get(status.DeletionBlocked); blocked.Status == status.True {
			reason = blocked.Type + ": " + blocked.Reason
		}
		return [][]string{{c.Name, place(c), string(ready.Status), reason, string(drifted.Status), strconv.FormatInt(c.Generation, 10)}}
	})
}

func place(c api.Cluster) string {
	home := cloud.Defaulted(c.Name, c.Spec).Accesses()[spec.ForCluster]
	return home.Platform + "/" + home.Region + sandboxNote(c.Sandbox)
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
