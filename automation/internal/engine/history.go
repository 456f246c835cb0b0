package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/engine/state"
)

// keptHistory is how many updates of a stack stay in its history. Each is a full copy of the state.
const keptHistory = 10

// Prune bounds the stack's history.
func (s *Session) Prune() error { return s.prune(keptHistory) }

// Redact strikes secrets out of the providers' errors in a state. If it finds a secret, it saves the state and
// drops the history, whose copies hold the secret too.
func (s *Session) Redact(current *state.State, redactor *strings.Replacer) error {
	if !current.Redact(redactor) {
		return nil
	}
	// The history goes first: while the state still holds the secret, a purge that failed is tried again.
	if err := s.prune(0); err != nil {
		return backendFailure("could not purge a secret from the stack's history", err)
	}
	return s.Save(current)
}

// prune drops all but the latest updates from the history. An update has two files there, named by its time.
func (s *Session) prune(kept int) error {
	return s.engine.withFiles(context.Background(), func(ctx context.Context, files backend.Files) error {
		keys, err := files.List(ctx, historyDir(s.stack))
		if err != nil {
			return fmt.Errorf("listing the history of %s: %w", s.stack, err)
		}
		slices.Sort(keys)
		updates := map[string]bool{}
		for _, key := range slices.Backward(keys) {
			update, _, _ := strings.Cut(strings.TrimPrefix(path.Base(key), s.stack), ".")
			updates[update] = true
			if len(updates) > kept && ctx.Err() == nil {
				err = errors.Join(err, files.Delete(ctx, key))
			}
		}
		return errors.Join(err, ctx.Err())
	})
}
