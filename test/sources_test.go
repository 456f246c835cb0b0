package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dependOnSources makes go test run the test again whenever a Go file or go.mod has changed. The go command's cache
// knows only the files and directories that the test's own process opened, and not those that go list read for it.
func dependOnSources(t *testing.T) {
	t.Helper()
	const root = ".."
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && path != root && (strings.HasPrefix(name, ".") || name == "testdata") {
			return fs.SkipDir
		}
		if filepath.Ext(name) == ".go" || name == "go.mod" {
			_, err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatalf("reading the sources: %v", err)
	}
}
