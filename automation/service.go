// Package automation accepts what users ask for, and carries it out on workers. A method that takes a
// request returns only once that is committed; reads come from the database and start no process.
//
// The package holds the use cases, each of which takes its Caller. The work is done by the packages beneath it.
package automation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/plans"
	"github.com/berth-infra/berth/automation/internal/rollout"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/automation/internal/telemetry"
	"github.com/berth-infra/berth/automation/internal/webhook"
	"github.com/berth-infra/berth/automation/internal/worker"
	_ "github.com/berth-infra/berth/stacks/clouds" // The use cases need every cloud.
)

// Service is berth without its HTTP.
type Service struct {
	config     Config
	policy     lifecycle.Policy
	store      *store.Store
	engine     *engine.Engine
	intake     intake.Intake
	ledger     *authz.Ledger
	tokens     authz.Tokens
	rollouts   rollout.Driver
	plans      plans.Driver
	webhooks   webhook.Deliverer
	refusals   recentRefusals
	workers    *worker.Pool
	telemetry  *telemetry.Telemetry
	sessionKey [sha256.Size]byte
}

// Open prepares the data directory and the database. Requests are accepted from then on, and carried out during Run.
func Open(ctx context.Context, config Config) (*Service, error) {
	policy, err := config.policy()
	if err != nil {
		return nil, err
	}
	hooks, err := config.hooks()
	if err != nil {
		return nil, err
	}
	config.Clock = config.clock()
	config.Log = config.logger()
	s := &Service{config: config, policy: policy}
	s.engine, err = config.prepare()
	if err != nil {
		return nil, err
	}
	database, err := config.databaseLocation()
	if err != nil {
		return nil, err
	}
	s.store, err = store.Open(ctx, database, config.Clock, config.Log)
	if err != nil {
		return nil, err
	}
	s.store.AccountLimit = config.AccountWorkers
	replicas, err := s.join(ctx)
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.assemble(replicas, hooks)
	if err := s.webhooks.Register(ctx); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	return s, nil
}

// join checks that this server agrees with the database's other servers, and reads what they share.
func (s *Service) join(ctx context.Context) (_ *worker.Replicas, err error) {
	s.sessionKey, err = loadSessionKey(ctx, s.store)
	if err != nil {
		return nil, err
	}
	if err := s.config.dir().CheckMode(ctx, s.store); err != nil {
		return nil, err
	}
	settings := s.config.replicaSettings()
	if settings.Shared {
		if err := datadir.CheckShared(ctx, s.store, s.engine); err != nil {
			return nil, err
		}
	}
	if err := s.store.IndexClaims(ctx); err != nil {
		return nil, fmt.Errorf("indexing the clusters' claims: %w", err)
	}
	if err := s.store.IndexRanges(ctx); err != nil {
		return nil, fmt.Errorf("indexing the clusters' address ranges: %w", err)
	}
	return worker.OpenReplicas(ctx, settings, s.store, s.config.Log)
}

// assemble wires the packages beneath the service to the store, the engine and each other.
func (s *Service) assemble(replicas *worker.Replicas, hooks []webhook.Hook) {
	c := s.config
	s.telemetry = telemetry.New(s.store, c.Log)
	s.intake = intake.Intake{HubDrivers: c.HubDrivers, Sandbox: c.Sandbox, Moment: s.moment}
	s.ledger = &authz.Ledger{Store: s.store, Backend: s.engine, Policy: s.policy, Moment: s.moment, Log: c.Log}
	s.tokens = authz.Tokens{Store: s.store, Ledger: s.ledger, Clock: c.Clock}
	s.rollouts = rollout.Driver{Store: s.store, Intake: s.intake}
	s.plans = plans.Driver{Store: s.store, Intake: s.intake}
	s.webhooks = webhook.Deliverer{Store: s.store, Hooks: hooks, Lease: c.Lease, Policy: s.policy, Count: s.telemetry.CountDelivery, Log: c.Log}
	s.workers = &worker.Pool{
		Store:      s.store,
		Engine:     s.engine,
		Cloud:      c.Cloud,
		Ledger:     s.ledger,
		Intake:     s.intake,
		Replicas:   replicas,
		Admission:  worker.NewAdmission(worker.MemoryLimits{TotalMiB: c.MemoryMiB, Sandbox: c.Sandbox}),
		Telemetry:  s.telemetry,
		Workers:    c.Workers,
		Lease:      c.Lease,
		RunTimeout: c.RunTimeout,
		Kubeconfig: c.Kubeconfig,
		Policy:     s.policy,
		Clock:      c.Clock,
		Moment:     s.moment,
		Redactor:   c.redactor(),
		Log:        c.Log,
	}
}

// Close releases the database. Run must have returned.
func (s *Service) Close() error { return s.store.Close() }

// Sandbox reports whether the cloud is the sandbox.
func (s *Service) Sandbox() bool { return s.config.Sandbox }

// Run works until ctx ends. It then lets the steps in flight finish, and returns once they have.
func (s *Service) Run(ctx context.Context) error {
	c := s.config
	loops := []func(context.Context){
		func(ctx context.Context) {
			s.workers.Repeat(ctx, "could not move the rollouts on", s.rollouts.AdvanceAll)
		},
		func(ctx context.Context) { s.workers.Repeat(ctx, "could not move the plans on", s.plans.AdvanceAll) },
		s.webhooks.Run,
	}
	if c.InfrastructureContext != "" {
		source := rollout.Infrastructure{Driver: s.rollouts, Kubeconfig: c.Kubeconfig, Context: c.InfrastructureContext, Policy: s.policy, Log: c.Log}
		loops = append(loops, source.Follow)
	}
	return s.workers.Run(ctx, loops...)
}

func (s *Service) moment() lifecycle.Moment {
	return lifecycle.Moment{
		Now: s.config.Clock.Now().UTC(),
		// Version 7 IDs sort by time, which is how operations are listed.
		NewID:  func() string { return uuid.Must(uuid.NewV7()).String() },
		Chance: rand.Float64,
	}
}
