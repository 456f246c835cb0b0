package datadir

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine"
)

// PassphraseError is the error of a config that lacks the passphrase of the existing stacks.
type PassphraseError struct {
	Problem, Remedy string
}

func (e *PassphraseError) Error() string { return e.Problem + "; " + e.Remedy }

// ErrStateNeeded is in the error of a config that has no passphrase yet, and whose state backend cannot be read.
var ErrStateNeeded = errors.New("--state must be read before it gets one")

// ensurePassphrase returns the passphrase, and leaves it in the engine's file. The stacks themselves are the
// judge, since the database may be lost too. It writes the file only once they have agreed.
func (d Dir) ensurePassphrase(ctx context.Context, e *engine.Engine) (string, error) {
	stored, exists, err := e.ReadPassphrase()
	if err != nil {
		return "", err
	}
	given := strings.TrimSpace(d.Passphrase)
	if stored != "" && given != "" && stored != given {
		return "", &PassphraseError{
			Problem: "BERTH_PASSPHRASE is not the passphrase in " + e.PassphraseFile,
			Remedy:  "unset or correct the variable, or move the file away if the variable is right",
		}
	}
	candidate := cmp.Or(stored, given)
	seals, torn, err := e.Seals(ctx)
	switch {
	case err != nil && stored != "":
		// The API can serve while the backend is down, and a run with the wrong passphrase fails before it writes.
		d.Log.Warn("could not check the passphrase against the stacks", "error", d.Redactor.Replace(err.Error()))
		return stored, nil
	case err != nil:
		return "", fmt.Errorf("%s has no passphrase yet, and %w: %s", d.Path, ErrStateNeeded, d.Redactor.Replace(err.Error()))
	case len(seals) > 0 && !slices.ContainsFunc(seals, func(s engine.Seal) bool { return s.Opens(ctx, candidate) }):
		return "", lostPassphrase(e.PassphraseFile, seals[0].Stack, stored, given)
	case len(seals) == 0 && len(torn) > 0 && candidate == "" && d.SecretsProvider == "":
		return "", lostPassphrase(e.PassphraseFile, torn[0], stored, given)
	case stored != "":
		return stored, nil
	case len(seals) == 0 && candidate == "":
		candidate = rand.Text() + rand.Text()
	}
	if exists && candidate != "" {
		if err := os.Remove(e.PassphraseFile); err != nil {
			return "", fmt.Errorf("replacing the empty passphrase file: %w", err)
		}
	}
	return EnsureFile(e.PassphraseFile, candidate)
}

func lostPassphrase(file, stack, stored, given string) *PassphraseError {
	restore := "restore " + file + " from a backup or another replica"
	switch {
	case stored != "":
		return &PassphraseError{
			Problem: fmt.Sprintf("%s does not hold the passphrase that stack %s was made with", file, stack),
			Remedy:  restore + ", or move it away and set BERTH_PASSPHRASE",
		}
	case given != "":
		return &PassphraseError{
			Problem: fmt.Sprintf("BERTH_PASSPHRASE is not the passphrase that stack %s was made with", stack),
			Remedy:  "correct it, or unset it and " + restore,
		}
	}
	return &PassphraseError{
		Problem: fmt.Sprintf("%s is missing or empty, and stack %s cannot run with a new passphrase", file, stack),
		Remedy:  restore + ", or set BERTH_PASSPHRASE to what it held",
	}
}
