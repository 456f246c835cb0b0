package cloud

import "testing"

// RegisterOnly replaces the registry until the test ends. The test must not be parallel.
func RegisterOnly(t *testing.T, clouds ...Cloud) {
	t.Helper()
	before := registered
	t.Cleanup(func() { registered = before })
	registered = nil
	for _, c := range clouds {
		Register(c)
	}
}
