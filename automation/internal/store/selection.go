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

// match is the SQL that a row of labels under an alias passes if it is the label, on the cluster whose name is in a column.
func (t labelTest) match(alias, column string, args *arguments) string {
	match := fmt.Sprintf(`%s.cluster = %s AND %[1]s.name = %[3]s`, alias, column, args.add(t.key))
	var values []string
	for _, value := range t.values {
		values = append(values, args.add(value))
	}
	if len(values) > 0 {
		match += fmt.Sprintf(` AND %s.value IN (%s)`, alias, strings.Join(values, ", "))
	}
	return match
}

// passed is the SQL that is true if the cluster whose name is in a column passes the test.
func (t labelTest) passed(column string, args *arguments) string {
	exists := `EXISTS (SELECT 1 FROM labels l WHERE ` + t.match("l", column, args) + `)`
	if t.negated {
		return `NOT ` + exists
	}
	return exists
}

// arguments are those of a query that is being put together.
type arguments []any

// add returns the placeholder for one more argument.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d", len(*a))
}

func labelTests(requirements labels.Requirements) ([]labelTest, error) {
	var tests []labelTest
	for _, requirement := range requirements {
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
func (sel Selection) query(kind string) (query string, args arguments, err error) {
	tests, err := labelTests(sel.Requirements)
	if err != nil {
		return "", nil, err
	}
	from := `clusters c`
	order := `c.name`
	where := []string{kind}
	// The index of one label's value is in the order of names, so with it a page reads only as many rows as it needs.
	leading := slices.IndexFunc(tests, labelTest.equality)
	for i, test := range tests {
		if i != leading {
			where = append(where, test.passed("c.name", &args))
			continue
		}
		from = `labels chosen CROSS JOIN clusters c`
		order = `chosen.cluster`
		where = append(where, test.match("chosen", "c.name", &args))
	}
	where = append(where, order+` > `+args.add(sel.After))
	query = fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %s`, rowColumns, from, strings.Join(where, " AND "), order, args.add(sel.Limit))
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
