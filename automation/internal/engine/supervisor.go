package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// programGrace is how long the program may outlive the CLI before it counts as hung.
const programGrace = 5 * time.Second

// Supervise is the main function of a supervisor. It carries out the server's orders until they end or
// go quiet, and then kills everything that it started.
func Supervise(programs Programs, orders io.Reader, reports io.Writer) error {
	marker, ok := os.LookupEnv(markerVariable)
	if !ok || marker == "" {
		return errors.New("only berth's server runs this command")
	}
	// A service manager signals every process at once, but only the server may decide how a run stops.
	// Catching the signals, unlike ignoring them, is not inherited by the CLI.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	dropTraces()
	debug.SetGCPercent(400) // Its heap is a few megabytes, and it lives for one attempt.

	s := &supervisor{programs: programs, encoder: json.NewEncoder(reports), proceed: make(chan struct{}, 1)}
	received := make(chan order)
	go receiveAll(orders, received)
	s.obey(received)
	return reap(marker)
}

type supervisor struct {
	programs Programs
	proceed  chan struct{}

	mu      sync.Mutex
	encoder *json.Encoder
}

// obey returns when the orders end, or when the time in the last Alive order has passed.
func (s *supervisor) obey(orders <-chan order) {
	silence := time.NewTimer(time.Minute)
	var running *command
	for {
		select {
		case <-silence.C:
			return
		case o, open := <-orders:
			switch {
			case !open:
				return
			case o.Alive != 0:
				silence.Reset(o.Alive)
			case o.Job != nil:
				running = &command{cli: o.Job.CLI, stack: o.Job.Stack, announce: s.announce, exited: make(chan struct{}, 1)}
				go s.run(o.Job, running)
			case o.Proceed:
				s.proceed <- struct{}{}
			case o.Interrupt && running != nil:
				running.interrupt()
			}
		}
	}
}

func (s *supervisor) report(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.encoder.Encode(r) // If the server is gone its orders end too, and with them this process.
}

// announce reports a process, and waits until the server has recorded it.
func (s *supervisor) announce(p lifecycle.Process) {
	s.report(report{Process: &p})
	<-s.proceed
}

// run performs a job and reports its outcome, even if the program hangs after the CLI has ended.
func (s *supervisor) run(j *job, cmd *command) {
	finished := make(chan error, 1)
	emit := func(e Event) { s.report(report{Event: &e}) }
	go func() { finished <- perform(j, cmd, s.programs, emit) }()
	var err error
	select {
	case err = <-finished:
	case <-cmd.exited:
		select {
		case err = <-finished:
		case <-time.After(programGrace):
			err = errors.New("the program did not end")
		}
	}
	result := cmd.result()
	if err != nil {
		// The SDK's errors repeat all of the CLI's output, so they are the last resort.
		result.Failed = true
		result.Error = cmp.Or(strings.TrimSpace(result.Error), err.Error())
	}
	s.report(report{Done: &result})
}
