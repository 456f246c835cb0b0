package lifecycle

import (
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Record is a *Cluster, a *Tombstone or a *Preview. Each is stored under a name, leased by one worker at a time,
// and worked on in the same way. A record's JSON form is what the database holds: a change to that form needs a new
// record version in the store.
type Record interface {
	// Header identifies the record.
	Header() Header
	// Work is the record's queue.
	Work() *Queue
	// Due is when the record next needs a worker, if it does. background is true if nobody is waiting for that work.
	Due() (at time.Time, background, due bool)
	// Begin starts the attempt that is due, and returns its operation, or nil if none is due.
	Begin(m Moment, p Policy) *Operation
	// Finish records an attempt's outcome, and decides what comes next.
	Finish(m Moment, p Policy, op *Operation, o Outcome)
	// Cancel ends an operation, or has it ended once its steps in flight are done.
	Cancel(m Moment, op *Operation)
	// Claims are the names that the record owns and the resources that it borrows.
	Claims() []cloud.Claim
	// Conclude ends every change. It derives the conditions, and returns what to store under the record's name: the
	// record itself, the tombstone that takes its place, or nil.
	Conclude(now time.Time) Record
}

// StackRecord is a record that owns a stack: a *Cluster or a *Tombstone. A teardown needs no more than this.
type StackRecord interface {
	Record
	// Owned is what the record knows of its stack.
	Owned() *Stack
	// Input is what an operation resolves from.
	Input(op *Operation) cloud.Input
	// CheckStack makes sure that the record and the stack tell of the same cluster at the same time. They do not once
	// one of them was lost or restored, and then acting on either could duplicate or destroy resources.
	CheckStack(op *Operation, stamp Stamp) *cloud.Failure
	// Deadlines are those of the teardown in progress.
	Deadlines(now time.Time, p Policy) Deadlines
	// NoteCleanup decides the condition PrivateConnectivityCleanedUp if it can, from the resources that are left.
	NoteCleanup(now time.Time, p Policy, op *Operation, left []Node)
}

// Header is what every kind of record tells of itself.
type Header struct {
	// Name is the record's key, and Cluster the name of the cluster that the record is about. They differ for a preview.
	Name, Cluster string
	// UID is empty for a record that is not stored.
	UID        string
	Generation int64
	Labels     map[string]string
	// Spec is the spec that the record's work is about.
	Spec    spec.Spec
	Sandbox bool
}

// Account is the account or subscription that the record's work is in.
func (h Header) Account() string {
	return cloud.Defaulted(h.Name, h.Spec).Accesses()[spec.ForCluster].Account
}
