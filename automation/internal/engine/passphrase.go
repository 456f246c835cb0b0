package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	// sampledSeals bounds the key derivations at a start. It is more than one, so that a stack which someone
	// made under a passphrase of their own does not keep the server from starting.
	sampledSeals = 3
	// sampledStacks bounds the reads at a start where a secrets provider may have made every stack.
	sampledStacks = 100
)

// Seal is the proof, in a stack's state, of the passphrase that the stack was made with.
type Seal struct {
	Stack   string
	secrets state.Secrets
}

// Opens reports whether the stack was made with a passphrase. It costs a key derivation.
func (s Seal) Opens(ctx context.Context, passphrase string) bool {
	return s.secrets.MadeWith(ctx, passphrase)
}

// Seals returns the seals of a few stacks that were made with a passphrase. torn names the stacks that Seals
// looked at and could not read.
func (e *Engine) Seals(ctx context.Context) (seals []Seal, torn []string, err error) {
	err = e.withFiles(ctx, func(ctx context.Context, files backend.Files) error {
		stacks, err := listStacks(ctx, files)
		if err != nil {
			return err
		}
		for i, stack := range stacks {
			if len(seals) == sampledSeals || i >= sampledStacks && (e.SecretsProvider != "" || len(seals) > 0) {
				break
			}
			file, err := readCheckpoint(ctx, files, stack)
			if err != nil {
				return err
			}
			if file == nil {
				continue // Another replica has just deleted it.
			}
			parsed, err := state.ParseCheckpoint(file.data)
			switch {
			case err != nil:
				torn = append(torn, stack)
			case parsed.Secrets().Salt != "":
				seals = append(seals, Seal{Stack: stack, secrets: parsed.Secrets()})
			}
		}
		return nil
	})
	return seals, torn, err
}

func listStacks(ctx context.Context, files backend.Files) ([]string, error) {
	keys, err := files.List(ctx, stacksDir)
	if err != nil {
		return nil, fmt.Errorf("listing the stacks: %w", err)
	}
	var stacks []string
	for _, key := range keys {
		for _, extension := range stateExtensions {
			if stack, ok := strings.CutSuffix(path.Base(key), extension); ok {
				stacks = append(stacks, stack)
			}
		}
	}
	slices.Sort(stacks)
	return slices.Compact(stacks), nil
}

// ReadPassphrase reads PassphraseFile as the CLI does. exists is false if there is no such file.
func (e *Engine) ReadPassphrase() (passphrase string, exists bool, err error) {
	data, err := os.ReadFile(e.PassphraseFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("reading the passphrase: %w", err)
	}
	return strings.TrimSpace(string(data)), true, nil
}

// checkPassphrase keeps a file that was emptied or replaced under a running server from sealing a new stack.
// The failure is retried, so that the work goes on once the file is back.
func (s *Session) checkPassphrase() *cloud.Failure {
	if s.engine.SecretsProvider != "" && s.secrets.Salt == "" {
		return nil
	}
	passphrase, exists, err := s.engine.ReadPassphrase()
	if err == nil && exists && passphrase == s.engine.Passphrase {
		return nil
	}
	return &cloud.Failure{Code: status.CodeEngineFailed, Message: fmt.Sprintf(
		"%s no longer holds the passphrase that the server started with; restore that file", s.engine.PassphraseFile)}
}
