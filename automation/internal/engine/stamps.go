package engine

import (
	"context"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud"
)

// StacksByUID names the cloud stacks by the UID in their stamps. It reads only the stacks for which wanted is true, and
// passes over a state that is damaged.
func (e *Engine) StacksByUID(ctx context.Context, wanted func(stack string) bool) (map[string]string, error) {
	byUID := map[string]string{}
	return byUID, e.withFiles(ctx, func(ctx context.Context, files backend.Files) error {
		stacks, err := listStacks(ctx, files)
		if err != nil {
			return err
		}
		for _, stack := range stacks {
			if strings.HasSuffix(stack, cloud.ObjectsStack("")) || !wanted(stack) {
				continue
			}
			file, err := readCheckpoint(ctx, files, stack)
			if err != nil {
				return err
			}
			if file == nil {
				continue // Another replica has just deleted it.
			}
			if parsed, err := state.ParseCheckpoint(file.data); err == nil {
				byUID[parsed.Stamp().UID] = stack
			}
		}
		return nil
	})
}
