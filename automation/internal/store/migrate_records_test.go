package store

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func parsed(t *testing.T, doc string) object {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(doc))
	decoder.UseNumber()
	var o object
	must(t, decoder.Decode(&o))
	return o
}

func TestOperationsGetTheActionOfTheirFlags(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]lifecycle.Action{
		`"kind":"up","allowDestructive":true`:             lifecycle.ApplySpec,
		`"kind":"up","fromApplied":true`:                  lifecycle.Reapply,
		`"kind":"up","recordOnly":true`:                   lifecycle.UpdateRecord,
		`"kind":"up","fromApplied":true,"tagsOnly":true`:  lifecycle.Retag,
		`"kind":"up","fromApplied":true,"syncOnly":true`:  lifecycle.SyncObjects,
		`"kind":"refresh"`:                                lifecycle.Refresh,
		`"kind":"repair"`:                                 lifecycle.Repair,
		`"kind":"repair","keepMissing":true`:              lifecycle.AutoRepair,
		`"kind":"repair","adopt":true`:                    lifecycle.Adopt,
		`"kind":"preview"`:                                lifecycle.PreviewSpec,
		`"kind":"destroy","force":true`:                   lifecycle.Delete,
		`"kind":"destroy","force":true,"retain":true`:     lifecycle.Retain,
		`"kind":"destroy","abandon":true`:                 lifecycle.Abandon,
		`"recordVersion":2,"kind":"up","recordOnly":true`: lifecycle.UpdateRecord,
	} {
		op, err := decodeOperation([]byte("{" + fields + "}"))
		must(t, err)
		if op.Action != want || op.Action.Kind() != op.Kind || op.Force != strings.Contains(fields, "force") {
			t.Errorf("%s: got action %q, kind %q and force %t; want action %q", fields, op.Action, op.Kind, op.Force, want)
		}
	}
}

