package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	"github.com/berth-infra/berth/stacks/document"
)

func sandboxDir(dataDir string) string { return filepath.Join(dataDir, "sandbox") }

func openSandbox(ctx context.Context, dataDir string) (*sandbox.Cloud, error) {
	if err := datadir.Claim(dataDir, datadir.Sandbox); err != nil {
		return nil, err
	}
	return sandbox.Open(ctx, sandboxDir(dataDir), sims.All())
}

func serveSandboxProvider(dir, name string) error {
	debug.SetGCPercent(400) // Its heap is a few megabytes, and it lives for one run.
	cloud, err := sandbox.Open(context.Background(), dir, sims.All())
	if err != nil {
		return err
	}
	return errors.Join(cloud.ServeProvider(name, os.Stdout), cloud.Close())
}

// sandboxAction is the work of a subcommand of berth sandbox. It returns the document to print, or nil.
type sandboxAction func(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error)

// sandboxFlags are the flags that the subcommands of berth sandbox share.
type sandboxFlags struct {
	dir    dataDir
	output output
}

// command makes cmd open the simulated cloud, call act and print the result. It returns cmd.
func (f *sandboxFlags) command(cmd *cobra.Command, act sandboxAction) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := f.dir.path()
		if err != nil {
			return err
		}
		cloud, err := openSandbox(cmd.Context(), path)
		if err != nil {
			return err
		}
		result, err := act(cmd, cloud, args)
		err = errors.Join(err, cloud.Close())
		if err != nil || result == nil {
			return err
		}
		return f.output.printDocument(cmd, result)
	}
	return cmd
}

func sandboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Inspect and change the simulated cloud",
		Long: `Inspect and change the simulated cloud that berth serve --sandbox uses, as another user of that
cloud could. These commands work on the data directory, whether or not a server runs, and print
JSON.`,
		Example: `  berth sandbox ls
  berth sandbox latency realistic --scale 0.1`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	var f sandboxFlags
	f.dir.register(cmd.PersistentFlags())
	cmd.PersistentFlags().VarP(&f.output, "output", "o", outputUsage)
	addGroup(cmd, "inspect", "Inspect the cloud:", f.listCommand(), f.callsCommand())
	addGroup(cmd, "change", "Change resources as someone else:", f.addCommand(), f.setCommand(), f.removeCommand())
	addGroup(cmd, "behaviour", "Make the cloud slow or faulty:", f.latencyCommand(), f.faultCommand())
	return cmd
}

func (f *sandboxFlags) listCommand() *cobra.Command {
	return f.command(&cobra.Command{
		Use:   "ls",
		Short: "List every resource",
		Long:  "List every resource in the simulated cloud, with its account and properties.",
		Example: `  berth sandbox ls
  berth sandbox ls -o yaml`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return cloud.List(cmd.Context())
	})
}

func (f *sandboxFlags) callsCommand() *cobra.Command {
	return f.command(&cobra.Command{
		Use:     "calls",
		Short:   "List every write so far",
		Long:    "List every write to the simulated cloud so far, with the principal that made it.",
		Example: "  berth sandbox calls",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return cloud.Calls(cmd.Context())
	})
}

func (f *sandboxFlags) addCommand() *cobra.Command {
	cmd := f.command(&cobra.Command{
		Use:   "add -f FILE",
		Short: "Make a resource",
		Long:  "Make a resource that berth does not own, such as a network for a cluster to borrow, and print it.",
		Example: `  echo '{type: "aws:ec2/vpc:Vpc", properties: {cidrBlock: 10.8.0.0/16}}' | berth sandbox add -f -
  echo '{type: "berth-ibm:vpc:Vpc", properties: {name: shared}}' | berth sandbox add -f -`,
		Args: cobra.NoArgs,
	}, sandboxAdd)
	fileFlag(cmd, "{type, account, region, sharedWith, properties}")
	return cmd
}

func (f *sandboxFlags) setCommand() *cobra.Command {
	return f.command(&cobra.Command{
		Use:   "set ID KEY=JSON...",
		Short: "Change a resource's properties",
		Long: `Change a resource's properties, for example to cause drift. The key tags.NAME changes one tag, and
the value null removes a property.`,
		Example: `  berth sandbox set "$id" enableDnsSupport=false
  berth sandbox set "$id" tags.team=payments tags.owner=null`,
		Args: cobra.MinimumNArgs(2),
	}, sandboxSet)
}

