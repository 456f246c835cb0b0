package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/berth-infra/berth/stacks/spec"
)

// PluginCommand is the first argument with which a plugin runs the executable given to Install. The
// cloud's directory and the plugin's name follow it.
const PluginCommand = "__sandbox-provider"

// Install makes a Pulumi home in the cloud's directory whose only plugins are the sandbox's, and returns
// the environment that confines the CLI to it. The sandbox does not simulate Kubernetes: with kubernetes,
// the real provider is allowed in too.
func Install(dir, executable string, kubernetes bool) ([]string, error) {
	home := filepath.Join(dir, "pulumi")
	for name, version := range map[string]string{"aws": spec.AWSPluginVersion, "azure-native": spec.AzurePluginVersion} {
		plugin := filepath.Join(home, "plugins", "resource-"+name+"-v"+version, "pulumi-resource-"+name)
		script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s\n", shellescape.Quote(executable), PluginCommand, shellescape.Quote(dir), name)
		if err := os.MkdirAll(filepath.Dir(plugin), 0o700); err != nil {
			return nil, err
		}
		if installed, _ := os.ReadFile(plugin); string(installed) != script { //nolint:gosec // It is in the data directory.
			if err := os.WriteFile(plugin, []byte(script), 0o700); err != nil { //nolint:gosec // It must be executable.
				return nil, err
			}
		}
	}
	if kubernetes {
		// A copy that the user has already spares a download.
		name := filepath.Join("plugins", "resource-kubernetes-v"+spec.KubernetesPluginVersion)
		user, _ := os.UserHomeDir()
		theirs := filepath.Join(cmp.Or(os.Getenv("PULUMI_HOME"), filepath.Join(user, ".pulumi")), name, "pulumi-resource-kubernetes")
		if _, err := os.Stat(theirs); err == nil && os.Mkdir(filepath.Join(home, name), 0o700) == nil { //nolint:gosec // It is the user's own Pulumi home.
			if err := os.Symlink(theirs, filepath.Join(home, name, filepath.Base(theirs))); err != nil {
				return nil, err
			}
		}
	}
	offline := !kubernetes || os.Getenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION") == "true"
	return []string{
		"PULUMI_HOME=" + home, "PULUMI_IGNORE_AMBIENT_PLUGINS=true", fmt.Sprint("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=", offline),
		"PULUMI_LOG_ROTATION_MAX_TOTAL_MB=5", "AWS_EC2_METADATA_DISABLED=true",
	}, nil
}

// Installed returns the directory of the cloud whose plugins a Pulumi home holds, if it is one that Install made.
func Installed(home string) (dir string, ok bool) {
	plugin, err := os.Open(filepath.Join(home, "plugins", "resource-aws-v"+spec.AWSPluginVersion, "pulumi-resource-aws")) //nolint:gosec // It is the user's own Pulumi home.
	if err != nil {
		return "", false
	}
	defer func() { _ = plugin.Close() }()
	start, _ := io.ReadAll(io.LimitReader(plugin, 16<<10))
	return filepath.Dir(filepath.Clean(home)), strings.HasPrefix(string(start), "#!/bin/sh") && strings.Contains(string(start), PluginCommand)
}

// ServeProvider is the main function of a provider plugin. It writes its port to out and serves until it is killed.
func (c *Cloud) ServeProvider(name string, out io.Writer) error {
	var plugin rpc.ResourceProviderServer = &awsProvider{provider: &provider{cloud: c}}
	if name == "azure-native" {
		plugin = &azureProvider{provider: &provider{cloud: c}, cancelled: make(chan struct{})}
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		rpc.RegisterResourceProviderServer(server, plugin)
		return nil
	}})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(out, handle.Port); err != nil {
		return err
	}
	return <-handle.Done
}
