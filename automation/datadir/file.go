package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// EnsureFile returns the text of a private file, which it makes with the given text if there is none.
// The file is whole or absent after any crash.
func EnsureFile(path, text string) (string, error) {
	data, err := os.ReadFile(path) //nolint:gosec // It is in the data directory.
	if errors.Is(err, fs.ErrNotExist) {
		if err := createFile(path, text); err != nil {
			return "", fmt.Errorf("making %s: %w", path, err)
		}
		data, err = os.ReadFile(path) //nolint:gosec // Another process may have made the file first, with another text.
	}
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", filepath.Base(path), err)
	}
	return strings.TrimSpace(string(data)), nil
}

// createFile writes a draft and links it into place. Unlike a rename, a link does not overwrite a file that
// another process has just put there.
func createFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.WriteString(text + "\n")
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Link(draft.Name(), path)
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return errors.Join(err, os.Remove(draft.Name()))
}
