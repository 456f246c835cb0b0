// Package store holds all of berth's SQL, for SQLite and PostgreSQL alike. A change to a cluster, its
// operations, their events and the job that will act on them commit together or not at all.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jonboulle/clockwork"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // The SQLite driver.

	"github.com/berth-infra/berth/stacks/spec/access"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound is returned for a row that does not exist.
var ErrNotFound = errors.New("not found")

// Store is an open database.
type Store struct {
	// AccountLimit is how many clusters of one account may be leased at once. Zero is any number.
	AccountLimit int

	// SQLite takes one writer at a time, so writes queue for one connection and reads have their own.
	writes, reads *sql.DB
	postgres      bool
	driver        riverdriver.Driver[*sql.Tx]
	jobs          *river.Client[*sql.Tx]
	clock         clockwork.Clock
	log           *slog.Logger
	watchers      watchers
	// nextNewerWarning is in Unix milliseconds.
	nextNewerWarning atomic.Int64
}

// IsPostgres reports whether a database's location is a PostgreSQL URL. Anything else is a SQLite file.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens a database and brings its schema up to date.
func Open(ctx context.Context, location string, clock clockwork.Clock, log *slog.Logger) (*Store, error) {
	s := &Store{postgres: IsPostgres(location), clock: clock, log: log}
	err := s.connect(location)
	if err != nil {
		return nil, err
	}
	if err = s.migrate(ctx, location); err == nil {
		s.jobs, err = river.NewClient(s.driver, &river.Config{Logger: s.riverLog()})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the database: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) connect(location string) (err error) {
	if s.postgres {
		config, err := pgx.ParseConfig(location)
		if err != nil {
			return errors.New("--database is not a PostgreSQL URL") // The parser's error could repeat a password.
		}
		// A server that freezes or is cut off within a transaction would otherwise hold its locks for ever.
		s.writes = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '10s'`)
			return err
		}))
		s.writes.SetMaxOpenConns(16)
		s.reads, s.driver = s.writes, riverdatabasesql.New(s.writes)
		return nil
	}
	// A reply promises that the request survives a power cut, so every commit is synced. On macOS that takes fullfsync.
	dsn := url.URL{Scheme: "file", Path: location,
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)"}
	if s.writes, err = sql.Open("sqlite", dsn.String()+"&_txlock=immediate"); err != nil {
		return err
	}
	s.writes.SetMaxOpenConns(1)
	if s.reads, err = sql.Open("sqlite", dsn.String()+"&_pragma=query_only(1)"); err != nil {
		return errors.Join(err, s.writes.Close())
	}
	s.reads.SetMaxOpenConns(8)
	s.driver = riversqlite.New(s.writes)
	return nil
}

// lockMigrations takes one lock for both sets of migrations, for servers that start together.
func (s *Store) lockMigrations(ctx context.Context, location string) (unlock func(), err error) {
	if !s.postgres {
		// SQLite's own locks are lost when any descriptor of its file is closed, so this is another file.
		file, err := os.OpenFile(location+"-lock", os.O_CREATE|os.O_RDWR, 0o600) //nolint:gosec // The operator named it.
		if err != nil {
			return nil, err
		}
		return func() { _ = file.Close() }, syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	guard, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	t := &Tx{store: s, sql: guard}
	return func() { rollback(guard) }, errors.Join(t.exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`), t.lock(ctx, "migrations"))
}

func (s *Store) migrate(ctx context.Context, location string) error {
	unlock, err := s.lockMigrations(ctx, location)
	if unlock != nil {
		defer unlock()
	}
	if err != nil {
		return err
	}
	dialect := goose.DialectSQLite3
	if s.postgres {
		dialect = goose.DialectPostgres
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, s.writes, files, goose.WithGoMigrations(abridgeMessages()))
	if err != nil {
		return err
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	if current, known, err := ours.GetVersions(ctx); err != nil || current > known {
		return errors.Join(err, fmt.Errorf("the database has schema version %d, and this berth knows up to %d; run a newer berth", current, known))
	}
	rivers, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: s.riverLog()})
	if err != nil {
		return err
	}
	_, err = rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reads.Close(), s.writes.Close()) }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reads.PingContext(ctx) }

// Pin stores a setting unless it has a value already, and returns the value that it has.
func (s *Store) Pin(ctx context.Context, name, value string) (pinned string, err error) {
	err = s.writes.QueryRowContext(ctx,
		`INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value`, name, value).Scan(&pinned)
	return pinned, err
}

// Tx is a transaction in progress.
type Tx struct {
	store *Store
	sql   *sql.Tx
	// afterSave are the writes that refer to rows which the cluster's own save makes.
	afterSave []func() error
	// record is nil unless a request is to be recorded with the transaction.
	record *access.Record
}

func (s *Store) transact(ctx context.Context, change func(*Tx) error) error {
	begun, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(begun)
	t := &Tx{store: s, sql: begun, record: recordOf(ctx)}
	if err := change(t); err != nil {
		return err
	}
	if err := t.saveRecord(ctx); err != nil {
		return err
	}
	return begun.Commit()
}

func rollback(tx *sql.Tx) {
	_ = tx.Rollback() // It fails after a commit, and otherwise only beside an error that says more.
}

// lock serialises the transactions that take the same name. SQLite serialises them all anyway.
func (t *Tx) lock(ctx context.Context, name string) error {
	if !t.store.postgres {
		return nil
	}
	return t.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "berth "+name)
}

func (t *Tx) exec(ctx context.Context, query string, args ...any) error {
	_, err := t.sql.ExecContext(ctx, query, args...)
	return err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// column returns the one text column of a query.
func column(ctx context.Context, q querier, query string, args ...any) (list []string, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}

// documents decodes the one JSON column of a query.
func documents[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	docs, err := column(ctx, q, query, args...)
	list := make([]T, len(docs))
	for i, doc := range docs {
		if err := json.Unmarshal([]byte(doc), &list[i]); err != nil {
			return nil, err
		}
	}
	return list, err
}

func document[T any](ctx context.Context, q querier, query string, args ...any) (doc T, err error) {
	list, err := documents[T](ctx, q, query, args...)
	if err != nil {
		return doc, err
	}
	if len(list) == 0 {
		return doc, ErrNotFound
	}
	return list[0], nil
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Records hold only plain data.
	}
	return string(data)
}
