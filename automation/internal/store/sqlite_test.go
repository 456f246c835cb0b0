package store

import (
	"path/filepath"
	"testing"
)

func TestSQLite(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) string {
		t.Helper()
		return filepath.Join(t.TempDir(), "a name with ? and #.db")
	})
}
