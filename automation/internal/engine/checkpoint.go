package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
)

// backendTimeout bounds one piece of direct work on the backend.
const backendTimeout = time.Minute

const (
	stacksDir = "stacks/" + Project
	// backupSuffix ends the name of the copy that is kept beside a state.
	backupSuffix = ".bak"
)

// stateExtensions are the extensions that a stack's file can have. berth's runs never compress it, but a person's may.
var stateExtensions = []string{".json", ".json.gz", ".json.zst"}

func historyDir(stack string) string { return path.Join("history", Project, stack) }

// withFiles opens the backend, calls work, and closes the backend. It connects anew each time, since a run may outlast a connection.
func (e *Engine) withFiles(ctx context.Context, work func(context.Context, backend.Files) error) error {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	files, err := backend.Open(ctx, e.StateURL)
	if err != nil {
		return fmt.Errorf("opening the state backend: %w", err)
	}
	defer func() { _ = files.Close() }() // Every write has ended by now.
	return work(ctx, files)
}

// checkpoint is the file that holds a stack's state.
type checkpoint struct {
	key  string
	data []byte
}

// readCheckpoint returns nil if the stack has no file.
func readCheckpoint(ctx context.Context, files backend.Files, stack string) (*checkpoint, error) {
	for _, extension := range stateExtensions {
		key := path.Join(stacksDir, stack+extension)
		data, err := files.Read(ctx, key)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", files.Locate(key), err)
		}
		return &checkpoint{key: key, data: data}, nil
	}
	return nil, nil
}
