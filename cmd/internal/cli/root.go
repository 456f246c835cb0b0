package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const rootDescription = `berth provisions, keeps and tears down the network, private links and IAM trust under Kubernetes
clusters. "berth serve" runs the server, and most other commands are its clients.

Output: a command that writes a document for another program prints JSON (outputs, permissions,
schema, sandbox), or shell code if that program is a shell (env, completion). Every other command
prints text for people. To read a result from a program, add -o json or -o yaml.`

const rootExample = `  # Run a server on a simulated cloud, which needs no account
  berth serve --sandbox

  # In another terminal, create a cluster, inspect it and delete it
  berth apply -f dev.yaml
  berth get dev
  berth delete dev`

func root(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:           "berth",
		Short:         "Provision, keep and tear down the cloud ground under Kubernetes clusters",
		Long:          rootDescription,
		Example:       rootExample,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if err := checkArguments(cmd, args); err != nil {
				return err
			}
			return readEnvironment(cmd.Flags(), func(name string) bool { return isSetting(cmd, name) })
		},
	}
	addGroup(cmd, "change", "Change clusters:",
		applyCommand(), patchCommand(), previewCommand(), planCommand(), rollbackCommand(), refreshCommand(),
		repairCommand(), deleteCommand(), acceptCommand(), denyCommand())
	addGroup(cmd, "inspect", "Inspect clusters:",
		getCommand(), pictureCommand(), historyCommand(), outputsCommand(), resourcesCommand(), trustCommand())
	addGroup(cmd, "existing", "Take over what exists:", importCommand(w), scanCommand())
	addGroup(cmd, "operations", "Follow operations:", operationsCommand(), logsCommand(), cancelCommand(), eventsCommand())
	addGroup(cmd, "fleet", "Manage the fleet:", fleetCommand(), plansCommand(), tagsCommand(), rolloutsCommand(), poolsCommand(), orphansCommand())
	addGroup(cmd, "access", "Control access:", tokensCommand(), whoamiCommand(), auditCommand())
	addGroup(cmd, "files", "Work with files, without a server:", validateCommand(), permissionsCommand(w), schemaCommand())
	addGroup(cmd, "server", "Run a server, and work in its data directory:",
		serveCommand(w), doctorCommand(w), sandboxCommand(), pulumiCommand(w), envCommand(w), toolchainCommand())
	addGroup(cmd, "about", "About berth:", versionCommand())
	addMessageFlags(cmd)
	watchFlags(cmd)
	addCobraCommands(cmd, "about")
	return cmd
}

const messageFlag = "message"

// writers are the commands whose requests the audit record keeps.
var writers = []string{
	"apply", "patch", "plan", "rollback", "refresh", "repair", "delete", "accept", "deny", "cancel", "tags",
	"rollouts start", "rollouts pause", "rollouts resume", "rollouts abort", "pools set", "pools delete", "pools release",
	"orphans retry", "orphans abandon", "tokens create", "tokens revoke", "tokens confirm",
}

func addMessageFlags(root *cobra.Command) {
	for _, path := range writers {
		cmd, _, _ := root.Find(strings.Fields(path)) // The test of the reference fails for a wrong path.
		cmd.Flags().StringP(messageFlag, "m", "", "why, for the history and the audit record")
	}
}

// addGroup adds commands that the parent's help lists under one title.
func addGroup(parent *cobra.Command, id, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		parent.AddCommand(cmd)
	}
}

// addCobraCommands adds cobra's help and completion commands to a group, with examples. Cobra would otherwise add
// them as the root command runs, when it is too late to describe them.
func addCobraCommands(root *cobra.Command, groupID string) {
	root.SetHelpCommandGroupID(groupID)
	root.SetCompletionCommandGroupID(groupID)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  berth help apply\n  berth help sandbox fault add"
		case "completion":
			cmd.Example = "  source <(berth completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  berth completion %[1]s >berth-completion.%[1]s", shell.Name())
			}
		}
	}
}

// showHelp runs a command that only holds subcommands. Without a function to run, cobra would answer an unknown
// subcommand with the help and exit code 0.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
