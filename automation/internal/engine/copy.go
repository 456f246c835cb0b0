package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// UseCopy moves a session to a copy of a state, which ends with the session. A preview can then refresh
// without a lock, and leaves the stack as it was.
func (s *Session) UseCopy(state *State) (*State, error) {
	if err := s.UseScratch(); err != nil {
		return nil, err
	}
	if !state.Exists {
		return s.Create()
	}
	dir, _ := s.engine.local()
	if err := dir.plant(s.stack, state); err != nil {
		return nil, fmt.Errorf("copying the state of %s: %w", s.stack, err)
	}
	return s.Load()
}

// plant writes what stack init and stack import would into an empty backend, which spares both processes.
func (dir localState) plant(stack string, state *State) error {
	exported, err := state.encode()
	if err != nil {
		return err
	}
	var envelope apitype.UntypedDeployment
	if err := json.Unmarshal(exported, &envelope); err != nil {
		return err
	}
	checkpoint, err := json.Marshal(struct {
		Stack  string          `json:"stack"`
		Latest json.RawMessage `json:"latest"`
	}{"organization/" + Project + "/" + stack, envelope.Deployment})
	if err != nil {
		return err
	}
	file, err := json.Marshal(apitype.VersionedCheckpoint{Version: envelope.Version, Features: envelope.Features, Checkpoint: checkpoint})
	if err != nil {
		return err
	}
	stacks := filepath.Join(string(dir), "stacks", Project)
	if err := os.MkdirAll(stacks, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(string(dir), "meta.yaml"), []byte("version: 1\n"), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(stacks, stack+".json"), file, 0o600)
}
