package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth-infra/berth/stacks/spec/access"
)

type auditKey struct{}

// Audited has the transaction that is made under the context write a record of the request, so that the
// two commit together.
func Audited(ctx context.Context, record access.Record) context.Context {
	return context.WithValue(ctx, auditKey{}, record)
}

// Unaudited undoes Audited, for the further transactions of a request whose first has written its record.
func Unaudited(ctx context.Context) context.Context { return context.WithValue(ctx, auditKey{}, nil) }

func auditOf(ctx context.Context) *access.Record {
	if record, ok := ctx.Value(auditKey{}).(access.Record); ok {
		return &record
	}
	return nil
}

func (t *Tx) saveAudit(ctx context.Context) error {
	if t.audit == nil {
		return nil
	}
	return t.AddAudit(ctx, *t.audit)
}

// AddAudit writes a record beside the transaction's own.
func (t *Tx) AddAudit(ctx context.Context, record access.Record) error {
	record.Time = t.store.clock.Now().UTC()
	return t.exec(ctx, `INSERT INTO audit VALUES ($1, $2, $3)`, record.ID, record.Cluster, encode(record))
}

// AddAudit writes the record of a request that has no transaction.
func (s *Store) AddAudit(ctx context.Context, record access.Record) error {
	return s.transact(Audited(ctx, record), func(*Tx) error { return nil })
}

// Audit returns a page of records, newest first. cluster and by narrow it unless they are empty.
func (s *Store) Audit(ctx context.Context, cluster, by, before string, limit int) ([]access.Record, error) {
	where := `id < $1`
	args := []any{cmp.Or(before, afterEveryID), limit}
	if cluster != "" {
		args = append(args, cluster)
		where += ` AND cluster = $3`
	}
	if by != "" {
		// The field is found as text, since PostgreSQL refuses to parse JSON that has a NUL anywhere. A value cannot pass
		// for the field, because its quotes are escaped.
		args = append(args, `"by":`+encode(by))
		where += fmt.Sprintf(` AND replace(doc, $%d, '') <> doc`, len(args))
	}
	return documents[access.Record](ctx, s.reads, `SELECT doc FROM audit WHERE `+where+` ORDER BY id DESC LIMIT $2`, args...)
}
