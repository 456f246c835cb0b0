package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/berth-infra/berth/stacks/cloud"
)

// PluginCommand is the first argument with which a plugin runs the executable given to Install. The
// sandbox's directory and the plugin's name follow it.
const PluginCommand = "__sandbox-provider"

// InstallOptions say what Install puts in the Pulumi home.
type InstallOptions struct {
	// Executable is the program that the plugins run, with PluginCommand.
	Executable string
	// Kubernetes lets in the real Kubernetes provider, which the sandbox does not simulate.
	Kubernetes bool
}

// Install makes a Pulumi home in the sandbox's directory whose only plugins are those of the simulations, and
// returns the environment that confines the CLI to that home.
func Install(dir string, simulations []Simulation, options InstallOptions) ([]string, error) {
	home := filepath.Join(dir, "pulumi")
	offline := !options.Kubernetes || os.Getenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION") == "true"
	env := []string{
		"PULUMI_HOME=" + home,
		"PULUMI_IGNORE_AMBIENT_PLUGINS=true",
		fmt.Sprint("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=", offline),
		"PULUMI_LOG_ROTATION_MAX_TOTAL_MB=5",
	}
	for _, simulation := range simulations {
		plugin := simulation.Profile().Plugin
		script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s\n", shellescape.Quote(options.Executable), PluginCommand, shellescape.Quote(dir), plugin.Name)
		if err := writeScript(plugin.path(home), script); err != nil {
			return nil, fmt.Errorf("installing the sandbox's provider %s: %w", plugin.Name, err)
		}
		env = append(env, plugin.Env...)
	}
	if options.Kubernetes {
		if err := linkKubernetes(home); err != nil {
			return nil, fmt.Errorf("linking the Kubernetes provider into the sandbox: %w", err)
		}
	}
	return env, nil
}

// path is where a Pulumi home keeps the plugin's executable.
func (p Plugin) path(home string) string {
	return filepath.Join(home, "plugins", "resource-"+p.Name+"-v"+p.Version, "pulumi-resource-"+p.Name)
}

// writeScript leaves a script that is already right untouched, because another process may be running it.
func writeScript(path, script string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	installed, _ := os.ReadFile(path) //nolint:gosec // It is in the data directory.
	if string(installed) == script {
		return nil
	}
	return os.WriteFile(path, []byte(script), 0o700) //nolint:gosec // It must be executable.
}

// linkKubernetes spares a download, if the user has the plugin already and the sandbox's home does not.
func linkKubernetes(home string) error {
	plugin := Plugin{Name: "kubernetes", Version: cloud.KubernetesPluginVersion}
	user, _ := os.UserHomeDir()
	source := plugin.path(cmp.Or(os.Getenv("PULUMI_HOME"), filepath.Join(user, ".pulumi")))
	link := plugin.path(home)
	if _, err := os.Stat(source); err == nil && os.Mkdir(filepath.Dir(link), 0o700) == nil {
		return os.Symlink(source, link)
	}
	return nil
}

// Installed returns the directory of the sandbox whose plugins a Pulumi home holds, if Install made that home.
func Installed(home string, simulations []Simulation) (dir string, ok bool) {
	for _, simulation := range simulations {
		if isSandboxScript(simulation.Profile().Plugin.path(home)) {
			return filepath.Dir(filepath.Clean(home)), true
		}
	}
	return "", false
}

// isSandboxScript reads only the start of a plugin, because a real one has hundreds of megabytes.
func isSandboxScript(path string) bool {
	file, err := os.Open(path) //nolint:gosec // It is in the user's own Pulumi home.
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // It was only read.
	start, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return strings.HasPrefix(string(start), "#!/bin/sh") && strings.Contains(string(start), PluginCommand)
}
