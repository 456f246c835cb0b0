package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/google/uuid"
)

// keptStderr is how much of a supervisor's own output is kept, for the start of a panic's trace.
const keptStderr = 8 << 10

// child is the server's side of one supervisor process.
type child struct {
	cmd     *exec.Cmd
	marker  string
	reports chan report
	stderr  head

	mu      sync.Mutex
	encoder *json.Encoder
}

// spawn starts a supervisor in a directory of its own.
func (s *Session) spawn() (*child, error) {
	id := uuid.NewString()
	dir := filepath.Join(s.dir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the supervisor's directory: %w", err)
	}
	c := &child{marker: s.marker + id + "/", reports: make(chan report, 256)}
	c.cmd = exec.Command(s.engine.Executable, SupervisorCommand) //nolint:gosec,noctx // It is berth itself, and kill ends it.
	c.cmd.Dir = dir
	c.cmd.Env = append(s.engine.childEnvironment(), markerVariable+"="+c.marker)
	c.cmd.Stderr = &c.stderr
	c.cmd.WaitDelay = time.Second
	// In a Unix session of its own, the supervisor gets no Ctrl-C from the server's terminal.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("opening the supervisor's input: %w", err)
	}
	reports, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, fmt.Errorf("opening the supervisor's output: %w", err)
	}
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the supervisor: %w", err)
	}
	c.encoder = json.NewEncoder(orders)
	go receiveAll(reports, c.reports)
	return c, nil
}

func (c *child) send(o order) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.encoder.Encode(o) // If the supervisor is dead its reports end, and the run notices that.
}

// kill ends the supervisor and all that it started. It may be called from any goroutine, and more than once.
func (c *child) kill() error {
	if err := c.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("killing the supervisor: %w", err)
	}
	return reap(c.marker)
}

// close kills the supervisor, and returns what it wrote to its standard error.
func (c *child) close() (string, error) {
	err := c.kill()
	for range c.reports { // The reader must reach the end before Wait closes its pipe.
	}
	_ = c.cmd.Wait() // It was killed.
	return string(c.stderr), err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), keptStderr-len(*h))]...)
	return len(data), nil
}
