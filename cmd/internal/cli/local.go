package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
)

// wire completes a config with this machine's programs and the cloud. The caller must call release
// when it has finished with the config.
func wire(cmd *cobra.Command, w Wiring, dir dataDir, config *automation.Config) (release func(), err error) {
	config.Cloud = w.Cloud
	config.Passphrase = os.Getenv("BERTH_PASSPHRASE")
	config.DataDir, err = dir.path()
	if err != nil {
		return nil, err
	}
	config.Executable, err = os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding berth's own executable: %w", err)
	}
	config.CLI, err = findCLI(cmd)
	if err != nil {
		return nil, err
	}
	if !config.Sandbox {
		return func() {}, nil
	}
	cloud, err := openSandbox(cmd.Context(), config.DataDir)
	if err != nil {
		return nil, err
	}
	config.Cloud = cloud
	plugins := sandbox.InstallOptions{Executable: config.Executable, Kubernetes: config.Kubeconfig != ""}
	config.Env, err = sandbox.Install(sandboxDir(config.DataDir), sims.All(), plugins)
	if err != nil {
		return nil, errors.Join(err, cloud.Close())
	}
	return func() { _ = cloud.Close() }, nil // Every write to it is committed already.
}

const settingsFile = "server.json"

// settings are what a server leaves in its data directory for the commands that work beside it. The URLs
// have no passwords.
type settings struct {
	Database        string   `json:"database,omitempty"`
	State           string   `json:"state,omitempty"`
	SecretsProvider string   `json:"secretsProvider,omitempty"`
	KeepTagPrefixes []string `json:"keepTagPrefixes,omitempty"`
}

// recordSettings writes the settings file only if it differs, so that a restart needs no free space for it.
func recordSettings(c automation.Config) error {
	data, err := json.Marshal(settings{
		Database:        portable(c.Database),
		State:           portable(c.StateURL),
		SecretsProvider: c.SecretsProvider,
		KeepTagPrefixes: c.KeepTagPrefixes,
	})
	if err != nil {
		return fmt.Errorf("encoding the server's settings: %w", err)
	}
	path := filepath.Join(c.DataDir, settingsFile)
	old, err := os.ReadFile(path) //nolint:gosec // It is in the data directory.
	if err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return fmt.Errorf("recording the server's settings: %w", err)
	}
	return nil
}

// portable takes the password out of a location, and makes a path absolute.
func portable(location string) string {
	scheme, path, isURL := strings.Cut(location, "://")
	if location != "" && !isURL {
		scheme = "sqlite"
		path = location
	}
	if absolute, err := filepath.Abs(path); err == nil && (scheme == "sqlite" || scheme == "file") {
		return scheme + "://" + absolute
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return ""
	}
	if parsed.User != nil {
		parsed.User = url.User(parsed.User.Username())
	}
	query := parsed.Query()
	query.Del("password")
	query.Del("sslpassword")
	parsed.RawQuery = query.Encode()
	return parsed.String()
}

// local is a command that works on a server's data directory, whether or not that server runs.
type local struct {
	dir    dataDir
	config automation.Config
}

func newLocal(cmd *cobra.Command) *local {
	l := &local{config: automation.DefaultConfig()}
	l.dir.register(cmd.Flags())
	registerToolchain(cmd.Flags())
	cmd.Flags().BoolVar(&l.config.Sandbox, "sandbox", false, "if the data directory is new, make it for the sandbox")
	cmd.Flags().StringVar(&l.config.Database, "database", "", "the server's database, if it needs a password (default: as the server last had it)")
	cmd.Flags().StringVar(&l.config.StateURL, "state", "", "the server's Pulumi backend, if it needs a password (default: as the server last had it)")
	return l
}

// unusedDir returns the data directory's path if no server has left anything to work on, and otherwise "".
func (l *local) unusedDir() string {
	if dir, err := l.dir.path(); err == nil && l.config.Database == "" && datadir.IsNew(dir) {
		return dir
	}
	return ""
}

// wire completes l.config as the server's own was completed, from the settings that the server recorded.
func (l *local) wire(cmd *cobra.Command, w Wiring) (release func(), err error) {
	dir, err := l.dir.path()
	if err != nil {
		return nil, err
	}
	var recorded settings
	data, err := os.ReadFile(filepath.Join(dir, settingsFile)) //nolint:gosec // It is in the data directory.
	if err == nil {
		err = json.Unmarshal(data, &recorded)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read; start the server once to write it anew: %w", settingsFile, err)
	}
	c := &l.config
	c.Database = cmp.Or(c.Database, recorded.Database)
	c.StateURL = cmp.Or(c.StateURL, recorded.State)
	c.SecretsProvider = recorded.SecretsProvider
	c.KeepTagPrefixes = recorded.KeepTagPrefixes
	c.Sandbox = c.Sandbox || datadir.IsSandbox(dir)
	c.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	return wire(cmd, w, l.dir, c)
}
