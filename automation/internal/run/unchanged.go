package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Most drift checks find that nothing has changed, and need no provider for that. A full check keeps a digest of the cloud
// as the survey read it. While that digest holds, and so do the state, the resolved spec and the release, the provider
// would only repeat itself.

// errChanged says that the provider must judge.
var errChanged = errors.New("something has changed since the last full check")

// snapshot has a digest of each resource in the cloud, by its URN. That of a resource which does not exist is empty.
type snapshot map[string]string

func (s snapshot) digest() string { return fmt.Sprintf("%x", sha256.Sum256(cloud.Encode(s))) }

// takeSnapshot reads every resource of the state, past the providers.
func (a *attempt) takeSnapshot(ctx context.Context) (snapshot, error) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	taken := snapshot{}
	for nodes := a.state.Nodes(); len(nodes) > 0; {
		first := nodes[0]
		account, failure := a.accountOf(ctx, first)
		if failure != nil {
			return nil, failure
		}
		var urns []string
		var resources []inspect.Stored
		for _, n := range nodes {
			if n.Provider == first.Provider {
				urns = append(urns, n.URN+" "+n.ID) // A resource that is being replaced shares its URN with its successor.
				resources = append(resources, inspect.Stored{Resource: n.Resource, Inputs: a.state.Inputs(n)})
			}
		}
		digests, err := account.Snapshot(ctx, resources)
		if err != nil {
			return nil, inspect.Failed(err, first.Part, "", "read the cluster's resources")
		}
		for i, urn := range urns {
			taken[urn] = digests[i]
		}
		nodes = slices.DeleteFunc(nodes, func(n lifecycle.Node) bool { return n.Provider == first.Provider })
	}
	return taken, nil
}

// ownBatch gives a context a batch of this cluster alone.
func (a *attempt) ownBatch(ctx context.Context) context.Context {
	return inspect.WithBatch(ctx, &inspect.Batch{UIDs: []string{a.in.UID}})
}

// readUnchanged is a drift check without the provider, given a snapshot that was just taken under the same context.
// Beside an error it may return what the other reads found.
func (a *attempt) readUnchanged(ctx context.Context, taken snapshot) (*lifecycle.Reading, error) {
	known := a.cluster().Drift
	interrupted := len(a.state.Creates())+len(a.owned().Run.Creates)+len(a.owned().Vacating) > 0
	if interrupted || !known.Vouches(a.now()) || taken.digest() != known.Snapshot {
		return nil, errChanged
	}
	seen, err := a.describeCached(ctx)
	if err != nil {
		return nil, err
	}
	reading, err := a.read(ctx, seen, func(*spec.Resolved) ([]status.Drift, error) { return nil, errChanged })
	if reading != nil {
		reading.Snapshot = known.Snapshot
		reading.Unchanged = true
	}
	return reading, err
}

// vouchFor returns the digest for which the provider's verdict holds, or "" if there is none. The provider has read the
// cloud between two snapshots, so it has seen what they show only if they agree.
func (a *attempt) vouchFor(ctx context.Context, before snapshot) string {
	after, err := a.takeSnapshot(a.ownBatch(ctx))
	if err != nil || slices.Contains(slices.Collect(maps.Values(after)), "") {
		return "" // The survey cannot watch a resource that the provider finds and it does not.
	}
	for key, digest := range after {
		if before[key] != digest {
			return ""
		}
	}
	return after.digest()
}

// Look checks a cluster for drift without its lease, and starts no process. The record must be a copy, and the stacks must
// not be able to write. With an error the result is nil, and a refresh must find out more.
func Look(ctx context.Context, deps Deps) (*lifecycle.Reading, error) {
	a, err := newAttempt(deps)
	if err != nil {
		return nil, err
	}
	a.in = a.owner().Input(a.op())
	if err := a.open(); err != nil {
		return nil, err
	}
	taken, err := a.takeSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	reading, err := a.readUnchanged(ctx, taken)
	if err != nil {
		return nil, err
	}
	// A sync that is being retried looks at Kubernetes anyway, and an API server that is down is slow to say so.
	if a.cluster().Retries.Objects == nil && a.Objects.Check(ctx) != nil {
		return nil, errChanged
	}
	return reading, nil
}
