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
func (s *Session) Prune() error { return s.prune(keptHistory) }

// Redact strikes secrets out of the providers' errors that the engine has stored with failed resources. If it
// finds one, it also drops the copies of the state that hold it.
func (s *Session) Redact(state *State, redactor *strings.Replacer) error {
	var found bool
	for _, r := range state.deployment.Resources {
		for i, text := range r.InitErrors {
			r.InitErrors[i] = redactor.Replace(text)
			found = found || r.InitErrors[i] != text
		}
	}
	if !found {
		return nil
	}
	// The backend keeps the state that a save replaces as its backup, which the caller's save then replaces too.
	state.Edited = true
	return errors.Join(s.prune(0), s.Save(state))
}

func (s *Session) prune(kept int) error {
	if dir, ok := s.engine.local(); ok {
		return dir.prune(s.stack, kept)
	}
	location, err := url.Parse(s.engine.StateURL)
	if err != nil || location.Scheme != "postgres" {
		return nil //nolint:nilerr // The CLI reports a URL that it cannot use.
	}
	return prunePostgres(*location, s.stack, kept)
}

// prunePostgres works on the table in which Pulumi keeps its files. An update has two there, named by its time.
func prunePostgres(location url.URL, stack string, kept int) error {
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
		history, 2*kept)
	return errors.Join(err, conn.Close(ctx))
}
