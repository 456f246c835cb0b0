package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// draft is a plan that is being worked out.
type draft struct {
	Driver
	grant   access.Grant
	plan    *lifecycle.SavedPlan
	entries []*lifecycle.PlanEntry
	faults  spec.Faults
	// codes are those of the refusals that the faults come from.
	codes map[string]bool
}

// Create checks every file, and stores the plan unless there is a fault. The request's selector must be valid.
func (d Driver) Create(ctx context.Context, by access.Caller, message string, request spec.PlanRequest) (*lifecycle.SavedPlan, error) {
	// The tags are read first, so that a change to them during the rest makes the plan stale.
	fleetTags, err := d.Store.PlatformTags(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the fleet's tags: %w", err)
	}
	m := d.Intake.Moment()
	plan := &lifecycle.SavedPlan{Requester: by.Labels, FleetTags: fleetTags, Plan: status.Plan{
		ID: m.NewID(), State: status.Planning, RequestedBy: by.Name, Message: message, Selector: request.Selector, Sandbox: d.Intake.Sandbox, CreatedAt: m.Now,
	}}
	w := &draft{Driver: d, grant: by.Grant, plan: plan, codes: map[string]bool{}}
	var sources []document.Source
	for _, file := range request.Files {
		sources = append(sources, document.ReadFile(file.Name, []byte(file.Text))...)
	}
	if len(sources) == 0 {
		return nil, lifecycle.Invalid(spec.Faults{{Field: "files", Message: "hold no cluster; give at least one"}})
	}
	if err := cmp.Or(w.addSources(ctx, sources), w.addPruned(ctx, sources)); err != nil {
		return nil, err
	}
	if len(w.faults) > 0 {
		return nil, w.refusal()
	}
	slices.Sort(plan.Unhealthy)
	if err := d.Store.AddPlan(ctx, plan, w.entries); err != nil {
		return nil, fmt.Errorf("storing the plan: %w", err)
	}
	return plan, d.advance(store.Unaudited(ctx), plan)
}

// refusal has the code that all the faults share, if there is one.
func (w *draft) refusal() error {
	slices.SortStableFunc(w.faults, func(a, b spec.Fault) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	refusal := lifecycle.Invalid(w.faults)
	for code := range w.codes {
		if len(w.codes) == 1 || code == status.CodeForbidden {
			refusal.Code = code
		}
	}
	return refusal
}

// blame turns a refusal into faults, and passes any other error on.
func (w *draft) blame(err error, locate func(...spec.Fault) spec.Faults) error {
	refusal, refused := errors.AsType[*lifecycle.Refusal](err)
	if !refused {
		return err
	}
	faults := refusal.Faults
	if len(faults) == 0 {
		faults = spec.Faults{{Message: refusal.Message}}
	}
	w.faults = append(w.faults, locate(faults...)...)
	w.codes[refusal.Code] = true
	return nil
}

func (w *draft) addSources(ctx context.Context, sources []document.Source) error {
	if clashes := document.Clashes(sources); len(clashes) > 0 {
		w.faults = clashes
		w.codes[status.CodeInvalid] = true
	}
	// A pool chooses last, so that it avoids the ranges that the other files name.
	for _, pooled := range []bool{false, true} {
		for _, source := range sources {
			if cloud.AwaitsRange(source.Spec.Network) != pooled {
				continue
			}
			err := w.Store.Rehearse(ctx, func(tx *store.Tx) error { return w.addSource(ctx, tx, source) })
			if err := w.blame(err, source.Blame); err != nil {
				return fmt.Errorf("planning %s: %w", source.File, err)
			}
		}
	}
	return nil
}

func (w *draft) addSource(ctx context.Context, tx *store.Tx, source document.Source) error {
	if faults := source.Check(); faults.Under("name") || !source.Readable() {
		return lifecycle.Invalid(faults)
	}
	c, err := tx.Cluster(ctx, source.Name)
	if err != nil {
		return err
	}
	if authz.Hidden(w.grant, c) {
		return authz.NameTaken(c.Name)
	}
	entry := &lifecycle.PlanEntry{Basis: c.Basis(), ClusterChange: status.ClusterChange{Cluster: c.Name, File: source.File, Action: status.ActionCreate}}
	old, existed, conditions := c.Cluster, c.Exists(), c.Status.Conditions
	accepted := c.Accepted()
	awaited := c.AwaitsRequest()
	if err := w.Intake.Rehearse(ctx, tx, w.grant, c, source.Document); err != nil {
		return err
	}
	w.entries = append(w.entries, entry)
	w.plan.Cover(c.Labels)
	if existed && !awaited && maps.Equal(old.Labels, c.Labels) && change.Compare(c.Name, old.Spec, c.Spec) == change.Same {
		entry.Action = status.ActionNone
		if conditions.Get(status.Ready).Status != status.True || conditions.Get(status.Drifted).Status == status.True {
			w.plan.Unhealthy = append(w.plan.Unhealthy, c.Name)
		}
		return nil
	}
	entry.Proposed = c.Cluster
	entry.Generation = c.Generation
	if existed {
		w.plan.Cover(old.Labels)
		entry.Action = status.ActionUpdate
		entry.Differences = change.Differences(old, c.Cluster)
	} else {
		entry.NewUID = c.UID
	}
	for _, added := range cloud.AddedRanges(c.Spec.Network, accepted...) {
		w.Intake.Reserved = append(w.Intake.Reserved, added.Block)
	}
	return nil
}

// addPruned adds a deletion for each cluster that the plan's selector matches and no source names.
func (w *draft) addPruned(ctx context.Context, sources []document.Source) error {
	named := map[string]bool{}
	for _, source := range sources {
		if source.Name == "" {
			return nil // It may be the file of a cluster that would then seem to have none.
		}
		named[source.Name] = true
	}
	return w.eachSelected(ctx, w.plan, func(c *lifecycle.Cluster) error {
		if named[c.Name] {
			return nil
		}
		w.plan.Cover(c.Labels)
		w.entries = append(w.entries, &lifecycle.PlanEntry{
			ClusterChange: status.ClusterChange{Cluster: c.Name, Action: status.ActionDelete}, Basis: c.Basis(), Proposed: c.Cluster, Generation: c.Generation,
		})
		return w.blame(intake.CheckDeletion(w.grant, c), func(faults ...spec.Fault) spec.Faults {
			return spec.Faults{{Field: "prune", Message: faults[0].Message}}
		})
	})
}

// eachSelected calls see for each cluster that a plan would prune unless a file named it.
func (d Driver) eachSelected(ctx context.Context, plan *lifecycle.SavedPlan, see func(*lifecycle.Cluster) error) error {
	if plan.Selector == "" {
		return nil
	}
	requirements, err := labels.ParseToRequirements(plan.Selector)
	if err != nil {
		return fmt.Errorf("reading the plan's selector: %w", err)
	}
	return d.Store.EachCluster(ctx, requirements, func(c *lifecycle.Cluster) error {
		if c.DeletionRequestedAt != nil || authz.Hidden(access.Grant{Labels: plan.Requester}, c) {
			return nil
		}
		return see(c)
	})
}
