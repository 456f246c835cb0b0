package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/riverqueue/river"
)

// requeueAfter is how long a job may wait before the sweep assumes that it was lost.
const requeueAfter = time.Minute

// reconcileJob is the only kind of job. It holds a record's name and nothing more: the record says what to do and
// the lease who does it, so a job that is lost or needless does no harm.
type reconcileJob struct {
	Cluster string `json:"cluster"`
}

// Kind is stored with each job, and shared with the replicas of other releases.
func (reconcileJob) Kind() string { return "look" }

// unclaimed selects the clusters that are due at $1, have no live lease, and are not too new for this server.
func (s *Store) unclaimed() string {
	return `due_at <= $1 AND version <= ` + strconv.Itoa(recordVersion) + ` AND ` + s.unleased()
}

// unleased selects the clusters that have no live lease.
func (s *Store) unleased() string {
	return `NOT EXISTS (SELECT 1 FROM leases WHERE cluster = clusters.name AND expires_at >= ` + s.databaseNow() + `)`
}

// enqueueDue adds a job if the cluster has work due and no worker. Users' requests go ahead of berth's own work.
func (t *Tx) enqueueDue(ctx context.Context, cluster string) error {
	s := t.store
	priorities, err := documents[int](ctx, t.sql, `UPDATE clusters SET enqueued_at = `+s.databaseNow()+` WHERE name = $2 AND `+s.unclaimed()+`
		RETURNING CASE WHEN background THEN '3' ELSE '1' END`, s.clock.Now().UnixMilli(), cluster)
	if err != nil || len(priorities) == 0 {
		return err
	}
	_, err = s.jobs.InsertTx(ctx, t.sql, reconcileJob{Cluster: cluster}, &river.InsertOpts{Priority: priorities[0], MaxAttempts: 1})
	if err != nil {
		return fmt.Errorf("inserting a job for %s: %w", cluster, err)
	}
	return nil
}

// Sweep enqueues every cluster that has work due, no worker and no recent job.
func (s *Store) Sweep(ctx context.Context) error { return s.sweep(ctx, requeueAfter) }

// SweepAll is a Sweep that takes no earlier job on trust, as is right when a server starts.
func (s *Store) SweepAll(ctx context.Context) error { return s.sweep(ctx, 0) }

// sweep passes over the clusters whose last job is younger than patience.
func (s *Store) sweep(ctx context.Context, patience time.Duration) error {
	newer, err := s.newerClusters(ctx)
	if err != nil {
		return err
	}
	s.warnOfNewer(newer...)
	names, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE `+s.unclaimed()+` AND enqueued_at + $2 <= `+s.databaseNow()+` ORDER BY due_at`,
		s.clock.Now().UnixMilli(), patience.Milliseconds())
	if err != nil {
		return fmt.Errorf("finding the clusters that are due: %w", err)
	}
	for _, name := range names {
		if err := s.transact(ctx, func(t *Tx) error { return t.enqueueDue(ctx, name) }); err != nil {
			return err
		}
	}
	return nil
}

// Workers is a running pool.
type Workers struct {
	client *river.Client[*sql.Tx]
}

// Work calls work for each job, on up to count at once, until Stop.
func (s *Store) Work(ctx context.Context, count int, work func(ctx context.Context, cluster string)) (*Workers, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[reconcileJob]) error {
		work(ctx, job.Args.Cluster)
		return nil
	}))
	client, err := river.NewClient(s.driver, &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: count}},
		JobTimeout: -1, FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute, Logger: s.riverLog(),
	})
	if err != nil {
		return nil, fmt.Errorf("making the job queue's client: %w", err)
	}
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, fmt.Errorf("starting the workers: %w", err)
	}
	return &Workers{client: client}, nil
}

// Stop takes no more jobs, and waits for those in hand.
func (w *Workers) Stop(ctx context.Context) error { return w.client.Stop(ctx) }

// riverLog passes on River's warnings and errors, and not its commentary.
func (s *Store) riverLog() *slog.Logger { return slog.New(warningsOnly{s.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
