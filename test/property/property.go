// Package property runs rapid's property tests with a seed from package seed.
package property

import (
	"errors"
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth-infra/berth/test/seed"
)

// running lets one check run at a time, since rapid takes its seed from a flag of the whole process.
var running sync.Mutex

// Check is rapid.Check with a new seed in each run. If it fails, the test's log gives the TEST_SEED that repeats it.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	running.Lock()
	defer running.Unlock()
	// rapid takes the seed 0 to mean a random seed, which could not be repeated.
	start := strconv.FormatUint(seed.Of(t)+1, 10)
	if err := errors.Join(flag.Set("rapid.seed", start), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatalf("setting rapid's flags: %v", err)
	}
	rapid.Check(t, property)
}
