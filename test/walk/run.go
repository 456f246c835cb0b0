package walk

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	h "github.com/berth-infra/berth/test/harness"
)

var (
	firstSeed = flag.Uint64("walk-seed", 0, "the seed of the first random walk; 0 for a new one")
	seedCount = flag.Int("walk-seeds", 1, "how many walks to take on each cloud, with consecutive seeds")
	stepCount = flag.Int("walk-steps", 0, "how many random steps each walk has; 0 for a short walk")
)

// serverFlags leave time to heal the cloud between a failure and its retry, and for a delayed write to finish
// after a cancel. The lease is long enough for several providers to start on a small machine.
var serverFlags = []string{"--retry-base", "2s", "--retry-max", "2s", "--stop-grace", (2 * h.WriteDelay).String(), "--lease", "10s"}

// Run takes the walks that the flags ask for, side by side, each with a server and a cloud of its own.
// shortSteps is the default of -walk-steps.
func Run(t *testing.T, newCloud h.NewCloud, shortSteps int, platforms ...Platform) {
	first, steps := *firstSeed, cmp.Or(*stepCount, shortSteps)
	if *seedCount < 1 || steps < 0 {
		t.Fatal("-walk-seeds must be at least 1, and -walk-steps at least 0")
	}
	if first == 0 {
		first = newSeed(t)
	}
	for i := range uint64(*seedCount) {
		for _, platform := range platforms {
			t.Run(fmt.Sprintf("%s-%d", platform, first+i), func(t *testing.T) {
				t.Parallel()
				t.Logf("to take this walk again: -run '%s$' -walk-seed %d -walk-steps %d", t.Name(), first+i, steps)
				w := New(h.Start(t, newCloud, serverFlags...))
				for _, step := range Plan(platform, first+i, steps) {
					w.Take(step)
				}
			})
		}
	}
}

// newSeed draws a seed, and keeps go test from caching the result. The go command caches no test that opened a
// file in the module whose time of change is recent or yet to come.
func newSeed(t *testing.T) uint64 {
	path := filepath.Join(h.Root(), "bin", ".uncached")
	tomorrow := time.Now().Add(24 * time.Hour)
	h.OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
	h.OK(t, os.WriteFile(path, nil, 0o644))
	h.OK(t, os.Chtimes(path, tomorrow, tomorrow))
	return 1 + rand.Uint64N(1e9)
}
