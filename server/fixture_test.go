package server_test

import (
	"encoding/json"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/test/apitest"
	h "github.com/berth-infra/berth/test/harness"
)

// start serves the API without workers, side by side with other tests.
func start(t *testing.T, config server.Config) *apitest.Server {
	t.Parallel()
	return apitest.Start(t, config)
}

// azure is like small, on Azure.
func azure(name, more string) string {
	return "name: " + name + "\nspec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, " + more + "}"
}

// small is a cluster of one zone. more is added to its spec, in YAML's flow style.
func small(name, more string) string {
	return "name: " + name + "\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a]}, " + more + "}"
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	h.OK(t, json.Unmarshal([]byte(text), &value))
	return value
}
