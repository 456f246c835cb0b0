package store

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// conform runs every rule on a database of its own.
func conform(t *testing.T, fresh func(*testing.T) string) {
	t.Helper()
	for name, rule := range map[string]func(*fixture){
		"when a change succeeds, it should survive reopening":                 commits,
		"when a change fails, it should write nothing":                        rollsBack,
		"when changes race, it should lose none":                              serialises,
		"when clusters are listed, it should page and select":                 listsClusters,
		"when a cluster is removed, it should keep only its operations":       removes,
		"when clusters race for a name, it should go to one":                  claimsOnce,
		"when workers race for a lease, it should go to one":                  leasesOnce,
		"when a lease is taken over, it should fence the old holder":          fences,
		"when it sweeps, it should enqueue what is due and unclaimed":         sweeps,
		"when the schema is newer, it should refuse to open":                  refusesNewerSchema,
		"when a cluster is newer, it should only read it":                     leavesNewerClusters,
		"when an operation is newer, it should not write it":                  leavesNewerOperations,
		"when rollouts or tags are newer, it should not write them":           leavesNewerRollouts,
		"when a record has no version, it should open it whole":               upgradesRecordsWithoutAVersion,
		"when records are of earlier versions, it should migrate them":        migratesRecords,
		"when a name has a tombstone or a preview, it should be no cluster":   keepsKindsApart,
		"when an earlier release wrote the claims, it should add to them":     indexesClaims,
		"when it finds a decision lost, it should end what that allowed":      recallsDecisions,
		"when replicas fall silent, it should forget them in time":            remembersReplicas,
		"when a selector pages, it should match as Kubernetes does":           selectsAsKubernetes,
		"when it counts the fleet, it should find additions":                  countsAdditions,
		"when a session ends, it should end for every server":                 endsSessions,
		"when old messages name other clusters, it should abridge them":       abridgesEarlierMessages,
		"when a cluster goes, it should keep its ranges while any is left":    keepsRangesWhileAnythingIsLeft,
		"when an earlier release wrote clusters, it should find their ranges": indexesRanges,
		"when servers race to tell news, it should show them in order":        ordersEvents,
		"when it prunes events, it should keep those that a webhook lacks":    keepsUndeliveredEvents,
		"when a name is used again, it should keep each cluster's history":    keepsRevisions,
		"when the audit record is narrowed, it should match the whole name":   narrowsAudit,
		"when the fleet is searched, it should match words as text":           searchesHealths,
		"when a subject is written, it should tell only its watchers":         countsActivity,
		"when a check can be quiet, it should be a look and no job":           schedulesLooks,
		"when servers start together, it should agree on settings":            opensTogether,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fixture{t: t, location: fresh(t), time: clockwork.NewFakeClockAt(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
			rule(f)
		})
	}
}

type fixture struct {
	t        *testing.T
	location string
	time     *clockwork.FakeClock
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) equal(want, got any, err error) {
	f.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); err != nil || diff != "" {
		f.t.Fatalf("error %v\n%s", err, diff)
	}
}

func (f *fixture) tryOpen() (*Store, error) {
	s, err := Open(f.t.Context(), f.location, f.time, slog.New(slog.DiscardHandler))
	if err == nil {
		f.t.Cleanup(func() { must(f.t, s.Close()) })
	}
	return s, err
}

func (f *fixture) open() *Store {
	f.t.Helper()
	s, err := f.tryOpen()
	must(f.t, err)
	return s
}

func (f *fixture) moment() lifecycle.Moment {
	return lifecycle.Moment{Now: f.time.Now(), NewID: func() string { return uuid.Must(uuid.NewV7()).String() }}
}

// applying is a change to a spec that owns one name and borrows vpc-1.
func (f *fixture) applying(labels string) Change {
	return func(_ *Tx, c *lifecycle.Cluster) error {
		text := fmt.Sprintf("{name: %s, labels: {%s}, spec: {aws: {region: us-east-1, account: 111111111111}, network: {id: vpc-1}}}", c.Name, labels)
		_, err := c.Apply(f.moment(), lifecycle.Change{By: "user", Document: document.Read([]byte(text))})
		return err
	}
}

func (f *fixture) update(s *Store, name string, change Change) *lifecycle.Cluster {
	f.t.Helper()
	c, err := s.Update(f.t.Context(), name, change)
	must(f.t, err)
	return c
}

// wantJobs takes the queued jobs, each written cluster:priority.
func (f *fixture) wantJobs(s *Store, want ...string) {
	f.t.Helper()
	got, err := column(f.t.Context(), s.reads, `SELECT (args ->> 'cluster') || ':' || priority FROM river_job ORDER BY 1`)
	f.equal(want, got, err)
	_, err = s.writes.ExecContext(f.t.Context(), `DELETE FROM river_job`)
	must(f.t, err)
}

