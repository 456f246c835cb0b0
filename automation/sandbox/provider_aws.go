package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
)

// awsProvider stands in for pulumi-aws 6, which is terraform-provider-aws behind the pkg/tfbridge of
// pulumi-terraform-bridge. The contract test in test/emulated holds it to the answers of both.
type awsProvider struct {
	*provider
}

// Check adds the validators of aws_iam_openid_connect_provider to the check of the shape.
func (p *awsProvider) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	response, err := p.provider.Check(ctx, req)
	if err != nil || resource.URN(req.GetUrn()).Type() != typeOIDCProvider {
		return response, err
	}
	news := properties(req.GetNews())
	if reason := issuerFault(news.Text("url")); reason != "" {
		response.Failures = append(response.Failures, &rpc.CheckFailure{Property: "url", Reason: reason})
	}
	for _, thumbprint := range news.Texts("thumbprintLists") {
		if len(thumbprint) != 40 && thumbprint != unknown {
			reason := "expected length of a thumbprint to be in the range (40 - 40), got " + thumbprint
			response.Failures = append(response.Failures, &rpc.CheckFailure{Property: "thumbprintLists", Reason: reason})
		}
	}
	return response, nil
}

// issuerFault says why the provider refuses an issuer's URL, or is empty.
func issuerFault(text string) string {
	parsed, err := url.Parse(text)
	switch {
	case text == "" || text == unknown:
		return ""
	case err != nil || parsed.Host == "":
		return `expected "url" to have a host, got ` + text
	case parsed.Scheme != "https":
		return `expected "url" to have a url with schema of: "https", got ` + text
	}
	return ""
}

// Diff compares the old outputs, not the old inputs, with the plan.
func (p *awsProvider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	olds := k.withTagsAll(properties(req.GetOlds()))
	planned := k.plan(olds, properties(req.GetNews()), req.GetIgnoreChanges())
	response := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*rpc.PropertyDiff{}}
	note := func(name string, path resource.PropertyPath, change rpc.PropertyDiff_Kind) {
		response.Changes = rpc.DiffResponse_DIFF_SOME
		response.Diffs = append(response.Diffs, name)
		response.DetailedDiff[path.String()] = &rpc.PropertyDiff{Kind: change}
	}
	for _, name := range k.differences(olds, planned) {
		shrinks := typ == typeLoadBalancer && name == "subnets" && !slices.Contains(planned.Texts(name), unknown) &&
			slices.ContainsFunc(olds.Texts(name), func(id string) bool { return !slices.Contains(planned.Texts(name), id) })
		switch {
		case k.isFixed(name) || shrinks:
			response.Replaces = append(response.Replaces, name)
			note(name, resource.PropertyPath{name}, rpc.PropertyDiff_UPDATE_REPLACE)
		case !strings.HasPrefix(name, "tags."):
			note(name, resource.PropertyPath{name}, rpc.PropertyDiff_UPDATE)
		}
	}
	for _, name := range []string{"tags", tagsAll} {
		for key, change := range keyChanges(olds.object(name), planned.object(name)) {
			note(name, resource.PropertyPath{name, key}, change)
		}
	}
	slices.Sort(response.Diffs)
	response.Diffs = slices.Compact(response.Diffs)
	return response, nil
}

func keyChanges(olds, news map[string]any) map[string]rpc.PropertyDiff_Kind {
	changes := map[string]rpc.PropertyDiff_Kind{}
	for key := range olds {
		if news[key] == nil {
			changes[key] = rpc.PropertyDiff_DELETE
		}
	}
	for key, value := range news {
		if olds[key] == nil {
			changes[key] = rpc.PropertyDiff_ADD
		} else if encode(olds[key]) != encode(value) {
			changes[key] = rpc.PropertyDiff_UPDATE
		}
	}
	return changes
}

