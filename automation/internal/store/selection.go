package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// Selection chooses a page of records, in the order of their names.
type Selection struct {
	// Requirements must all match. Those that compare numbers are not supported.
	Requirements labels.Requirements
	After        string
	Limit        int
}

// labelTest asks whether a cluster has a label with one of some values, or with any value if there are none.
type labelTest struct {
	key     string
	values  []string
	negated bool
}

func (t labelTest) equality() bool { return !t.negated && len(t.values) == 1 }

func (sel Selection) tests() ([]labelTest, error) {
	var tests []labelTest
	for _, requirement := range sel.Requirements {
		test := labelTest{key: requirement.Key(), values: requirement.ValuesUnsorted()}
		switch requirement.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In, selection.Exists:
		case selection.NotEquals, selection.NotIn, selection.DoesNotExist:
			test.negated = true
		default:
			return nil, fmt.Errorf("selecting by %s is not supported", requirement.String())
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// The kinds of record that can be listed, as conditions on a row.
const (
	onlyClusters   = `c.orphaned = FALSE AND c.` + noPreview
	onlyTombstones = `c.orphaned = TRUE`
)

// query returns the SQL for a selection among one kind of record, and its arguments.
func (sel Selection) query(kind string) (query string, args []any, err error) {
	tests, err := sel.tests()
	if err != nil {
		return "", nil, err
	}
	placeholder := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	from := `clusters c`
	order := `c.name`
	where := []string{kind}
	// The index of one label's value is in the order of names, so with it a page reads only as many rows as it needs.
	leading := slices.IndexFunc(tests, labelTest.equality)
	for i, test := range tests {
		match := fmt.Sprintf(`l%d.cluster = c.name AND l%[1]d.name = %s`, i, placeholder(test.key))
		var values []string
		for _, value := range test.values {
			values = append(values, placeholder(value))
		}
		if len(values) > 0 {
			match += fmt.Sprintf(` AND l%d.value IN (%s)`, i, strings.Join(values, ", "))
		}
		switch {
		case i == leading:
			from = fmt.Sprintf(`labels l%d CROSS JOIN clusters c`, i)
			order = fmt.Sprintf(`l%d.cluster`, i)
		case test.negated:
			match = fmt.Sprintf(`NOT EXISTS (SELECT 1 FROM labels l%d WHERE %s)`, i, match)
		default:
			match = fmt.Sprintf(`EXISTS (SELECT 1 FROM labels l%d WHERE %s)`, i, match)
		}
		where = append(where, match)
	}
	where = append(where, order+` > `+placeholder(sel.After))
	query = fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %s`, rowColumns, from, strings.Join(where, " AND "), order, placeholder(sel.Limit))
	return query, args, nil
}

// Clusters returns a page of clusters.
func (s *Store) Clusters(ctx context.Context, sel Selection) ([]*lifecycle.Cluster, error) {
	return page[*lifecycle.Cluster](ctx, s.reads, sel, onlyClusters)
}

// EachCluster calls see for every cluster that matches, in the order of their names. It holds one page at a time.
func (s *Store) EachCluster(ctx context.Context, requirements labels.Requirements, see func(*lifecycle.Cluster) error) error {
	return s.EachClusterAfter(ctx, requirements, "", see)
}

// EachClusterAfter is EachCluster for the names after a given one.
func (s *Store) EachClusterAfter(ctx context.Context, requirements labels.Requirements, after string, see func(*lifecycle.Cluster) error) error {
	for sel := (Selection{Requirements: requirements, After: after, Limit: 200}); ; {
		clusters, err := s.Clusters(ctx, sel)
		if err != nil || len(clusters) == 0 {
			return err
		}
		for _, c := range clusters {
			sel.After = c.Name
			if err := see(c); err != nil {
				return err
			}
		}
	}
}

// Tombstones returns a page of the deleted clusters that left resources behind.
func (s *Store) Tombstones(ctx context.Context, sel Selection) ([]*lifecycle.Tombstone, error) {
	return page[*lifecycle.Tombstone](ctx, s.reads, sel, onlyTombstones)
}

func page[T lifecycle.Record](ctx context.Context, q querier, sel Selection, kind string) ([]T, error) {
	query, args, err := sel.query(kind)
	if err != nil {
		return nil, err
	}
	rows, err := queryRows(ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	records := make([]T, 0, len(rows))
	for _, r := range rows {
		record, err := r.decode()
		if err != nil {
			return nil, err
		}
		if wanted, ok := record.(T); ok {
			records = append(records, wanted)
		}
	}
	return records, nil
}
