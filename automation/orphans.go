package automation

import (
	"bytes"
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Orphans lists what deleted clusters left behind.
func (s *Service) Orphans(ctx context.Context, caller Caller, page Page) (items []status.Orphans, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	records, err := s.store.Tombstones(ctx, store.Selection{Requirements: authz.Visible(caller.Grant), After: page.Cursor, Limit: page.Limit + 1})
	if err != nil {
		return nil, "", fmt.Errorf("listing the orphans: %w", err)
	}
	items = make([]status.Orphans, len(records))
	for i, t := range records {
		items[i] = t.Report()
		items[i].Allowed = caller.allowedOnOrphans(t)
	}
	items, next = cut(items, page, func(o status.Orphans) string { return o.Cluster })
	return items, next, nil
}

// RetryOrphans tries again now. patch may be a merge patch of the cluster that corrects its roles.
func (s *Service) RetryOrphans(ctx context.Context, caller Caller, name string, patch []byte) (status.Operation, error) {
	return s.onOrphans(ctx, caller, Operators, name, func(t *lifecycle.Tombstone) (*lifecycle.Operation, error) {
		if len(bytes.TrimSpace(patch)) == 0 {
			return t.Retry(s.moment(), caller.Name, nil)
		}
		doc := document.Patch(t.Cluster, patch)
		doc.Provisioned = true
		if faults := doc.Check(); len(faults) > 0 {
			return nil, lifecycle.Invalid(faults)
		}
		if !cloud.Equivalent(name, t.Spec.WithoutRoles(), doc.Spec.WithoutRoles()) {
			return nil, lifecycle.Invalid(spec.Faults{{Field: "spec", Message: "changes more than roles and external IDs; send only those"}})
		}
		if err := authz.CheckDocument(caller.Grant, doc); err != nil {
			return nil, err
		}
		return t.Retry(s.moment(), caller.Name, &doc.Spec)
	})
}

// AbandonOrphans gives up on what a deleted cluster left, and frees its name.
func (s *Service) AbandonOrphans(ctx context.Context, caller Caller, name string) (status.Operation, error) {
	return s.onOrphans(ctx, caller, Admins, name, func(t *lifecycle.Tombstone) (*lifecycle.Operation, error) {
		return t.Abandon(s.moment(), caller.Name), nil
	})
}

func (s *Service) onOrphans(ctx context.Context, caller Caller, audience Audience, name string, decide decision[*lifecycle.Tombstone]) (status.Operation, error) {
	return s.operate(ctx, caller, audience, name, func(record lifecycle.Record) (*lifecycle.Operation, error) {
		t, ok := record.(*lifecycle.Tombstone)
		if !ok {
			return nil, lifecycle.Refuse(status.CodeNotFound, "no cluster %q has left orphans", name)
		}
		return decide(t)
	})
}
