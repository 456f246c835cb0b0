//go:build emulated

// Package emulated runs the scenarios on code that we did not write: Terraform's AWS provider on moto,
// and Pulumi's Kubernetes provider on a real API server.
// What the cloud holds is read with the AWS SDK. make test-emulated installs the programs.
package emulated

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

// rig is the directory of the rig's programs.
var rig = os.Getenv("TEST_RIG")

func pulumiHome() string { return filepath.Join(h.Scratch, "pulumi") }

func TestMain(m *testing.M) {
	// The tests of the passphrase run on the sandbox, so they keep it.
	h.UsesLeanSecrets = func(c h.Cloud) bool {
		_, onMoto := c.(*moto)
		return onMoto && testing.Short()
	}
	h.Main(m, func() error {
		if rig == "" {
			return errors.New("TEST_RIG is not set; run make test-emulated")
		}
		// The benchmark keeps the whole schema, which OpenTofu reads too.
		if os.Getenv("BENCH_JSON") == "" {
			if err := os.Setenv("TEST_SHORT_SCHEMA", filepath.Join(h.Scratch, "schema")); err != nil {
				return err
			}
		}
		kubernetes := filepath.Join(pulumiHome(), "plugins", "resource-kubernetes-v"+cloud.KubernetesPluginVersion, "pulumi-resource-kubernetes")
		if err := errors.Join(os.MkdirAll(filepath.Dir(kubernetes), 0o700), os.Symlink(filepath.Join(rig, "kubernetes"), kubernetes)); err != nil {
			return err
		}
		plugin := filepath.Join("plugins", "resource-aws-v"+aws.PluginVersion, "pulumi-resource-aws")
		shim := filepath.Join(pulumiHome(), plugin)
		home, _ := os.UserHomeDir()
		official := filepath.Join(home, ".pulumi", plugin)
		if _, err := os.Stat(official); err == nil {
			return errors.Join(os.MkdirAll(filepath.Dir(shim), 0o700), os.Symlink(official, shim))
		}
		return h.Build(shim, "./test/emulated/shim")
	})
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	// Several providers of 400 MB start at once on a small machine, which can starve a short lease.
	scenarios.Run(t, newMoto, "--lease", "10s")
}