func (f *fixture) wantListed(s *Store, sel Selection, want string) {
	f.t.Helper()
	page, err := s.Clusters(f.t.Context(), sel)
	var got []string
	for _, c := range page {
		got = append(got, c.Name)
	}
	f.equal(strings.Fields(want), got, err)
}

func matching(set labels.Set) labels.Requirements {
	requirements, _ := set.AsSelector().Requirements()
	return requirements
}

const racers = 4

func (f *fixture) race(run func(i int) error) {
	f.t.Helper()
	var group sync.WaitGroup
	errs := make([]error, racers)
	for i := range racers {
		group.Go(func() { errs[i] = run(i) })
	}
	group.Wait()
	must(f.t, errors.Join(errs...))
}

func commits(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	want := f.update(s, "a", func(tx *Tx, c *lifecycle.Cluster) error {
		err := f.applying("env: prod")(tx, c)
		tx.Remember(ctx, "key", Replay{Digest: "digest", OperationID: c.Live[0].ID})
		c.Emit(f.time.Now(), c.Live[0], status.Event{Message: "first"})
		c.Emit(f.time.Now(), c.Live[0], status.Event{Message: "second"})
		return err
	})
	must(f.t, s.Close())

	s, want.Outbox = f.open(), lifecycle.Outbox{}
	got, err := s.Cluster(ctx, "a")
	f.equal(want, got, err)
	op, err := s.Operation(ctx, want.Live[0].ID)
	f.equal(want.Live[0], op, err)
	events, err := s.Events(ctx, op.ID, 1)
	f.equal([]status.Event{{ID: 2, Time: f.time.Now(), Message: "second"}}, events, err)
	f.wantJobs(s, "a:1")
	f.update(s, "a", func(tx *Tx, _ *lifecycle.Cluster) error {
		replay, err := tx.Replay(ctx, "key")
		f.equal(&Replay{Digest: "digest", OperationID: op.ID}, replay, err)
		return nil
	})
}

func rollsBack(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for _, spoil := range []func(*Tx) error{
		func(*Tx) error { return errors.New("refused") },
		func(tx *Tx) error { // This fails last, when the record and its job are written already.
			tx.Remember(ctx, "key", Replay{OperationID: "absent"})
			return nil
		},
	} {
		if _, err := s.Update(ctx, "a", func(tx *Tx, c *lifecycle.Cluster) error { return errors.Join(f.applying("")(tx, c), spoil(tx)) }); err == nil {
			f.t.Fatal("the change succeeded")
		}
		_, err := s.Cluster(ctx, "a")
		f.equal(ErrNotFound, err, nil)
		operations, err := s.Operations(ctx, "", "", 10)
		f.equal(0, len(operations), err)
		f.wantJobs(s)
	}
}

func serialises(f *fixture) {
	stores := []*Store{f.open(), f.open()}
	f.race(func(i int) error {
		_, err := stores[i%2].Update(f.t.Context(), "a", func(tx *Tx, c *lifecycle.Cluster) error { return f.applying(fmt.Sprint("n: ", i))(tx, c) })
		return err
	})
	c, err := stores[0].Cluster(f.t.Context(), "a")
	must(f.t, err)
	f.equal(int64(racers), c.Revision, nil)
}

func listsClusters(f *fixture) {
	s := f.open()
	for _, c := range [][2]string{{"d", "env: prod"}, {"b", "env: prod, team: x"}, {"a", "env: prod"}, {"c", "team: prod"}, {"e", ""}, {"a", "env: dev, team: x"}} {
		f.update(s, c[0], f.applying(c[1]))
	}
	f.update(s, "e", func(_ *Tx, c *lifecycle.Cluster) error {
		c.Outbox.Leftovers = &lifecycle.Leftovers{}
		return nil
	})
	prod := matching(labels.Set{"env": "prod"})
	f.wantListed(s, Selection{Limit: 3}, "a b c")
	f.wantListed(s, Selection{Limit: 3, After: "c"}, "d")
	tombstones, err := s.Tombstones(f.t.Context(), Selection{Limit: 9})
	f.equal(1, len(tombstones), err)
	f.equal("e", tombstones[0].Name, nil)
	f.wantListed(s, Selection{Limit: 9, Requirements: prod}, "b d")
	f.wantListed(s, Selection{Limit: 1, Requirements: prod, After: "b"}, "d")
	f.wantListed(s, Selection{Limit: 9, Requirements: matching(labels.Set{"env": "prod", "team": "x"})}, "b")
}

