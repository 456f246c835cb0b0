package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

// azureProvider stands in for Pulumi's azure-native provider.
type azureProvider struct {
	*provider
	cancelled chan struct{}
	cancel    sync.Once
	// busy holds the parents that have a write to one of their serial children in flight.
	busy sync.Map
}

func (p *azureProvider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: spec.AzurePluginVersion}, nil
}

// Cancel aborts the calls in flight, as the real provider does. Azure carries them out all the same.
func (p *azureProvider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	p.cancel.Do(func() { close(p.cancelled) })
	return &emptypb.Empty{}, nil
}

func (p *azureProvider) Configure(_ context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	config := properties(req.GetArgs())
	if config.Text("subscriptionId") == "" || !slices.Contains([]string{"", "public", "usgovernment", "china"}, config.Text("environment")) {
		return nil, errors.New("the provider needs a subscriptionId and a known environment")
	}
	p.who = azureCaller(spec.Access{Account: config.Text("subscriptionId"), Region: config.Text("location"), ClientID: config.Text("clientId")})
	return &rpc.ConfigureResponse{SupportsPreview: true}, nil
}

// Diff has every replacement delete first, as the real provider does for a resource that was given its name.
func (p *azureProvider) Diff(ctx context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	response, err := p.provider.Diff(ctx, req)
	if err == nil {
		response.DeleteBeforeReplace = true
	}
	return response, err
}

// write makes a call that Cancel aborts, and that is refused while another to the same parent is in flight.
func write[T any](ctx context.Context, p *azureProvider, urn, id string, preview bool, call func(context.Context) (T, error)) (none T, _ error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	go func() {
		select {
		case <-p.cancelled:
			abort()
		case <-ctx.Done():
		}
	}()
	if k := kinds[resource.URN(urn).Type().String()]; k != nil && k.arm.serial && !preview {
		parent := arm.ID(id).Parent()
		if _, taken := p.busy.LoadOrStore(parent, true); taken {
			return none, reject("AnotherOperationInProgress", "another write to %s is in progress", parent)
		}
		defer p.busy.Delete(parent)
		time.Sleep(50 * time.Millisecond) // Even without latency, writes that begin together must meet.
	}
	return call(ctx)
}

func (p *azureProvider) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	_, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	id := (&Resource{Account: p.who.account, Properties: properties(req.GetProperties())}).expand(k.id)
	return write(ctx, p, req.GetUrn(), id, req.GetPreview(), func(ctx context.Context) (*rpc.CreateResponse, error) { return p.provider.Create(ctx, req) })
}

func (p *azureProvider) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	return write(ctx, p, req.GetUrn(), req.GetId(), req.GetPreview(), func(ctx context.Context) (*rpc.UpdateResponse, error) { return p.provider.Update(ctx, req) })
}

func (p *azureProvider) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return write(ctx, p, req.GetUrn(), req.GetId(), false, func(ctx context.Context) (*emptypb.Empty, error) { return p.provider.Delete(ctx, req) })
}

// Invoke has the one function that berth's program calls.
func (p *azureProvider) Invoke(ctx context.Context, req *rpc.InvokeRequest) (*rpc.InvokeResponse, error) {
	if req.GetTok() != "azure-native:network:getNetworkInterface" {
		return nil, fmt.Errorf("the sandbox has no function %s", req.GetTok())
	}
	id := (&Resource{Account: p.who.account, Properties: properties(req.GetArgs())}).expand(kinds[azureInterface].id)
	var found Properties
	err := p.cloud.call(ctx, OpRead, []*Resource{{Type: azureInterface, ID: id}}, func(t *tx) error {
		endpoint := first(t.mentioning(id), func(r *Resource) bool { return r.Type == azureEndpoint })
		if endpoint == nil {
			return reject("ResourceNotFound", "%s was not found", id)
		}
		found = Properties{"id": id, "ipConfigurations": []any{map[string]any{"privateIPAddress": endpoint.Properties[interfaceAddress]}}}
		return nil
	})
	return &rpc.InvokeResponse{Return: wire(found)}, err
}
