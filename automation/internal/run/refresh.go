package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// build identifies this release, whose program may declare something else for the same input.
var build = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	return names.Hash(fmt.Sprint(info))
})

// refresh checks for drift. It starts the provider only if the survey cannot tell that nothing has changed.
func (a *attempt) refresh(ctx context.Context) (*lifecycle.Reading, error) {
	if err := a.recoverCreates(awaitUntraced); err != nil {
		return nil, err
	}
	if a.owned().Applied == nil || a.Policy.FullCheckInterval <= 0 {
		return a.checkInFull(ctx)
	}
	batched := a.ownBatch(ctx)
	before, err := a.takeSnapshot(batched)
	var reading *lifecycle.Reading
	if err == nil {
		reading, err = a.readUnchanged(batched, before)
		if err == nil {
			return reading, a.emit(status.EventInfo, unchangedMessage)
		}
	}
	// A cloud that is down or throttled would fail the provider too, and for a whole fleet at once.
	if a.cluster().Drift.Vouches(a.now()) && !errors.Is(err, errChanged) && isTransient(err) {
		return reading, err
	}
	a.described = nil
	reading, err = a.checkInFull(ctx)
	if err == nil && before != nil {
		reading.Snapshot = a.vouchFor(ctx, before)
	}
	return reading, err
}

// unchangedMessage is the event of a refresh that needed no provider.
const unchangedMessage = "the cloud is as it was at the last full check, so no provider was started"

func isTransient(err error) bool {
	return !slices.ContainsFunc(FailuresOf(err), func(f cloud.Failure) bool {
		_, severity := lifecycle.Classify(f)
		return severity != lifecycle.Transient
	})
}

// checkInFull reads the cloud into the state, and then previews the last applied spec: whatever an up would
// change is drift. That way the provider itself judges what counts as a difference.
func (a *attempt) checkInFull(ctx context.Context) (*lifecycle.Reading, error) {
	seen, err := a.refreshAll(ctx)
	if err != nil {
		return nil, err
	}
	if a.owned().Applied == nil {
		missing, err := a.missingNetwork(ctx)
		return &lifecycle.Reading{Missing: missing}, err
	}
	return a.read(ctx, seen, func(r *spec.Resolved) ([]status.Drift, error) {
		result, err := a.runPulumi(ctx, engine.Request{Action: engine.Preview, Resolved: r, Excludes: a.state.Held(r.Held)})
		return driftOf(result.Planned, a.owned().Applied.Existing), err
	})
}

// judge says how the state differs from what a resolved spec wants.
type judge func(*spec.Resolved) ([]status.Drift, error)

