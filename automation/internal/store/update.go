package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// Change is a change to one cluster. For a name that has none it gets a cluster that does not exist.
type Change func(tx *Tx, c *lifecycle.Cluster) error

// RecordChange is a change to a record of any kind. For a name that has none it gets a cluster that does not exist.
type RecordChange func(tx *Tx, record lifecycle.Record) error

// edit is the general form of a change. It returns the record to conclude and save.
type edit func(tx *Tx, stored lifecycle.Record) (lifecycle.Record, error)

func (change Change) edit(tx *Tx, stored lifecycle.Record) (lifecycle.Record, error) {
	c, err := asCluster(stored)
	if err != nil {
		return nil, err
	}
	return c, change(tx, c)
}

func (change RecordChange) edit(tx *Tx, stored lifecycle.Record) (lifecycle.Record, error) {
	return stored, change(tx, stored)
}

// editedCluster narrows the result of Change.edit.
func editedCluster(record lifecycle.Record, err error) (*lifecycle.Cluster, error) {
	c, _ := record.(*lifecycle.Cluster)
	return c, err
}

// Update makes one change to a cluster, and returns the result. If change fails, nothing is written.
func (s *Store) Update(ctx context.Context, name string, change Change) (*lifecycle.Cluster, error) {
	return editedCluster(s.commit(ctx, name, change.edit))
}

// Update is Store.Update within a larger transaction.
func (t *Tx) Update(ctx context.Context, name string, change Change) (*lifecycle.Cluster, error) {
	return editedCluster(t.apply(ctx, name, change.edit))
}

// UpdateRecord is Update for a record of any kind. It returns the changed record with its outbox, even if the
// change has removed that record or put a tombstone in its place.
func (s *Store) UpdateRecord(ctx context.Context, name string, change RecordChange) (lifecycle.Record, error) {
	return s.commit(ctx, name, change.edit)
}

// AddPreview stores the preview that build makes, whose record must have the given name.
func (s *Store) AddPreview(ctx context.Context, name string, build func(*Tx) (*lifecycle.Preview, error)) error {
	_, err := s.commit(ctx, name, func(tx *Tx, _ lifecycle.Record) (lifecycle.Record, error) { return build(tx) })
	return err
}

// AddPreview stores a preview within a larger transaction.
func (t *Tx) AddPreview(ctx context.Context, preview *lifecycle.Preview) error {
	_, err := t.apply(ctx, preview.Header().Name, func(*Tx, lifecycle.Record) (lifecycle.Record, error) { return preview, nil })
	return err
}

// commit makes an edit in a transaction of its own. A request that changes nothing gets no audit record.
func (s *Store) commit(ctx context.Context, name string, change edit) (lifecycle.Record, error) {
	var edited lifecycle.Record
	err := s.transact(ctx, func(t *Tx) error {
		var before string
		var err error
		edited, err = t.apply(ctx, name, func(t *Tx, stored lifecycle.Record) (lifecycle.Record, error) {
			if t.audit != nil {
				before = encode(stored)
			}
			return change(t, stored)
		})
		if err != nil || t.audit == nil {
			return err
		}
		header := edited.Header()
		if header.UID == "" || before == encode(edited) {
			t.audit = nil
			return nil
		}
		t.audit.Cluster = header.Cluster
		t.audit.Generation = header.Generation
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.watchers.wake(name)
	return edited, nil
}

// apply reads a record under its lock, edits and concludes it, and writes it with all that follows from it.
func (t *Tx) apply(ctx context.Context, name string, change edit) (lifecycle.Record, error) {
	stored, before, err := t.lockRecord(ctx, name)
	if err != nil {
		return nil, err
	}
	known := lifecycle.KnownOf(stored)
	edited, err := change(t, stored)
	if err != nil {
		return nil, err
	}
	if edited.Header().UID == "" {
		return edited, nil
	}
	concluded := edited.Conclude(t.store.clock.Now().UTC())
	t.news = append(t.news, known.News(edited)...)
	if err := t.saveOperations(ctx, edited); err != nil {
		return nil, err
	}
	if err := t.keepForgottenRanges(ctx, edited); err != nil {
		return nil, err
	}
	if err := t.noteSuccession(ctx, edited); err != nil {
		return nil, err
	}
	if err := t.save(ctx, name, concluded, before); err != nil {
		return nil, fmt.Errorf("saving the record of %s: %w", name, err)
	}
	if c, ok := edited.(*lifecycle.Cluster); ok {
		if err := t.saveDecision(ctx, c, before.decision); err != nil {
			return nil, err
		}
		if err := t.saveRevision(ctx, c, c.Outbox.Revised); err != nil {
			return nil, err
		}
	}
	for _, write := range t.afterSave {
		if err := write(); err != nil {
			return nil, err
		}
	}
	t.afterSave = nil
	return edited, nil
}

// lockRecord reads a record that is about to be written, and what the other tables hold of it.
func (t *Tx) lockRecord(ctx context.Context, name string) (lifecycle.Record, indexed, error) {
	if err := t.lock(ctx, "cluster "+name); err != nil {
		return nil, indexed{}, err
	}
	r, err := readRow(ctx, t.sql, name)
	if errors.Is(err, ErrNotFound) {
		return absent(name), indexed{}, nil
	}
	if err != nil {
		return nil, indexed{}, err
	}
	if r.version > recordVersion {
		return nil, indexed{}, refuseNewer("cluster "+name, r.version)
	}
	stored, err := r.decode()
	if err != nil {
		return nil, indexed{}, err
	}
	if r.version < recordVersion {
		if err := t.migrateRows(ctx, stored); err != nil {
			return nil, indexed{}, err
		}
	}
	return stored, index(stored), nil
}
