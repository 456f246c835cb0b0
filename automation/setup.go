package automation

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/automation/internal/worker"
)

// Environment prepares the data directory, and returns what the plain CLI needs to reach its state and plugins.
func (c Config) Environment() ([]string, error) {
	e, err := c.prepare()
	if err != nil {
		return nil, err
	}
	return e.Environment(), nil
}

// prepare sets up the data directory, and returns an engine that uses it.
func (c Config) prepare() (*engine.Engine, error) {
	e := &engine.Engine{Executable: c.Executable, CLI: c.CLI, Env: c.Env, Grace: c.StopGrace, RunTimeout: c.RunTimeout, Clock: c.clock()}
	if c.Kubeconfig != "" {
		kubeconfig, err := filepath.Abs(c.Kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("finding --kubeconfig: %w", err)
		}
		e.Kubeconfig = kubeconfig
	}
	if err := c.dir().Prepare(e); err != nil {
		return nil, err
	}
	return e, nil
}

func (c Config) dir() datadir.Dir {
	mode := datadir.RealCloud
	if c.Sandbox {
		mode = datadir.Sandbox
	}
	return datadir.Dir{
		Path:            c.DataDir,
		Mode:            mode,
		StateURL:        c.StateURL,
		SecretsProvider: c.SecretsProvider,
		Passphrase:      c.Passphrase,
		Redactor:        c.redactor(),
		Log:             c.logger(),
	}
}

func (c Config) replicaSettings() worker.Settings {
	return worker.Settings{
		Shared:                store.IsPostgres(c.Database),
		DataDir:               c.DataDir,
		Kubeconfig:            c.Kubeconfig,
		InfrastructureContext: c.InfrastructureContext,
		KeepTagPrefixes:       c.KeepTagPrefixes,
		AutoApprove:           c.AutoApprove,
		HubDrivers:            c.HubDrivers,
		Retention:             c.Retention,
		DriftInterval:         c.DriftInterval,
		FullCheckInterval:     c.FullCheckInterval,
		CleanupTimeout:        c.CleanupTimeout,
		DeleteTimeout:         c.DeleteTimeout,
	}
}

func (c Config) clock() clockwork.Clock {
	if c.Clock == nil {
		return clockwork.NewRealClock()
	}
	return c.Clock
}

func (c Config) logger() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }
