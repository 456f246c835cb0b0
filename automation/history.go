package automation

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// latest comes after every revision.
var latest = store.Place{Created: math.MaxInt64}

// Revisions lists what a cluster's spec and labels have been, newest first. They outlive the cluster.
func (s *Service) Revisions(ctx context.Context, caller Caller, name string, page Page) (items []spec.Revision, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	before := latest
	var later int64 // The generation of the revision that was listed last.
	if page.Cursor != "" {
		if _, err := fmt.Sscanf(page.Cursor, "%d-%d-%d", &before.Created, &before.Count, &later); err != nil {
			return nil, "", lifecycle.Refuse(status.CodeBadRequest, "the cursor is not of this list; give the nextCursor of the page before")
		}
	}
	c, err := s.store.ClusterOrAbsent(ctx, name)
	if err != nil {
		return nil, "", fmt.Errorf("reading cluster %s: %w", name, err)
	}
	if authz.Hidden(caller.Grant, c) {
		return nil, "", authz.NotSeen(name)
	}
	var found []store.Revision
	err = s.eachRevision(ctx, caller, name, before, func(r store.Revision) bool {
		found = append(found, r)
		return len(found) <= page.Limit
	})
	if err != nil {
		return nil, "", err
	}
	if len(found) == 0 && page.Cursor == "" && !c.Exists() {
		return nil, "", lifecycle.NoCluster(name)
	}
	items = []spec.Revision{}
	shown, next := cut(found, page, func(r store.Revision) string { return fmt.Sprintf("%d-%d-%d", r.Created, r.Count, r.Generation) })
	later = cmp.Or(later, c.Generation)
	for i, r := range shown {
		if i+1 < len(found) && found[i+1].Created == r.Created {
			r.Differences = change.Differences(clusterOf(name, found[i+1]), clusterOf(name, r))
		}
		// A rollback goes to the last revision of its generation.
		superseded := r.Generation == later
		later = r.Generation
		if !superseded && r.UID == c.UID && caller.mayStore(c, clusterOf(name, r)) {
			r.Allowed = []status.Verb{status.VerbRollback}
		}
		items = append(items, r.Revision)
	}
	return items, next, nil
}

func clusterOf(name string, r store.Revision) spec.Cluster {
	return spec.Cluster{Name: name, Labels: r.Labels, Spec: r.Spec}
}

// eachRevision passes on the revisions before a place whose labels the caller sees, newest first, while see returns true.
func (s *Service) eachRevision(ctx context.Context, caller Caller, name string, before store.Place, see func(store.Revision) bool) error {
	for {
		batch, err := s.store.Revisions(ctx, name, before, 100)
		if err != nil {
			return fmt.Errorf("reading the history of %s: %w", name, err)
		}
		for _, r := range batch {
			before = r.Place
			if caller.Sees(r.Labels) && !see(r) {
				return nil
			}
		}
		if len(batch) == 0 {
			return nil
		}
	}
}

// earlier is the document of a rollback: the cluster as it last was in a generation.
func (s *Service) earlier(ctx context.Context, caller Caller, c *lifecycle.Cluster, generation int64) (document.Document, error) {
	var doc document.Document
	err := s.eachRevision(ctx, caller, c.Name, latest, func(r store.Revision) bool {
		if r.Created == c.CreatedAt.UnixNano() && r.Generation == generation {
			doc.Cluster = clusterOf(c.Name, r)
		}
		return doc.Name == ""
	})
	if err == nil && doc.Name == "" {
		return doc, lifecycle.Refuse(status.CodeNotFound, "%s has no generation %d to go back to; berth history %[1]s lists those that it has", c.Name, generation)
	}
	if !doc.Spec.Protected() {
		doc.Spec.DeletionProtection = nil // Going back is no request to lift a protection that has come since.
	}
	return doc, err
}
