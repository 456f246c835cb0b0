package lifecycle_test

import (
	"errors"
	"flag"
	"testing"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed to try other inputs.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}
