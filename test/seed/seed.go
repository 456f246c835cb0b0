// Package seed gives randomised tests a new seed in each run, and a way to repeat a run that failed.
package seed

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Of returns the seed for a test: the value of TEST_SEED, or else a random one. If the test fails, its log says
// how to repeat it.
func Of(t testing.TB) uint64 {
	t.Helper()
	seed := rand.Uint64N(1 << 31)
	if text := os.Getenv("TEST_SEED"); text != "" {
		var err error
		seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("TEST_SEED is %q; give a whole number", text)
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat this run with TEST_SEED=%d", seed)
		}
	})
	return seed
}
