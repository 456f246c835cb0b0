package automation

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/automation/internal/store"
)

// Ready returns an error unless work can run.
func (s *Service) Ready(ctx context.Context) error {
	if !s.workers.Running() {
		return errors.New("the workers are not running")
	}
	if err := s.store.Ping(ctx); err != nil {
		return fmt.Errorf("asking the database: %w", err)
	}
	return nil
}

// Writable returns an error unless the database and the server's directories take writes.
func (s *Service) Writable(ctx context.Context) error {
	return datadir.CheckWritable(ctx, s.directories(), s.store.ProbeWrite)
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

// Metrics are the service's own.
func (s *Service) Metrics() prometheus.Gatherer { return s.telemetry.Metrics() }
