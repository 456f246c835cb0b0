package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// embedded is a server within the test's process, so that the test holds its clock.
type embedded struct {
	*h.Berth
	cloud  *h.Sandbox
	clock  *clockwork.FakeClock
	config automation.Config
	stop   func()
}

func embed(t *testing.T, adjust func(*automation.Config)) *embedded {
	t.Parallel()
	e := &embedded{Berth: h.New(t, h.NewLeanSandbox), clock: clockwork.NewFakeClock(), config: automation.DefaultConfig(), stop: func() {}}
	e.cloud = e.Sandbox()
	log := h.Must(os.Create(filepath.Join(e.DataDir, "server.log")))(t)
	c := &e.config
	c.DataDir, c.Executable, c.CLI, c.Cloud, c.Sandbox = e.DataDir, h.Binary, h.Pulumi, e.cloud.Cloud, true
	c.Env = append(h.Must(sandbox.Install(filepath.Join(e.DataDir, "sandbox"), sims.All(), sandbox.InstallOptions{Executable: h.Binary}))(t), "TEST_SERVER="+e.DataDir)
	c.Env = append(c.Env, e.cloud.Env()...)
	c.SecretsProvider = h.LeanSecretsProvider
	c.Clock, c.Log, c.RetryBase, c.DriftInterval = e.clock, slog.New(slog.NewTextHandler(log, nil)), 200*time.Millisecond, 0
	if adjust != nil {
		adjust(c)
	}
	t.Cleanup(func() {
		e.stop()
		h.OK(t, log.Close())
	})
	e.restart()
	return e
}

func (e *embedded) restart() {
	e.stop()
	service := h.Must(automation.Open(e.T.Context(), e.config))(e.T)
	web := httptest.NewServer(server.New(server.Config{Service: service, AdminToken: h.Token, Log: e.config.Log}).Handler)
	ctx, cancel := context.WithCancel(e.T.Context())
	ended := make(chan error, 1)
	go func() { ended <- service.Run(ctx) }()
	e.URL, e.stop = web.URL, sync.OnceFunc(func() {
		cancel()
		h.OK(e.T, <-ended)
		web.Close()
		h.OK(e.T, service.Close())
	})
}

// idleAfter waits until an operation has failed so many attempts, and so waits for the clock.
func (e *embedded) idleAfter(id string, attempts int) {
	e.T.Helper()
	ctx, cancel := context.WithCancel(e.T.Context())
	defer cancel()
	attempt := 0
	op, _ := e.Follow(ctx, id, func(event status.Event) {
		if event.Type == status.EventStarted {
			attempt++
		}
		if event.Type == status.EventError && attempt >= attempts {
			cancel()
		}
	})
	if ctx.Err() == nil {
		e.T.Fatalf("the operation ended %s before attempt %d failed", op.State, attempts)
	}
}

// orphans gives the code of each orphan of the one cluster that has any, by logical name.
func (e *embedded) orphans() map[string]string {
	codes := map[string]string{}
	for _, cluster := range h.Must(e.Orphans(e.T.Context()))(e.T) {
		for _, orphan := range cluster.Resources {
			codes[orphan.Name] = orphan.Code
		}
	}
	return codes
}

func TestPanicOrHangInOneProgramFailsThatOperationOnly(t *testing.T) {
	faulty := filepath.Join(t.TempDir(), "faulty")
	e := embed(t, func(c *automation.Config) { c.Executable = faulty })
	h.OK(t, h.Build(faulty, "./test/e2e/faulty"))
	hung := e.Submit(tiny("hangs", ""))
	e.Fails(e.Submit(tiny("panics", "")), status.CodeProgramFailed)
	e.Apply(tiny("fine", ""))
	h.Eventually(t, "the program hangs", func() bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(faulty), "hanging"))
		return err == nil
	})
	e.clock.Advance(e.config.RunTimeout)
	h.Contains(t, fmt.Sprint(e.Fails(hung, status.CodeTimedOut).Error), "did not end in time")
	e.Expect("fine", status.Ready, status.True, "")
}
