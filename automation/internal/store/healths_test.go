package store

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (f *fixture) wantHealths(s *Store, sel HealthSelection, want string) {
	f.t.Helper()
	sel.Limit = 10
	page, err := s.Healths(f.t.Context(), sel)
	var got []string
	for _, c := range page {
		got = append(got, c.Name)
	}
	f.equal(strings.Fields(want), got, err)
}

func failing(code, message string) Change {
	return func(_ *Tx, c *lifecycle.Cluster) error {
		c.Failures = []cloud.Failure{{Code: code, Message: message}}
		return nil
	}
}

func searchesHealths(f *fixture) {
	ctx, s := f.t.Context(), f.open()
	f.update(s, "a", f.applying("env: prod"))
	f.update(s, "b", f.applying("env: production, tier: edge"))
	f.update(s, "c", f.applying(""))
	f.update(s, "c", failing("UnauthorizedOperation", "100% of a_b \x00 C:\\x"))
	for search, want := range map[string]string{
		"": "c a b", "ENV": "a b", "env=prod": "a", "env == prod": "a", "env != prod": "c b", "env=": "a b", "env!=prod": "c b", "env=production, tier": "b", "prod edge": "b",
		"aws us-east-1 111111111111": "c a b", "failing accessdenied unauthorizedoperation": "c", "changing": "a b",
		"Reconciling=True": "c a b", "drifted": "", "%": "c", "a_b": "c", "_": "c", `c:\x`: "c", "'; --": "",
	} {
		f.wantHealths(s, HealthSelection{Words: SearchWords(search)}, want)
	}
	f.wantHealths(s, HealthSelection{Health: status.HealthChanging}, "a b")
	f.wantHealths(s, HealthSelection{AfterHealth: status.HealthFailing, AfterName: "c"}, "a b")
	f.wantHealths(s, HealthSelection{AfterHealth: status.HealthChanging, AfterName: "a"}, "b")

	notProd, err := labels.ParseToRequirements("env!=prod")
	must(f.t, err)
	counts, err := s.CountHealths(ctx, HealthSelection{Requirements: notProd})
	f.equal([]int{0, 1, 0, 1}, []int{counts[0].Count, counts[1].Count, counts[2].Count, counts[3].Count}, err)

	// This is how a migration leaves the clusters of an earlier release.
	f.exec(s, `DELETE FROM healths WHERE cluster <> 'c'`)
	total, without, err := s.CountClusters(ctx, notProd)
	f.equal([]int{2, 1}, []int{total, without}, err)
	must(f.t, s.IndexHealths(ctx))
	f.wantHealths(s, HealthSelection{}, "c a b")
}

func countsActivity(f *fixture) {
	ctx, s, other := f.t.Context(), f.open(), f.open()
	subjects := []Subject{{Topic: TopicFleet}, {Topic: TopicClusters}, {TopicClusters, "a"}, {TopicClusters, "b"}, {Topic: TopicPools}}
	last := map[Subject]string{}
	wantChanged := func(want ...Subject) {
		f.t.Helper()
		var changed []Subject
		for _, subject := range subjects {
			now, err := other.Activity(ctx, []Subject{subject})
			must(f.t, err)
			if now != last[subject] {
				changed = append(changed, subject)
			}
			last[subject] = now
		}
		f.equal(want, changed, nil)
	}
	wantChanged(subjects...)
	f.update(s, "a", f.applying(""))
	wantChanged(subjects[:3]...)
	f.update(s, "a", func(_ *Tx, c *lifecycle.Cluster) error {
		c.Drift.At = f.time.Now()
		return nil
	})
	wantChanged(subjects[1:3]...)
	must(f.t, s.Prune(ctx, f.time.Now()))
	wantChanged()
	f.update(s, "a", func(_ *Tx, c *lifecycle.Cluster) error {
		c.Outbox.Removed = true
		return nil
	})
	wantChanged(subjects[:3]...)
	must(f.t, s.ChangePools(ctx, func(tx *Tx, _ Pools) (bool, error) { return true, tx.SavePool(ctx, Pool{Name: "p"}) }))
	wantChanged(subjects[4])

	f.exec(s, `DELETE FROM operations`)
	must(f.t, s.Prune(ctx, f.time.Now()))
	left, err := column(ctx, s.reads, `SELECT topic FROM activity`)
	f.equal([]string{"pools"}, left, err)
}
