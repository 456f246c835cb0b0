// Package plaincli lets a person use the plain pulumi CLI. A Passthrough runs the CLI on a stack that berth's server
// manages, and StackProgram is the program that the CLI then runs, also for a stack that has no server.
package plaincli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/automation/internal/worker"
)

// Passthrough runs the plain CLI on the stacks of one server.
type Passthrough struct {
	Store  *store.Store
	Engine *engine.Engine
	// Lease is the duration of the cluster's lease, which a command that writes holds.
	Lease           time.Duration
	KeepTagPrefixes func() []string
	Moment          func() lifecycle.Moment
	Log             *slog.Logger
}

// Run runs the CLI on a cluster's stack, with its current spec, pinned addresses, fleet tags and acceptance.
// The invocation must have been through Checked. If the CLI fails, the error is an *exec.ExitError.
func (p Passthrough) Run(ctx context.Context, by string, c *lifecycle.Cluster, i Invocation) (err error) {
	session, err := p.Engine.OpenAside(i.Cluster, p.Moment().NewID(), run.Bystander{})
	if err != nil {
		return fmt.Errorf("opening the stack: %w", err)
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if i.writes() {
		return p.runLeased(ctx, session, by, i)
	}
	session.Extend(time.Now().Add(run.CloudTimeout))
	return p.runCLI(ctx, session, c, i)
}

// Checked returns the invocation with absolute paths. It refuses arguments that could leave the cluster's stack,
// and a command that may write unless Unsafe is set.
func (i Invocation) Checked() (Invocation, error) {
	args, err := i.arguments()
	if err != nil {
		return i, err
	}
	i.Args = args
	if i.writes() && !i.Unsafe {
		return i, errors.New("this pulumi command may write, past berth's guards and its recovery; give --unsafe before the -- to do that")
	}
	return i, i.checkScope()
}

func (p Passthrough) runCLI(ctx context.Context, session *engine.Session, c *lifecycle.Cluster, i Invocation) error {
	state, err := session.Load()
	if err != nil {
		return err
	}
	if !state.Exists {
		return fmt.Errorf("%s has no stack yet; berth get %[1]s says why", i.Cluster)
	}
	if c.Foreign(state.Stamp()) && slices.Contains(runners, i.Command()) {
		return c.Mismatch(state.Stamp())
	}
	input, err := json.Marshal(managedOf(c.Input(nil), state, run.NewKeeper(c.Owned(), p.KeepTagPrefixes())))
	if err != nil {
		return fmt.Errorf("encoding the program's input: %w", err)
	}
	cluster, err := json.Marshal(c.Cluster)
	if err != nil {
		return fmt.Errorf("encoding the cluster: %w", err)
	}
	cmd, err := session.Plain(ctx, string(input), string(cluster), i.Args)
	if err != nil {
		return fmt.Errorf("preparing the project: %w", err)
	}
	cmd.Stdin = i.Stdin
	cmd.Stdout = i.Stdout
	cmd.Stderr = i.Stderr
	// A terminal sends Ctrl-C to the CLI too, which decides what it means. The lease must outlast the CLI.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	return cmd.Run()
}

// runLeased runs the CLI under the cluster's lease, and has the cluster refreshed afterwards.
func (p Passthrough) runLeased(ctx context.Context, session *engine.Session, by string, i Invocation) (err error) {
	// Bookkeeping must outlast ctx, and must not write the request's audit record a second time.
	bookkeeping := context.Background()
	lease, requested, err := p.awaitLease(ctx, i)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Release(bookkeeping)) }()
	c, err := lease.Update(ctx, func(_ *store.Tx, c *lifecycle.Cluster) error {
		if !c.Exists() {
			return lifecycle.NoCluster(c.Name)
		}
		c.Run.Stamped = max(c.Run.Stamped, c.Generation)
		c.Run.NoteTags(c.Spec.Tags)
		c.Run.Bypasses++
		return nil
	})
	if err != nil {
		return err
	}
	leased, lose := context.WithCancel(ctx)
	defer lose()
	heartbeat := worker.Heartbeat{Lease: lease, Duration: p.Lease, Requested: requested, Sessions: []*engine.Session{session}, OnLost: lose, Log: p.Log}
	heartbeat.Start()
	go heartbeat.Run(leased)

	runErr := p.runCLI(leased, session, c, i)
	state, err := session.Load()
	if err == nil {
		_, err = lease.Update(bookkeeping, func(_ *store.Tx, c *lifecycle.Cluster) error {
			c.Bypassed(p.Moment(), by, state.Resources())
			return nil
		})
	}
	return errors.Join(runErr, err)
}

// awaitLease returns the cluster's lease once it is free, with the time at which it was requested.
func (p Passthrough) awaitLease(ctx context.Context, i Invocation) (*store.Lease, time.Time, error) {
	for waited := false; ; waited = true {
		requested := time.Now()
		lease, err := p.Store.Acquire(context.Background(), i.Cluster, p.Lease)
		if err != nil {
			return nil, requested, fmt.Errorf("taking the cluster's lease: %w", err)
		}
		if lease != nil {
			return lease, requested, nil
		}
		if !waited {
			_, _ = fmt.Fprintf(i.Stderr, "waiting until berth is done with %s\n", i.Cluster)
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return nil, requested, ctx.Err()
		}
	}
}
