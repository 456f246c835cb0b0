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
		Use: "serve", Short: "Run the server", Args: cobra.NoArgs,
		Long: "Run the server. Each flag also reads BERTH_<FLAG>. BERTH_ADMIN_TOKEN and BERTH_PASSPHRASE replace the generated secrets.",
	}
	config := automation.DefaultConfig()
	var dir dataDir
	flags := cmd.Flags()
	dir.register(flags)
	registerToolchain(flags)
	var web webFlags
	web.register(flags)
	logs := flags.String("log-format", "text", "text or json")
	debug := flags.Bool("log-requests", false, "log every request, and not only those that write or fail")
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
	flags.DurationVar(&config.Retention, "retention", config.Retention, "how long ended operations and their events are kept")
	flags.StringVar(&config.Kubeconfig, "kubeconfig", "", "a file with the Kubernetes contexts that specs may name")
	flags.StringVar(&config.InfrastructureContext, "infrastructure-context", "", "take the platform tags from the Infrastructure object in this context")
	flags.StringSliceVar(&config.HubDrivers, "hub-drivers", config.HubDrivers, "the hub registration drivers that specs may name")
	flags.StringArrayVar(&config.AutoApprove, "auto-approve-arn", nil, "accept a managed cluster whose whole ARN matches this regular expression; repeatable")
	flags.StringSliceVar(&config.KeepTagPrefixes, "keep-tag-prefix", nil, "leave others' tags under this prefix alone, as with kubernetes.io/ and karpenter.sh/")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if config.Log, err = newLog(cmd.ErrOrStderr(), config, *logs, *debug); err != nil {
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

func newLog(out io.Writer, config automation.Config, format string, requests bool) (*slog.Logger, error) {
	options := &slog.HandlerOptions{ReplaceAttr: config.Redact()}
	if requests {
		options.Level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(out, options))
	if format == "json" {
		log = slog.New(slog.NewJSONHandler(out, options))
	} else if format != "text" {
		return nil, fmt.Errorf("--log-format is %q; use text or json", format)
	}
	if config.Sandbox {
		log = log.With("cloud", "sandbox")
	}
	return log, nil
}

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
	token := strings.TrimSpace(os.Getenv("BERTH_ADMIN_TOKEN"))
	if token == "" {
		if token, err = datadir.EnsureFile(filepath.Join(config.DataDir, tokenFile), rand.Text()+rand.Text()); err != nil {
			return err
		}
	}
	listener, address, err := flags.listen(ctx)
	if err != nil {
		return err
	}
	flags.Service, flags.AdminToken, flags.Log = service, token, config.Log
	web := server.New(flags.Config)
	working, stopWorking := context.WithCancel(stopping)
	served := make(chan error, 1)
	go func() {
		served <- web.Serve(listener)
		stopWorking()
	}()
	config.Log.Info("serving", "url", address, "dataDir", config.DataDir)
	defer context.AfterFunc(stopping, func() {
		restoreSignals()
		config.Log.Info("stopping once the steps in flight are done; a second signal stops at once")
	})()

	// HTTP is served to the end, so that a stop can be watched and no request is turned away needlessly.
	err = service.Run(working)
	closing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if web.Shutdown(closing) != nil {
		err = errors.Join(err, web.Close()) // What is still open are streams, which clients resume.
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return errors.Join(err, serveErr)
	}
	return err
}
