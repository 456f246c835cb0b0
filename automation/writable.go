package automation

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/store"
)

const (
	// probeBytes is the room that a directory must have. It is about the size of a large stack's state.
	probeBytes = 1 << 20
	// probePatience is within the second that Kubernetes gives a probe by default.
	probePatience = 500 * time.Millisecond
)

// Writable returns an error unless the database and the server's directories take writes. It writes to each, since
// free blocks do not tell of quotas, of a file system that has turned read-only, or of the database server's disk.
func (s *Service) Writable(ctx context.Context) error {
	for _, dir := range s.directories() {
		if err := probeDirectory(dir); err != nil {
			return fmt.Errorf("writing to %s: %w", dir, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	// A write that is still waiting for its turn says that the database is busy, not that it is full.
	if err := s.store.ProbeWrite(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("writing to the database: %w", err)
	}
	return nil
}

// directories are those that the server writes to. Each may be on a disk of its own.
func (s *Service) directories() []string {
	dirs := []string{s.config.DataDir}
	if database, err := s.config.databaseLocation(); err == nil && !store.IsPostgres(database) {
		dirs = append(dirs, filepath.Dir(database))
	}
	if state, err := url.Parse(s.engine.StateURL); err == nil && state.Scheme == "file" {
		dirs = append(dirs, state.Path)
	}
	return slices.Compact(dirs)
}

func probeDirectory(dir string) error {
	file, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return err
	}
	// The name goes first, so that a crash leaves nothing behind.
	removeErr := os.Remove(file.Name())
	_, writeErr := file.Write(make([]byte, probeBytes))
	return errors.Join(removeErr, writeErr, file.Close())
}
