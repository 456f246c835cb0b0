package run

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// Record is the record of a cluster, a tombstone or a preview, under a lease that fences every write.
//
// The operation's action decides what the record can be. A preview uses only its queue. A destroy uses its stack,
// and so runs alike on a cluster and on a tombstone. Every other action has a cluster. The functions below give
// each of those views, and panic if the record has no such part.
type Record interface {
	// Current and Operation are as of the last Update, so a spec that arrived during the attempt may show in them.
	Current() lifecycle.Record
	Operation() *lifecycle.Operation
	// Update commits a change. It fails once the lease is lost or the operation has ended.
	Update(change func(lifecycle.Record, *lifecycle.Operation)) error
	// Context lasts as long as the lease. Bookkeeping uses it, so that a stop does not cut bookkeeping short.
	Context() context.Context
}

// StackOf is what a cluster or a tombstone knows of its stack.
func StackOf(r Record) *lifecycle.Stack { return as[lifecycle.StackRecord](r.Current()).Owned() }

// ClusterOf is a record that is a cluster.
func ClusterOf(r Record) *lifecycle.Cluster { return as[*lifecycle.Cluster](r.Current()) }

// UpdateQueue commits a change to the queue of any record.
func UpdateQueue(r Record, change func(*lifecycle.Queue, *lifecycle.Operation)) error {
	return r.Update(func(record lifecycle.Record, op *lifecycle.Operation) { change(record.Work(), op) })
}

// UpdateStack commits a change to what a cluster or a tombstone knows of its stack.
func UpdateStack(r Record, change func(*lifecycle.Stack, *lifecycle.Operation)) error {
	return update(r, func(record lifecycle.StackRecord, op *lifecycle.Operation) { change(record.Owned(), op) })
}

// update commits a change to a record that is a T.
func update[T lifecycle.Record](r Record, change func(T, *lifecycle.Operation)) error {
	return r.Update(func(record lifecycle.Record, op *lifecycle.Operation) { change(as[T](record), op) })
}

func as[T lifecycle.Record](record lifecycle.Record) T {
	return record.(T) //nolint:forcetypeassert // Package lifecycle queues each action only on the kinds of record that Record lists.
}
