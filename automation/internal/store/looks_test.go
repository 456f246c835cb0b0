package store

import (
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

func schedulesLooks(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	now := f.moment().Now
	vouched := func(next time.Duration) Change {
		return func(_ *Tx, c *lifecycle.Cluster) error {
			c.Live = nil
			c.Converged = true
			c.Drift = lifecycle.DriftCheck{Checked: true, Snapshot: "digest", Next: now.Add(next), FullBy: now.Add(time.Hour)}
			return nil
		}
	}
	for name, next := range map[string]time.Duration{"overdue": -time.Minute, "soon": time.Minute, "full": 2 * time.Hour} {
		f.update(s, name, f.applying(""))
		f.update(s, name, vouched(next))
	}
	accounts, err := s.AccountsToLookAt(ctx, 5)
	f.equal(1, len(accounts), err)
	due, err := s.DueLooks(ctx, accounts[0], now.Add(3*time.Hour))
	f.equal([]string{"overdue", "soon"}, due, err)
	waiting, err := s.UsersWaitIn(ctx, accounts[0])
	f.equal(false, waiting, err)
	census, err := s.Census(ctx)
	f.equal(time.Minute, census.LookDelay.Truncate(time.Minute), err)

	lease, err := s.AcquireRound(ctx, accounts[0], time.Minute)
	f.equal(true, lease != nil, err)
	unclaimed, err := s.AccountsToLookAt(ctx, 5)
	f.equal(0, len(unclaimed), err)
	f.equal(nil, nil, lease.Release(ctx))

	f.update(s, "overdue", func(_ *Tx, c *lifecycle.Cluster) error {
		c.NoteLook(f.moment(), lifecycle.Policy{}, lifecycle.Looked{})
		return nil
	})
	f.update(s, "new", f.applying(""))
	due, err = s.DueLooks(ctx, accounts[0], now.Add(3*time.Hour))
	f.equal([]string{"soon"}, due, err)
	waiting, err = s.UsersWaitIn(ctx, accounts[0])
	f.equal(true, waiting, err)
	census, err = s.Census(ctx)
	f.equal(time.Duration(0), census.LookDelay, err)
}
