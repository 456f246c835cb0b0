package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

func orphansCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "orphans",
		Short: "List what deleted clusters left behind",
		Long: `List the resources that a deletion could not remove, each with its last failure. berth
keeps trying to delete them, and the cluster's name cannot be used again until they are gone.`,
		Example: "  berth orphans",
		Args:    cobra.NoArgs,
	}, listOrphans)
	addPageFlags(cmd, allItems)
	cmd.AddCommand(retryOrphansCommand(), abandonOrphansCommand())
	return cmd
}

func listOrphans(r *remote) error {
	orphans, err := r.Orphans(r.Context())
	if err != nil {
		return err
	}
	return printList(r, orphans, []string{"CLUSTER", "TYPE", "ID", "CODE", "MESSAGE"}, func(o api.Orphans) (rows [][]string) {
		for _, resource := range o.Resources {
			rows = append(rows, []string{o.Cluster, resource.Type, resource.ID, resource.Code, resource.Message})
		}
		return rows
	})
}

func retryOrphansCommand() *cobra.Command {
	var file string
	cmd := operationCommand(&cobra.Command{
		Use:   "retry CLUSTER",
		Short: "Try again now to delete a cluster's orphans",
		Long:  "Try to delete a cluster's orphans now, without waiting for the next automatic attempt.",
		Example: `  berth orphans retry dev

  # First correct the roles that berth assumes
  berth orphans retry dev -f roles.yaml`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) (api.Operation, error) {
		if file == "" {
			return r.RetryOrphans(r.Context(), r.args[0], nil)
		}
		patch, err := readFile(r.Command, file)
		if err != nil {
			return api.Operation{}, err
		}
		return r.RetryOrphans(r.Context(), r.args[0], patch)
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "a merge patch of the cluster that corrects its roles")
	return cmd
}

func abandonOrphansCommand() *cobra.Command {
	return operationCommand(&cobra.Command{
		Use:   "abandon CLUSTER",
		Short: "Give up on a cluster's orphans, and free its name",
		Long: `Stop trying to delete a cluster's orphans, and free its name. The resources stay in the cloud, and
may go on being billed.`,
		Example: "  berth orphans abandon dev",
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) (api.Operation, error) {
		return r.AbandonOrphans(r.Context(), r.args[0])
	})
}
