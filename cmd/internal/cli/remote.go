package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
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

// remote is a client command while it runs.
type remote struct {
	*client.Client
	*cobra.Command
	args   []string
	output output
	noWait bool
	page   client.Page
}

// clientCommand makes a command that talks to a server.
func clientCommand(use, short string, args cobra.PositionalArgs, run func(*remote) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	r := &remote{Client: &client.Client{}, Command: cmd}
	var dir dataDir
	dir.register(cmd.Flags())
	r.output.register(cmd)
	cmd.Flags().StringVar(&r.URL, "server", "http://"+defaultListen, "the server's URL")
	cmd.Flags().StringVar(&r.Token, "token", "", "a bearer token (default: the admin token of a server on this machine)")
	authorities := cmd.Flags().String("ca-file", "", "trust the certificate authorities in this PEM file, rather than the system's")
	if strings.Contains(use, "NAME") {
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 && readEnvironment(cmd.Flags(), func(name string) bool { return name != "file" && name != "output" }) == nil {
				r.Token = cmp.Or(r.Token, localToken(r.URL, dir))
				clusters, _ := r.List(cmd.Context()) // Without a server there is nothing to offer.
				for _, c := range clusters {
					names = append(names, c.Name)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		}
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if r.args = args; !strings.Contains(r.URL, "://") {
			r.URL = "http://" + r.URL
		}
		r.noWait, _ = cmd.Flags().GetBool("no-wait") // Only commands that start work have it.
		r.Token = cmp.Or(r.Token, localToken(r.URL, dir))
		err := cmp.Or(r.trust(*authorities), r.readPage())
		if err == nil {
			err = run(r)
		}
		return r.diagnose(err)
	}
	return cmd
}

func (r *remote) diagnose(err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("nothing answers at %s; start berth serve, or give --server", r.URL)
	}
	return err
}

func (r *remote) trust(file string) error {
	if file == "" {
		return nil
	}
	data, err := os.ReadFile(file) //nolint:gosec // The user named it.
	pool := x509.NewCertPool()
	if err != nil || !pool.AppendCertsFromPEM(data) {
		return errors.Join(err, fmt.Errorf("--ca-file %s has no certificate; give a PEM file", file))
	}
	r.HTTP = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}}}
	return nil
}

// workCommand makes a client command that starts an operation and follows it.
func workCommand(use, short string, start func(*remote) (api.Operation, error)) *cobra.Command {
	return waits(clientCommand(use, short, cobra.ExactArgs(1), func(r *remote) error {
		op, err := start(r)
		if err != nil {
			return err
		}
		if r.noWait {
			return r.output.print(r.Command, op, func(w io.Writer) { printf(w, "%s\n", op.ID) })
		}
		op, err = r.follow(op.ID)
		if op.ID == "" {
			return err
		}
		return errors.Join(err, r.output.print(r.Command, op, func(io.Writer) {}))
	}))
}

func waits(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("no-wait", false, "return once the request is accepted")
	return cmd
}

// localToken is the admin token of a server on this machine. It is never sent anywhere else.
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
	err = r.explain(subject, err)
	if err == nil || errors.Is(err, errReported) {
		return err
	}
	printf(r.ErrOrStderr(), "berth: %s\n", plain(subject+": "+r.diagnose(err).Error()))
	return errReported
}

// progressOut keeps progress out of the way of output that a program reads.
func (r *remote) progressOut() io.Writer {
	if r.output != "" {
		return r.ErrOrStderr()
	}
	return r.OutOrStdout()
}

// follow shows an operation's progress, and that of any up that supersedes it. It fails unless the last succeeds.
func (r *remote) follow(id string) (api.Operation, error) {
	out := r.progressOut()
	for kind := status.Kind(""); ; {
		display := newProgress(out)
		op, err := r.Follow(r.Context(), id, display.show)
		display.close()
		if err != nil {
			return op, err
		}
		printSummary(out, op)
		switch kind = cmp.Or(kind, op.Kind); {
		case op.State == status.Succeeded && op.Kind == kind:
			return op, nil
		case op.State != status.Superseded:
			return op, errReported
		}
		id = op.SupersededBy
	}
}
