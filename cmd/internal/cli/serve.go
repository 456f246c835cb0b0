package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/server"
)

const (
	defaultListen = "127.0.0.1:8080"
	tokenFile     = "admin-token"
)

func serveCommand(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server, with its HTTP API and its console, until it gets SIGINT or SIGTERM. It works with
the cloud credentials in its own environment, or on a simulated cloud with --sandbox.

Each flag also reads BERTH_<FLAG>, such as BERTH_DATA_DIR. BERTH_ADMIN_TOKEN and BERTH_PASSPHRASE
replace the generated secrets.`,
		Example: `  # Try berth without a cloud account
  berth serve --sandbox --data-dir .berth

  # Serve other machines over TLS
  berth serve --listen :8443 --tls-cert tls.crt --tls-key tls.key

  # Run one of several replicas
  berth serve --database postgres://berth@db/berth --state postgres://berth@db/state`,
		Args: cobra.NoArgs,
	}
	config := automation.DefaultConfig()
	var dir dataDir
	flags := cmd.Flags()
	dir.register(flags)
	registerToolchain(flags)
	var web webFlags
	web.register(flags)
	var logs logFlags
	flags.StringVar(&logs.format, "log-format", "text", "text or json")
	flags.BoolVar(&logs.allRequests, "log-requests", false, "log every request, and not only those that write or fail")
	registerConfig(flags, &config)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config.Log, err = logs.newLog(cmd.ErrOrStderr(), config)
		if err != nil {
			return err
		}
		if err := web.prepare(); err != nil {
			return err
		}
		release, err := wire(cmd, w, dir, &config)
		if err != nil {
			return err
		}
		defer release()
		return serve(cmd.Context(), config, web)
	}
	return cmd
}

// registerConfig adds the flags that set fields of config. The fields' present values are the defaults.
func registerConfig(flags *pflag.FlagSet, config *automation.Config) {
	flags.BoolVar(&config.Sandbox, "sandbox", false, "use the simulated cloud in the data directory")
	flags.StringVar(&config.Database, "database", "", "a postgres:// or sqlite:// URL (default: SQLite in the data directory)")
	flags.StringVar(&config.StateURL, "state", "", "a Pulumi backend's URL (default: files in the data directory)")
	flags.StringVar(&config.SecretsProvider, "secrets-provider", "", "a Pulumi secrets provider's URL for new stacks (default: a passphrase)")
	flags.IntVar(&config.Workers, "workers", config.Workers, "how many operations run at once")
	flags.IntVar(&config.AccountWorkers, "account-workers", config.AccountWorkers, "how many run at once in one account or subscription, on all servers together")
	flags.IntVar(&config.MemoryMiB, "memory-mib", 0, "the memory for the server and its runs (default: the container's limit, or else the machine's)")
	flags.DurationVar(&config.Lease, "lease", config.Lease, "how long a dead worker holds up its cluster")
	flags.DurationVar(&config.RetryBase, "retry-base", config.RetryBase, "the wait after a first failure")
	flags.DurationVar(&config.RetryMax, "retry-max", config.RetryMax, "the longest wait between tries")
	flags.DurationVar(&config.CleanupTimeout, "cleanup-timeout", config.CleanupTimeout, "how long a deletion waits for private connectivity to go")
	flags.DurationVar(&config.DeleteTimeout, "delete-timeout", config.DeleteTimeout, "how long a whole deletion may take")
	flags.DurationVar(&config.StopGrace, "stop-grace", config.StopGrace, "how long steps in flight get after a cancel or a signal")
	flags.DurationVar(&config.RunTimeout, "run-timeout", config.RunTimeout, "how long one run of Pulumi may take")
	flags.DurationVar(&config.DriftInterval, "drift-interval", config.DriftInterval, "how often each cluster is checked for drift; 0 for never")
	flags.DurationVar(&config.FullCheckInterval, "full-check-interval", config.FullCheckInterval,
		"how long drift checks may go without the provider while nothing changes; 0 for never")
	flags.DurationVar(&config.Retention, "retention", config.Retention, "how long ended operations and their events are kept")
	flags.StringVar(&config.Webhooks, "webhooks", "", "a file that lists where to post the fleet's events")
	flags.StringVar(&config.Kubeconfig, "kubeconfig", "", "a file with the Kubernetes contexts that specs may name")
	flags.StringVar(&config.InfrastructureContext, "infrastructure-context", "", "take the platform tags from the Infrastructure object in this context")
	flags.StringSliceVar(&config.HubDrivers, "hub-drivers", config.HubDrivers, "the hub registration drivers that specs may name")
	flags.StringArrayVar(&config.AutoApprove, "auto-approve-arn", nil, "accept a managed cluster whose whole ARN matches this regular expression; repeatable")
	flags.StringSliceVar(&config.KeepTagPrefixes, "keep-tag-prefix", nil, "leave others' tags under this prefix alone, as with kubernetes.io/ and karpenter.sh/")
}

// logFlags are the server's flags that concern its log.
type logFlags struct {
	format      string
	allRequests bool
}

func (f logFlags) newLog(out io.Writer, config automation.Config) (*slog.Logger, error) {
	options := &slog.HandlerOptions{ReplaceAttr: config.Redact()}
	if f.allRequests {
		options.Level = slog.LevelDebug
	}
	var log *slog.Logger
	switch f.format {
	case "text":
		log = slog.New(slog.NewTextHandler(out, options))
	case "json":
		log = slog.New(slog.NewJSONHandler(out, options))
	default:
		return nil, fmt.Errorf("--log-format is %q; use text or json", f.format)
	}
	if config.Sandbox {
		log = log.With("cloud", "sandbox")
	}
	return log, nil
}

// adminToken returns BERTH_ADMIN_TOKEN, or else the token in the data directory, which the first start generates.
func adminToken(dataDir string) (string, error) {
	if token := strings.TrimSpace(os.Getenv("BERTH_ADMIN_TOKEN")); token != "" {
		return token, nil
	}
	return datadir.EnsureFile(filepath.Join(dataDir, tokenFile), rand.Text()+rand.Text())
}

// serve runs the workers and the HTTP server until a signal arrives or the listener fails.
func serve(ctx context.Context, config automation.Config, flags webFlags) (err error) {
	stopping, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	service, err := automation.Open(stopping, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	if err := recordSettings(config); err != nil {
		return err
	}
	token, err := adminToken(config.DataDir)
	if err != nil {
		return err
	}
	listener, address, err := flags.listen(ctx)
	if err != nil {
		return err
	}
	flags.Service = service
	flags.AdminToken = token
	flags.Log = config.Log
	web := server.New(flags.Config)
	working, stopWorking := context.WithCancel(stopping)
	served := make(chan error, 1)
	go func() {
		served <- web.Serve(listener)
		stopWorking()
	}()
	config.Log.Info("serving", "url", address, "dataDir", config.DataDir)
	stopWatching := context.AfterFunc(stopping, func() {
		restoreSignals()
		config.Log.Info("stopping once the steps in flight are done; a second signal stops at once")
	})
	defer stopWatching()

	// HTTP is served to the end, so that a stop can be watched and no request is turned away needlessly.
	err = service.Run(working)
	closing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if web.Shutdown(closing) != nil {
		err = errors.Join(err, web.Close()) // Only event streams are still open, and clients resume those.
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return errors.Join(err, serveErr)
	}
	return err
}
