package automation

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/automation/internal/webhook"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Config sets up a Service. Begin with DefaultConfig.
type Config struct {
	// DataDir is an absolute path. It holds the secrets that berth generates, and by default the database and the state.
	DataDir string
	// Database is a postgres:// or sqlite:// URL. StateURL is a Pulumi backend.
	Database, StateURL string
	// SecretsProvider encrypts the secrets of new stacks. Without it Passphrase does, or else a generated passphrase.
	SecretsProvider, Passphrase string

	// Executable serves SupervisorCommand. CLI is the pulumi program, and Env is added to its environment.
	Executable, CLI string
	Env             []string
	// Cloud must be the cloud that the CLI's plugins call. Sandbox says that the cloud is simulated.
	Cloud   inspect.Cloud
	Sandbox bool

	// Workers is how many operations run at once, as far as MemoryMiB allows. MemoryMiB is what the server and
	// its runs may use together, or zero for the container's limit, or else the machine's.
	Workers, MemoryMiB int
	// AccountWorkers is how many run at once in one account or subscription, on all servers together.
	AccountWorkers int
	// Lease is how long a dead worker holds up its cluster. A lease that is too short ends runs whenever the database is slow.
	Lease time.Duration
	// RetryBase is the wait after a first failure. The wait doubles up to RetryMax.
	RetryBase, RetryMax time.Duration
	// CleanupTimeout bounds the removal of private connectivity, and DeleteTimeout a whole deletion.
	CleanupTimeout, DeleteTimeout time.Duration
	// StopGrace is how long steps in flight get after a cancel or a signal. RunTimeout ends a run that hangs.
	StopGrace, RunTimeout time.Duration
	// DriftInterval is zero to check for drift only on request.
	DriftInterval time.Duration
	// FullCheckInterval is the longest time for which drift checks go without the provider. With zero, none does.
	FullCheckInterval time.Duration

	// Retention is how long an operation and its events are kept after its end.
	Retention time.Duration

	// Kubeconfig is the path of a file with the contexts that specs may name. InfrastructureContext is
	// the context whose Infrastructure object is the source of the fleet's tags.
	Kubeconfig, InfrastructureContext string

	// HubDrivers are the registration drivers that specs may name.
	HubDrivers []string
	// AutoApprove are patterns of which one must match the whole of a managed cluster's ARN.
	AutoApprove []string
	// KeepTagPrefixes begin the keys of others' tags that berth leaves on its resources, beside the built-in prefixes.
	KeepTagPrefixes []string

	// Webhooks is the path of a file that lists where to post the fleet's events.
	Webhooks string

	// Clock sets every deadline but those of leases. Nil is the real clock.
	Clock clockwork.Clock
	Log   *slog.Logger
}

// DefaultConfig has the default of every setting that has a default.
func DefaultConfig() Config {
	return Config{
		Workers:           4,
		AccountWorkers:    8,
		Lease:             15 * time.Second,
		RetryBase:         5 * time.Second,
		RetryMax:          5 * time.Minute,
		CleanupTimeout:    10 * time.Minute,
		DeleteTimeout:     time.Hour,
		StopGrace:         5 * time.Minute,
		RunTimeout:        45 * time.Minute,
		DriftInterval:     10 * time.Minute,
		FullCheckInterval: 24 * time.Hour,
		Retention:         30 * 24 * time.Hour,
		HubDrivers:        cloud.HubDrivers(),
	}
}

// policy checks the config, and returns the settings that the lifecycle decides by.
func (c Config) policy() (lifecycle.Policy, error) {
	var faults []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	require(filepath.IsAbs(c.DataDir), "--data-dir %q is not an absolute path", c.DataDir)
	require(c.InfrastructureContext == "" || c.Kubeconfig != "", "--infrastructure-context needs --kubeconfig")
	require(c.Workers > 0, "--workers is %d; give at least 1", c.Workers)
	require(c.AccountWorkers > 0, "--account-workers is %d; give at least 1", c.AccountWorkers)
	require(c.MemoryMiB >= 0, "--memory-mib is negative; give 0 for the container's limit")
	require(c.Lease >= 500*time.Millisecond, "--lease is %s; give at least 500ms", c.Lease)
	require(c.DriftInterval >= 0, "--drift-interval is negative; give 0 to turn it off")
	require(c.FullCheckInterval >= 0, "--full-check-interval is negative; give 0 to have the provider judge every drift check")
	for _, flag := range []struct {
		name  string
		value time.Duration
	}{
		{"retry-base", c.RetryBase}, {"retry-max", c.RetryMax}, {"cleanup-timeout", c.CleanupTimeout},
		{"delete-timeout", c.DeleteTimeout}, {"stop-grace", c.StopGrace}, {"run-timeout", c.RunTimeout}, {"retention", c.Retention},
	} {
		require(flag.value > 0, "--%s is %s; give a positive duration such as 30s", flag.name, flag.value)
	}
	for _, driver := range c.HubDrivers {
		require(slices.Contains(DefaultConfig().HubDrivers, driver), "--hub-drivers names %q; use some of %s", driver, strings.Join(cloud.HubDrivers(), ", "))
	}
	require(!slices.Contains(c.KeepTagPrefixes, ""), "--keep-tag-prefix is empty, which would keep every tag; give a prefix")
	policy := lifecycle.Policy{
		RetryBase: c.RetryBase, RetryMax: c.RetryMax, CleanupTimeout: c.CleanupTimeout, DeleteTimeout: c.DeleteTimeout,
		DriftInterval: c.DriftInterval, FullCheckInterval: c.FullCheckInterval,
	}
	for _, text := range c.AutoApprove {
		pattern, err := lifecycle.WholeMatch(text)
		require(err == nil, "--auto-approve-arn is not a regular expression: %v", err)
		policy.AutoApprove = append(policy.AutoApprove, pattern)
	}
	return policy, errors.Join(faults...)
}

func (c Config) hooks() ([]webhook.Hook, error) {
	if c.Webhooks == "" {
		return nil, nil
	}
	return webhook.Load(c.Webhooks)
}

// databaseLocation is a PostgreSQL URL, or the absolute path of a SQLite file.
func (c Config) databaseLocation() (string, error) {
	if store.IsPostgres(c.Database) {
		return c.Database, nil
	}
	path := strings.TrimPrefix(cmp.Or(c.Database, filepath.Join(c.DataDir, "berth.db")), "sqlite://")
	if strings.Contains(path, "://") {
		return "", errors.New("--database is of a kind that berth does not know; give a postgres:// or sqlite:// URL")
	}
	return filepath.Abs(path)
}
