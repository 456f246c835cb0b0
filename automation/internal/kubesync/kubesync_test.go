package kubesync_test

import (
	"errors"
	"testing"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/kubesync"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/spec"
)

// memoryRecord is a run.Record without a database.
type memoryRecord struct {
	run.Record
	cluster lifecycle.Cluster
}

func (r *memoryRecord) Current() lifecycle.Record { return &r.cluster }

func (r *memoryRecord) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	change(&r.cluster, &lifecycle.Operation{})
	return nil
}

// countingStack is an empty stack that counts its reads.
type countingStack struct {
	run.Stack
	removed bool
	loads   int
}

func (s *countingStack) Load() (*state.State, error) {
	s.loads++
	return &state.State{Exists: !s.removed}, nil
}

func (s *countingStack) Remove() error {
	s.removed = true
	return nil
}

func TestTheStateIsReadAgainOnlyAfterAWrite(t *testing.T) {
	t.Parallel()
	record := &memoryRecord{}
	record.cluster.Spec.AWS = &spec.AWS{Region: "us-east-1", Account: "111111111111"}
	record.cluster.Sync.Unlisted = true // A sync must then list what the stack holds.
	stack := &countingStack{}
	syncer := &kubesync.Syncer{Record: record, Stack: stack}

	if err := errors.Join(syncer.Load(), syncer.Delete(t.Context()), syncer.RemoveStack("uid")); err != nil {
		t.Fatal(err)
	}
	if stack.loads != 1 || !stack.removed {
		t.Fatalf("a deletion read the state %d times, want once; the stack was removed: %t", stack.loads, stack.removed)
	}
	if err := syncer.Load(); err != nil {
		t.Fatal(err)
	}
	if stack.loads != 2 {
		t.Errorf("after the removal the state has been read %d times, want twice", stack.loads)
	}
}
