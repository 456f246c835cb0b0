package store

import "time"

func endsSessions(f *fixture) {
	ctx, one, other := f.t.Context(), f.open(), f.open()
	wantLive := func(id string, want bool) {
		f.t.Helper()
		live, err := other.HasSession(ctx, id)
		f.equal(want, live, err)
	}
	must(f.t, one.AddSession(ctx, "first", "person", time.Hour))
	must(f.t, one.AddSession(ctx, "second", "person", time.Hour))
	must(f.t, one.RemoveSession(ctx, "first"))
	wantLive("first", false)
	wantLive("second", true)
	wantLive("", false)

	f.time.Advance(time.Hour)
	wantLive("second", false)
	must(f.t, one.AddSession(ctx, "third", "other", time.Hour))
	stored, err := column(ctx, one.reads, `SELECT id FROM sessions`)
	f.equal([]string{"third"}, stored, err)
	must(f.t, one.ProbeWrite(ctx))
}
