package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws/permissions"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/test/apitest"
	h "github.com/berth-infra/berth/test/harness"
)

// testWiring has no program and no cloud, which only the commands that run Pulumi need.
var testWiring = Wiring{Permissions: func(cluster spec.Cluster) (any, error) {
	roles, err := permissions.For(cluster)
	return api.List[permissions.Role]{Items: roles}, err
}}

// aimAt points the commands at a server's URL, with the admin token, and at an empty data directory.
func aimAt(t *testing.T, url string) {
	t.Setenv("BERTH_SERVER", url)
	t.Setenv("BERTH_TOKEN", "")
	t.Setenv("BERTH_ADMIN_TOKEN", h.Token)
	t.Setenv("BERTH_DATA_DIR", t.TempDir())
}

// start serves the API without workers, and points the commands at it.
func start(t *testing.T) *apitest.Server {
	b := apitest.Start(t, server.Config{})
	aimAt(t, b.URL)
	return b
}

// execute runs a command within the test's process, and returns all that it printed and its exit code.
func execute(t *testing.T, input string, args ...string) (string, int) {
	var out strings.Builder
	cmd := root(testWiring)
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	code := conclude(&out, cmd.ExecuteContext(t.Context()))
	return out.String(), code
}

// run demands an exit code of a command, and returns what it printed.
func run(t *testing.T, wantCode int, input, command string) string {
	t.Helper()
	out, code := execute(t, input, strings.Fields(command)...)
	if code != wantCode {
		t.Fatalf("berth %s exited with %d, not %d:\n%s", command, code, wantCode, out)
	}
	return out
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	h.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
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
