//go:build !emulated

package upgrade

import "testing"

// TestSQLite is left out of the emulated build, so that .ci/run does not run it twice.
func TestSQLite(t *testing.T) { checkUpgrade(t, sqlite{}) }
