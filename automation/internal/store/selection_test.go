package store

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// selectsAsKubernetes pages through each selector's clusters, and has Kubernetes' own matching judge the result.
func selectsAsKubernetes(f *fixture) {
	s := f.open()
	var all []*lifecycle.Cluster
	for _, c := range [][2]string{{"a", "env: prod"}, {"b", "env: dev, team: x"}, {"c", ""}, {"d", "env: test, team: x"}, {"e", "env: ''"}, {"f", "team: prod"}} {
		all = append(all, f.update(s, c[0], f.applying(c[1])))
	}
	for _, text := range []string{
		"env=prod", "env==dev", "env=", "env!=dev", "env in (prod,test)", "env notin (prod,test)", "env", "!env", "env!=dev,team=x", "team,env in (dev)", "env,!env",
	} {
		selector, err := labels.Parse(text)
		must(f.t, err)
		var want, got []string
		for _, c := range all {
			if selector.Matches(labels.Set(c.Labels)) {
				want = append(want, c.Name)
			}
		}
		sel := Selection{Limit: 2}
		sel.Requirements, _ = selector.Requirements()
		for more := true; more; {
			page, err := s.Clusters(f.t.Context(), sel)
			must(f.t, err)
			for _, c := range page {
				got = append(got, c.Name)
				sel.After = c.Name
			}
			more = len(page) == sel.Limit
		}
		f.equal([]any{text, want}, []any{text, got}, nil)
	}
}

func countsAdditions(f *fixture) {
	s := f.open()
	for name, kind := range map[string]string{"a": status.DriftAdded, "b": status.DriftChanged} {
		f.update(s, name, f.applying("kind: added"))
		f.update(s, name, func(_ *Tx, c *lifecycle.Cluster) error {
			c.Status.Drift = []status.Drift{{Name: "role", Kind: kind}}
			return nil
		})
	}
	census, err := s.Census(f.t.Context())
	f.equal(1, census.WithAdditions, err)
}

func TestEqualityAnywhereInASelectorPagesByItsIndex(t *testing.T) {
	t.Parallel()
	s := (&fixture{t: t, location: t.TempDir() + "/berth.db"}).open()
	requirements, err := labels.ParseToRequirements("a!=b,env=prod,z")
	must(t, err)
	query, args, err := Selection{Requirements: requirements, Limit: 10}.query(onlyClusters)
	must(t, err)
	rows, err := s.reads.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query, args...)
	must(t, err)
	defer func() { must(t, rows.Close()) }()
	var plan string
	for rows.Next() {
		var id, parent, unused int
		var step string
		must(t, rows.Scan(&id, &parent, &unused, &step))
		plan += step + "\n"
	}
	must(t, rows.Err())
	if !strings.Contains(plan, "labels_selected (name=? AND value=? AND cluster>?)") || strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP B-TREE") {
		t.Errorf("the plan is\n%s", plan)
	}
}
