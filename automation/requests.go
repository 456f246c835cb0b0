package automation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Refusal is the error of a request that was understood and turned down. Nothing was stored.
type Refusal = lifecycle.Refusal

// Preconditions are the values of a request's If-Match and If-None-Match headers.
type Preconditions struct {
	IfMatch, IfNoneMatch string
}

func (p Preconditions) check(c *lifecycle.Cluster) error {
	matches := func(header string) bool {
		return c.Exists() && slices.ContainsFunc(strings.Split(header, ","), func(tag string) bool {
			tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
			return tag == "*" || tag == c.ETag()
		})
	}
	switch {
	case p.IfMatch != "" && !matches(p.IfMatch):
		return lifecycle.Refuse(status.CodePreconditionFailed, "%s is not as If-Match says; fetch it and try again", c.Name)
	case p.IfNoneMatch != "" && matches(p.IfNoneMatch):
		return lifecycle.Refuse(status.CodePreconditionFailed, "%s exists, and If-None-Match says that it must not", c.Name)
	}
	return nil
}

// Write is a request to create or change a cluster.
type Write struct {
	// Name is empty for Create, which takes it from the body.
	Name string
	// Body is JSON or YAML.
	Body             []byte
	AllowDestructive bool
	Preconditions

	// whole is true if Body replaces the spec.
	whole bool
}

// Written is the answer to a Write.
type Written struct {
	Cluster
	Created bool
	// OperationID is empty if there was nothing to do.
	OperationID string
}

// Put creates a cluster or replaces its spec and labels.
func (s *Service) Put(ctx context.Context, w Write) (Written, error) {
	doc := spec.Read(w.Body)
	w.whole = true
	return s.write(ctx, w, func(*store.Tx, *lifecycle.Cluster, *Written) (*spec.Document, error) { return &doc, nil }, nil)
}

// Patch applies a JSON merge patch to a cluster.
func (s *Service) Patch(ctx context.Context, w Write) (Written, error) {
	if _, err := s.record(ctx, w.Name); err != nil {
		return Written{}, err
	}
	return s.write(ctx, w, func(_ *store.Tx, c *lifecycle.Cluster, _ *Written) (*spec.Document, error) {
		if !c.Exists() {
			return nil, noCluster(c.Name)
		}
		return new(spec.Patch(c.Cluster, w.Body)), nil
	}, nil)
}

// Create makes a cluster that must not exist. A repeat with the same key gets the same answer.
func (s *Service) Create(ctx context.Context, w Write, idempotencyKey string) (Written, error) {
	doc := spec.Read(w.Body)
	if faults := doc.Check(spec.CheckHubDriver(doc.Cluster, s.config.HubDrivers)...); len(faults) > 0 {
		return Written{}, lifecycle.Invalid(faults)
	}
	w.Name = doc.Name
	key, digest := fmt.Sprintf("%x", sha256.Sum256([]byte(by(ctx)+" "+idempotencyKey))), fmt.Sprintf("%x", sha256.Sum256(w.Body))
	return s.write(ctx, w, func(tx *store.Tx, c *lifecycle.Cluster, answer *Written) (*spec.Document, error) {
		switch first, err := tx.Replay(ctx, key); {
		case err != nil:
			return nil, err
		case first != nil && (first.Digest != digest || !c.Exists()):
			return nil, lifecycle.Refuse(status.CodeKeyReused, "this Idempotency-Key was used for another body, or for a cluster that is gone; use a new one")
		case first != nil:
			answer.Created, answer.OperationID = true, first.OperationID
			return nil, nil
		case c.Exists():
			return nil, lifecycle.Refuse(status.CodeExists, "%s exists; change it with PUT or PATCH", c.Name)
		}
		return &doc, nil
	}, func(tx *store.Tx, op *lifecycle.Operation) {
		if idempotencyKey != "" {
			tx.Remember(ctx, key, store.Replay{Digest: digest, OperationID: op.ID})
		}
	})
}

// write is what the three kinds of write share. read returns no document if it has the answer already.
func (s *Service) write(
	ctx context.Context, w Write,
	read func(*store.Tx, *lifecycle.Cluster, *Written) (*spec.Document, error), accepted func(*store.Tx, *lifecycle.Operation),
) (Written, error) {
	var answer Written
	c, err := s.update(ctx, w.Name, func(tx *store.Tx, c *lifecycle.Cluster) error {
		if hidden(ctx, c) {
			return nameTaken(c.Name)
		}
		if err := w.check(c); err != nil {
			return err
		}
		doc, err := read(tx, c, &answer)
		if doc == nil {
			return err
		}
		answer.Created = !c.Exists()
		op, err := s.apply(ctx, tx, c, lifecycle.Change{Document: *doc, By: by(ctx), AllowDestructive: w.AllowDestructive, Whole: w.whole})
		if err != nil || op == nil {
			return err
		}
		if answer.OperationID = op.ID; accepted != nil {
			accepted(tx, op)
		}
		return checkClaims(ctx, tx, c, CallerOf(ctx).Sees)
	})
	if err != nil {
		return Written{}, err
	}
	answer.Cluster = view(c)
	return answer, nil
}

