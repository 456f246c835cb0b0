package backend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// attributes ends the name of the file in which Pulumi keeps another file's checksum. Pulumi does well without it.
const attributes = ".attrs"

// directory is a file:// backend.
type directory string

func openDirectory(_ context.Context, location *url.URL) (Files, error) {
	return directory(filepath.Join(location.Path, root)), nil
}

func (d directory) List(_ context.Context, dir string) ([]string, error) {
	entries, err := os.ReadDir(d.Locate(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var keys []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasSuffix(entry.Name(), attributes) {
			keys = append(keys, path.Join(dir, entry.Name()))
		}
	}
	return keys, err
}

func (d directory) Read(_ context.Context, key string) ([]byte, error) {
	return os.ReadFile(d.Locate(key))
}

func (d directory) Write(ctx context.Context, key string, data []byte) error {
	target := d.Locate(key)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return fmt.Errorf("creating the file's directory: %w", err)
	}
	draft, err := os.CreateTemp(string(d), ".draft-")
	if err != nil {
		return fmt.Errorf("creating a draft: %w", err)
	}
	defer func() { _ = os.Remove(draft.Name()) }() // It is gone already unless something failed.
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close(), os.RemoveAll(target+attributes), ctx.Err()); err != nil {
		return fmt.Errorf("writing a draft: %w", err)
	}
	return os.Rename(draft.Name(), target)
}

func (d directory) Delete(_ context.Context, key string) error {
	return errors.Join(os.RemoveAll(d.Locate(key)+attributes), os.RemoveAll(d.Locate(key)))
}

func (d directory) Locate(key string) string { return filepath.Join(string(d), key) }

func (d directory) CopyAdvice(from, to string) string {
	return "run `" + shellescape.QuoteCommand([]string{"cp", d.Locate(from), d.Locate(to)}) + "`"
}

func (directory) Close() error { return nil }
