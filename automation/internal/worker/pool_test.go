package worker_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// gate holds each attempt at its first call to the cloud, and denies the call once it opens. No attempt therefore
// gets as far as the engine, while the leases, the heartbeats, the jobs and the store are the real ones.
type gate struct {
	open chan struct{}

	mu sync.Mutex
	// holders names, by account, the server whose attempt is waiting.
	holders map[string]string
	// overlaps lists the accounts that had two attempts at once.
	overlaps []string
}

func (g *gate) holder(account string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.holders[account]
}

func (g *gate) enter(account, server string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders[account] != "" {
		g.overlaps = append(g.overlaps, account)
	}
	g.holders[account] = server
}

func (g *gate) leave(account string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.holders, account)
}

// gatedCloud is one server's cloud.
type gatedCloud struct {
	gate   *gate
	server string
}

func (gatedCloud) ConsistencyDelay() time.Duration { return 0 }

func (c gatedCloud) Open(ctx context.Context, credentials spec.Access) (inspect.Account, error) {
	c.gate.enter(credentials.Account, c.server)
	defer c.gate.leave(credentials.Account)
	select {
	case <-c.gate.open:
		return nil, &inspect.Error{Code: "AccessDenied", Err: errors.New("denied by the test")}
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// replica is a service whose workers run until stop is called or the test ends.
type replica struct {
	*automation.Service
	stop func() error
}

func startReplica(t *testing.T, database string, cloud gatedCloud, workers int) replica {
	config := automation.DefaultConfig()
	config.DataDir = filepath.Dir(database)
	config.Database = database
	config.Cloud = cloud
	config.Workers = workers
	config.MemoryMiB = 1 << 20
	config.RetryBase = time.Hour
	config.RetryMax = time.Hour
	config.Log = slog.New(slog.NewTextHandler(t.Output(), nil)).With("server", cloud.server)
	service := h.Must(automation.Open(t.Context(), config))(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- service.Run(ctx) }()
	stop := sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { h.OK(t, errors.Join(stop(), service.Close())) })
	return replica{Service: service, stop: stop}
}

func admin(requestID string) automation.Caller {
	return automation.Caller{Caller: access.Caller{Name: "admin", Grant: access.Grant{Role: access.Admin}}, RequestID: requestID}
}

// job is the up of a cluster that has an account to itself, by which the gate knows it.
type job struct{ account, operation string }

// submit creates some clusters at once, numbered from first.
func (r replica) submit(t *testing.T, first, count int) []job {
	jobs := make([]job, count)
	errs := make([]error, count)
	var requests sync.WaitGroup
	for i := range jobs {
		requests.Go(func() {
			name := fmt.Sprint("c", first+i)
			account := fmt.Sprintf("1%011d", first+i)
			body := fmt.Appendf(nil, "spec: {aws: {region: us-east-1, account: '%s'}, network: {zones: [us-east-1a]}}", account)
			written, err := r.Put(t.Context(), admin(name), automation.Write{Name: name, Body: body})
			jobs[i] = job{account: account, operation: written.OperationID}
			errs[i] = err
		})
	}
	requests.Wait()
	h.OK(t, errors.Join(errs...))
	return jobs
}

func (r replica) await(t *testing.T, j job) (op status.Operation) {
	h.Eventually(t, "the operation in "+j.account+" ends", func() bool {
		op = h.Must(r.Operation(t.Context(), admin(""), j.operation))(t)
		return !op.State.Live()
	})
	return op
}

// awaitRenewals returns once every lease in a database has been renewed.
func awaitRenewals(t *testing.T, database string) {
	db := h.Must(sql.Open("sqlite", database+"?_pragma=busy_timeout(60000)"))(t)
	defer func() { h.OK(t, db.Close()) }()
	expiry := func(aggregate string) (at int64) {
		h.OK(t, db.QueryRowContext(t.Context(), "SELECT "+aggregate+"(expires_at) FROM leases").Scan(&at))
		return at
	}
	latest := expiry("max")
	h.Eventually(t, "every lease is renewed", func() bool { return expiry("min") > latest })
}

// The race detector watches this test in make test-race.
func TestReplicasShareTheWorkThroughACancelAndAStop(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "berth.db")
	g := &gate{open: make(chan struct{}), holders: map[string]string{}}
	heldBy := func(server string, jobs ...job) {
		for _, j := range jobs {
			h.Eventually(t, server+" works in "+j.account, func() bool { return g.holder(j.account) == server })
		}
	}

	// The first replica's workers are all busy before the second starts, so the later clusters go to the second.
	first := startReplica(t, database, gatedCloud{g, "first"}, 3)
	early := first.submit(t, 0, 3)
	heldBy("first", early...)
	second := startReplica(t, database, gatedCloud{g, "second"}, 8)
	late := first.submit(t, 3, 3)
	heldBy("second", late...)
	awaitRenewals(t, database)

	// Each replica cancels an operation that the other runs, while the first is stopping.
	errs := make([]error, 3)
	var disturbances sync.WaitGroup
	disturbances.Go(func() { _, errs[0] = second.Cancel(t.Context(), admin("cancel-early"), early[0].operation) })
	disturbances.Go(func() { _, errs[1] = first.Cancel(t.Context(), admin("cancel-late"), late[0].operation) })
	disturbances.Go(func() { errs[2] = first.stop() })
	disturbances.Wait()
	h.OK(t, errors.Join(errs...))
	for _, j := range []job{early[0], late[0]} {
		h.Equal(t, "a cancelled operation's state", second.await(t, j).State, status.Cancelled)
	}

	heldBy("second", early[1:]...)
	close(g.open)
	for _, j := range []job{early[1], early[2], late[1], late[2]} {
		op := second.await(t, j)
		h.Equal(t, "a denied operation's state", op.State, status.Failed)
		h.Equal(t, "its error's code", op.Error.Code, "AccessDenied")
	}
	h.OK(t, second.stop())
	h.Equal(t, "attempts that outlived the workers", g.holders, nil)
	h.Equal(t, "accounts with two attempts at once", g.overlaps, nil)
}
