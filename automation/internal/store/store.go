// Package store holds all of berth's SQL, for SQLite and PostgreSQL alike. A change to a cluster, its
// operations, their events and the job that will act on them commit together or not at all.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jonboulle/clockwork"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // The SQLite driver.
)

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
	if err := s.connect(location); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, location); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the database: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, location string) error {
	if err := s.migrateSchema(ctx, location); err != nil {
		return err
	}
	jobs, err := river.NewClient(s.driver, &river.Config{Logger: s.riverLog()})
	if err != nil {
		return fmt.Errorf("making the job queue's client: %w", err)
	}
	s.jobs = jobs
	return nil
}

func (s *Store) connect(location string) error {
	if s.postgres {
		return s.connectPostgres(location)
	}
	return s.connectSQLite(location)
}

func (s *Store) connectPostgres(location string) error {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		return errors.New("--database is not a PostgreSQL URL") // The parser's error could repeat a password.
	}
	// A server that freezes or is cut off within a transaction would otherwise hold its locks for ever.
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '10s'`)
		return err
	}))
	db.SetMaxOpenConns(16)
	s.writes = db
	s.reads = db
	s.driver = riverdatabasesql.New(db)
	return nil
}

func (s *Store) connectSQLite(path string) error {
	// A reply promises that the request survives a power cut, so every commit is synced. On macOS that takes fullfsync.
	dsn := url.URL{Scheme: "file", Path: path,
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)"}
	writes, err := sql.Open("sqlite", dsn.String()+"&_txlock=immediate")
	if err != nil {
		return fmt.Errorf("opening %s for writing: %w", path, err)
	}
	reads, err := sql.Open("sqlite", dsn.String()+"&_pragma=query_only(1)")
	if err != nil {
		return errors.Join(fmt.Errorf("opening %s for reading: %w", path, err), writes.Close())
	}
	writes.SetMaxOpenConns(1)
	reads.SetMaxOpenConns(8)
	s.writes = writes
	s.reads = reads
	s.driver = riversqlite.New(writes)
	return nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reads.Close(), s.writes.Close()) }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reads.PingContext(ctx) }

// Pin stores a setting unless it has a value already, and returns the value that it has.
func (s *Store) Pin(ctx context.Context, name, value string) (pinned string, err error) {
	err = s.writes.QueryRowContext(ctx,
		`INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value`, name, value).Scan(&pinned)
	if err != nil {
		return "", fmt.Errorf("pinning the setting %q: %w", name, err)
	}
	return pinned, nil
}
