package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// downEndpoint is an endpoint that carries no traffic. The providers are content with an endpoint that was
// rejected, or that waits to be accepted.
type downEndpoint struct {
	lifecycle.Node
	state string
}

// downEndpoints asks the cloud for the state of each endpoint. Beside an error it returns those found so far.
func (a *attempt) downEndpoints(ctx context.Context) (down []downEndpoint, err error) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	for _, n := range a.state.Nodes() {
		if !n.IsInterface() || n.Replaced {
			continue
		}
		account, failure := a.accountOf(ctx, n)
		if failure != nil {
			return down, failure
		}
		state, err := account.EndpointState(ctx, n.ID)
		if err != nil {
			return down, inspect.Failed(err, n.Part, n.Name, "read endpoint "+n.Name)
		}
		if state != inspect.EndpointAvailable {
			down = append(down, downEndpoint{Node: n, state: state})
		}
	}
	return down, nil
}

// checkEndpoints fails unless every endpoint carries traffic.
func (a *attempt) checkEndpoints(ctx context.Context) error {
	down, err := a.downEndpoints(ctx)
	if len(down) > 0 {
		return down[0].failure()
	}
	return err
}

func (e downEndpoint) failure() *cloud.Failure {
	if strings.HasPrefix(e.state, "pending") {
		return &cloud.Failure{Code: status.ReasonPendingAcceptance, Part: e.Part, Resource: e.Name, Message: fmt.Sprintf(
			"endpoint %s (%s) waits for the service's owner to accept it", e.Name, e.ID)}
	}
	return &cloud.Failure{Code: status.CodeEndpointDown, Part: e.Part, Resource: e.Name, Message: fmt.Sprintf(
		"endpoint %s (%s) is rejected, failed or gone; delete it if it still exists, then run repair", e.Name, e.ID)}
}

// addTo adds the endpoint to a list of drift, unless that already says that it does not work.
func (e downEndpoint) addTo(drift []status.Drift) []status.Drift {
	if slices.ContainsFunc(drift, func(d status.Drift) bool { return d.Name == e.Name && lifecycle.IsOutOfOrder(d) }) {
		return drift
	}
	return append(drift, status.Drift{
		Type: e.Type, Name: e.Name, ID: e.ID, Kind: status.DriftChanged, Message: e.failure().Message,
		Properties: []status.Property{{Path: lifecycle.StateProperty, Want: inspect.EndpointAvailable, Got: e.state}},
	})
}
