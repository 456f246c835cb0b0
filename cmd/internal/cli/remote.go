package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// remote is the state of a command that talks to a server.
type remote struct {
	*client.Client
	*cobra.Command
	args    []string
	dataDir dataDir
	caFile  string
	output  output
	noWait  bool
	page    client.Page
}

// clientCommand gives cmd the flags that every client of a server takes, and makes it call run with a client that
// those flags have set up. It returns cmd.
func clientCommand(cmd *cobra.Command, run func(*remote) error) *cobra.Command {
	r := &remote{Client: &client.Client{}, Command: cmd}
	r.dataDir.register(cmd.Flags())
	r.output.register(cmd)
	cmd.Flags().StringVar(&r.URL, "server", "http://"+defaultListen, "the server's URL")
	cmd.Flags().StringVar(&r.Token, "token", "", "a bearer token (default: the admin token of a server on this machine)")
	cmd.Flags().StringVar(&r.caFile, "ca-file", "", "trust the certificate authorities in this PEM file, rather than the system's")
	if strings.Contains(cmd.Use, "NAME") {
		cmd.ValidArgsFunction = r.completeName
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		r.args = args
		r.noWait, _ = cmd.Flags().GetBool("no-wait")      // Only commands that start work have the flag.
		r.Message, _ = cmd.Flags().GetString(messageFlag) // Only commands that write have it.
		if err := r.setUpClient(); err != nil {
			return err
		}
		return r.diagnose(run(r))
	}
	return cmd
}

func (r *remote) setUpClient() error {
	if !strings.Contains(r.URL, "://") {
		r.URL = "http://" + r.URL
	}
	r.Token = cmp.Or(r.Token, localToken(r.URL, r.dataDir))
	if err := r.trustAuthorities(r.caFile); err != nil {
		return err
	}
	return r.readPage()
}

// completeName offers a shell the clusters' names, or nothing if the server cannot be asked.
func (r *remote) completeName(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	// Cobra does not run a command's hooks for a completion, so the environment has not been read yet.
	err := readEnvironment(cmd.Flags(), func(name string) bool { return isSetting(cmd, name) })
	if err != nil || r.setUpClient() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	// The command's own --limit is about its own list, not about the names.
	r.page = client.Page{}
	clusters, _ := r.List(cmd.Context()) // Without a server there is nothing to offer.
	var names []string
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// optionalName returns the argument of a command that takes [NAME], or "" if it was left out.
func (r *remote) optionalName() string {
	if len(r.args) == 0 {
		return ""
	}
	return r.args[0]
}

// diagnose replaces the error of a refused connection with advice.
func (r *remote) diagnose(err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("nothing answers at %s; start berth serve, or give --server", r.URL)
	}
	return err
}

// trustAuthorities makes the client trust only the certificate authorities in a PEM file, if one is named.
func (r *remote) trustAuthorities(file string) error {
	if file == "" {
		return nil
	}
	data, err := os.ReadFile(file) //nolint:gosec // The user named it.
	pool := x509.NewCertPool()
	if err != nil || !pool.AppendCertsFromPEM(data) {
		return errors.Join(err, fmt.Errorf("--ca-file %s has no certificate; give a PEM file", file))
	}
	config := &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	r.HTTP = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}}
	return nil
}

// localToken returns the admin token if the server is on loopback, and otherwise "", so that the token never leaves
// this machine by default.
func localToken(server string, dir dataDir) string {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return ""
	}
	if token := os.Getenv("BERTH_ADMIN_TOKEN"); token != "" {
		return token
	}
	path, err := dir.path()
	if err != nil {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(path, tokenFile)) //nolint:gosec // Without it the server says that a token is needed.
	return strings.TrimSpace(string(data))
}

// explain prints a refusal that has faults against the file that they are in. Other errors pass through.
func (r *remote) explain(file string, err error) error {
	if problem, ok := errors.AsType[*api.Problem](err); ok && len(problem.Errors) > 0 {
		printProblem(r.ErrOrStderr(), file, problem)
		return errReported
	}
	return err
}

// report prints an error about one of several files or clusters, so that the command can go on with the others.
func (r *remote) report(subject string, err error) error {
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == status.ReasonDestructiveChange {
		printf(r.ErrOrStderr(), "%s: ", plain(subject)) // The losses that follow have no lines of their own.
	}
	err = r.explain(subject, err)
	if err == nil || errors.Is(err, errReported) {
		return err
	}
	printf(r.ErrOrStderr(), "berth: %s\n", plain(subject+": "+r.diagnose(err).Error()))
	return errReported
}
