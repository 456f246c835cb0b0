// Package datadir sets up a server's data directory: its mode, its state backend and its passphrase. It also checks
// that servers which share a database agree on all three.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/backend"
)

// Mode says which cloud a data directory is for. The value is what the directory's file "mode" holds.
type Mode string

// The modes.
const (
	RealCloud Mode = "a real cloud"
	Sandbox   Mode = "the sandbox"
)

// Dir is a data directory, with the settings that decide what it holds.
type Dir struct {
	// Path is absolute.
	Path string
	Mode Mode
	// StateURL is a Pulumi backend, or empty for a directory within Path.
	StateURL string
	// SecretsProvider encrypts the secrets of new stacks. Without it Passphrase does, and without that a generated passphrase.
	SecretsProvider, Passphrase string
	// Redactor strikes secrets out of the backend's errors.
	Redactor *strings.Replacer
	Log      *slog.Logger
}

func (d Dir) file(name string) string { return filepath.Join(d.Path, name) }

// Claim makes a data directory, or checks that it was made in the same mode. In the other mode every resource
// would read as vanished, or a sandbox's cluster would be built in a real account.
func Claim(dir string, mode Mode) error {
	claimed, err := EnsureFile(filepath.Join(dir, "mode"), string(mode))
	if err != nil {
		return err
	}
	if Mode(claimed) != mode {
		return fmt.Errorf("the data directory %s is for %s, not for %s; give another with --data-dir", dir, claimed, mode)
	}
	return nil
}

// IsSandbox reports whether a data directory was made for the sandbox.
func IsSandbox(dir string) bool {
	mode, _ := os.ReadFile(filepath.Join(dir, "mode")) //nolint:gosec // A directory without the file was made for neither mode.
	return Mode(strings.TrimSpace(string(mode))) == Sandbox
}

// IsNew reports whether a data directory is yet to be made for either mode.
func IsNew(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "mode"))
	return errors.Is(err, fs.ErrNotExist)
}

// Prepare sets up the directory, and gives an engine its work directory, its state backend and its passphrase.
func (d Dir) Prepare(e *engine.Engine) error {
	if err := Claim(d.Path, d.Mode); err != nil {
		return err
	}
	stateURL, err := d.stateLocation()
	if err != nil {
		return err
	}
	e.StateURL = stateURL
	e.WorkDir = d.file("work")
	e.SecretsProvider = d.SecretsProvider
	e.PassphraseFile = d.file("passphrase")
	e.Passphrase, err = d.ensurePassphrase(context.Background(), e)
	return err
}

// stateLocation returns the backend's URL. For a directory it makes the path absolute, and creates the directory.
func (d Dir) stateLocation() (string, error) {
	dir, local := strings.CutPrefix(d.StateURL, "file://")
	if d.StateURL == "" {
		dir = d.file("state")
	} else if !local {
		return d.StateURL, backend.Check(d.StateURL)
	} else if err := checkPlainPath(dir); err != nil {
		return "", err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("finding the state's directory: %w", err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making the state's directory: %w", err)
	}
	return (&url.URL{Scheme: "file", Path: dir}).String(), nil
}

// checkPlainPath refuses a path that Pulumi would read as the home directory, or as having parameters. berth takes a path
// literally, so the state would land where nobody looks for it. A directory that has that very name is accepted.
func checkPlainPath(dir string) error {
	if _, err := os.Stat(dir); err == nil || !strings.HasPrefix(dir, "~") && !strings.Contains(dir, "?") {
		return nil
	}
	return fmt.Errorf("--state has the path %q; give one without a leading ~ or ?parameters, such as file:///var/lib/berth/state", dir)
}
