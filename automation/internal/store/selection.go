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
	Orphaned bool
	// Labels must all match. Each is a key and a value.
	Labels [][2]string
	// Requirements must all match too. Those that compare numbers are not supported.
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
	for _, label := range sel.Labels {
		tests = append(tests, labelTest{key: label[0], values: []string{label[1]}})
	}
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

// query returns the SQL for a selection, and its arguments.
func (sel Selection) query() (query string, args []any, err error) {
	tests, err := sel.tests()
	if err != nil {
		return "", nil, err
	}
	placeholder := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	from, order := `clusters c`, `c.name`
	where := []string{`c.orphaned = ` + placeholder(sel.Orphaned), `c.` + noPreview}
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
	query = fmt.Sprintf(`SELECT doc FROM %s WHERE %s ORDER BY %s LIMIT %s`, from, strings.Join(where, " AND "), order, placeholder(sel.Limit))
	return query, args, nil
}

// Clusters returns a page of records.
func (s *Store) Clusters(ctx context.Context, sel Selection) ([]*lifecycle.Cluster, error) {
	query, args, err := sel.query()
	if err != nil {
		return nil, err
	}
	return documents[*lifecycle.Cluster](ctx, s.reads, query, args...)
}
