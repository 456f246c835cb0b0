// Package e2e tests the berth binary on the sandbox, with the real Pulumi engine.
package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

func TestMain(m *testing.M) { h.Main(m, nil) }

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Run(t, h.NewLeanSandbox)
}

// start runs a server on the lean sandbox, side by side with other tests.
func start(t *testing.T, flags ...string) (*h.Berth, *h.Sandbox) {
	t.Parallel()
	b := h.Start(t, h.NewLeanSandbox, flags...)
	return b, b.Sandbox()
}

// startWithPassphrase is start with the secrets provider that users have by default.
func startWithPassphrase(t *testing.T, flags ...string) (*h.Berth, *h.Sandbox) {
	t.Parallel()
	b := h.Start(t, h.NewSandbox, flags...)
	return b, b.Sandbox()
}

// small is a cluster of one zone. more is added to its spec, in YAML's flow style.
func small(name, more string) string {
	return "name: " + name + "\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a]}, " + more + "}"
}

// pulumi prepares a command of the plain CLI on a server's state.
func pulumi(b *h.Berth, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.T.Context(), h.Pulumi, append([]string{"--non-interactive"}, args...)...)
	cmd.Dir = b.T.TempDir()
	cmd.Env = append(slices.Concat(os.Environ(), b.Cloud.Env()), "PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_HOME="+cmd.Dir,
		"PULUMI_BACKEND_URL=file://"+filepath.Join(b.DataDir, "state"), "PULUMI_CONFIG_PASSPHRASE_FILE="+filepath.Join(b.DataDir, "passphrase"))
	return cmd
}

// began waits until an operation has begun a step on a type.
func began(b *h.Berth, id, typ string) {
	b.T.Helper()
	ctx, cancel := context.WithCancel(b.T.Context())
	defer cancel()
	op, _ := b.Follow(ctx, id, func(e api.Event) {
		if e.Type == status.EventStepStarted && e.Step.Type == typ {
			cancel()
		}
	})
	if ctx.Err() == nil {
		b.T.Fatalf("the operation ended %s before any step on a %s: %+v", op.State, typ, op.Error)
	}
}
