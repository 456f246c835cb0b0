package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/automation/datadir"
	"github.com/berth-infra/berth/automation/sandbox"
)

func sandboxDir(dataDir string) string { return filepath.Join(dataDir, "sandbox") }

func openSandbox(ctx context.Context, dataDir string) (*sandbox.Cloud, error) {
	if err := datadir.Claim(dataDir, datadir.Sandbox); err != nil {
		return nil, err
	}
	return sandbox.Open(ctx, sandboxDir(dataDir))
}

func serveSandboxProvider(dir, name string) error {
	cloud, err := sandbox.Open(context.Background(), dir)
	if err != nil {
		return err
	}
	return errors.Join(cloud.ServeProvider(name, os.Stdout), cloud.Close())
}

// sandboxAction is what a subcommand does. It returns what to print as JSON, or nil.
type sandboxAction func(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error)

func sandboxCommand() *cobra.Command {
	group := groupCommand("sandbox", "Look at and meddle with the simulated cloud, whether or not a server runs")
	var dir dataDir
	dir.register(group.PersistentFlags())
	sub := func(parent *cobra.Command, use, short string, args cobra.PositionalArgs, act sandboxAction) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			path, err := dir.path()
			if err != nil {
				return err
			}
			cloud, err := openSandbox(cmd.Context(), path)
			if err != nil {
				return err
			}
			result, err := act(cmd, cloud, args)
			if err = errors.Join(err, cloud.Close()); err != nil || result == nil {
				return err
			}
			return output("json").print(cmd, result, nil)
		}}
		parent.AddCommand(cmd)
		return cmd
	}
	sub(group, "ls", "List every resource", cobra.NoArgs, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return cloud.List(cmd.Context())
	})
	sub(group, "calls", "List every write so far", cobra.NoArgs, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return cloud.Calls(cmd.Context())
	})
	fileFlag(sub(group, "add -f FILE", "Make a resource as if someone else had", cobra.NoArgs, sandboxAdd), "{type, account, region, sharedWith, properties}")
	sub(group, "set ID KEY=JSON...", "Change properties; tags.team=... changes one tag, and null removes", cobra.MinimumNArgs(2), sandboxSet)
	sub(group, "rm ID", "Remove a resource, whatever depends on it", cobra.ExactArgs(1), func(cmd *cobra.Command, cloud *sandbox.Cloud, args []string) (any, error) {
		return nil, cloud.Remove(cmd.Context(), args[0])
	})
	sub(group, "latency none|realistic", "Make writes instant, or as slow as AWS", cobra.ExactArgs(1), sandboxLatency).
		Flags().Float64("scale", 1, "multiplies the realistic times")

	faults := groupCommand("fault", "Make calls fail, dawdle or hang")
	group.AddCommand(faults)
	sub(faults, "clear", "Remove every fault", cobra.NoArgs, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
		return nil, cloud.ClearFaults(cmd.Context())
	})
	var fault sandbox.Fault
	var matches []string
	flags := sub(faults, "add", "Add a fault", cobra.NoArgs, func(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (_ any, err error) {
		fault.Match, err = keyValues("--match", matches)
		if err != nil {
			return nil, err
		}
		return nil, cloud.AddFault(cmd.Context(), fault)
	}).Flags()
	flags.StringVar(&fault.Op, "op", "", "create, read, update, delete or assume")
	flags.StringVar(&fault.Type, "type", "", "a Pulumi type token")
	flags.StringVar(&fault.ID, "id", "", "only this resource; with --op assume, the role's ARN")
	flags.StringArrayVar(&matches, "match", nil, "only where PROPERTY=VALUE; repeatable")
	flags.StringVar(&fault.Error, "error", "", "fail with this code")
	flags.DurationVar(&fault.Delay, "delay", 0, "wait this long first")
	flags.DurationVar(&fault.RetryAfter, "retry-after", 0, "with --error on Azure, the wait that it asks for")
	flags.BoolVar(&fault.Hang, "hang", false, "take effect, then never reply")
	flags.BoolVar(&fault.Partway, "partway", false, "with --op create on AWS, strike once the resource has an ID and is still half-made; on Azure, fail after accepting the write")
	flags.IntVar(&fault.Times, "times", 0, "how often (default: until cleared)")
	return group
}

func sandboxAdd(cmd *cobra.Command, cloud *sandbox.Cloud, _ []string) (any, error) {
	data, err := readFile(cmd, cmd.Flag("file").Value.String())
	if err != nil {
		return nil, err
	}
	if hasSecondDocument(data) {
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
		return nil, err
	case args[0] == "none":
		scale = 0
	case args[0] != "realistic":
		return nil, fmt.Errorf("%q is not a latency; use none or realistic", args[0])
	}
	return nil, cloud.SetLatency(cmd.Context(), scale)
}