// recordMigrations are records of version 1, and what becomes of them. An empty want stands for no change.
var recordMigrations = map[string]struct{ old, want string }{
	"unknown fields and large numbers stay": {old: `{"unknown":9007199254740993}`},
	"fields that version 2 dropped go":      {`{"allowed":["vpc"],"run":{"unsettled":true}}`, `{"run":{}}`},
	"a live operation gets its action":      {`{"live":[{"kind":"repair","adopt":true}]}`, `{"live":[{"kind":"repair","action":"adopt"}]}`},
	"a failed up's outputs give way to the earlier ones": {
		`{"outputs":{"name":"failed"},"unproven":true,"proven":{"name":"good"}}`, `{"outputs":{"name":"good"}}`,
	},
	"a failed first up's outputs go": {`{"outputs":{"name":"failed"},"unproven":true}`, `{}`},
	"each access names its cloud": {
		`{"resolved":{"access":{"cluster":{"account":"1"},"dns":{}}},"applied":{"resolved":{"access":{"cluster":{"environment":"public"}}}}}`,
		`{"resolved":{"access":{"cluster":{"account":"1","platform":"aws"},"dns":{"platform":"aws"}}},
			"applied":{"resolved":{"access":{"cluster":{"environment":"public","platform":"azure"}}}}}`,
	},
	"the retries become a schedule": {
		`{"retry":{"kind":"repair","at":"1","options":{"keepMissing":true}},
			"platform":{"retry":{"kind":"up","at":"2","setbacks":3,"options":{"fromApplied":true,"tagsOnly":true}}},
			"sync":{"retry":{"kind":"up","at":"3","options":{"fromApplied":true,"syncOnly":true}}}}`,
		`{"platform":{},"sync":{},"retries":{"up":{"action":"autoRepair","at":"1"},
			"tags":{"action":"retag","at":"2","consecutiveFailures":3},"objects":{"action":"syncObjects","at":"3"}}}`,
	},
	"an adopted stack's generation no longer hides a restore": {`{"generation":1,"run":{"stamped":7}}`, `{"generation":1,"run":{"stamped":1}}`},
	"a cluster that was stalled behind its stack waits for its spec": {
		`{"failures":[{"code":"DatabaseBehind"}]}`, `{"failures":[{"code":"DatabaseBehind"}],"behind":true,"sync":{"unlisted":true}}`,
	},
	"a cluster whose spec was applied again does not": {
		`{"failures":[{"code":"DatabaseBehind"}],"live":[{"kind":"up"}]}`, `{"failures":[{"code":"DatabaseBehind"}],"live":[{"kind":"up","action":"apply"}]}`,
	},
	"an external acceptance that could come to grant access lapses": {
		`{"spec":{"hub":{"managedBy":"External"}},"hub":{"binding":"uid hub","decided":true}}`, `{"spec":{"hub":{"managedBy":"External"}},"hub":{"decided":true}}`,
	},
	"an external acceptance that says so stays": {old: `{"spec":{"hub":{"managedBy":"External"}},"hub":{"binding":"uid hub External","decided":true}}`},
	"named zones are not taken for the default": {
		`{"resolved":{"network":{"zones":["b"]}},"applied":{"spec":{"network":{"zones":["b"]}},"resolved":{"network":{"zones":["b"]}}}}`,
		`{"resolved":{"network":{"zones":["b"],"zonesNamed":true}},
			"applied":{"spec":{"network":{"zones":["b"]}},"resolved":{"network":{"zones":["b"],"zonesNamed":true}}}}`,
	},
	"default zones stay": {old: `{"resolved":{"network":{"zones":["a"]}},"applied":{"spec":{},"resolved":{"network":{"zones":["a"]}}}}`},
	"an endpoint gets the cluster's own subnets": {
		`{"resolved":{"network":{"subnets":[{"key":"own"},{"key":"lent","id":"subnet-1"}]},"services":[{"name":"api","endpointSubnets":["own","lent"]}]},
			"standing":[{"type":"aws:ec2/vpcEndpoint:VpcEndpoint","name":"link-api-endpoint"}]}`,
		`{"resolved":{"network":{"subnets":[{"key":"own"},{"key":"lent","id":"subnet-1"}]},"services":[{"name":"api","endpointSubnets":["own","lent"]}]},
			"standing":[{"type":"aws:ec2/vpcEndpoint:VpcEndpoint","name":"link-api-endpoint","subnets":["network-own"]}]}`,
	},
	"a role gets the applied boundary": {
		`{"applied":{"resolved":{"identity":{"boundary":"b"}}},"standing":[{"type":"aws:iam/role:Role","part":"identity"},{"type":"aws:iam/role:Role","part":"hub"}]}`,
		`{"applied":{"resolved":{"identity":{"boundary":"b"}}},
			"standing":[{"type":"aws:iam/role:Role","part":"identity","boundary":"b"},{"type":"aws:iam/role:Role","part":"hub"}]}`,
	},
	"a tombstone keeps what a teardown needs": {
		`{"uid":"u","revision":2,"converged":true,"setbacks":3,"orphans":{"cluster":"a"},"teardown":{"looked":true,"force":true},
			"retry":{"kind":"destroy","at":"1","options":{"force":true}},"hub":{"decided":true},"standing":[{"name":"vpc"}]}`,
		`{"uid":"u","setbacks":3,"orphans":{"cluster":"a"},"teardown":{"looked":true},"force":true,"retryAt":"1","standing":[{"name":"vpc"}]}`,
	},
	"a preview keeps its proposal": {
		`{"name":"a/1","uid":"1","generation":2,"spec":{},"live":[{"kind":"preview"}],"proposal":{"cluster":{"name":"a"},"selector":{"team":"x"}}}`,
		`{"id":"1","generation":2,"live":[{"kind":"preview","action":"preview"}],"proposed":{"name":"a"},"selector":{"team":"x"}}`,
	},
}

