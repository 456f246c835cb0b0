package store

import (
	"fmt"
	"math"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// ordersEvents reads as a stream does, after the last ID that it has seen. An event that appeared late would be missed.
func ordersEvents(f *fixture) {
	const each = 10
	ctx := f.t.Context()
	stores := []*Store{f.open(), f.open()}
	f.race(func(i int) error {
		var last int64
		for n := range each {
			if _, err := stores[i%2].Update(ctx, fmt.Sprint("c", i), f.applying(fmt.Sprint("n: ", n))); err != nil {
				return err
			}
			events, err := stores[i%2].FleetEvents(ctx, last, time.Time{}, racers*each)
			if err != nil {
				return err
			}
			for _, event := range events {
				if event.ID != last+1 {
					return fmt.Errorf("event %d follows %d", event.ID, last)
				}
				last = event.ID
			}
		}
		return nil
	})
	f.wantEvents(stores[0], 1, racers*each)
}

func (f *fixture) wantEvents(s *Store, first, last int64) {
	f.t.Helper()
	oldest, newest, err := s.EventRange(f.t.Context())
	f.equal([]int64{first, last}, []int64{oldest, newest}, err)
}

func keepsUndeliveredEvents(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	f.update(s, "before", f.applying(""))
	must(f.t, s.NoteWebhook(ctx, "hook"))
	for _, name := range []string{"a", "b", "c"} {
		f.update(s, name, f.applying(""))
	}
	must(f.t, s.MarkDelivered(ctx, "hook", 2))
	must(f.t, s.NoteWebhook(ctx, "hook")) // A restart keeps its place.
	f.time.Advance(time.Hour)
	must(f.t, s.Prune(ctx, f.time.Now()))
	f.wantEvents(s, 3, 4)
	waiting, err := s.Undelivered(ctx, "hook", 9)
	f.equal(2, len(waiting), err)

	// No server has had the webhook for long. The newest event stays, so that no ID is given out again.
	f.time.Advance(webhookPatience)
	must(f.t, s.Prune(ctx, f.time.Now()))
	f.update(s, "d", f.applying(""))
	f.wantEvents(s, 4, 5)
}

func keepsRevisions(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for _, labels := range []string{"n: 1", "n: 2", "n: 2"} {
		f.update(s, "a", f.applying(labels))
	}
	f.update(s, "a", func(_ *Tx, c *lifecycle.Cluster) error {
		op, err := c.Delete(f.moment(), lifecycle.Deletion{By: "user"})
		c.Finish(f.moment(), lifecycle.Policy{}, op, lifecycle.Outcome{Remains: &lifecycle.Remains{}})
		return err
	})
	f.time.Advance(time.Hour)
	f.update(s, "a", f.applying("n: 3"))
	f.update(s, "b", f.applying("n: 4"))
	f.time.Advance(time.Hour)
	must(f.t, s.Prune(ctx, f.time.Now()))

	var got []string
	for before := (Place{Created: math.MaxInt64}); ; {
		page, err := s.Revisions(ctx, "a", before, 1)
		must(f.t, err)
		if len(page) == 0 {
			break
		}
		got = append(got, page[0].Labels["n"])
		before = page[0].Place
	}
	f.equal([]string{"3", "2", "1"}, got, nil)
}

func narrowsAudit(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for i, by := range []string{"ci", "ci-2", "o'brien", "ci"} {
		must(f.t, s.AddAudit(ctx, access.Record{ID: f.moment().NewID(), By: by, Cluster: fmt.Sprint("c", i), Message: "\x00" + `"by":"ci"`}))
	}
	for query, want := range map[[2]string][]string{{"", "ci"}: {"c3", "c0"}, {"c0", "ci"}: {"c0"}, {"", "o'brien"}: {"c2"}, {"c1", "ci"}: nil} {
		records, err := s.Audit(ctx, query[0], query[1], "", 9)
		var got []string
		for _, record := range records {
			got = append(got, record.Cluster)
		}
		f.equal(want, got, err)
	}
}