func (p *awsProvider) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	inputs := properties(req.GetProperties())
	planned := k.plan(Properties{}, inputs, nil)
	if req.GetPreview() {
		return &rpc.CreateResponse{Properties: wire(planned)}, nil
	}
	r, err := p.cloud.create(ctx, p.who, typ, inputs)
	if _, partway := errors.AsType[halfMadeError](err); partway {
		return nil, initFailed(r.ID, planned, fmt.Errorf("creating %s: %w", typ, err))
	}
	if err != nil {
		return nil, fmt.Errorf("creating %s: %w", typ, err)
	}
	return &rpc.CreateResponse{Id: r.ID, Properties: wire(outputsOf(r))}, nil
}

// initFailed is the answer to a write that failed on a resource with an ID. Its state is the plan, not what
// the cloud holds: Resource.Apply of terraform-plugin-sdk returns the planned values beside the error, and
// the bridge passes them on.
func initFailed(id string, planned Properties, err error) error {
	detail := &rpc.ErrorResourceInitFailed{Id: id, Properties: wire(planned), Reasons: []string{err.Error()}}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), detail)
}

// Read is a refresh if the request has old outputs, and otherwise an import.
func (p *awsProvider) Read(ctx context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	id, err := p.cloud.storedID(ctx, p.who, typ, req.GetId())
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", req.GetId(), err)
	}
	r, err := p.find(ctx, typ, id)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", req.GetId(), err)
	}
	if r == nil {
		return &rpc.ReadResponse{}, nil
	}
	outputs := outputsOf(r)
	inputs := k.importedInputs(outputs)
	if len(req.GetProperties().GetFields()) > 0 {
		inputs = refreshedInputs(properties(req.GetInputs()), outputs)
	}
	return &rpc.ReadResponse{Id: r.ID, Properties: wire(outputs), Inputs: wire(inputs)}, nil
}

// find reads one resource, and returns nil if it is gone.
func (p *awsProvider) find(ctx context.Context, typ, id string) (found *Resource, err error) {
	err = p.cloud.onStored(ctx, p.who, OpRead, typ, id, func(t *tx, r *Resource) error {
		if r == nil {
			return nil
		}
		if subnet := t.taggedSubnet(r); subnet != nil {
			value, ok := subnet.Properties.Tags()[r.Properties.Text("key")]
			if !ok {
				t.drop(r)
				return nil
			}
			r.Properties["value"] = value
		}
		found = r
		return nil
	})
	return found, err
}

func (p *awsProvider) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	olds := k.withTagsAll(properties(req.GetOlds()))
	planned := k.plan(olds, properties(req.GetNews()), req.GetIgnoreChanges())
	if req.GetPreview() {
		return &rpc.UpdateResponse{Properties: wire(planned)}, nil
	}
	r, err := p.send(ctx, typ, req.GetId(), olds, planned)
	if err != nil {
		return nil, initFailed(req.GetId(), planned, fmt.Errorf("updating %s: %w", req.GetId(), err))
	}
	if r == nil {
		return nil, fmt.Errorf("the resource did not exist while updating %s", req.GetUrn())
	}
	return &rpc.UpdateResponse{Properties: wire(outputsOf(r))}, nil
}

// send writes what differs between the state and the plan, and returns the resource as it then is. With no
// difference it only reads, so the engine's empty update after a failed write succeeds and mends nothing.
func (p *awsProvider) send(ctx context.Context, typ, id string, olds, planned Properties) (*Resource, error) {
	k := kinds[typ]
	if k.mutable == "" && k.maxTags == 0 {
		return nil, errors.New("doesn't support update") // As Resource.Apply says of a resource whose inputs are all fixed.
	}
	// The tags interceptor of terraform-provider-aws tags and untags by tags_all alone.
	olds, planned = maps.Clone(olds), maps.Clone(planned)
	olds["tags"] = olds[tagsAll]
	planned["tags"] = planned[tagsAll]
	if len(k.differences(olds, planned)) == 0 {
		return p.find(ctx, typ, id)
	}
	return p.cloud.update(ctx, p.who, typ, id, olds, planned)
}
