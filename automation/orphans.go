package automation

import (
	"bytes"
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Orphans lists what deleted clusters left behind.
func (s *Service) Orphans(ctx context.Context, page Page) (items []status.Orphans, next string, err error) {
	records, err := s.store.Clusters(ctx, store.Selection{Labels: selector(ctx), Orphaned: true, After: page.Cursor, Limit: page.Limit + 1})
	items = make([]status.Orphans, len(records))
	for i, c := range records {
		items[i] = c.OrphanReport()
	}
	items, next = cut(items, page, func(o status.Orphans) string { return o.Cluster })
	return items, next, err
}

// RetryOrphans tries again now. patch may be a merge patch of the cluster that corrects its roles.
func (s *Service) RetryOrphans(ctx context.Context, name string, patch []byte) (status.Operation, error) {
	return s.onOrphans(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if len(bytes.TrimSpace(patch)) == 0 {
			return c.RetryOrphans(s.moment(), by(ctx), nil)
		}
		doc := spec.Patch(c.Cluster, patch)
		doc.Provisioned = true
		if faults := doc.Check(); len(faults) > 0 {
			return nil, lifecycle.Invalid(faults)
		}
		if !spec.Equivalent(name, c.Spec.WithoutRoles(), doc.Spec.WithoutRoles()) {
			return nil, lifecycle.Invalid(spec.Faults{{Field: "spec", Message: "changes more than roles and external IDs; send only those"}})
		}
		if err := confine(ctx, doc); err != nil {
			return nil, err
		}
		return c.RetryOrphans(s.moment(), by(ctx), &doc.Spec)
	})
}

// AbandonOrphans gives up on what a deleted cluster left, and frees its name.
func (s *Service) AbandonOrphans(ctx context.Context, name string) (status.Operation, error) {
	return s.onOrphans(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.AbandonOrphans(s.moment(), by(ctx)), nil
	})
}

func (s *Service) onOrphans(ctx context.Context, name string, decide func(*lifecycle.Cluster) (*lifecycle.Operation, error)) (status.Operation, error) {
	return s.operate(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if c.Orphans == nil {
			return nil, lifecycle.Refuse(status.CodeNotFound, "no cluster %q has left orphans", name)
		}
		return decide(c)
	})
}
