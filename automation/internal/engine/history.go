package engine

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// keptHistory is how many updates of a stack stay in its history. Each is a full copy of the state.
const keptHistory = 10

// Prune bounds the stack's history, where the backend is a directory or PostgreSQL.
func (s *Session) Prune() error {
	if dir, ok := s.engine.local(); ok {
		return dir.prune(s.stack)
	}
	location, err := url.Parse(s.engine.StateURL)
	if err != nil || location.Scheme != "postgres" {
		return nil //nolint:nilerr // The CLI reports a URL that it cannot use.
	}
	return prunePostgres(*location, s.stack)
}

// prunePostgres works on the table in which Pulumi keeps its files. An update has two there, named by its time.
func prunePostgres(location url.URL, stack string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	query := location.Query()
	table := cmp.Or(query.Get("table"), "pulumi_state")
	query.Del("table")
	location.RawQuery = query.Encode()
	conn, err := pgx.Connect(ctx, location.String())
	if err != nil {
		return err
	}
	// The name is the operator's own, and goes in as Pulumi puts it in. It files everything under the database's name.
	history := path.Join(strings.TrimLeft(location.Path, "/"), ".pulumi", "history", Project, stack) + "/"
	_, err = conn.Exec(ctx, `DELETE FROM `+table+` WHERE key IN (SELECT key FROM `+table+` WHERE starts_with(key, $1) ORDER BY key DESC OFFSET $2)`,
		history, 2*keptHistory)
	return errors.Join(err, conn.Close(ctx))
}
