package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The methods here are bookkeeping. They are short and must not be left half done, so no context stops them.
// Their errors are of type *spec.Failure.

// Load reads the stack's state. A stack that does not exist has an empty one.
func (s *Session) Load() (*State, error) {
	deployment, err := s.export()
	if err != nil || deployment == nil {
		return &State{}, err
	}
	state, err := parseState(*deployment)
	if err != nil {
		return nil, unreadable(err)
	}
	s.secrets = state.secrets()
	return state, nil
}

func (s *Session) export() (*apitype.UntypedDeployment, error) {
	if dir, ok := s.engine.local(); ok {
		deployment, known, err := dir.read(s.stack)
		if err != nil {
			return nil, unreadable(err)
		}
		if known {
			return deployment, nil
		}
	}
	result := s.execute(context.Background(), job{Request: Request{Action: exportState}})
	if slices.ContainsFunc(result.Failures, func(f spec.Failure) bool { return strings.Contains(f.Detail, "no stack named") }) {
		return nil, nil
	}
	if !result.OK() {
		return nil, &result.Failures[0]
	}
	var deployment apitype.UntypedDeployment
	if err := json.Unmarshal([]byte(result.output), &deployment); err != nil {
		return nil, unreadable(err)
	}
	return &deployment, nil
}

func unreadable(err error) error {
	return &spec.Failure{Code: status.CodeEngineFailed, Message: "the stack's state cannot be read", Detail: err.Error()}
}

// Create makes the stack, and returns its empty state.
func (s *Session) Create() (*State, error) {
	if dir, ok := s.engine.local(); ok && s.engine.SecretsProvider == "" && dir.create(s.stack) {
		return s.Load()
	}
	if err := s.keep(job{Request: Request{Action: create}}); err != nil {
		return nil, err
	}
	return s.Load()
}

// Save replaces the stack's state. It takes the lock, and so also clears one that a dead run left.
func (s *Session) Save(state *State) error {
	data, err := state.encode()
	if err != nil {
		return unreadable(err)
	}
	return s.keep(job{Request: Request{Action: importState}, State: data})
}

// Remove deletes the stack with its history, whatever its state holds.
func (s *Session) Remove() error { return s.keep(job{Request: Request{Action: remove}}) }

func (s *Session) keep(j job) error {
	if result := s.locked(context.Background(), j); !result.OK() {
		return &result.Failures[0]
	}
	return nil
}