// read works out the drift from a state that is up to date. The survey adds what no provider sees.
func (a *attempt) read(ctx context.Context, seen []Described, ask judge) (*lifecycle.Reading, error) {
	// A read that fails must not hide what the others found, so the reading is returned with the error.
	reading := &lifecycle.Reading{Compared: true, InboundRules: inboundRules(seen)}
	r, resolveErr := a.resolveApplied(ctx, reading)
	reading.Awaited = r.Awaited()
	if err := a.compare(r, seen, reading, ask); err != nil {
		return nil, cmp.Or(resolveErr, err)
	}
	down, endpointsErr := a.downEndpoints(ctx)
	for _, endpoint := range down {
		reading.Drift = endpoint.addTo(reading.Drift)
	}
	added, surveyErr := a.surveyAdditions(ctx, r)
	reading.Drift = append(reading.Drift, added...)
	if f := reading.Missing; f != nil && !slices.ContainsFunc(reading.Drift, func(d status.Drift) bool { return d.Name == f.Resource }) {
		reading.Drift = append(reading.Drift, borrowedDrift(*f))
	}
	slices.SortFunc(reading.Drift, func(a, b status.Drift) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return reading, cmp.Or(resolveErr, endpointsErr, surveyErr)
}

func inboundRules(seen []Described) (rules []string) {
	for _, d := range seen {
		if describe := d.kind().InboundRules; describe != nil {
			rules = append(rules, describe(d.Properties)...)
		}
	}
	return rules
}

// surveyAdditions lists others' grants and the strays. With an error, the list also keeps the additions that were known before.
func (a *attempt) surveyAdditions(ctx context.Context, r *spec.Resolved) ([]status.Drift, error) {
	grants, err := a.grants(ctx, r)
	strays, failed := a.searchStrays(ctx)
	found := additions(grants, strays)
	if err == nil && len(failed) == 0 {
		return found, nil
	}
	for _, known := range a.cluster().Status.Drift {
		if known.Kind == status.DriftAdded && !slices.ContainsFunc(found, func(d status.Drift) bool { return d.ID == known.ID }) {
			found = append(found, known)
		}
	}
	return found, append(FailuresOf(err), failed...)
}

// resolveApplied resolves the applied spec as an up would today, since the cloud's facts and this release may
// give another result than they did. It notes in reading what has vanished or is no longer fit. If the spec
// cannot be resolved again, it returns the applied result, also beside an error.
func (a *attempt) resolveApplied(ctx context.Context, reading *lifecycle.Reading) (*spec.Resolved, error) {
	applied := a.appliedInput(a.owned().Applied)
	var resolveErr error
	if a.cluster().GroundApplied() { // Otherwise the record has moved on to a change that did not finish.
		r, err := a.resolveInput(ctx, a.in)
		if err == nil {
			err = a.checkApplied(ctx, r)
		}
		if err == nil {
			r.Generation = applied.Generation
			r.Tags = applied.Tags
			r.Hub = applied.Hub
			r.Held = applied.Held
			return r, nil
		}
		failure := FailuresOf(err)[0]
		if failure.Code == status.CodeNotFound {
			failure.Code = status.ReasonResourceMissing // It was there when the spec was applied.
		}
		if _, severity := lifecycle.Classify(failure); severity == lifecycle.Stalling {
			reading.Missing = &failure
			return applied, nil
		}
		resolveErr = err
	}
	missing, err := a.missingNetwork(ctx)
	reading.Missing = missing
	return applied, cmp.Or(resolveErr, err)
}

// compare notes in reading what an up of r would change.
func (a *attempt) compare(r *spec.Resolved, seen []Described, reading *lifecycle.Reading, ask judge) error {
	r = a.keeper().Over(r, asStored(a.state), seen)
	// Most refreshes read what the last refresh did, and so need no second run to judge it.
	unstamped := *r
	unstamped.Generation = 0 // A new policy raises it, and changes no resource.
	reading.Fingerprint = build() + a.state.Fingerprint(&unstamped, brokenDrift(nil, seen))
	if reading.Fingerprint == a.cluster().Drift.Fingerprint {
		// Entries with a message come from the survey, which runs again in any case.
		reading.Drift = slices.DeleteFunc(slices.Clone(a.cluster().Status.Drift), func(d status.Drift) bool { return d.Message != "" })
		return nil
	}
	drift, err := ask(r)
	if err != nil {
		return err
	}
	reading.Drift = brokenDrift(drift, seen)
	return nil
}

// borrowedDrift reports something borrowed that has vanished or is unfit, under the name or the field that stands for it.
func borrowedDrift(f cloud.Failure) status.Drift {
	drift := status.Drift{Name: f.Resource, Kind: status.DriftChanged, Message: f.Message}
	if f.Code == status.ReasonResourceMissing {
		drift.Kind = status.DriftMissing
	}
	return drift
}

// refreshAll brings the whole state up to date, and returns what the direct reads found.
func (a *attempt) refreshAll(ctx context.Context) ([]Described, error) {
	if _, denied := a.accessible(ctx); len(denied) > 0 {
		return nil, denied
	}
	if err := a.refreshURNs(ctx, nil); err != nil {
		return nil, err
	}
	seen, err := a.describeCached(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(seen, isBusy) {
		if err := a.endVacating(); err != nil {
			return nil, err
		}
	}
	return seen, a.storeDescriptions(seen)
}

// missingNetwork returns a failure if the network or a subnet is gone.
func (a *attempt) missingNetwork(ctx context.Context) (*cloud.Failure, error) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	// The spec may have changed since, and name things that this run does not use, but its roles are the current ones.
	in := a.in
	in.Spec = a.owned().Spec
	network, err := inspect.GatherNetwork(ctx, a.accounts, in)
	if err != nil {
		return nil, err
	}
	return cloud.CheckPresent(in, network), nil
}

// driftOf turns the steps of a preview into drift. applied gives the IDs of the resources that are missing.
func driftOf(planned []engine.Event, applied []cloud.Resource) []status.Drift {
	var drift []status.Drift
	for _, e := range planned {
		d := status.Drift{Type: e.Step.Type, Name: e.Step.Name, ID: e.Step.ID, Kind: status.DriftChanged}
		if e.Step.Op != status.OpCreate {
			d.Properties = slices.DeleteFunc(e.Changes, func(p status.Property) bool { return p.Unknown })
		} else {
			d.Kind = status.DriftMissing // A resource that the last up did not make is new in this release, and has no ID.
		}
		if i := slices.IndexFunc(applied, func(s cloud.Resource) bool { return s.Name == d.Name }); i >= 0 && d.Kind == status.DriftMissing {
			d.ID = applied[i].ID
		}
		// A step with no known difference only follows from another resource's drift.
		if d.Kind == status.DriftMissing || len(d.Properties) > 0 {
			drift = append(drift, d)
		}
	}
	return drift
}
