package engine

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
)

// inherited are the only variables of Pulumi's own that pass from the server to the CLI. Others could
// turn off checkpoints or choose another backend.
var inherited = []string{
	"PULUMI_HOME", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", "PULUMI_IGNORE_AMBIENT_PLUGINS",
}

// Environment returns what the CLI needs to reach the engine's state and plugins, and what the providers
// need to act as the identity that berth's own calls use. It names files, and holds no secret.
func (e *Engine) Environment() []string {
	env := []string{
		"PULUMI_BACKEND_URL=" + e.StateURL, "PULUMI_CONFIG_PASSPHRASE_FILE=" + e.PassphraseFile,
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
	}
	identity := cloud.ProviderEnvironment(os.Getenv)
	for _, name := range slices.Sorted(maps.Keys(identity)) {
		env = append(env, name+"="+identity[name])
	}
	return append(env, e.Env...)
}

// childEnvironment returns the server's environment without the withheld variables, followed by Environment.
func (e *Engine) childEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return e.withholds(name)
	})
	env = append(env, e.Environment()...)
	if _, local := e.local(); local {
		// At every checkpoint the CLI would write a checksum beside each file. Nothing checks those, and a crash can tear them.
		env = append(env, "PULUMI_BACKEND_URL="+e.StateURL+"?metadata=skip")
	}
	return env
}

// withholds reports whether one of the server's variables is kept from its children.
func (e *Engine) withholds(name string) bool {
	switch {
	case strings.HasPrefix(name, "BERTH_"):
		return true // berth's own settings hold its token and its database's URL.
	case strings.HasPrefix(name, "PG"), name == "DATABASE_URL":
		return !strings.HasPrefix(e.StateURL, "postgres")
	case strings.HasPrefix(name, "KUBE"):
		return true // The SDK would copy Kubernetes' settings into a provider's inputs.
	case strings.HasPrefix(name, "PULUMI_"):
		return !slices.Contains(inherited, name)
	}
	return false
}
