package cli

import (
	"cmp"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/spec"
)

// version is the one that the Go tool stamps on a build, from the module or from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// plugins are the versions of the providers that stacks ask for.
var plugins = map[string]string{"aws": spec.AWSPluginVersion, "azure-native": spec.AzurePluginVersion, "kubernetes": spec.KubernetesPluginVersion}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the versions of berth, and of the Pulumi CLI and plugins that it needs", Args: cobra.NoArgs}
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := struct {
			Berth   string            `json:"berth"`
			Go      string            `json:"go"`
			Pulumi  string            `json:"pulumi"`
			Plugins map[string]string `json:"plugins"`
		}{version(), runtime.Version(), automation.CLIVersion(), plugins}
		return out.print(cmd, v, func(w io.Writer) {
			printf(w, "berth %s (%s, %s/%s)\npulumi %s or later\n", v.Berth, v.Go, runtime.GOOS, runtime.GOARCH, v.Pulumi)
			printf(w, "plugins aws %s, azure-native %s, kubernetes %s\n", plugins["aws"], plugins["azure-native"], plugins["kubernetes"])
		})
	}
	return cmd
}

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schema cluster|outputs", Short: "Print the JSON Schema of a cluster's file, or of its outputs",
		ValidArgs: []string{"cluster", "outputs"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return cmp.Or(out, "json").print(cmd, server.Schemas()[args[0]], nil)
	}
	return cmd
}
