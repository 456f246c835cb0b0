package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/blang/semver"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// answered are the commands that the automation API runs around each operation and the canned output of each.
// berth takes their results from the state instead: each would cost a process, and most a key derivation too.
var answered = map[string]string{"stack select": "", "stack output": "{}", "stack history": "[]"}

// gate holds a process back until a line arrives, then becomes the CLI under the same PID.
const gate = `read -r _ && exec "$0" "$@" </dev/null`

// command is the auto.PulumiCommand of one job. Unlike the SDK's, it ignores contexts: only interrupt
// stops the CLI, and nothing here ever kills it.
type command struct {
	cli   string
	stack string
	// announce reports a process, and returns once it may run.
	announce func(lifecycle.Process)
	// exited gets a value each time the CLI has ended.
	exited chan struct{}

	mu          sync.Mutex
	process     *os.Process
	interrupted bool
	last        done
}

func (*command) Version() semver.Version { return Version }

func (c *command) Run(_ context.Context, dir string, _ io.Reader, _, _ []io.Writer, env []string, args ...string) (string, string, int, error) {
	if answer, ok := answered[strings.Join(args[:min(len(args), 2)], " ")]; ok {
		return answer, "", 0, nil
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", gate, c.cli, "--non-interactive"}, args)...) //nolint:gosec,noctx // The script is a constant; see the type for why there is no context.
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), env, []string{"PULUMI_AUTOMATION_API=true"})
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := c.start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // The CLI succeeded, and only a stray plugin still held its output.
	}
	if err == nil {
		removeLogs(c.stack, cmd.Process.Pid)
	}
	code := cmd.ProcessState.ExitCode()
	c.mu.Lock()
	c.process = nil
	c.last = done{Killed: code < 0, Error: stderr.String()}
	c.mu.Unlock()
	select {
	case c.exited <- struct{}{}:
	default:
	}
	return stdout.String(), stderr.String(), code, err
}

// start starts the CLI behind its gate, has the process recorded, and then opens the gate. After an interrupt
// the gate stays shut, and the process ends without running the CLI.
func (c *command) start(cmd *exec.Cmd) error {
	opener, err := cmd.StdinPipe()
	if err != nil {
		return fmt.Errorf("opening the input of the Pulumi CLI: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the Pulumi CLI: %w", err)
	}
	lowerPriority(cmd.Process.Pid)
	host, _ := os.Hostname() // Pulumi cannot take a lock without it either.
	c.announce(lifecycle.Process{Host: host, PID: cmd.Process.Pid, Started: time.Now()})
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.interrupted {
		c.process = cmd.Process
		_, _ = io.WriteString(opener, "\n") // If it is dead already, Wait says so.
	}
	_ = opener.Close()
	return nil
}

// interrupt signals once only: at a second signal the CLI abandons its steps in flight.
func (c *command) interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.interrupted && c.process != nil {
		_ = c.process.Signal(os.Interrupt) // It may just have ended.
	}
	c.interrupted = true
}

func (c *command) result() done {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}
