package automation

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/backend"
)

func modeOf(sandbox bool) string {
	if sandbox {
		return "the sandbox"
	}
	return "a real cloud"
}

// ClaimDataDir makes a data directory, or checks that it was made in the same mode. In the other one
// every resource would read as vanished, or a sandbox's cluster would be built in a real account.
func ClaimDataDir(dir string, sandbox bool) error {
	mode, err := EnsureFile(filepath.Join(dir, "mode"), modeOf(sandbox))
	if err == nil && mode != modeOf(sandbox) {
		return fmt.Errorf("the data directory %s is for %s, not for %s; give another with --data-dir", dir, mode, modeOf(sandbox))
	}
	return err
}

// IsSandbox reports whether a data directory was made for the sandbox.
func IsSandbox(dir string) bool {
	mode, _ := os.ReadFile(filepath.Join(dir, "mode")) //nolint:gosec // One that is missing was made for nothing yet.
	return strings.TrimSpace(string(mode)) == modeOf(true)
}

// IsNew reports whether a data directory is yet to be made for either mode.
func IsNew(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "mode"))
	return errors.Is(err, fs.ErrNotExist)
}

// Environment prepares the data directory, and returns what the plain CLI needs to reach its state and plugins.
func (c Config) Environment() ([]string, error) {
	e, err := c.prepare()
	if err != nil {
		return nil, err
	}
	return e.Environment(), nil
}

// EnsureFile returns the text of a private file, which it makes with the given text if there is none.
// The file is whole or absent after any crash.
func EnsureFile(path, text string) (string, error) {
	data, err := os.ReadFile(path) //nolint:gosec // It is in the data directory.
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(data)), err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return "", err
	}
	_, err = draft.WriteString(text + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		// Unlike a rename, a link does not overwrite what another process has just put there.
		if err = os.Link(draft.Name(), path); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	if err := errors.Join(err, os.Remove(draft.Name())); err != nil {
		return "", err
	}
	return EnsureFile(path, text)
}

// prepare sets up the data directory, and returns an engine that uses it.
func (c Config) prepare() (*engine.Engine, error) {
	if err := ClaimDataDir(c.DataDir, c.Sandbox); err != nil {
		return nil, err
	}
	e := &engine.Engine{
		Executable: c.Executable, CLI: c.CLI, Env: c.Env, SecretsProvider: c.SecretsProvider, PassphraseFile: c.path("passphrase"),
		WorkDir: c.path("work"), Grace: c.StopGrace, RunTimeout: c.RunTimeout, Clock: c.clock(),
	}
	if c.Kubeconfig != "" {
		var err error
		if e.Kubeconfig, err = filepath.Abs(c.Kubeconfig); err != nil {
			return nil, err
		}
	}
	var err error
	e.StateURL, err = c.stateLocation()
	if err != nil {
		return nil, err
	}
	e.Passphrase, err = c.settlePassphrase(context.Background(), e)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// stateLocation returns the backend's URL. For a directory it makes the path absolute, and the directory.
func (c Config) stateLocation() (string, error) {
	dir, local := strings.CutPrefix(c.StateURL, "file://")
	if c.StateURL == "" {
		dir = c.path("state")
	} else if !local {
		return c.StateURL, backend.Check(c.StateURL)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return (&url.URL{Scheme: "file", Path: dir}).String(), os.MkdirAll(dir, 0o700)
}

// checkSetup refuses to share a database with servers that see another cloud, state or passphrase.
func (s *Service) checkSetup(ctx context.Context, shared bool) error {
	agree := func(name, value, remedy string) error {
		pinned, err := s.store.Pin(ctx, name, value)
		if err == nil && pinned != value {
			return fmt.Errorf("this database was set up with another %s; %s", name, remedy)
		}
		return err
	}
	key, err := s.store.Pin(ctx, "session key", rand.Text()+rand.Text())
	if s.sessionKey = sha256.Sum256([]byte(key)); err != nil {
		return err
	}
	if err := agree("mode", modeOf(s.config.Sandbox), "use it with --sandbox only if it was made with --sandbox"); err != nil || !shared {
		return err
	}
	state, err := s.stateIdentity()
	if err != nil {
		return err
	}
	if err := agree("state", state, "give every server the same --state, in a place that all of them reach"); err != nil {
		return err
	}
	salt, err := s.store.Pin(ctx, "salt", rand.Text())
	if err != nil {
		return err
	}
	secret := cmp.Or(s.config.SecretsProvider, s.engine.Passphrase)
	// A fast hash would let whoever reads the database guess the passphrase more cheaply than the state does.
	digest, err := pbkdf2.Key(sha256.New, secret, []byte(salt), 1_000_000, sha256.Size)
	if err != nil {
		return err
	}
	return agree("passphrase", hex.EncodeToString(digest), "give every server the same BERTH_PASSPHRASE, or the same --secrets-provider")
}

// stateIdentity tells state backends apart. Two hosts can have different directories at one path, so a
// directory is known by a file in it.
func (s *Service) stateIdentity() (string, error) {
	state, err := url.Parse(s.engine.StateURL)
	switch {
	case err != nil:
		return "", errors.New("--state is not a URL") // The parser's error would repeat any password in it.
	case state.Scheme == "file":
		return EnsureFile(filepath.Join(state.Path, ".berth-id"), rand.Text())
	case strings.HasPrefix(state.Scheme, "postgres"):
		return "postgres" + state.Path, nil // Servers may reach one database by different addresses.
	}
	return state.Scheme + "://" + state.Host + state.Path, nil
}
