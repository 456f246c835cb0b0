package cli

import (
	"io"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/cloud"
)

// version returns the version that the Go tool stamped on this build, from the module or from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// plugins are the versions of the providers that stacks ask for, and that must be installed.
func plugins() map[string]string {
	versions := map[string]string{"kubernetes": cloud.KubernetesPluginVersion}
	for _, c := range cloud.All() {
		if traits := c.Traits(); !traits.BuiltInPlugin {
			versions[traits.Plugin] = traits.PluginVersion
		}
	}
	return versions
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of berth, the Pulumi CLI and the plugins",
		Long: `Print the version of this program, and the versions of the Pulumi CLI and the provider plugins that
it needs.`,
		Example: `  berth version
  berth version -o json`,
		Args: cobra.NoArgs,
	}
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := struct {
			Berth   string            `json:"berth"`
			Go      string            `json:"go"`
			Pulumi  string            `json:"pulumi"`
			Plugins map[string]string `json:"plugins"`
		}{version(), runtime.Version(), automation.CLIVersion(), plugins()}
		return out.print(cmd, v, func(w io.Writer) {
			printf(w, "berth %s (%s, %s/%s)\npulumi %s\n", v.Berth, v.Go, runtime.GOOS, runtime.GOARCH, automation.TestedCLIVersions())
			var listed []string
			for _, name := range slices.Sorted(maps.Keys(v.Plugins)) {
				listed = append(listed, name+" "+v.Plugins[name])
			}
			printf(w, "plugins %s\n", strings.Join(listed, ", "))
		})
	}
	return cmd
}

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema cluster|outputs|openapi",
		Short: "Print the JSON Schema of a cluster's file or its outputs, or the API's OpenAPI document",
		Long: `Print a JSON Schema, for an editor or a code generator. The schema describes only the shape of a
document; berth validate checks the rest.`,
		Example: `  berth schema cluster >cluster.schema.json
  berth schema outputs -o yaml`,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"cluster", "outputs", "openapi"},
	}
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "openapi" {
			return out.printDocument(cmd, server.OpenAPI())
		}
		return out.printDocument(cmd, server.Schemas()[args[0]])
	}
	return cmd
}
