package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine/state"
)

// localState is the bookkeeping directory of a file:// backend. Working on it spares a process for
// each new stack, and lets one lock be broken without the others.
type localState string

// local returns the backend's directory, and false if the backend is not a local directory.
func (e *Engine) local() (localState, bool) {
	parsed, err := url.Parse(e.StateURL)
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" {
		return "", false
	}
	return localState(filepath.Join(parsed.Path, ".pulumi")), true
}

// create writes the empty checkpoint that stack init would, and reports whether it did. That spares a process
// and a key derivation: the first up makes the stack's salt instead, when it derives the key anyway. A backend
// that the CLI has not set up yet is left to the CLI.
func (dir localState) create(stack string) bool {
	path := filepath.Join(string(dir), "stacks", Project, stack+".json")
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return false
	}
	file, err := state.EmptyCheckpoint(Project, stack)
	if err != nil {
		return false
	}
	draft, err := os.CreateTemp(string(dir), ".draft-")
	if err != nil {
		return false
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(file)
	// Unlike a rename, a link overwrites nothing.
	return errors.Join(err, draft.Sync(), draft.Close()) == nil && os.Link(draft.Name(), path) == nil
}

// breakLocks removes the stack's locks that berth's own processes took, and any that were left half written.
func (dir localState) breakLocks(stack string, recorder Recorder) error {
	locks := filepath.Join(string(dir), "locks", "organization", Project, stack)
	entries, err := os.ReadDir(locks)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing the locks of %s: %w", stack, err)
	}
	for _, entry := range entries {
		path := filepath.Join(locks, entry.Name())
		data, readErr := os.ReadFile(path) //nolint:gosec // It is a file of that directory.
		info, statErr := entry.Info()
		if readErr != nil || statErr != nil {
			continue // Its holder has just removed it.
		}
		var l lock
		ours := json.Unmarshal(data, &l) == nil && recorder.Took(l.process())
		// A process that dies while it writes its lock leaves a temporary file, on which the CLI then chokes.
		torn := strings.HasSuffix(path, ".tmp") && time.Since(info.ModTime()) > time.Second
		if ours || torn {
			err = errors.Join(err, os.RemoveAll(path), os.RemoveAll(path+".attrs"))
		}
	}
	return err
}

// removeTornAttributes removes the attributes that a process died in the middle of writing. The backend replaces a file in
// one step, but not the attributes beside it, and cannot open a file whose attributes are torn. It does
// well without any.
func (dir localState) removeTornAttributes(stack string) (err error) {
	file := filepath.Join(stacksDir, stack+".json")
	for _, name := range []string{file, file + backupSuffix, "meta.yaml"} {
		path := filepath.Join(string(dir), name+".attrs")
		if data, readErr := os.ReadFile(path); readErr == nil && !json.Valid(data) { //nolint:gosec // A stack's name is a DNS label.
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
