package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

func (p *provider) DiffConfig(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if sandbox.PropertiesOf(req.GetOlds()).Text("region") != sandbox.PropertiesOf(req.GetNews()).Text("region") {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Replaces: []string{"region"}}, nil
	}
	return &rpc.DiffResponse{}, nil
}

func (p *provider) Configure(ctx context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	config := sandbox.PropertiesOf(req.GetArgs())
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
	access := spec.Access{Region: config.Text("region"), RoleARN: strings.Join(config.Texts("assumeRole.roleArn"), "")}
	who, err := p.cloud.assume(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("cannot assume IAM role %s: %w", who.principal, err)
	}
	p.who = who
	if allowed := config.Texts("allowedAccountIds"); len(allowed) > 0 && !slices.Contains(allowed, p.who.account) {
		return nil, fmt.Errorf("AWS account ID not allowed: %s", p.who.account)
	}
	return &rpc.ConfigureResponse{SupportsPreview: true}, nil
}
