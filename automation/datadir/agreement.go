package datadir

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine"
)

// Pins are values that the first server on a database sets for all later servers.
type Pins interface {
	// Pin stores a value unless the name has one, and returns the value that the name has.
	Pin(ctx context.Context, name, value string) (string, error)
}

// CheckMode refuses a database that was set up for the other cloud.
func (d Dir) CheckMode(ctx context.Context, db Pins) error {
	return agree(ctx, db, "mode", string(d.Mode), "use it with --sandbox only if it was made with --sandbox")
}

// CheckShared refuses to share a database with servers that have another state backend or passphrase.
// The engine must have been prepared.
func CheckShared(ctx context.Context, db Pins, e *engine.Engine) error {
	state, err := stateIdentity(e.StateURL)
	if err != nil {
		return err
	}
	if err := agree(ctx, db, "state", state, "give every server the same --state, in a place that all of them reach"); err != nil {
		return err
	}
	salt, err := db.Pin(ctx, "salt", rand.Text())
	if err != nil {
		return fmt.Errorf("reading the database's salt: %w", err)
	}
	// A fast hash would let whoever reads the database guess the passphrase more cheaply than the state does.
	digest, err := pbkdf2.Key(sha256.New, cmp.Or(e.SecretsProvider, e.Passphrase), []byte(salt), 1_000_000, sha256.Size)
	if err != nil {
		return fmt.Errorf("hashing the passphrase: %w", err)
	}
	return agree(ctx, db, "passphrase", hex.EncodeToString(digest), "give every server the same BERTH_PASSPHRASE, or the same --secrets-provider")
}

func agree(ctx context.Context, db Pins, name, value, remedy string) error {
	pinned, err := db.Pin(ctx, name, value)
	if err != nil {
		return fmt.Errorf("reading the database's %s: %w", name, err)
	}
	if pinned != value {
		return fmt.Errorf("this database was set up with another %s; %s", name, remedy)
	}
	return nil
}

// stateIdentity tells state backends apart. Two hosts can have different directories at one path, so a
// directory is known by a file in it.
func stateIdentity(stateURL string) (string, error) {
	state, err := url.Parse(stateURL)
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
