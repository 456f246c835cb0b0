package automation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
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

// Form is how a Write describes the cluster.
type Form int

// The forms.
const (
	// Whole bodies are clusters. A preview also takes none, for the stored cluster.
	Whole Form = iota
	// Patch bodies are JSON merge patches. In a Merge, lists are merged by the names of their entries.
	Patch
	Merge
	// Earlier has no body, and goes back to a generation.
	Earlier
)

// Write is a request to create or change a cluster.
type Write struct {
	// Name is empty for Create, which takes it from the body.
	Name string
	// Body is JSON or YAML.
	Body []byte
	// Form is not used by Put and Create. Generation goes with Earlier.
	Form             Form
	Generation       int64
	AllowDestructive bool
	Preconditions
}

// Written is the answer to a Write.
type Written struct {
	Cluster
	Created bool
	// OperationID is empty if there was nothing to do.
	OperationID string
}

// Put creates a cluster or replaces its spec and labels.
func (s *Service) Put(ctx context.Context, caller Caller, w Write) (Written, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return Written{}, err
	}
	change := lifecycle.Change{Document: document.Read(w.Body), AllowDestructive: w.AllowDestructive, Whole: true}
	return s.write(ctx, caller, w, func(tx *store.Tx, c *lifecycle.Cluster) (Written, error) {
		return s.accept(ctx, tx, caller, c, change)
	})
}

// errDryRun rolls back a transaction that found nothing to refuse.
var errDryRun = errors.New("only a dry run")

// DryRunPut returns the refusal that Put would, and stores nothing.
func (s *Service) DryRunPut(ctx context.Context, caller Caller, w Write) error {
	_, err := s.DryRunRange(ctx, caller, w)
	return err
}

// DryRunRange is DryRunPut, and also returns the range that the cluster's network would have, unless it is borrowed.
func (s *Service) DryRunRange(ctx context.Context, caller Caller, w Write) (cidr string, err error) {
	if err := Operators.Admit(caller); err != nil {
		return "", err
	}
	change := lifecycle.Change{Document: document.Read(w.Body), AllowDestructive: w.AllowDestructive, Whole: true}
	_, err = s.write(ctx, caller, w, func(tx *store.Tx, c *lifecycle.Cluster) (Written, error) {
		if _, err := s.accept(ctx, tx, caller, c, change); err != nil {
			return Written{}, err
		}
		cidr = c.Spec.Network.CIDR
		return Written{}, errDryRun
	})
	if errors.Is(err, errDryRun) {
		return cidr, nil
	}
	return "", err
}

// Edit changes an existing cluster with a patch, or takes it back to an earlier generation.
func (s *Service) Edit(ctx context.Context, caller Caller, w Write) (Written, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return Written{}, err
	}
	if _, err := s.record(ctx, caller, w.Name); err != nil {
		return Written{}, err
	}
	return s.write(ctx, caller, w, func(tx *store.Tx, c *lifecycle.Cluster) (Written, error) {
		doc, err := s.edited(ctx, caller, c, w)
		if err != nil {
			return Written{}, err
		}
		if w.Form == Earlier {
			caller.Message = strings.TrimSuffix(fmt.Sprintf("rollback to generation %d: %s", w.Generation, caller.Message), ": ")
		}
		return s.accept(ctx, tx, caller, c, lifecycle.Change{Document: doc, AllowDestructive: w.AllowDestructive})
	})
}

// edited is the document that a write makes of a cluster that must exist.
func (s *Service) edited(ctx context.Context, caller Caller, c *lifecycle.Cluster, w Write) (document.Document, error) {
	switch {
	case authz.Hidden(caller.Grant, c):
		return document.Document{}, authz.NotSeen(c.Name)
	case !c.Exists():
		return document.Document{}, lifecycle.NoCluster(c.Name)
	case w.Form == Patch:
		return document.Patch(c.Cluster, w.Body), nil
	case w.Form == Merge:
		return document.Merge(c.Cluster, w.Body), nil
	case w.Form == Earlier:
		return s.earlier(ctx, caller, c, w.Generation)
	}
	return document.Document{Cluster: c.Cluster}, nil
}

// Create makes a cluster that must not exist. A repeat with the same key gets the same answer.
func (s *Service) Create(ctx context.Context, caller Caller, w Write, idempotencyKey string) (Written, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return Written{}, err
	}
	doc := document.Read(w.Body)
	if faults := doc.Check(cloud.CheckHubDriver(doc.Cluster, s.config.HubDrivers)...); len(faults) > 0 {
		return Written{}, lifecycle.Invalid(faults)
	}
	w.Name = doc.Name
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(caller.Name+" "+idempotencyKey)))
	digest := fmt.Sprintf("%x", sha256.Sum256(w.Body))
	return s.write(ctx, caller, w, func(tx *store.Tx, c *lifecycle.Cluster) (Written, error) {
		first, err := tx.Replay(ctx, key)
		switch {
		case err != nil:
			return Written{}, fmt.Errorf("looking up the idempotency key: %w", err)
		case first != nil && (first.Digest != digest || !c.Exists()):
			return Written{}, lifecycle.Refuse(status.CodeKeyReused, "this Idempotency-Key was used for another body, or for a cluster that is gone; use a new one")
		case first != nil:
			return Written{Created: true, OperationID: first.OperationID}, nil
		case c.Exists():
			return Written{}, lifecycle.Refuse(status.CodeExists, "%s exists; change it with PUT or PATCH", c.Name)
		}
		answer, err := s.accept(ctx, tx, caller, c, lifecycle.Change{Document: doc, AllowDestructive: w.AllowDestructive})
		if answer.OperationID != "" && idempotencyKey != "" {
			tx.Remember(ctx, key, store.Replay{Digest: digest, OperationID: answer.OperationID})
		}
		return answer, err
	})
}

// write runs change in a transaction, if the caller may see the cluster and the preconditions hold. It completes
// the answer with the cluster as it was committed.
func (s *Service) write(ctx context.Context, caller Caller, w Write, change func(*store.Tx, *lifecycle.Cluster) (Written, error)) (Written, error) {
	var answer Written
	c, err := s.update(ctx, w.Name, func(tx *store.Tx, c *lifecycle.Cluster) (err error) {
		if authz.Hidden(caller.Grant, c) {
			return authz.NameTaken(c.Name)
		}
		if err := w.check(c); err != nil {
			return err
		}
		answer, err = change(tx, c)
		return err
	})
	if err != nil {
		return Written{}, err
	}
	answer.Cluster = Cluster{StoredCluster: c.StoredCluster, ETag: c.ETag()}
	return answer, nil
}

// accept applies a change to a record.
func (s *Service) accept(ctx context.Context, tx *store.Tx, caller Caller, c *lifecycle.Cluster, change lifecycle.Change) (Written, error) {
	answer := Written{Created: !c.Exists()}
	change.By = caller.Name
	change.Message = caller.Message
	op, err := s.intake.Accept(ctx, tx, caller.Grant, c, change)
	if op != nil {
		answer.OperationID = op.ID
	}
	return answer, err
}

// update commits a change to a record, and logs and counts what the change did.
func (s *Service) update(ctx context.Context, name string, change store.Change) (*lifecycle.Cluster, error) {
	c, err := s.store.Update(ctx, name, change)
	if err != nil {
		return nil, fmt.Errorf("updating %s: %w", name, err)
	}
	s.telemetry.Announce(c)
	return c, nil
}
