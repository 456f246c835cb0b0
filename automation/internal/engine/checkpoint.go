package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
)

// backendTimeout bounds one piece of direct work on the backend.
const backendTimeout = time.Minute

const (
	stacksDir = "stacks/" + Project
	// backupSuffix ends the name of the copy that is kept beside a state.
	backupSuffix = ".bak"
)

// stateExtensions are those that a stack's file can have. berth's runs never compress it, but a person's may.
var stateExtensions = []string{".json", ".json.gz", ".json.zst"}

func historyDir(stack string) string { return path.Join("history", Project, stack) }

// withFiles does some work on the backend. It connects anew each time, since a run may outlast a connection.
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

// checkpoint is a file that holds a stack's state, or a copy of one.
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

// format goes by the content, as the CLI does, so that a copy can be restored under any of the extensions.
func (c checkpoint) format() encoding.Marshaler {
	return encoding.Compress(encoding.JSON, encoding.DetectCompression(c.data))
}

// parse fails unless the file is a whole state, of a version that berth knows.
func (c checkpoint) parse() (*State, error) {
	if len(c.data) == 0 {
		return nil, errors.New("the file is empty")
	}
	var text json.RawMessage
	if err := c.format().Unmarshal(c.data, &text); err != nil {
		return nil, err
	}
	var file apitype.VersionedCheckpoint
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	if err := checkStateVersion(file.Version); err != nil {
		return nil, err
	}
	var content struct {
		Stack  string          `json:"stack"`
		Latest json.RawMessage `json:"latest"`
	}
	if json.Unmarshal(file.Checkpoint, &content) != nil || content.Stack == "" {
		return nil, errors.New("the file names no stack")
	}
	state, err := parseState(apitype.UntypedDeployment{Version: file.Version, Features: file.Features, Deployment: content.Latest})
	if err != nil {
		return nil, err
	}
	state.file = text
	return state, state.checkReferences()
}
