//go:build bench && linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// firstRelease is the commit that a first run is compared with.
const firstRelease = "e9a704d"

func output(t *testing.T, dir string, env []string, command ...string) string {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

// firstDemo runs make demo on a commit, with empty caches and without Pulumi's installer.
func firstDemo(t *testing.T, commit string, cpu, wall *[]float64) {
	dir := h.Must(os.MkdirTemp(h.Scratch, "first-run-"))(t)
	defer func() { h.OK(t, os.RemoveAll(dir)) }() // It grows to many gigabytes.
	tree := filepath.Join(dir, "berth")
	output(t, dir, nil, "git", "clone", "--quiet", "--no-checkout", h.Root(), tree)
	output(t, tree, nil, "git", "checkout", "--quiet", commit)
	// Modules are unpacked and checked as after a download, but come from this machine's cache where it has them.
	proxies := "file://" + output(t, dir, nil, "go", "env", "GOMODCACHE") + "/cache/download," + output(t, dir, nil, "go", "env", "GOPROXY")
	env := []string{
		"GOCACHE=" + dir + "/build", "GOMODCACHE=" + dir + "/modules", "XDG_CACHE_HOME=" + dir + "/cache",
		"GOPROXY=" + proxies, "GOFLAGS=-modcacherw", "BERTH_TOOLCHAIN=source",
	}
	measure.ChildrensCPU(t, cpu, func() {
		measure.Wall(wall, func() { h.Contains(t, output(t, tree, env, "make", "demo"), "Building Pulumi", "Nothing is left") })
	})
}

func TestBenchFirstRun(t *testing.T) {
	if path, err := exec.LookPath("pulumi"); err == nil {
		t.Fatalf("take %s off PATH, so that the CLI is built", path)
	}
	t.Setenv("BENCH_ROUNDS", "1") // A round takes a quarter of an hour.
	cpu := &measure.Figure{What: "CPU of a first make demo, against " + firstRelease, Unit: "s", Target: "0.75"}
	wall := &measure.Figure{What: "its wall time", Unit: "s"}
	head := output(t, h.Root(), nil, "git", "rev-parse", "HEAD")
	measure.Alternate(func(int) { firstDemo(t, head, &cpu.Ours, &wall.Ours) }, func(int) { firstDemo(t, firstRelease, &cpu.Theirs, &wall.Theirs) })
	measure.Report(t, cpu, wall)
}
