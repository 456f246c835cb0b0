// Package e2e tests the berth binary on the sandbox, with the real Pulumi engine.
package e2e

import (
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

func TestMain(m *testing.M) { h.Main(m, nil) }

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Run(t, h.NewSandbox)
}

// start runs a server on the sandbox, side by side with other tests.
func start(t *testing.T, flags ...string) (*h.Berth, *h.Sandbox) {
	t.Parallel()
	b := h.Start(t, h.NewSandbox, flags...)
	return b, b.Sandbox()
}

// small is a cluster of one zone. more is added to its spec, in YAML's flow style.
func small(name, more string) string {
	return "name: " + name + "\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a]}, " + more + "}"
}