// apply adds what the server knows to a change, and makes it.
func (s *Service) apply(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, change lifecycle.Change) (*lifecycle.Operation, error) {
	if c.Proposal != nil {
		return nil, noCluster(c.Name)
	}
	doc := &change.Document
	if doc.Name != "" && doc.Name != c.Name {
		change.Faults = spec.Faults{{Field: "name", Message: fmt.Sprintf("is %q, but the path says %q; make them agree", doc.Name, c.Name)}}
	}
	doc.Name, doc.Provisioned, c.Sandbox = c.Name, c.Resolved != nil, s.config.Sandbox
	doc.Accepted = c.Accepted()
	change.Faults = append(change.Faults, spec.CheckHubDriver(doc.Cluster, s.config.HubDrivers)...)
	if err := confine(ctx, *doc); err != nil {
		return nil, err
	}
	if !c.Exists() {
		platform, err := tx.PlatformTags(ctx)
		if err != nil {
			return nil, err
		}
		change.PlatformTags = platform.For(doc.Spec)
	}
	return c.Apply(s.moment(), change)
}

// Refresh reads a cluster from the cloud and reports its drift.
func (s *Service) Refresh(ctx context.Context, name string) (status.Operation, error) {
	return s.start(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), status.Refresh, by(ctx), lifecycle.Options{})
	})
}

// Repair refreshes a cluster and then applies its spec. With adopt it may take over a stack that berth has no record of.
func (s *Service) Repair(ctx context.Context, name string, adopt bool) (status.Operation, error) {
	return s.start(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), status.Repair, by(ctx), lifecycle.Options{Adopt: adopt})
	})
}

// Decide accepts or denies a cluster's registration with its hub.
func (s *Service) Decide(ctx context.Context, name string, accept bool, seen Preconditions) (status.Operation, error) {
	defer s.keepDecision()
	return s.start(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if err := seen.check(c); err != nil {
			return nil, err
		}
		return c.Decide(s.moment(), by(ctx), accept)
	})
}

// Deletion is a request to delete a cluster.
type Deletion struct {
	Name string
	// Force goes on although others' things are in the way. Retain forgets the cluster and deletes nothing.
	Force, Retain bool
	Preconditions
}

// Delete tears a cluster down.
func (s *Service) Delete(ctx context.Context, d Deletion) (status.Operation, error) {
	return s.start(ctx, d.Name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if err := d.check(c); err != nil {
			return nil, err
		}
		return c.Delete(s.moment(), by(ctx), lifecycle.Options{Force: d.Force, Retain: d.Retain})
	})
}

// Cancel ends an operation, once its steps in flight are done.
func (s *Service) Cancel(ctx context.Context, id string) (status.Operation, error) {
	stored, err := s.Operation(ctx, id)
	if err != nil {
		return stored, err
	}
	return s.operate(ctx, lifecycle.RecordOf(stored), func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		op := c.Operation(id)
		if op == nil {
			return nil, lifecycle.Refuse(status.CodeOperationEnded, "operation %s has already ended", id)
		}
		c.Cancel(s.moment(), op)
		return op, nil
	})
}

func (s *Service) start(ctx context.Context, name string, decide func(*lifecycle.Cluster) (*lifecycle.Operation, error)) (status.Operation, error) {
	return s.operate(ctx, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if !c.Exists() {
			return nil, noCluster(name)
		}
		return decide(c)
	})
}

func (s *Service) operate(ctx context.Context, name string, decide func(*lifecycle.Cluster) (*lifecycle.Operation, error)) (status.Operation, error) {
	var op *lifecycle.Operation
	if _, err := s.update(ctx, name, func(_ *store.Tx, c *lifecycle.Cluster) (err error) {
		if hidden(ctx, c) {
			return noCluster(name)
		}
		if err := reach(ctx, c); err != nil {
			return err
		}
		op, err = decide(c)
		return err
	}); err != nil {
		return status.Operation{}, err
	}
	return op.Operation, nil
}

func (s *Service) update(ctx context.Context, name string, change store.Change) (*lifecycle.Cluster, error) {
	c, err := s.store.Update(ctx, name, change)
	if err == nil {
		s.announce(c)
	}
	return c, err
}

func noCluster(name string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no cluster %q", name)
}

func notFound(err, instead error) error {
	if errors.Is(err, store.ErrNotFound) {
		return instead
	}
	return err
}
