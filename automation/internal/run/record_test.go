package run_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/document"
	h "github.com/berth-infra/berth/test/harness"
)

// row stands for one row of the database. Like the store, it keeps only what JSON does, and concludes every change.
type row struct {
	f *fixture
	// stored is nil while the row is empty.
	stored lifecycle.Record
}

// read returns a copy of the record. An empty row gives a cluster that does not exist.
func (r *row) read() lifecycle.Record {
	if r.stored == nil {
		c := &lifecycle.Cluster{}
		c.Name = clusterName
		return c
	}
	return clone(r.f.t, r.stored)
}

// edit commits a change unless it fails, and returns the record that it changed.
func (r *row) edit(change func(lifecycle.Record) error) (lifecycle.Record, error) {
	record := r.read()
	if err := change(record); err != nil {
		return nil, err
	}
	r.save(record)
	return record, nil
}

func (r *row) save(record lifecycle.Record) {
	r.stored = record.Conclude(r.f.now())
	if r.stored != nil {
		r.stored = clone(r.f.t, r.stored)
	}
	queue := record.Work()
	for _, op := range slices.Concat(queue.Live, queue.Outbox.Ended) {
		r.f.operations[op.ID] = clone(r.f.t, op).Operation
	}
	for _, event := range queue.Outbox.Events {
		r.f.onEvent(event.Event)
	}
}

// clone copies, through JSON, what a pointer points to.
func clone[T any](t *testing.T, pointer T) T {
	copied := reflect.New(reflect.TypeOf(pointer).Elem()).Interface()
	h.OK(t, json.Unmarshal(h.Must(json.Marshal(pointer))(t), copied))
	return copied.(T)
}

// memoryRecord is the run.Record of one attempt on a row.
type memoryRecord struct {
	row       *row
	current   lifecycle.Record
	operation *lifecycle.Operation
}

func (r *memoryRecord) Current() lifecycle.Record       { return r.current }
func (r *memoryRecord) Operation() *lifecycle.Operation { return r.operation }
func (r *memoryRecord) Context() context.Context        { return r.row.f.t.Context() }

func (r *memoryRecord) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	_, err := r.row.edit(func(record lifecycle.Record) error {
		op := record.Work().Operation(r.operation.ID)
		if op == nil {
			return fmt.Errorf("operation %s is no longer live", r.operation.ID)
		}
		change(record, op)
		r.current = record
		r.operation = op
		return nil
	})
	return err
}

// proposal is the run.Proposal of a document for the fixture's cluster.
type proposal struct {
	f        *fixture
	document document.Document
}

func (p proposal) Apply() (*lifecycle.Cluster, bool, error) {
	c := p.f.row.read().(*lifecycle.Cluster)
	idle := c.AsksNothing(p.document.Cluster)
	_, err := p.f.accept(c, lifecycle.Change{Document: p.document, AllowDestructive: true})
	return c, idle, err
}

func (proposal) NoteConditions() error { return nil }
