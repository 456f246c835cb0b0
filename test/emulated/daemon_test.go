//go:build emulated

package emulated

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// Daemons get ports below those that the kernel hands out, so that no other socket takes one before its daemon has started,
// or while it is stopped. PostgreSQL's port is above this range.
const firstPort, portCount = 10_000, 10_000

var portsTried atomic.Int64

// freePort returns a port that is unused, and that no other test has been given.
func freePort(t *testing.T) string {
	start := os.Getpid() // Two runs on one machine begin at different ports.
	for range portCount {
		port := strconv.Itoa(firstPort + (start+int(portsTried.Add(1)))%portCount)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port)
		if err == nil {
			h.OK(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// process is a daemon that has been started.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// stop returns once the process has ended, and so has freed its port.
func (p *process) stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
}

// await waits until a condition holds. If the process ends first, the test fails at once with its log.
func (p *process) await(what string, holds func() bool) {
	p.t.Helper()
	h.Eventually(p.t, what, func() bool {
		select {
		case <-p.ended:
			p.t.Fatalf("%s ended:\n%s", p.cmd.Path, h.Must(os.ReadFile(p.log))(p.t))
		default:
		}
		return holds()
	})
}

// daemon runs a program until the test ends, and returns once it listens on a port.
func daemon(t *testing.T, cmd *exec.Cmd, port string) *process {
	t.Helper()
	log := h.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	cmd.Stdout, cmd.Stderr = log, log
	h.OK(t, cmd.Start())
	p := &process{t: t, cmd: cmd, log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.stop()
		h.OK(t, log.Close())
	})
	p.await(cmd.Path+" listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return p
}

func TestNoPortIsGivenTwice(t *testing.T) {
	given := map[string]bool{}
	for range 1000 {
		port := freePort(t)
		if given[port] {
			t.Fatalf("port %s was given again, after %d others", port, len(given))
		}
		given[port] = true
	}
}