func TestRecordsMigrateToTheCurrentVersion(t *testing.T) {
	t.Parallel()
	for name, tc := range recordMigrations {
		doc, err := migrateRecord([]byte(tc.old), 1)
		must(t, err)
		want := parsed(t, tc.old)
		if tc.want != "" {
			want = parsed(t, tc.want)
		}
		want["recordVersion"] = json.Number(encode(recordVersion))
		if diff := cmp.Diff(want, parsed(t, string(doc))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func migratesRecords(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	const onAWS = `"spec":{"aws":{"region":"us-east-1","account":"111111111111"}}`
	for _, old := range []struct {
		name    string
		version int
		doc     string
	}{
		{"accepted", 1, `{"name":"accepted","uid":"u1","generation":1,` + onAWS + `,"hub":{"binding":"b","decided":true},"run":{"stamped":7},"later":true}`},
		{"damaged", 1, `{"name":7}`},
		{"leased", 2, `{"recordVersion":2,"name":"leased","uid":"u2",` + onAWS + `,"live":[{"id":"1","kind":"up","recordOnly":true}]}`},
	} {
		_, err := s.writes.ExecContext(ctx, `INSERT INTO clusters VALUES ($1, FALSE, NULL, TRUE, 0, $2, '', $3)`, old.name, old.doc, old.version)
		must(f.t, err)
	}
	_, err := s.Acquire(ctx, "leased", time.Hour)
	must(f.t, err)

	if err := s.MigrateRecords(ctx); !errors.Is(err, errUndecodable) || !strings.Contains(err.Error(), "damaged") {
		f.t.Fatalf("want the damaged record reported, have %v", err)
	}
	current, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE version = $1`, recordVersion)
	f.equal([]string{"accepted"}, current, err)
	f.wantLaterField(s, `SELECT doc FROM clusters WHERE name = 'accepted'`)
	decisions, err := s.Decisions(ctx)
	f.equal([]lifecycle.Decision{{At: lifecycle.Undated, Cluster: "accepted", UID: "u1", Hub: lifecycle.Acceptance{Binding: "b", Decided: true}}}, decisions, err)

	// Version 1 had left the generation of an adopted stack above the record's.
	accepted, err := s.Cluster(ctx, "accepted")
	must(f.t, err)
	f.equal(status.ReasonDatabaseBehind, accepted.Mismatch(lifecycle.Stamp{UID: "u1", Generation: 2}).Code, nil)

	leased, err := s.Cluster(ctx, "leased")
	must(f.t, err)
	f.equal(lifecycle.UpdateRecord, leased.Live[0].Action, nil)
}

func keepsKindsApart(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	c := f.update(s, "a", f.applying(""))
	preview := lifecycle.NewPreview(f.moment(), "1", "user", c)
	must(f.t, s.AddPreview(ctx, "a/1", func(*Tx) (*lifecycle.Preview, error) { return preview, nil }))
	f.wantListed(s, Selection{Limit: 9}, "a")
	_, err := s.Cluster(ctx, "a/1")
	f.equal(ErrNotFound, err, nil)
	_, err = s.UpdateRecord(ctx, "a/1", func(_ *Tx, record lifecycle.Record) error {
		record.Cancel(f.moment(), record.Work().Operation("1"))
		return nil
	})
	must(f.t, err)
	_, err = s.Record(ctx, "a/1")
	f.equal(ErrNotFound, err, nil)

	f.update(s, "a", func(_ *Tx, c *lifecycle.Cluster) error {
		c.Outbox.Leftovers = &lifecycle.Leftovers{}
		return nil
	})
	_, err = s.Cluster(ctx, "a")
	f.equal(ErrNotFound, err, nil)
	_, err = s.Update(ctx, "a", f.applying(""))
	if refusal, ok := errors.AsType[*lifecycle.Refusal](err); !ok || refusal.Code != status.CodeHasOrphans {
		f.t.Fatalf("want the name refused for its orphans, have %v", err)
	}
}