func removes(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	up := f.update(s, "a", f.applying("env: prod")).Live[0].ID
	f.update(s, "b", f.applying(""))
	borrowers, err := s.Borrowers(ctx, "b", "vpc-1")
	f.equal([]string{"a"}, borrowers, err)
	f.update(s, "a", func(_ *Tx, c *lifecycle.Cluster) error {
		op, err := c.Delete(f.moment(), lifecycle.Deletion{By: "user"})
		c.Finish(f.moment(), lifecycle.Policy{}, op, lifecycle.Outcome{Remains: &lifecycle.Remains{}})
		return err
	})
	borrowers, err = s.Borrowers(ctx, "b", "vpc-1")
	f.equal(0, len(borrowers), err)

	var got []status.State
	for before := ""; len(got) < 2; {
		page, err := s.Operations(ctx, "a", before, 1)
		f.equal(1, len(page), err)
		got, before = append(got, page[0].State), page[0].ID
	}
	f.equal([]status.State{status.Succeeded, status.Superseded}, got, nil)
	rest, err := s.Operations(ctx, "a", up, 1)
	f.equal(0, len(rest), err)
	f.update(s, "a", f.applying(""))
	f.wantListed(s, Selection{Limit: 9, Requirements: matching(labels.Set{"env": "prod"})}, "")
}

func claimsOnce(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	f.race(func(i int) error {
		_, err := s.Update(ctx, fmt.Sprint("c", i), func(tx *Tx, c *lifecycle.Cluster) error {
			if owners, err := tx.Owners(ctx, c.Name, "vpc-1"); err != nil || len(owners) > 0 {
				return err
			}
			err := f.applying("")(tx, c)
			c.Existing = []cloud.Resource{{Type: aws.TypeVPC, ID: "vpc-1"}}
			return err
		})
		return err
	})
	made, err := s.Clusters(ctx, Selection{Limit: racers})
	f.equal(1, len(made), err)
}

func leasesOnce(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	won := make(chan *Lease, racers)
	f.race(func(int) error {
		lease, err := s.Acquire(ctx, "a", time.Hour)
		if lease != nil {
			won <- lease
		}
		return err
	})
	f.equal(1, len(won), nil)
	f.update(s, "a", f.applying(""))
	f.wantJobs(s)
	must(f.t, (<-won).Release(ctx))
	f.wantJobs(s, "a:1")
	next, err := s.Acquire(ctx, "a", time.Hour)
	f.equal(true, next != nil, err)
}

func fences(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	old, err := s.Acquire(ctx, "a", -time.Hour) // It has run out already.
	must(f.t, err)
	current, err := s.Acquire(ctx, "a", time.Hour)
	f.equal(true, current != nil, err)
	_, err = old.Update(ctx, f.applying("by: old"))
	f.equal(ErrLeaseLost, err, nil)
	f.equal(ErrLeaseLost, old.Renew(ctx), nil)
	f.wantListed(s, Selection{Limit: 1}, "")

	must(f.t, errors.Join(old.Release(ctx), current.Renew(ctx)))
	_, err = current.Update(ctx, f.applying(""))
	must(f.t, err)
	f.wantListed(s, Selection{Limit: 1}, "a")
}

func sweeps(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for _, name := range []string{"queued", "held", "crashed"} {
		f.update(s, name, f.applying(""))
	}
	f.update(s, "later", func(tx *Tx, c *lifecycle.Cluster) error {
		err := f.applying("")(tx, c)
		c.Live = nil
		c.Retries.Up = &lifecycle.Retry{Action: lifecycle.ApplySpec, At: f.time.Now().Add(time.Hour)}
		return err
	})
	f.wantJobs(s, "crashed:1", "held:1", "queued:1")
	for name, duration := range map[string]time.Duration{"held": time.Hour, "crashed": -time.Hour} {
		_, err := s.Acquire(ctx, name, duration)
		must(f.t, err)
	}
	must(f.t, s.Sweep(ctx))
	f.wantJobs(s, "crashed:1")
	f.time.Advance(time.Hour)
	must(f.t, s.SweepAll(ctx))
	f.wantJobs(s, "crashed:1", "later:3", "queued:1")
}

func refusesNewerSchema(f *fixture) {
	_, err := f.open().writes.ExecContext(f.t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	must(f.t, err)
	if _, err := f.tryOpen(); err == nil || !strings.Contains(err.Error(), "run a newer berth") {
		f.t.Errorf("got %v", err)
	}
}

func opensTogether(f *fixture) {
	pinned := make([]string, racers)
	f.race(func(i int) error {
		s, err := f.tryOpen()
		if err == nil {
			pinned[i], err = s.Pin(f.t.Context(), "setting", fmt.Sprint(i))
		}
		return err
	})
	for _, value := range pinned {
		f.equal(pinned[0], value, nil)
	}
}
