//go:build emulated

package emulated

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// site is a database and a sandbox that replicas share.
type site struct {
	t        *testing.T
	database url.URL
	sandbox  string
}

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{t: t, database: *h.Must(url.Parse(os.Getenv("TEST_POSTGRES_URL")))(t), sandbox: t.TempDir()}
	name := "site_" + strings.ToLower(rand.Text())
	h.Must(s.connect().Exec(t.Context(), "CREATE DATABASE "+name))(t)
	s.database.Path = "/" + name
	return s
}

func (s site) connect() *pgx.Conn {
	conn := h.Must(pgx.Connect(s.t.Context(), s.database.String()))(s.t)
	s.t.Cleanup(func() { h.OK(s.t, conn.Close(context.Background())) })
	return conn
}

// replica has a data directory of its own, as it would on its own host.
func (s site) replica(passphrase string, flags ...string) *h.Berth {
	shared := []string{"--database", s.database.String(), "--state", s.database.String(), "--lease", "10s", "--workers", "2"}
	return h.New(s.t, func(t *testing.T, dataDir string) h.Cloud {
		h.OK(t, os.Symlink(s.sandbox, filepath.Join(dataDir, "sandbox")))
		h.OK(t, os.WriteFile(filepath.Join(dataDir, "passphrase"), []byte(passphrase), 0o600))
		return h.NewSandbox(t, dataDir)
	}, append(shared, flags...)...)
}

// cuttable returns the site as seen through a link that, while it is cut, drops every connection.
func (s site) cuttable() (site, *atomic.Bool) {
	listener := h.Must(new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0"))(s.t)
	s.t.Cleanup(func() { h.OK(s.t, listener.Close()) })
	target, cut := s.database.Host, new(atomic.Bool)
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, readerUnless{from, cut})
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", target); err == nil {
				go pump(near, far)
				go pump(far, near)
			}
		}
	}()
	s.database.Host = listener.Addr().String()
	return s, cut
}

type readerUnless struct {
	io.Reader
	cut *atomic.Bool
}

func (r readerUnless) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	if r.cut.Load() {
		return 0, io.ErrClosedPipe
	}
	return n, err
}

func together(replicas ...*h.Berth) {
	var starts sync.WaitGroup
	for _, b := range replicas {
		starts.Go(b.Restart)
	}
	starts.Wait()
}

func TestThreeReplicasTakeThirtyClusters(t *testing.T) {
	s := newSite(t)
	linked, cut := s.cuttable()
	killed, frozen, severed := s.replica("same"), s.replica("same"), linked.replica("same")
	together(killed, frozen, severed)
	cloud := frozen.Sandbox()
	// Each of the six workers gets stuck with a VPC that the state does not have, so every mishap strikes a run.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Hang: true, Times: 6})
	const clusters = 30
	for i := range clusters {
		[]*h.Berth{killed, frozen, severed}[i%3].Submit(fmt.Sprintf("name: c%02d\nspec: {%s}", i, oneZone))
	}
	h.Eventually(t, "every worker hangs", func() bool { return len(cloud.Writes(sandbox.OpCreate, aws.TypeVPC)) == 6 })

	killed.Kill()
	h.OK(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	cut.Store(true)
	_, err := severed.Put(t.Context(), "late", []byte("spec: {"+oneZone+"}"), client.WriteOptions{})
	h.Refused(t, err, status.CodeUnavailable)
	h.Eventually(t, "their runs are dead", func() bool {
		return len(slices.Concat(killed.Processes(""), frozen.Processes("__sandbox-provider"), severed.Processes("__sandbox-provider"))) == 0
	})
	cut.Store(false)
	h.Eventually(t, "the frozen replica's clusters are taken over", func() bool {
		operations, _ := severed.Operations(t.Context(), "", 0) // Its connections may not be back yet.
		return len(slices.DeleteFunc(operations, func(op api.Operation) bool { return op.Attempt < 2 })) >= 6
	})
	h.OK(t, syscall.Kill(frozen.PID(), syscall.SIGCONT))

	for i := range clusters {
		severed.Becomes(fmt.Sprintf("c%02d", i), status.Ready)
	}
	counts := cloud.List().Counts()
	h.Equal(t, "clusters, VPCs and subnets", []int{len(h.Must(frozen.List(t.Context()))(t)), counts[aws.TypeVPC], counts[aws.TypeSubnet]}, []int{clusters, clusters, 2 * clusters})
	calls := cloud.Writes("", "")
	h.Equal(t, "writes, of which each made a resource that is still there", len(calls), len(cloud.List()))
	t.Logf("%d writes by %d runs", len(calls), oneWriterAtATime(t, calls))
}

// oneWriterAtATime fails the test if a run wrote to a stack after a later one had, and returns the number of runs.
func oneWriterAtATime(t *testing.T, calls []sandbox.Call) int {
	latest, seen := map[string]string{}, map[string]bool{}
	for _, call := range calls {
		stack := strings.Split(call.Run, "/")[1]
		if seen[call.Run] && latest[stack] != call.Run {
			t.Fatalf("%s had two writers: %s wrote after %s", stack, call.Run, latest[stack])
		}
		latest[stack], seen[call.Run] = call.Run, true
	}
	return len(seen)
}

func TestAnyReplicaStreamsAndCancelsAndHistoryIsPruned(t *testing.T) {
	s := newSite(t)
	worker, other := s.replica("same"), s.replica("same")
	worker.Sandbox().Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Hang: true, Times: 1})
	worker.Flags = append(worker.Flags, "--stop-grace", "1s")
	worker.Restart()
	id := worker.Submit("name: a\nspec: {" + oneZone + "}")
	h.Eventually(t, "the create hangs", func() bool { return len(worker.Cloud.List()) == 1 })
	other.Restart()
	op := h.Must(other.Follow(t.Context(), id, func(e api.Event) {
		if e.Type == status.EventStepStarted {
			h.Must(other.Cancel(t.Context(), id))(t)
		}
	}))(t)
	h.Equal(t, "the operation's end", op.State, status.Cancelled)

	conn := s.connect()
	history := func(pattern string) (count int) {
		h.OK(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM pulumi_state WHERE key LIKE $1`, pattern).Scan(&count))
		return count
	}
	other.Mend("a")
	// Copies of a real update, under earlier times, stand for a long past.
	h.Must(conn.Exec(t.Context(), `INSERT INTO pulumi_state SELECT replace(key, '/a-1', '/a-0' || n), data FROM pulumi_state, generate_series(10, 30) n WHERE key LIKE '%/history/%'`))(t)
	other.Change("a", "{tags: {k: v}}")
	h.Equal(t, "files in the history, and backups", []int{history("%/history/%"), history("%/backups/%")}, []int{20, 0})
	h.Equal(t, "the newest update is kept", history("%/a-1%.history.json") >= 2, true)
	other.Succeeds(other.Remove("a"))
	h.Equal(t, "files of the stack that are left", history("%/a%"), 0)
}

func TestUnsafeReplicaRefusesToStart(t *testing.T) {
	s := newSite(t)
	s.replica("same").Restart()
	for want, b := range map[string]*h.Berth{"another passphrase": s.replica("other"), "another state": s.replica("same")} {
		args := append([]string{"serve", "--sandbox", "--listen", "127.0.0.1:0"}, b.Flags...)
		if want == "another state" {
			args = append(args, "--state", "file://"+t.TempDir())
		}
		out, code := b.Run("", args...)
		h.Contains(t, out, want)
		h.Equal(t, "the exit code", code, 1)
	}
}
