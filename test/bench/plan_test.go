//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

func TestBenchPlan(t *testing.T) {
	const files = 1000
	b := stocked(t, files)
	directory := t.TempDir()
	for i := range files {
		name := fmt.Sprint("c", i)
		text := strings.Replace(private(t, name), "{env: prod}", fmt.Sprintf("{shard: '%d'}", i%4), 1)
		if i == 0 {
			name = "original" // Only this one has resources and a stack.
			text = private(t, name)
		}
		h.OK(t, os.WriteFile(filepath.Join(directory, name+".yaml"), []byte(text), 0o600))
	}
	plan := func(samples *[]float64, want string) {
		measure.Wall(samples, func() {
			out, code := b.Run("", "plan", "-f", directory)
			h.Equal(t, "the exit code after "+out, code, 0)
			h.Contains(t, out, want)
		})
	}
	same := &measure.Figure{What: "a plan over 1,000 unchanged files", Unit: "s"}
	changed := &measure.Figure{What: "a plan over 1,000 files, of which one has changed", Unit: "s"}
	for range measure.Rounds() {
		plan(&same.Ours, "no changes, 1000 unchanged")
	}
	edited := strings.Replace(private(t, "original"), "payments", "checkout", 1)
	h.OK(t, os.WriteFile(filepath.Join(directory, "original.yaml"), []byte(edited), 0o600))
	for range measure.Rounds() {
		plan(&changed.Ours, "1 to update, 999 unchanged")
	}
	measure.Report(t, same, changed)
}
