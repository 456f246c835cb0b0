package engine

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// inherited are the only variables of Pulumi's own that pass from the server to the CLI. Others could
// turn off checkpoints or choose another backend.
var inherited = []string{
	"PULUMI_HOME", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", "PULUMI_IGNORE_AMBIENT_PLUGINS",
}

// Environment is what the CLI needs to reach the engine's state and plugins, and what Azure's provider
// needs to act as the identity that berth's own calls use. It names files, and holds no secret.
func (e *Engine) Environment() []string {
	env := []string{
		"PULUMI_BACKEND_URL=" + e.StateURL, "PULUMI_CONFIG_PASSPHRASE_FILE=" + e.PassphraseFile,
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
	}
	identity := spec.AzureWorkloadIdentity(os.Getenv)
	for _, name := range slices.Sorted(maps.Keys(identity)) {
		env = append(env, name+"="+identity[name])
	}
	return append(env, e.Env...)
}

// childEnvironment leaves out berth's own settings, which hold its token and its database's URL, and
// PostgreSQL's unless the state is there. It leaves out Kubernetes' too,
// since the SDK would copy them into a provider's inputs.
func (e *Engine) childEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		if (strings.HasPrefix(name, "PG") || name == "DATABASE_URL") && !strings.HasPrefix(e.StateURL, "postgres") {
			return true
		}
		return strings.HasPrefix(name, "BERTH_") || strings.HasPrefix(name, "KUBE") || strings.HasPrefix(name, "PULUMI_") && !slices.Contains(inherited, name)
	})
	return append(env, e.Environment()...)
}