func (f *sandboxFlags) removeCommand() *cobra.Command {
	return f.command(&cobra.Command{
		Use:     "rm ID",
		Short:   "Remove a resource",
		Long:    "Remove a resource, even if other resources depend on it.",
		Example: `  berth sandbox rm "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error) {
		return nil, cloud.Remove(cmd.Context(), args[0])
	})
}

func (f *sandboxFlags) latencyCommand() *cobra.Command {
	cmd := f.command(&cobra.Command{
		Use:   "latency none|realistic",
		Short: "Make writes instant, or as slow as a real cloud's",
		Long:  "Set how long the simulated cloud takes for a write. Writes are instant at first.",
		Example: `  # Take a tenth of the time that a real cloud takes
  berth sandbox latency realistic --scale 0.1

  berth sandbox latency none`,
		Args: cobra.ExactArgs(1),
	}, sandboxLatency)
	cmd.Flags().Float64("scale", 1, "multiplies the realistic times")
	return cmd
}

func (f *sandboxFlags) faultCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Make calls fail, wait or hang",
		Long:  "Add faults to the simulated cloud, or clear them, to see how berth handles failures.",
		Example: `  berth sandbox fault add --op create --type "$type" --error Throttling --times 2
  berth sandbox fault clear`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(f.addFaultCommand(), f.clearFaultsCommand())
	return cmd
}

func (f *sandboxFlags) clearFaultsCommand() *cobra.Command {
	return f.command(&cobra.Command{
		Use:     "clear",
		Short:   "Remove every fault",
		Long:    "Remove every fault, so that later calls succeed.",
		Example: "  berth sandbox fault clear",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return nil, cloud.ClearFaults(cmd.Context())
	})
}

func (f *sandboxFlags) addFaultCommand() *cobra.Command {
	var fault sandbox.Fault
	var matches []string
	cmd := f.command(&cobra.Command{
		Use:   "add",
		Short: "Add a fault",
		Long: `Make the calls that match --op and --type misbehave. Give exactly one of --error, --delay and
--hang.`,
		Example: `  # Throttle the next two creates of a subnet
  berth sandbox fault add --op create --type aws:ec2/subnet:Subnet --error Throttling --times 2

  # Refuse a role until the fault is cleared
  berth sandbox fault add --op assume --id "$role_arn" --error AccessDenied`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		match, err := keyValues("--match", matches)
		if err != nil {
			return nil, err
		}
		fault.Match = match
		return nil, cloud.AddFault(cmd.Context(), fault)
	})
	flags := cmd.Flags()
	flags.StringVar(&fault.Op, "op", "", "create, read, update, delete or assume")
	flags.StringVar(&fault.Type, "type", "", "a Pulumi type token")
	flags.StringVar(&fault.ID, "id", "", "only this resource; with --op assume, the role's ARN or the trusted profile's ID")
	flags.StringArrayVar(&matches, "match", nil, "only where PROPERTY=VALUE; repeatable")
	flags.StringVar(&fault.Error, "error", "", "fail with this code")
	flags.DurationVar(&fault.Delay, "delay", 0, "wait this long first")
	flags.DurationVar(&fault.RetryAfter, "retry-after", 0, "with --error on Azure and IBM Cloud, the wait that it asks for")
	flags.BoolVar(&fault.Hang, "hang", false, "take effect, then never reply")
	flags.BoolVar(&fault.Partway, "partway", false, "with --op create on AWS, strike once the resource has an ID and is still half-made; on Azure and IBM Cloud, fail after accepting the write")
	flags.IntVar(&fault.Times, "times", 0, "how often (default: until cleared)")
	return cmd
}

func sandboxAdd(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
	data, err := readFile(cmd, cmd.Flag("file").Value.String())
	if err != nil {
		return nil, err
	}
	if len(document.Split(data)) > 1 {
		return nil, errors.New("the file has a second document; keep one resource in each file")
	}
	var r sandbox.Resource
	if err := yaml.UnmarshalStrict(data, &r); err != nil {
		return nil, fmt.Errorf("the resource must be {type, account, region, sharedWith, properties}: %w", err)
	}
	return cloud.Add(cmd.Context(), r)
}

func sandboxSet(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error) {
	values := map[string]any{}
	for _, arg := range args[1:] {
		key, text, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, fmt.Errorf("%q has no value; write it as KEY=JSON", arg)
		}
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			value = text // The shell has probably taken the quotes off a string.
		}
		values[key] = value
	}
	return nil, cloud.Set(cmd.Context(), args[0], values)
}

func sandboxLatency(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error) {
	scale, err := cmd.Flags().GetFloat64("scale")
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading --scale: %w", err)
	case args[0] == "none":
		scale = 0
	case args[0] != "realistic":
		return nil, fmt.Errorf("%q is not a latency; use none or realistic", args[0])
	}
	return nil, cloud.SetLatency(cmd.Context(), scale)
}
