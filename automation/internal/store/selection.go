package store

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// Selection chooses a page of records, in the order of their names.
type Selection struct {
	Orphaned bool
	// Labels must all match. Each is a key and a value.
	Labels [][2]string
	After  string
	Limit  int
}

// Clusters returns a page of records.
func (s *Store) Clusters(ctx context.Context, sel Selection) ([]*lifecycle.Cluster, error) {
	from, key, where, args := `clusters c`, `c.name`, ``, []any{sel.Orphaned, sel.After, sel.Limit}
	for i, label := range sel.Labels {
		match := fmt.Sprintf(`l%d.cluster = c.name AND l%[1]d.name = $%d AND l%[1]d.value = $%[3]d`, i, len(args)+1, len(args)+2)
		if args = append(args, label[0], label[1]); i == 0 {
			// The first label's index is in the order of names, so a page reads only as many rows as it needs.
			from, key, where = `labels l0 CROSS JOIN clusters c`, `l0.cluster`, ` AND `+match
		} else {
			where += fmt.Sprintf(` AND EXISTS (SELECT 1 FROM labels l%d WHERE %s)`, i, match)
		}
	}
	query := fmt.Sprintf(`SELECT doc FROM %s WHERE orphaned = $1 AND %s > $2 AND c.%s%s ORDER BY %[2]s LIMIT $3`, from, key, noPreview, where)
	return documents[*lifecycle.Cluster](ctx, s.reads, query, args...)
}
