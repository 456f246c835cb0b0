package store

import (
	"errors"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/access"
)

func recallsDecisions(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	for _, name := range []string{"leaked", "kept"} {
		_, err := s.AddToken(ctx, access.Token{Caller: access.Caller{Name: name}}, "digest of "+name)
		must(f.t, err)
	}
	must(f.t, s.AddSession(ctx, "signed out since", "admin", time.Hour))
	ledger := []lifecycle.Decision{{At: 2, Revoked: "digest of leaked"}}

	recalled, suspended, err := s.Recall(ctx, f.moment(), ledger)
	f.equal([]int{1, 1}, []int{recalled, suspended}, err)
	_, err = s.Token(ctx, "digest of leaked")
	f.equal(true, errors.Is(err, ErrNotFound), nil)
	live, err := s.HasSession(ctx, "signed out since")
	f.equal(false, live, err)
	kept, err := s.Token(ctx, "digest of kept")
	f.equal(true, kept.SuspendedAt != nil, err)

	// The same ledger is read again and again, and must not undo an admin's confirmation.
	_, err = s.ConfirmToken(ctx, "kept")
	must(f.t, err)
	recalled, _, err = s.Recall(ctx, f.moment(), ledger)
	f.equal(0, recalled, err)
	kept, err = s.Token(ctx, "digest of kept")
	f.equal(true, kept.SuspendedAt == nil, err)
}
