package automation

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// refresh reads the cloud into the state, and then previews the last applied spec: whatever an up would
// change is drift. That way the provider itself judges what counts as a difference.
func (a *attempt) refresh(ctx context.Context) (*lifecycle.Reading, error) {
	if err := a.recover(true); err != nil {
		return nil, err
	}
	seen, err := a.readAll(ctx)
	if err != nil {
		return nil, err
	}
	missing, err := a.vanished(ctx)
	if err != nil {
		return nil, err
	}
	applied := a.cluster.Applied
	if applied == nil {
		return &lifecycle.Reading{Missing: missing}, nil
	}
	r := a.keeper(a.cluster).over(a.replay(applied), asStored(a.state), seen)
	// Most refreshes read what the last one did, and so need no second run to judge it.
	fingerprint := a.state.Fingerprint(r, brokenDrift(nil, seen))
	if fingerprint == a.cluster.Drift.Fingerprint {
		return &lifecycle.Reading{Compared: true, Drift: a.cluster.Status.Drift, Missing: missing, Fingerprint: fingerprint}, nil
	}
	result, err := a.pulumi(ctx, engine.Request{Action: engine.Preview, Resolved: r, Excludes: a.state.Held(r.Held)})
	if err != nil {
		return nil, err
	}
	drift := brokenDrift(driftOf(result.Planned, applied.Standing), seen)
	slices.SortFunc(drift, func(a, b status.Drift) int { return cmp.Compare(a.Name, b.Name) })
	return &lifecycle.Reading{Compared: true, Drift: drift, Missing: missing, Fingerprint: fingerprint}, nil
}

// readAll brings the whole state up to date, and returns what the direct reads found.
func (a *attempt) readAll(ctx context.Context) ([]described, error) {
	if _, shutOut := a.reachable(ctx); len(shutOut) > 0 {
		return nil, shutOut
	}
	if err := a.read(ctx, nil); err != nil {
		return nil, err
	}
	seen, err := a.inspected(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(seen, isBusy) {
		if err := a.endVacating(); err != nil {
			return nil, err
		}
	}
	return seen, a.remember(seen)
}

// vanished returns a failure if the network or a subnet is gone.
func (a *attempt) vanished(ctx context.Context) (*spec.Failure, error) {
	ctx, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()
	// The spec may have changed since, and name things that this run does not use, but its roles are the current ones.
	in := a.in
	in.Spec = a.cluster.Spec
	network, err := inspect.GatherNetwork(ctx, a.accounts, in)
	if err != nil {
		return nil, err
	}
	return spec.CheckPresent(in, network), nil
}

func driftOf(planned []engine.Event, applied []spec.Standing) []status.Drift {
	var drift []status.Drift
	for _, e := range planned {
		d := status.Drift{Type: e.Step.Type, Name: e.Step.Name, ID: e.Step.ID, Kind: status.DriftChanged}
		if e.Step.Op != status.OpCreate {
			d.Properties = slices.DeleteFunc(e.Changes, func(p status.Property) bool { return p.Unknown })
		}
		if i := slices.IndexFunc(applied, func(s spec.Standing) bool { return s.Name == d.Name }); i >= 0 && e.Step.Op == status.OpCreate {
			d.ID, d.Kind = applied[i].ID, status.DriftMissing
		}
		// A step with no known difference only follows from another resource's drift.
		if d.Kind == status.DriftMissing || len(d.Properties) > 0 {
			drift = append(drift, d)
		}
	}
	return drift
}
