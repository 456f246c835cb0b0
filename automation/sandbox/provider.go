package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/berth-infra/berth/stacks/spec"
)

// provider is what the sandbox's providers share. It has no functions, so calling one is an error.
type provider struct {
	rpc.UnimplementedResourceProviderServer
	cloud *Cloud
	who   caller
}

// unknown is how the engine writes a string that a preview does not know yet. Other types have the same shape.
const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

func (p *provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: spec.AWSPluginVersion}, nil
}

// Cancel does nothing, because the real provider too finishes the calls that it has begun.
func (p *provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (p *provider) CheckConfig(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: req.GetNews()}, nil
}

func (p *provider) DiffConfig(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if properties(req.GetOlds()).Text("region") != properties(req.GetNews()).Text("region") {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Replaces: []string{"region"}}, nil
	}
	return &rpc.DiffResponse{}, nil
}

func (p *provider) Configure(ctx context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	config := properties(req.GetArgs())
	for name := range config {
		// Some SDKs send a provider's nested inputs as JSON text.
		var nested any
		if text := config.Text(name); strings.ContainsAny(text, "[{") && json.Unmarshal([]byte(text), &nested) == nil {
			config[name] = nested
		}
	}
	if config.Text("region") == "" {
		return nil, refuse("MissingRegion", "the provider has no region")
	}
	var err error
	if p.who, err = p.cloud.assume(ctx, spec.Access{Region: config.Text("region"), RoleARN: strings.Join(config.Texts("assumeRole.roleArn"), "")}); err != nil {
		return nil, fmt.Errorf("cannot assume IAM role %s: %w", p.who.principal, err)
	}
	if allowed := config.Texts("allowedAccountIds"); len(allowed) > 0 && !slices.Contains(allowed, p.who.account) {
		return nil, fmt.Errorf("AWS account ID not allowed: %s", p.who.account)
	}
	return &rpc.ConfigureResponse{SupportsPreview: true}, nil
}

func kindOf(urn string) (string, *kind, error) {
	typ := resource.URN(urn).Type().String()
	if kinds[typ] == nil {
		return typ, nil, unknownType(typ)
	}
	return typ, kinds[typ], nil
}

func (p *provider) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	_, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	response := &rpc.CheckResponse{Inputs: req.GetNews()}
	faults := k.checkShape(properties(req.GetNews()))
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		response.Failures = append(response.Failures, &rpc.CheckFailure{Property: name, Reason: faults[name]})
	}
	return response, nil
}

func (p *provider) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	typ, _, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	if err := p.cloud.delete(ctx, p.who, typ, req.GetId()); err != nil {
		return nil, fmt.Errorf("deleting %s: %w", req.GetId(), err)
	}
	return &emptypb.Empty{}, nil
}

func properties(s *structpb.Struct) Properties { return s.AsMap() }

func wire(p Properties) *structpb.Struct {
	shown := p.clone()
	delete(shown, interfaceAddress)
	s, err := structpb.NewStruct(shown)
	if err != nil {
		panic(err) // A clone holds only what JSON does.
	}
	return s
}
