package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

// finding is the result of one of the doctor's checks.
type finding struct {
	Check string `json:"check"`
	// Result is ok, warning or failed.
	Result string `json:"result"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// The results of a check.
const (
	resultOK      = "ok"
	resultWarning = "warning"
	resultFailed  = "failed"
)

// judge returns a check's finding: the detail if err is nil, and otherwise the error and the remedy.
func judge(check, detail string, err error, remedy string) finding {
	if err != nil {
		return finding{Check: check, Result: resultFailed, Detail: err.Error(), Remedy: remedy}
	}
	return finding{Check: check, Result: resultOK, Detail: detail}
}

func doctorCommand(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the Pulumi CLI, plugins, credentials, state and database",
		Long: `Check that this machine has what a server needs, and print a remedy for each fault. The exit code is
1 if a check fails.`,
		Example: `  berth doctor

  # Also try every role that a cluster names
  berth doctor -f prod.yaml`,
		Args: cobra.NoArgs,
	}
	l := newLocal(cmd)
	file := cmd.Flags().StringP("file", "f", "", "check the credentials and roles of this cluster, rather than the ambient ones")
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var cluster *spec.Cluster
		if *file != "" {
			data, err := readFile(cmd, *file)
			if err != nil {
				return err
			}
			doc := document.Read(data)
			if faults := doc.Check(); len(faults) > 0 {
				printFaults(cmd.ErrOrStderr(), *file, faults)
				return errReported
			}
			cluster = &doc.Cluster
		}
		findings := l.examine(cmd, w, cluster)
		err := out.print(cmd, api.List[finding]{Items: findings}, func(w io.Writer) { printFindings(w, findings) })
		if err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f finding) bool { return f.Result == resultFailed }) {
			return errReported
		}
		return nil
	}
	return cmd
}

func printFindings(w io.Writer, findings []finding) {
	for _, f := range findings {
		printf(w, "%-8s%s: %s\n", f.Result, f.Check, plain(f.Detail))
		if f.Remedy != "" {
			printf(w, "        remedy: %s\n", f.Remedy)
		}
	}
}

// examine runs the checks. It stops early if a check fails that the later checks depend on.
func (l *local) examine(cmd *cobra.Command, w Wiring, cluster *spec.Cluster) []finding {
	cli, err := findCLI(cmd)
	findings := []finding{judge("pulumi", cli, err, "put pulumi "+automation.TestedCLIVersions()+" on PATH")}
	if err != nil {
		return findings
	}
	// The first server decides a directory's mode and passphrase, so the checks of a new directory run in a
	// temporary subdirectory.
	dir := l.unusedDir()
	if dir != "" {
		trial := filepath.Join(dir, ".doctor-"+rand.Text())
		defer func() { _ = os.RemoveAll(trial) }()
		l.dir = dataDir(trial)
	}
	release, err := l.wire(cmd, w)
	if err != nil {
		return append(findings, judge("data directory", "", err, "give the server's own with --data-dir"))
	}
	defer release()
	c := l.config
	dir = cmp.Or(dir, c.DataDir)
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
	defer cancel()
	service, err := automation.Open(ctx, c)
	if err == nil {
		err = service.Close()
	}
	findings = slices.Concat(findings, checkPlugins(c), checkCredentials(ctx, c, cluster))
	if lost, ok := errors.AsType[*datadir.PassphraseError](err); ok {
		// Neither the state nor the database is opened without the passphrase. The remedy must name the real
		// directory, not the temporary one.
		outOfTrial := strings.NewReplacer(c.DataDir, dir)
		return append(findings, finding{Check: "passphrase", Result: resultFailed, Detail: outOfTrial.Replace(lost.Problem), Remedy: outOfTrial.Replace(lost.Remedy)})
	}
	database := judge("database", cmp.Or(portable(c.Database), "SQLite in "+dir), err, "give the server's --database, with its password, and make sure that it runs")
	if errors.Is(err, datadir.ErrStateNeeded) {
		database = finding{Check: "database", Result: resultWarning, Detail: "it was not tried, since the state comes first", Remedy: "mend the state, and run this again"}
	}
	state := judge("state", cmp.Or(portable(c.StateURL), "files in "+dir), c.CheckState(), "give the server's --state, with its password or the backend's credentials")
	return append(findings, state, database)
}

func checkPlugins(c automation.Config) (findings []finding) {
	if c.Sandbox {
		return []finding{judge("plugins", "the sandbox's own", nil, "")}
	}
	user, _ := os.UserHomeDir()
	plugins := plugins()
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		path := filepath.Join(cmp.Or(os.Getenv("PULUMI_HOME"), filepath.Join(user, ".pulumi")), "plugins", "resource-"+name+"-v"+plugins[name], "pulumi-resource-"+name)
		f := judge("plugin "+name, path, nil, "")
		if _, err := os.Stat(path); err != nil { //nolint:gosec // It is the user's own Pulumi home.
			f.Result = resultWarning
			f.Detail = plugins[name] + " is not installed, so the first run that needs it must download it"
			f.Remedy = fmt.Sprintf("%s plugin install resource %s %s", c.CLI, name, plugins[name])
		}
		findings = append(findings, f)
	}
	return findings
}

func checkCredentials(ctx context.Context, c automation.Config, cluster *spec.Cluster) []finding {
	var remedies []string
	for _, each := range cloud.All() {
		remedies = append(remedies, "for "+each.Traits().Title+" "+each.Traits().SignInRemedy)
	}
	remedy := strings.Join(remedies, "; ")
	if cluster != nil {
		return []finding{judge("credentials", "every role of "+cluster.Name+" can be used", c.CheckAccess(ctx, *cluster), remedy+"; each role must trust them")}
	}
	var usable, lacking []string
	var failures []error
	for _, each := range cloud.All() {
		title := each.Traits().Title
		account, err := c.Cloud.Open(ctx, each.AmbientAccess(os.Getenv))
		switch {
		case err != nil:
			lacking = append(lacking, "; none for "+title)
			failures = append(failures, err)
		case account.ID() != "":
			usable = append(usable, title+" account "+account.ID())
		default:
			usable = append(usable, title)
		}
	}
	if len(usable) == 0 {
		return []finding{judge("credentials", "", errors.Join(failures...), remedy)}
	}
	return []finding{judge("credentials", strings.Join(usable, ", and ")+strings.Join(lacking, ""), nil, "")}
}
