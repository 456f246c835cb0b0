package worker

import (
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// stacks are the engine's sessions for one attempt.
type stacks struct {
	cloud *cloudStack
	// objects is nil in a preview.
	objects *engine.Session
}

// cloudStack is a session that remembers whether its stack existed when it was last read.
type cloudStack struct {
	*engine.Session
	exists bool
}

func (s *cloudStack) Load() (*state.State, error)   { return s.note(s.Session.Load()) }
func (s *cloudStack) Create() (*state.State, error) { return s.note(s.Session.Create()) }

func (s *cloudStack) note(state *state.State, err error) (*state.State, error) {
	if err == nil {
		s.exists = state.Exists
	}
	return state, err
}

func (p *Pool) openStacks(record *fencedRecord) (*stacks, error) {
	name := record.current.Header().Name
	s := &stacks{cloud: &cloudStack{}}
	recorder := run.Recorder{Record: record, Clock: p.Clock, Abort: func(cause error) {
		err := errors.Join(cause, each(s.sessions(), (*engine.Session).Abort))
		p.Log.Error("stopping a run whose progress could not be recorded", "cluster", name, "error", err)
	}}
	var err error
	if op := record.operation; op.Kind == status.Preview {
		s.cloud.Session, err = p.Engine.OpenAside(op.Cluster, op.ID, recorder)
		if err != nil {
			return nil, fmt.Errorf("opening the stack for a preview: %w", err)
		}
		return s, nil
	}
	s.cloud.Session, err = p.Engine.Open(name, recorder)
	if err != nil {
		return nil, fmt.Errorf("opening the stack: %w", err)
	}
	s.objects, err = p.Engine.Open(cloud.ObjectsStack(name), recorder)
	if err != nil {
		return nil, fmt.Errorf("opening the Kubernetes stack: %w", err)
	}
	return s, nil
}

func (s *stacks) sessions() []*engine.Session {
	if s.objects == nil {
		return []*engine.Session{s.cloud.Session}
	}
	return []*engine.Session{s.cloud.Session, s.objects}
}

func (s *stacks) close() error { return each(s.sessions(), (*engine.Session).Close) }

// prune deletes old copies of the state. A preview does not hold the cluster's lease, and so prunes nothing.
func (s *stacks) prune() error {
	if s.objects == nil || !s.cloud.exists {
		return nil
	}
	return each(s.sessions(), (*engine.Session).Prune)
}

// each calls do for every session, also after an error.
func each(sessions []*engine.Session, do func(*engine.Session) error) (err error) {
	for _, session := range sessions {
		err = errors.Join(err, do(session))
	}
	return err
}
