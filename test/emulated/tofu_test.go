//go:build emulated

package emulated

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// tofu is OpenTofu in a directory of its own, with the rig's provider.
type tofu struct {
	t     *testing.T
	cloud h.Cloud
	dir   string
}

// newTofu runs tofu init on some files in testdata.
func newTofu(t *testing.T, cloud h.Cloud, files ...string) tofu {
	if os.Getenv("TEST_TOFU") == "" {
		t.Fatal("TEST_TOFU is not set; run make test-emulated")
	}
	o := tofu{t: t, cloud: cloud, dir: t.TempDir()}
	plugin := filepath.Join(o.dir, "plugins", "example.com", "rig", "aws", "5.100.0", runtime.GOOS+"_"+runtime.GOARCH)
	h.OK(t, os.MkdirAll(plugin, 0o700))
	h.OK(t, os.Symlink(filepath.Join(rig, "terraform-provider-aws"), filepath.Join(plugin, "terraform-provider-aws_v5.100.0")))
	for _, file := range files {
		h.OK(t, os.Symlink(filepath.Join(h.Root(), "test", "emulated", "testdata", file), filepath.Join(o.dir, filepath.Base(file))))
	}
	o.run("init -plugin-dir plugins")
	return o
}

func (o tofu) run(args string) []byte {
	o.t.Helper()
	cmd := exec.CommandContext(o.t.Context(), os.Getenv("TEST_TOFU"), strings.Fields(args)...)
	cmd.Dir = o.dir
	cmd.Env = slices.Concat(os.Environ(), o.cloud.Env(), []string{"TF_CLI_CONFIG_FILE=/dev/null", "TF_CLI_ARGS=-no-color"})
	out, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("tofu %s: %v\n%s", args, err, out)
	}
	return out
}

// outputs are those of the last apply. Each must be a string.
func (o tofu) outputs() map[string]string {
	var all map[string]struct{ Value string }
	h.OK(o.t, json.Unmarshal(o.run("output -json"), &all))
	values := map[string]string{}
	for name, output := range all {
		values[name] = output.Value
	}
	return values
}
