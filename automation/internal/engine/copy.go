package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth-infra/berth/automation/internal/engine/state"
)

// UseCopy moves a session to a copy of a state, which ends with the session. A preview can then refresh
// without a lock, and leaves the stack as it was.
func (s *Session) UseCopy(original *state.State) (*state.State, error) {
	if err := s.UseScratch(); err != nil {
		return nil, err
	}
	if !original.Exists {
		return s.Create()
	}
	dir, _ := s.engine.local()
	if err := dir.plant(s.stack, original); err != nil {
		return nil, fmt.Errorf("copying the state of %s: %w", s.stack, err)
	}
	return s.Load()
}

// EndCopy moves a session back from a copy to its stack, which must be loaded before it is used again.
func (s *Session) EndCopy() error {
	_, err := s.dismiss()
	s.engine = cmp.Or(s.home, s.engine)
	s.secrets = state.Secrets{}
	return errors.Join(err, os.RemoveAll(s.scratchDir()))
}

// plant writes what stack init and stack import would into an empty backend, which spares both processes.
func (dir localState) plant(stack string, original *state.State) error {
	file, err := original.Checkpoint(Project, stack)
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
