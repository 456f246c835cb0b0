package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// Pulumi runs the plain CLI on a cluster's stack, with its current spec, pinned addresses, platform tags and
// acceptance. If the CLI fails, the error is an *exec.ExitError.
func (s *Service) Pulumi(ctx context.Context, i Invocation) (err error) {
	if i.Args, err = i.arguments(); err != nil {
		return err
	}
	if i.writes() && !i.Unsafe {
		return errors.New("this pulumi command may write, past berth's guards and its recovery; give --unsafe before the -- to do that")
	}
	if err := i.checkScope(); err != nil {
		return err
	}
	a := &attempt{Service: s, held: context.Background()}
	if a.cluster, err = s.record(ctx, i.Cluster); err != nil {
		return err
	}
	if a.session, err = s.engine.OpenAside(i.Cluster, s.moment().NewID(), bystander{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.session.Close()) }()
	if i.writes() {
		return a.bypass(ctx, i)
	}
	a.extend(time.Now().Add(cloudTimeout))
	return a.plain(ctx, i)
}

func (a *attempt) plain(ctx context.Context, i Invocation) error {
	state, err := a.session.Load()
	if err != nil {
		return err
	}
	if !state.Exists {
		return fmt.Errorf("%s has no stack yet; berth get %[1]s says why", i.Cluster)
	}
	if a.cluster.Foreign(state.Stamp()) && slices.Contains(runners, i.Command()) {
		return a.cluster.CheckStack(&lifecycle.Operation{}, state.Stamp())
	}
	input, err := json.Marshal(managedOf(a.cluster.Input(nil), state, a.keeper(a.cluster)))
	if err != nil {
		return err
	}
	cluster, err := json.Marshal(a.cluster.Cluster)
	if err != nil {
		return err
	}
	cmd, err := a.session.Plain(ctx, string(input), string(cluster), i.Args)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = i.Stdin, i.Stdout, i.Stderr
	// A terminal sends Ctrl-C to the CLI too, which decides what it means. The lease must outlast it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	return cmd.Run()
}

// bypass runs the CLI under the cluster's lease, and has the cluster read afresh afterwards.
func (a *attempt) bypass(ctx context.Context, i Invocation) (err error) {
	asked, err := a.awaitLease(ctx, i)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.lease.Release(a.held)) }()
	if a.cluster, err = a.lease.Update(ctx, func(_ *store.Tx, c *lifecycle.Cluster) error {
		if !c.Exists() {
			return noCluster(c.Name)
		}
		c.Run.Stamped = max(c.Run.Stamped, c.Generation)
		c.Run.NoteTags(c.Spec.Tags)
		c.Run.Bypasses++
		return nil
	}); err != nil {
		return err
	}
	leased, lose := context.WithCancel(ctx)
	defer lose()
	a.extend(asked)
	go a.keepLease(leased, asked, lose)

	ran := a.plain(leased, i)
	state, err := a.session.Load()
	if err == nil {
		_, err = a.lease.Update(a.held, func(_ *store.Tx, c *lifecycle.Cluster) error {
			c.Bypassed(a.moment(), by(ctx), state.Standing())
			return nil
		})
	}
	return errors.Join(ran, err)
}

func (a *attempt) awaitLease(ctx context.Context, i Invocation) (asked time.Time, err error) {
	for waited := false; ; waited = true {
		asked = time.Now()
		if a.lease, err = a.store.Acquire(a.held, i.Cluster, a.config.Lease); a.lease != nil || err != nil {
			return asked, err
		}
		if !waited {
			_, _ = fmt.Fprintf(i.Stderr, "waiting until berth is done with %s\n", i.Cluster)
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return asked, ctx.Err()
		}
	}
}

// bystander is the recorder of a session that only reads.
type bystander struct{}

func (bystander) Starting(lifecycle.Process) error { return nil }
func (bystander) Took(lifecycle.Process) bool      { return false }
func (bystander) Happened([]engine.Event)          {}
