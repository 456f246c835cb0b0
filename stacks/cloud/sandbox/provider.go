package sandbox

import (
	"context"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// ServeProvider is the main function of a provider plugin. It writes its port to out and serves until it is killed.
func (c *Cloud) ServeProvider(name string, out io.Writer) error {
	api, err := c.API(name)
	if err != nil {
		return err
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		rpc.RegisterResourceProviderServer(server, api.simulation.Provider(api))
		return nil
	}})
	if err != nil {
		return fmt.Errorf("starting the sandbox's provider %s: %w", name, err)
	}
	if _, err := fmt.Fprintln(out, handle.Port); err != nil {
		return fmt.Errorf("telling the engine the provider's port: %w", err)
	}
	if err := <-handle.Done; err != nil {
		return fmt.Errorf("serving the sandbox's provider %s: %w", name, err)
	}
	return nil
}

// Provider is the frame that a simulation's provider embeds. A call that neither implements is an error.
type Provider struct {
	rpc.UnimplementedResourceProviderServer
	version string
}

// NewProvider returns the frame for a simulation's provider.
func NewProvider(api *API) Provider { return Provider{version: api.profile.Plugin.Version} }

// GetPluginInfo reports the version of the plugin that the provider stands in for.
func (p *Provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: p.version}, nil
}

// CheckConfig accepts any configuration, and leaves the checks to Configure.
func (p *Provider) CheckConfig(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// DiffConfig leaves the comparison to the engine, and asks for no replacement.
func (p *Provider) DiffConfig(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{}, nil
}

// PropertiesOf decodes properties that the engine sent.
func PropertiesOf(s *structpb.Struct) Properties { return s.AsMap() }

// Wire encodes properties for the engine.
func Wire(p Properties) *structpb.Struct {
	s, err := structpb.NewStruct(p.Clone())
	if err != nil {
		panic(err) // A clone holds only what JSON does.
	}
	return s
}
