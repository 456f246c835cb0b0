// Package intake applies a new spec to a cluster's record within a transaction. It adds what only the server and
// the other clusters can tell: the hub drivers on offer, the fleet's tags, the caller's limits, a range from a pool
// and others' claims. Writes, dry runs and previews all go through it, so they refuse the same specs.
package intake

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Intake holds the server's settings that bear on a new spec.
type Intake struct {
	HubDrivers []string
	Sandbox    bool
	Moment     func() lifecycle.Moment

	// anonymous is true if a refusal will be stored for any reader, and so must name no other cluster.
	anonymous bool
	// Reserved are ranges that no pool may give out, since a plan is to give them to other clusters.
	Reserved []netip.Prefix
}

// Apply makes a change for the holder of a grant. The operation is nil if there is nothing to do. Apply does not
// check others' claims.
func (in Intake) Apply(ctx context.Context, tx *store.Tx, grant access.Grant, c *lifecycle.Cluster, change lifecycle.Change) (*lifecycle.Operation, error) {
	doc := &change.Document
	if doc.Name != "" && doc.Name != c.Name {
		change.Faults = spec.Faults{{Field: "name", Message: fmt.Sprintf("is %q, but the path says %q; make them agree", doc.Name, c.Name)}}
	}
	doc.Name = c.Name
	doc.Provisioned = c.Resolved != nil
	doc.Accepted = c.Accepted()
	keepRange(c, doc)
	if err := checkAdoption(grant, c, doc); err != nil {
		return nil, err
	}
	c.Sandbox = in.Sandbox
	change.Faults = append(change.Faults, cloud.CheckHubDriver(doc.Cluster, in.HubDrivers)...)
	if err := authz.CheckDocument(grant, *doc); err != nil {
		return nil, err
	}
	if len(change.Faults) == 0 {
		ranges := addresses{tx: tx, grant: grant, doc: doc, anonymous: in.anonymous, reserved: in.Reserved, pinned: change.Plan != nil && change.Plan.UID != ""}
		if err := ranges.admit(ctx, c); err != nil {
			return nil, err
		}
	}
	if !c.Exists() {
		fleetTags, err := tx.PlatformTags(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading the fleet's tags: %w", err)
		}
		change.FleetTags = fleetTags.On(doc.Spec.Platform())
	}
	return c.Apply(in.Moment(), change)
}

// Rehearse applies a document to a copy of a record that is never saved. It allows destructive changes.
func (in Intake) Rehearse(ctx context.Context, tx *store.Tx, grant access.Grant, c *lifecycle.Cluster, doc document.Document) error {
	if err := in.applyToCopy(ctx, tx, grant, c, lifecycle.Change{Document: doc}); err != nil {
		return err
	}
	return CheckClaims(ctx, tx, c, grant.Sees)
}

// RehearseAgain is Rehearse for the worker of a preview. The document was held to its caller's limits when the
// preview was accepted, so no limit applies now. A refusal is stored for any reader, and so names no other cluster.
func (in Intake) RehearseAgain(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, preview *lifecycle.Preview) error {
	noLimits := access.Grant{Role: access.Admin}
	in.anonymous = true
	change := lifecycle.Change{Document: document.Document{Cluster: preview.Proposed}}
	if preview.NewUID != "" {
		change.Plan = &lifecycle.Reviewed{UID: preview.NewUID}
	} else if err := (addresses{tx: tx, doc: &change.Document}).forgetRehearsal(ctx); err != nil {
		return err
	}
	if err := in.applyToCopy(ctx, tx, noLimits, c, change); err != nil {
		return err
	}
	return CheckClaims(ctx, tx, c, func(map[string]string) bool { return false })
}

func (in Intake) applyToCopy(ctx context.Context, tx *store.Tx, grant access.Grant, c *lifecycle.Cluster, change lifecycle.Change) error {
	if c.Exists() && c.DeletionRequestedAt != nil {
		return lifecycle.Refuse(status.ReasonDeleting, "%s is being deleted, so there is nothing to preview", c.Name)
	}
	change.AllowDestructive = true
	_, err := in.Apply(ctx, tx, grant, c, change)
	return err
}

// Accept is Apply for a record that will be saved. A change that starts an operation must not conflict with others' claims.
func (in Intake) Accept(ctx context.Context, tx *store.Tx, grant access.Grant, c *lifecycle.Cluster, change lifecycle.Change) (*lifecycle.Operation, error) {
	op, err := in.Apply(ctx, tx, grant, c, change)
	if err != nil || op == nil {
		return nil, err
	}
	return op, CheckClaims(ctx, tx, c, func(labels map[string]string) bool { return !in.anonymous && grant.Sees(labels) })
}

// Anonymous returns an Intake whose refusals name no other cluster, and so may be stored for any reader.
func (in Intake) Anonymous() Intake {
	in.anonymous = true
	return in
}

// CheckDeletion returns the refusal that a deletion would get from the holder of a grant. It changes nothing.
func CheckDeletion(grant access.Grant, c *lifecycle.Cluster) error {
	if authz.Hidden(grant, c) {
		return authz.NotSeen(c.Name)
	}
	if !c.Exists() {
		return lifecycle.NoCluster(c.Name)
	}
	return cmp.Or(authz.CheckAccount(grant, c), c.CheckUnprotected())
}

// CheckLimits returns the refusal with which the limits of a grant would meet a proposed spec and labels. It changes nothing.
func CheckLimits(grant access.Grant, c *lifecycle.Cluster, proposed spec.Cluster) error {
	doc := document.Document{Cluster: proposed, Provisioned: c.Resolved != nil, Accepted: c.Accepted()}
	if err := checkAdoption(grant, c, &doc); err != nil || !grant.Confined() {
		return err
	}
	return authz.CheckDocument(grant, doc)
}
