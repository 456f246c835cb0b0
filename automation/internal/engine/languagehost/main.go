// Command languagehost stands in for pulumi-language-go beside a CLI that was built from its Go module,
// which has none. It runs a project's prebuilt binary, or builds the project first, and does nothing else.
//
// The toolchain embeds this one file and builds it within the CLI's module, so it imports nothing of berth.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	h := &host{engine: os.Args[len(os.Args)-1]}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		rpc.RegisterLanguageRuntimeServer(server, h)
		return nil
	}})
	if err == nil {
		fmt.Println(handle.Port)
		select {
		case err = <-handle.Done:
		case <-ctx.Done():
		}
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type host struct {
	rpc.UnimplementedLanguageRuntimeServer
	engine string
}

func (h *host) Handshake(_ context.Context, r *rpc.LanguageHandshakeRequest) (*rpc.LanguageHandshakeResponse, error) {
	h.engine = r.GetEngineAddress()
	return &rpc.LanguageHandshakeResponse{}, nil
}

func (*host) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{}, nil
}

// GetRequiredPackages names none. The engine loads each provider when the program first asks for it.
func (*host) GetRequiredPackages(context.Context, *rpc.GetRequiredPackagesRequest) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (h *host) Run(ctx context.Context, r *rpc.RunRequest) (*rpc.RunResponse, error) {
	info := r.GetInfo()
	binary := info.GetOptions().GetFields()["binary"].GetStringValue()
	cmd := exec.CommandContext(ctx, "go", "run", ".")
	if binary != "" {
		if !filepath.IsAbs(binary) {
			binary = filepath.Join(info.GetProgramDirectory(), binary)
		}
		cmd = exec.CommandContext(ctx, binary) //nolint:gosec // Running the project's program is the point.
	}
	config, err := json.Marshal(r.GetConfig())
	secret, secretErr := json.Marshal(r.GetConfigSecretKeys())
	if err := errors.Join(err, secretErr); err != nil {
		return nil, fmt.Errorf("encoding the config: %w", err)
	}
	cmd.Dir = info.GetProgramDirectory()
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(),
		"PULUMI_ORGANIZATION="+r.GetOrganization(), "PULUMI_PROJECT="+r.GetProject(), "PULUMI_STACK="+r.GetStack(),
		"PULUMI_ROOT_DIRECTORY="+info.GetRootDirectory(), "PULUMI_MONITOR="+r.GetMonitorAddress(), "PULUMI_ENGINE="+h.engine,
		"PULUMI_CONFIG="+string(config), "PULUMI_CONFIG_SECRET_KEYS="+string(secret),
		fmt.Sprint("PULUMI_DRY_RUN=", r.GetDryRun()), fmt.Sprint("PULUMI_PARALLEL=", r.GetParallel()))
	// With this code a program says that it has reported its error already.
	const reported = 32
	err = cmd.Run()
	switch {
	case err == nil:
		return &rpc.RunResponse{}, nil
	case cmd.ProcessState.ExitCode() == reported:
		return &rpc.RunResponse{Bail: true}, nil
	default:
		return &rpc.RunResponse{Error: "the program failed: " + err.Error()}, nil
	}
}
