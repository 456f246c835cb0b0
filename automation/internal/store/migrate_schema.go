package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrateSchema runs berth's migrations and River's under one lock, for servers that start together.
func (s *Store) migrateSchema(ctx context.Context, location string) error {
	unlock, err := s.lockSchema(ctx, location)
	if err != nil {
		return fmt.Errorf("locking the schema: %w", err)
	}
	defer unlock()
	if err := s.migrateOwnTables(ctx); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: s.riverLog()})
	if err != nil {
		return fmt.Errorf("loading the job queue's migrations: %w", err)
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating the job queue's tables: %w", err)
	}
	return nil
}

func (s *Store) migrateOwnTables(ctx context.Context) error {
	dialect := goose.DialectSQLite3
	if s.postgres {
		dialect = goose.DialectPostgres
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return fmt.Errorf("finding the migrations: %w", err)
	}
	provider, err := goose.NewProvider(dialect, s.writes, files, goose.WithGoMigrations(abridgeMessages()))
	if err != nil {
		return fmt.Errorf("loading the migrations: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the tables: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if current > known {
		return fmt.Errorf("the database has schema version %d, and this berth knows up to %d; run a newer berth", current, known)
	}
	return nil
}

func (s *Store) lockSchema(ctx context.Context, location string) (unlock func(), err error) {
	if !s.postgres {
		// SQLite's own locks are lost when any descriptor of its file is closed, so this is another file.
		file, err := os.OpenFile(location+"-lock", os.O_CREATE|os.O_RDWR, 0o600) //nolint:gosec // The operator named it.
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return func() { _ = file.Close() }, nil // Nothing was written to the file.
	}
	guard, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	t := &Tx{store: s, sql: guard}
	if err := errors.Join(t.exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`), t.lock(ctx, "migrations")); err != nil {
		rollback(guard)
		return nil, err
	}
	return func() { rollback(guard) }, nil
}
