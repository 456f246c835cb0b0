package automation

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/berth-infra/berth/stacks/spec/access"
)

// AuditQuery narrows the audit record. A field that is not set matches every record.
type AuditQuery struct {
	Cluster, By string
	Since       time.Time
}

// longestRequest is how much later than its ID's time a request may have been recorded.
const longestRequest = time.Hour

// Audit lists the requests that changed something or were not allowed, newest first.
func (s *Service) Audit(ctx context.Context, caller Caller, query AuditQuery, page Page) (items []access.Record, next string, err error) {
	if err := Auditors.Admit(caller); err != nil {
		return nil, "", err
	}
	items = []access.Record{}
	for before, more := page.Cursor, true; more && len(items) <= page.Limit; {
		batch, err := s.store.Audit(ctx, query.Cluster, query.By, before, page.Limit+1)
		if err != nil {
			return nil, "", fmt.Errorf("listing the audit records: %w", err)
		}
		more = len(batch) > page.Limit && batch[page.Limit].Time.Add(longestRequest).After(query.Since)
		for _, record := range batch {
			before = record.ID
			if !record.Time.Before(query.Since) {
				items = append(items, record)
			}
		}
	}
	items, next = cut(items, page, func(r access.Record) string { return r.ID })
	return items, next, nil
}

// NoteRefusal records a request that its caller's role or confinement did not allow. cluster is the one in its path, if any.
func (s *Service) NoteRefusal(ctx context.Context, caller Caller, cluster, why string) error {
	if err := Viewers.Admit(caller); err != nil {
		return err
	}
	record := caller.auditRecord()
	record.Request = fmt.Sprintf("%.500s", record.Request)
	record.Cluster = fmt.Sprintf("%.63s", cluster)
	record.Refused = fmt.Sprintf("%.1000s", why)
	if s.refusals.repeats(s.moment().Now, record.By+" "+record.Request) {
		return nil
	}
	return s.store.AddAudit(ctx, record)
}

// recentRefusals keeps a program that polls what it may not from filling the audit record, which is never pruned.
type recentRefusals struct {
	mu    sync.Mutex
	since time.Time
	seen  map[string]bool
}

// repeats reports whether a request has been refused already in the present minute.
func (r *recentRefusals) repeats(now time.Time, request string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.since) > time.Minute {
		r.since = now
		r.seen = map[string]bool{}
	}
	repeated := r.seen[request]
	r.seen[request] = true
	return repeated
}
