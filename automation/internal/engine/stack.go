package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The methods here are bookkeeping. They are short and must not be left half done, so no context stops them.
// Their errors are of type *spec.Failure.

// Load reads the stack's state. A stack that does not exist has an empty state. With an error the state is nil,
// and for a file that is damaged or of an unknown version the code is status.ReasonStateUnreadable.
func (s *Session) Load() (*state.State, error) {
	loaded := &state.State{}
	err := s.engine.withFiles(context.Background(), func(ctx context.Context, files backend.Files) error {
		file, err := readCheckpoint(ctx, files, s.stack)
		if err != nil {
			return err
		}
		if file == nil {
			// A read from a bucket that does not exist finds no file either. A listing tells the two apart.
			_, err := files.List(ctx, historyDir(s.stack))
			return err
		}
		loaded, err = state.ParseCheckpoint(file.data)
		if err != nil {
			return damaged(ctx, files, s.stack, file.key, err)
		}
		s.secrets = loaded.Secrets()
		return nil
	})
	if err != nil {
		return nil, backendFailure("the stack's state cannot be read", err)
	}
	return loaded, nil
}

// backendFailure classifies an error of direct work on the backend as the CLI's would be, unless it is classified already.
func backendFailure(message string, err error) *cloud.Failure {
	if failure, ok := errors.AsType[*cloud.Failure](err); ok {
		return failure
	}
	failure := failureOf("", "", err.Error())
	failure.Message = message + ": " + failure.Code
	return &failure
}

// Create makes the stack, and returns its empty state.
func (s *Session) Create() (*state.State, error) {
	if dir, ok := s.engine.local(); ok && s.engine.SecretsProvider == "" && dir.create(s.stack) {
		return s.Load()
	}
	if err := s.runBookkeeping(job{Request: Request{Action: create}}); err != nil {
		return nil, err
	}
	return s.Load()
}

// Save replaces the stack's state. It takes the lock, and so also clears a lock that a dead run left.
func (s *Session) Save(edited *state.State) error {
	data, err := edited.Export()
	if err != nil {
		return backendFailure("the stack's state cannot be encoded", err)
	}
	if err := s.runBookkeeping(job{Request: Request{Action: importState}, State: data}); err != nil {
		return err
	}
	// These writes are the server's own, so no supervisor stops them when the lease runs out.
	ctx, cancel := context.WithDeadline(context.Background(), s.deadline())
	defer cancel()
	err = s.engine.withFiles(ctx, func(ctx context.Context, files backend.Files) error { return s.completeImport(ctx, files, edited) })
	if err != nil {
		return &cloud.Failure{Code: status.ReasonInterrupted, Message: "the stack's state could not be backed up", Detail: err.Error()}
	}
	return nil
}

// completeImport does two things that the CLI's import does not. It puts back the fields that the CLI itself does
// not know. And it makes the new state the backup: an import adds nothing to the history, so every copy would
// otherwise be older than the record, and restoring a copy would end in StateMissing.
func (s *Session) completeImport(ctx context.Context, files backend.Files, imported *state.State) error {
	file, err := readCheckpoint(ctx, files, s.stack)
	if err != nil {
		return err
	}
	if file == nil {
		return errors.New("the state that was just imported is not in the backend")
	}
	whole, restored, err := imported.RestoreUnknown(file.data)
	if err != nil {
		return err
	}
	if restored {
		file.data = whole
		if err := files.Write(ctx, file.key, file.data); err != nil {
			return fmt.Errorf("writing %s: %w", files.Locate(file.key), err)
		}
	}
	backup := file.key + backupSuffix
	if err := files.Write(ctx, backup, file.data); err != nil {
		return fmt.Errorf("writing %s: %w", files.Locate(backup), err)
	}
	return nil
}

// Remove deletes the stack with its history, whatever its state holds.
func (s *Session) Remove() error { return s.runBookkeeping(job{Request: Request{Action: remove}}) }

// runBookkeeping runs a job that acts on the state alone.
func (s *Session) runBookkeeping(j job) error {
	if result := s.runLocked(context.Background(), j); !result.OK() {
		return &result.Failures[0]
	}
	return nil
}
