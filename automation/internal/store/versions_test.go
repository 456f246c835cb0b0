package store

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (f *fixture) exec(s *Store, query string) {
	f.t.Helper()
	_, err := s.writes.ExecContext(f.t.Context(), query)
	must(f.t, err)
}

var thisVersion, nextVersion = strconv.Itoa(recordVersion), strconv.Itoa(recordVersion + 1)

// renewed is SQL for a record's text as a later release would write it.
func renewed(name string) string {
	return `replace(` + name + `, '{"recordVersion":` + thisVersion + `', '{"recordVersion":` + nextVersion + `,"later":true')`
}

func (f *fixture) wantNewer(err error, subject string) {
	f.t.Helper()
	refusal, ok := errors.AsType[*lifecycle.Refusal](err)
	if !ok || refusal.Code != status.CodeUnavailable || !strings.HasPrefix(refusal.Message, "a newer berth wrote "+subject+" (record version "+nextVersion+";") {
		f.t.Fatalf("want a refusal to write %s, have %v", subject, err)
	}
}

func (f *fixture) wantLaterField(s *Store, query string) {
	f.t.Helper()
	docs, err := column(f.t.Context(), s.reads, query)
	f.equal(true, len(docs) == 1 && strings.Contains(docs[0], `"later":true`), err)
}

func leavesNewerClusters(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	f.update(s, "a", f.applying("env: prod"))
	f.update(s, "b", f.applying(""))
	f.wantJobs(s, "a:1", "b:1")
	f.exec(s, `UPDATE clusters SET version = `+nextVersion+`, doc = `+renewed("doc")+` WHERE name = 'a'`)

	_, err := s.Update(ctx, "a", f.applying("env: dev"))
	f.wantNewer(err, "cluster a")
	lease, err := s.Acquire(ctx, "a", time.Hour)
	f.wantNewer(err, "cluster a")
	f.equal(true, lease == nil, nil)
	// A newer server's next sweep takes the cluster at once.
	free, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE enqueued_at = 0 AND name NOT IN (SELECT cluster FROM leases)`)
	f.equal([]string{"a"}, free, err)
	must(f.t, s.SweepAll(ctx))
	f.wantJobs(s, "b:1")

	f.wantLaterField(s, `SELECT doc FROM clusters WHERE name = 'a'`)
	c, err := s.Cluster(ctx, "a")
	f.equal("prod", c.Labels["env"], err)
}

func leavesNewerOperations(f *fixture) {
	s := f.open()
	id := f.update(s, "a", f.applying("")).Live[0].ID
	f.exec(s, `UPDATE operations SET doc = `+renewed("doc"))
	_, err := s.Update(f.t.Context(), "a", func(*Tx, *lifecycle.Cluster) error { return nil })
	f.wantNewer(err, "operation "+id)
	f.wantLaterField(s, `SELECT doc FROM operations`)
}

func leavesNewerRollouts(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	rollout := &lifecycle.Rollout{}
	rollout.ID = "r"
	rollout.State = status.Running
	save := func(tx *Tx, _ spec.PlatformTags) error { return tx.SaveRollout(ctx, rollout) }
	retag := func(tx *Tx, _ spec.PlatformTags) error { return tx.SetPlatformTags(ctx, spec.PlatformTags{}) }
	wantToDrive := func(want bool) {
		f.t.Helper()
		active, err := s.ActiveRollouts(ctx)
		busy := len(active) > 0
		f.equal(want, busy, err)
	}
	must(f.t, errors.Join(s.Fleet(ctx, save), s.Fleet(ctx, retag)))
	f.update(s, "a", f.applying(""))
	wantToDrive(true)
	f.exec(s, `UPDATE clusters SET version = `+nextVersion)
	wantToDrive(false)
	f.exec(s, `UPDATE clusters SET version = `+thisVersion)

	f.exec(s, `UPDATE rollouts SET doc = `+renewed("doc"))
	wantToDrive(false)
	f.wantNewer(s.Fleet(ctx, save), "rollout r")
	f.wantLaterField(s, `SELECT doc FROM rollouts`)

	f.exec(s, `UPDATE settings SET value = `+renewed("value"))
	f.wantNewer(s.Fleet(ctx, retag), "the platform tags")
	f.wantLaterField(s, `SELECT value FROM settings WHERE name = 'platform tags'`)
}

func upgradesRecordsWithoutAVersion(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	want := f.update(s, "a", f.applying("env: prod"))
	want.Outbox = lifecycle.Outbox{}
	unversioned := `doc = replace(doc, '"recordVersion":` + thisVersion + `,', '')`
	f.exec(s, `UPDATE clusters SET version = 1, `+unversioned)
	f.exec(s, `UPDATE operations SET `+unversioned)
	got, err := s.Cluster(ctx, "a")
	f.equal(want, got, err)

	f.update(s, "a", f.applying("env: dev"))
	// This is how a release from before versions writes.
	_, err = s.writes.ExecContext(ctx, `UPDATE clusters SET `+unversioned)
	if err == nil || !strings.Contains(err.Error(), "written_by_a_newer_berth") {
		f.t.Fatalf("want the database to refuse the write, have %v", err)
	}
}

func remembersReplicas(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for _, id := range []string{"gone", "quiet", "self"} {
		must(f.t, s.Announce(ctx, Replica{ID: id, Retention: time.Hour}, time.Hour))
	}
	f.exec(s, `UPDATE replicas SET seen_at = seen_at - CASE id WHEN 'gone' THEN 7200000 ELSE 1800000 END`)
	must(f.t, s.Announce(ctx, Replica{ID: "self"}, time.Hour))
	peers, err := s.Peers(ctx, "self")
	f.equal(1, len(peers), err)
	peers[0].Silent = peers[0].Silent.Truncate(10 * time.Minute)
	f.equal(Replica{ID: "quiet", Retention: time.Hour, Silent: 30 * time.Minute}, peers[0], nil)
}
