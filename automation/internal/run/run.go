// Package run makes one attempt at one operation: an up, a repair, a refresh, a preview or a pass of a teardown.
// Each begins by recovering whatever an earlier attempt left open.
//
// The package uses the database, Pulumi, the cloud and Kubernetes only through the interfaces in Deps, so a test
// can drive every failure path without a process. Errors that users see are *cloud.Failure or Failures. A Stack
// classifies its own errors and says what it was doing, so this package passes them on unwrapped.
package run

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Deps is all that an attempt works with.
type Deps struct {
	Record Record
	// Stack is the cluster's cloud stack.
	Stack Stack
	// Objects is not used by a preview, and Proposal is used by nothing else.
	Objects  Objects
	Proposal Proposal
	Cloud    inspect.Cloud
	Fleet    Fleet
	Ledger   Ledger

	Policy lifecycle.Policy
	// RunTimeout bounds each phase of the deletions that come ahead of an up.
	RunTimeout time.Duration
	Clock      clockwork.Clock
	Log        *slog.Logger
	// Redactor strikes the server's secrets out of the state.
	Redactor *strings.Replacer
	// OnAdopted, if set, is told how many resources recovery has taken into the state.
	OnAdopted func(count int)
}

// Stack is one Pulumi stack. While it runs a request, it reports progress to a Recorder.
type Stack interface {
	// Load reads the state. A stack that does not exist has an empty state. With an error the state is nil.
	Load() (*state.State, error)
	// Create makes the stack, and returns its empty state.
	Create() (*state.State, error)
	// Save replaces the state, and clears a lock that a dead run left.
	Save(state *state.State) error
	// Remove deletes the stack with its history.
	Remove() error
	// Run runs Pulumi once.
	Run(ctx context.Context, request engine.Request) engine.Result
	// Redact strikes secrets out of the error messages that a state holds.
	Redact(state *state.State, redactor *strings.Replacer) error
	// UseCopy makes every later call work on a scratch copy of a state, and returns the copy.
	UseCopy(state *state.State) (*state.State, error)
	// EndCopy goes back to the stack itself. A Load must come before its next use.
	EndCopy() error
}

// Objects keeps the cluster's Kubernetes objects, which are in a stack of their own. What is wanted may depend on
// what that stack holds, so Sync and Repair call wanted only once the stack's objects are on record.
type Objects interface {
	// Load reads the objects' stack, and fails if it is damaged.
	Load() error
	// Sync writes the wanted objects if they differ from those last written.
	Sync(ctx context.Context, wanted func() []cloud.Object) *lifecycle.Synced
	// Repair is a Sync that reads the objects first, and so restores what others have changed.
	Repair(ctx context.Context, wanted func() []cloud.Object) *lifecycle.Synced
	// Check writes nothing to Kubernetes, and returns nil unless a sync is due.
	Check(ctx context.Context) *lifecycle.Synced
	// Delete deletes the objects that can be reached. The rest stay on record, and are no error.
	Delete(ctx context.Context) error
	// RemoveStack deletes the objects' stack, unless it holds objects of a cluster with another UID.
	RemoveStack(uid string) error
}

// Proposal is the spec that a preview is about.
type Proposal interface {
	// Apply returns a copy of the cluster as it is now, with the proposal applied. idle is true if the proposal
	// changes only labels or policies, and so would write nothing. For a deletion the copy is unchanged.
	Apply() (c *lifecycle.Cluster, idle bool, err error)
	// NoteConditions gives the preview the conditions that its cluster has now.
	NoteConditions() error
}

// Fleet tells of the other clusters and the other servers.
type Fleet interface {
	// Borrowers names the clusters, other than except, that borrow a resource known by one of the keys.
	Borrowers(ctx context.Context, except string, keys ...string) ([]string, error)
	// Holders tells which of the clusters, other than except, a resource belongs to.
	Holders(ctx context.Context, except string) (*lifecycle.Holders, error)
	// KeepTagPrefixes begin the keys of others' tags that any server is told to keep.
	KeepTagPrefixes() []string
}

// Ledger holds the decisions on tokens and hubs, which must outlast a restore of the database.
type Ledger interface {
	// EnsureCompared fails unless the database is known to hold every decision.
	EnsureCompared() error
	// HubDecision is the last decision on the registration of the cluster with a UID.
	HubDecision(ctx context.Context, uid string) (lifecycle.Acceptance, error)
	// SuspendTokens suspends the named tokens of a database that had lost data at a time, and returns their number.
	SuspendTokens(ctx context.Context, lostAt time.Time) (int, error)
}
