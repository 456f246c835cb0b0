package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Recorder keeps what a session must not forget if it dies.
type Recorder interface {
	// Starting is called before a process runs. If it fails, the process does not.
	Starting(p lifecycle.Process) error
	// Took reports whether a lock was taken by a recorded process.
	Took(lock lifecycle.Process) bool
	// Happened gets a run's events, in order and in batches.
	Happened(events []Event)
}

// Session is one worker's use of one stack, while it holds the cluster's lease. Only Extend and Abort
// may be called while another method runs.
type Session struct {
	engine *Engine
	stack  string
	// marker begins the value of markerVariable in each of the session's processes.
	marker   string
	dir      string
	recorder Recorder
	secrets  state.Secrets
	// home is the engine with the real backend, while the session uses a scratch one.
	home *Engine

	mu      sync.Mutex
	child   *child
	until   time.Time
	aborted bool
}

// Open starts a session. When it returns, every process of an earlier run of the stack on this host is dead.
func (e *Engine) Open(stack string, recorder Recorder) (*Session, error) {
	return e.open(stack, stack, recorder)
}

// OpenAside starts a session that only reads and previews a stack, beside whoever holds its lease.
func (e *Engine) OpenAside(stack, id string, recorder Recorder) (*Session, error) {
	return e.open(stack, stack+"+"+id, recorder)
}

// OpenToRead starts a session that can start no process, and so needs no lease and no Close. It is only for Load.
func (e *Engine) OpenToRead(stack string) *Session {
	return &Session{engine: e, stack: stack, aborted: true}
}

// UseScratch moves a session to a backend of its own, which is empty and ends with it.
func (s *Session) UseScratch() error {
	dir := s.scratchDir()
	s.home = cmp.Or(s.home, s.engine)
	scratch := *s.engine
	scratch.StateURL = (&url.URL{Scheme: "file", Path: dir}).String()
	scratch.SecretsProvider = ""
	_, err := s.dismiss()
	s.engine = &scratch
	s.secrets = state.Secrets{}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("creating a scratch backend: %w", err)
	}
	return nil
}

func (s *Session) scratchDir() string { return filepath.Join(s.dir, "state") }

// open starts a session whose processes and directory go by name.
func (e *Engine) open(stack, name string, recorder Recorder) (*Session, error) {
	s := &Session{
		engine:   e,
		stack:    stack,
		marker:   names.Hash(e.StateURL, e.WorkDir) + "/" + name + "/",
		dir:      filepath.Join(e.WorkDir, name),
		recorder: recorder,
	}
	if err := reap(s.marker); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return nil, fmt.Errorf("removing the directory of an earlier run: %w", err)
	}
	return s, nil
}

// Extend lets the session's processes live until a time that is safely within the lease.
func (s *Session) Extend(until time.Time) {
	s.mu.Lock()
	s.until = until
	c := s.child
	s.mu.Unlock()
	if c != nil {
		c.send(order{Alive: max(time.Until(until), 1)})
	}
}

// deadline returns the last time given to Extend.
func (s *Session) deadline() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.until
}

// Abort kills the session's processes, and lets it start no more.
func (s *Session) Abort() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aborted = true
	if s.child == nil {
		return nil
	}
	return s.child.kill()
}

// Close ends the session, and leaves no process or file of it.
func (s *Session) Close() error {
	_, err := s.dismiss()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// dismiss kills the session's supervisor, if it has one, and returns what the supervisor wrote to its standard error.
func (s *Session) dismiss() (stderr string, err error) {
	s.mu.Lock()
	c := s.child
	s.child = nil
	s.mu.Unlock()
	if c == nil {
		return "", nil
	}
	return c.close()
}

// supervisor returns the session's supervisor, and starts it if it is not running.
func (s *Session) supervisor() (*child, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aborted || time.Now().After(s.until) {
		return nil, errors.New("the cluster's lease has run out")
	}
	if s.child == nil {
		c, err := s.spawn()
		if err != nil {
			return nil, err
		}
		s.child = c
		c.send(order{Alive: max(time.Until(s.until), 1)})
	}
	return s.child, nil
}

// Result is how a run ended.
type Result struct {
	// Failures is empty if the run succeeded, and may be if it was stopped.
	Failures []cloud.Failure
	// Stopped is true if the context ended the run before it was done.
	Stopped bool
	// Abrupt is true if the run did not end in good order, so that it may have left a lock or pending operations.
	Abrupt bool
	// Planned are the steps of a preview.
	Planned []Event
}

// OK reports whether the run did all that it was asked to.
func (r Result) OK() bool { return len(r.Failures) == 0 && !r.Stopped }

// Run runs Pulumi once. When ctx ends, steps in flight get the engine's grace to finish. When Run returns,
// the run's CLI and plugins are dead.
func (s *Session) Run(ctx context.Context, request Request) Result {
	return s.runLocked(ctx, job{Request: request})
}

// execute hands a job to the supervisor and follows it to its end.
func (s *Session) execute(ctx context.Context, j job) Result {
	if ctx.Err() != nil {
		return Result{Stopped: true}
	}
	if failure := s.engine.checkRoom(j.Action); failure != nil {
		return Result{Failures: []cloud.Failure{*failure}}
	}
	c, err := s.supervisor()
	if err != nil {
		return Result{Failures: []cloud.Failure{interruption(err.Error())}}
	}
	j.Stack = s.stack
	j.CLI = s.engine.CLI
	j.SecretsProvider = s.engine.SecretsProvider
	j.Secrets = s.secrets
	j.Kubeconfig = s.engine.Kubeconfig
	c.send(order{Job: &j})
	r := newRun(s, c, j.Request)
	r.follow(ctx)
	if r.done != nil && !r.done.Failed {
		return r.result("")
	}
	// A supervisor whose run failed may hold a hung program, so it is not used again.
	stderr, err := s.dismiss()
	result := s.explain(r.result(stderr))
	if err != nil {
		_ = s.Abort() // With those processes alive, nothing more may run.
		result.Failures = append(result.Failures, interruption(err.Error()))
	}
	return result
}

func interruption(detail string) cloud.Failure {
	return cloud.Failure{Code: status.ReasonInterrupted, Message: "the run was interrupted", Detail: detail}
}
