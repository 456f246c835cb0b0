package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// localState is the bookkeeping directory of a file:// backend. Reading it spares a process for each
// look at the state, and lets one lock be broken without the others.
type localState string

func (e *Engine) local() (localState, bool) {
	parsed, err := url.Parse(e.StateURL)
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" {
		return "", false
	}
	return localState(filepath.Join(parsed.Path, ".pulumi")), true
}

// read returns nil if the stack does not exist. known is false if it is in a form that only the CLI reads.
func (dir localState) read(stack string) (deployment *apitype.UntypedDeployment, known bool, err error) {
	path := filepath.Join(string(dir), "stacks", Project, stack+".json")
	data, err := os.ReadFile(path) //nolint:gosec // A stack's name is a DNS label.
	if errors.Is(err, fs.ErrNotExist) {
		compressed := slices.ContainsFunc([]string{".gz", ".zst"}, func(extension string) bool {
			_, err := os.Stat(path + extension)
			return err == nil
		})
		return nil, !compressed, nil
	}
	if err != nil {
		return nil, true, err
	}
	var file struct {
		Version    int      `json:"version"`
		Features   []string `json:"features"`
		Checkpoint struct {
			Latest json.RawMessage `json:"latest"`
		} `json:"checkpoint"`
	}
	err = json.Unmarshal(data, &file)
	return &apitype.UntypedDeployment{Version: file.Version, Features: file.Features, Deployment: file.Checkpoint.Latest}, true, err
}

// create writes the empty checkpoint that stack init would, and reports whether it did. That spares a process
// and a key derivation: the first up makes the stack's salt instead, when it derives the key anyway. A backend
// that the CLI has not set up yet is left to the CLI.
func (dir localState) create(stack string) bool {
	path := filepath.Join(string(dir), "stacks", Project, stack+".json")
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return false
	}
	draft, err := os.CreateTemp(string(dir), ".draft-")
	if err != nil {
		return false
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = fmt.Fprintf(draft, `{"version": 3, "checkpoint": {"stack": "organization/%s/%s"}}`, Project, stack)
	// Unlike a rename, a link overwrites nothing.
	return errors.Join(err, draft.Sync(), draft.Close()) == nil && os.Link(draft.Name(), path) == nil
}

func (dir localState) breakLocks(stack string, recorder Recorder) error {
	locks := filepath.Join(string(dir), "locks", "organization", Project, stack)
	entries, err := os.ReadDir(locks)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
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

// mend removes the attributes that a process died in the middle of writing. The backend replaces a file in
// one step, but not the attributes beside it, and cannot open a file whose attributes are torn. It does
// well without any.
func (dir localState) mend(stack string) (err error) {
	state := filepath.Join("stacks", Project, stack+".json")
	for _, name := range []string{state, state + ".bak", "meta.yaml"} {
		path := filepath.Join(string(dir), name+".attrs")
		if data, readErr := os.ReadFile(path); readErr == nil && !json.Valid(data) { //nolint:gosec // A stack's name is a DNS label.
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// prune drops all but the latest updates from a stack's history.
func (dir localState) prune(stack string, kept int) error {
	history := filepath.Join(string(dir), "history", Project, stack)
	entries, err := os.ReadDir(history)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	updates := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		update, _, _ := strings.Cut(strings.TrimPrefix(entry.Name(), stack), ".")
		if updates[update] = true; len(updates) > kept {
			err = errors.Join(err, os.Remove(filepath.Join(history, entry.Name())))
		}
	}
	return err
}
