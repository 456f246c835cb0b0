// Package automation accepts what users ask for, and carries it out on workers. A method that takes a
// request returns only once that is committed; reads come from the database and start no process.
package automation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/semaphore"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// SupervisorCommand is the first argument with which a Service runs Config.Executable, whose main
// function must then call Supervise.
const SupervisorCommand = engine.SupervisorCommand

// Programs make the Pulumi programs of a cluster's two stacks.
type Programs = engine.Programs

// Supervise is the main function of the child process that runs Pulumi for one operation.
func Supervise(programs Programs, orders io.Reader, reports io.Writer) error {
	return engine.Supervise(programs, orders, reports)
}

// CLIVersion is the oldest Pulumi CLI that berth uses.
func CLIVersion() string { return engine.Version.String() }

// Service is berth without its HTTP.
type Service struct {
	config   Config
	policy   lifecycle.Policy
	store    *store.Store
	engine   *engine.Engine
	metrics  *metrics
	replicas *replicas
	log      *slog.Logger
	// memory has budget MiB for runs.
	memory     *semaphore.Weighted
	budget     int64
	working    atomic.Bool
	redactor   *strings.Replacer
	sessionKey [sha256.Size]byte
	// ledgerRead is true once the database has been compared with the decisions in the state backend.
	ledgerRead atomic.Bool
	// ledgerMu lets one goroutine at a time make that comparison.
	ledgerMu sync.Mutex
}

// Open prepares the data directory and the database. Requests are accepted from then on, and carried out during Run.
func Open(ctx context.Context, config Config) (*Service, error) {
	policy, err := config.policy()
	if err != nil {
		return nil, err
	}
	config.Clock = config.clock()
	s := &Service{config: config, policy: policy, log: cmp.Or(config.Log, slog.Default()), metrics: newMetrics(), redactor: config.redactor()}
	if s.engine, err = config.prepare(); err != nil {
		return nil, err
	}
	database, err := config.databaseLocation()
	if err != nil {
		return nil, err
	}
	if s.store, err = store.Open(ctx, database, config.Clock, s.log); err != nil {
		return nil, err
	}
	if err := s.checkSetup(ctx, store.IsPostgres(database)); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	if err := s.store.IndexClaims(ctx); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.replicas, err = openReplicas(ctx, config, s.store, s.log)
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.store.AccountLimit, s.budget = config.AccountWorkers, config.budget()
	s.memory = semaphore.NewWeighted(s.budget)
	s.metrics.registry.MustRegister(fleet{s.store})
	return s, nil
}

// Close releases the database. Run must have returned.
func (s *Service) Close() error { return s.store.Close() }

// Sandbox reports whether the cloud is the sandbox.
func (s *Service) Sandbox() bool { return s.config.Sandbox }

// Ready returns an error unless work can run.
func (s *Service) Ready(ctx context.Context) error {
	if !s.working.Load() {
		return errors.New("the workers are not running")
	}
	return s.store.Ping(ctx)
}

// Run works until ctx ends. It then lets the steps in flight finish, and returns once they have.
func (s *Service) Run(ctx context.Context) error {
	s.review(ctx)
	workers, err := s.store.Work(ctx, s.config.Workers, func(_ context.Context, cluster string) { s.runOnce(ctx, cluster) })
	if err != nil {
		return fmt.Errorf("starting the workers: %w", err)
	}
	s.working.Store(true)
	var background sync.WaitGroup
	background.Go(func() { s.sweep(ctx) })
	background.Go(func() { s.prune(ctx) })
	background.Go(func() { s.keepLedger(ctx) })
	background.Go(func() { s.replicas.announce(ctx) })
	if s.config.InfrastructureContext != "" {
		background.Go(func() { s.followInfrastructure(ctx) })
	}
	<-ctx.Done()
	s.working.Store(false)
	background.Wait()
	return workers.Stop(context.WithoutCancel(ctx))
}

// sweep finds the work that no job announces: a rollout's next wave, retries that have come due,
// and clusters whose worker died.
func (s *Service) sweep(ctx context.Context) {
	ticker := time.NewTicker(max(min(s.config.Lease/4, s.config.RetryBase/2, time.Second), 50*time.Millisecond))
	defer ticker.Stop()
	for first := true; ; first = false {
		if err := errors.Join(s.driveRollouts(ctx), s.store.Sweep(ctx, first)); err != nil && ctx.Err() == nil {
			s.log.Error("could not look for due work", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) prune(ctx context.Context) {
	ticker := time.NewTicker(min(max(s.config.Retention/2, time.Second), 10*time.Minute))
	defer ticker.Stop()
	for {
		if err := s.store.Prune(ctx, s.now().Add(-s.replicas.retention())); err != nil && ctx.Err() == nil {
			s.log.Error("could not prune old operations", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) now() time.Time { return s.config.Clock.Now().UTC() }

func (s *Service) moment() lifecycle.Moment {
	// Version 7 IDs sort by time, which is how operations are listed.
	return lifecycle.Moment{Now: s.now(), NewID: func() string { return uuid.Must(uuid.NewV7()).String() }, Chance: rand.Float64}
}

func (c Config) clock() clockwork.Clock {
	if c.Clock == nil {
		return clockwork.NewRealClock()
	}
	return c.Clock
}

func (c Config) path(name string) string { return filepath.Join(c.DataDir, name) }
