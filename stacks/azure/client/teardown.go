package client

import (
	"cmp"
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func (s *subscription) Contents(ctx context.Context, text string) ([]inspect.Candidate, error) {
	id := arm.ID(text)
	found, err := with(s, id, armresources.NewClient, func(c *armresources.Client) (contents []inspect.Candidate, _ error) {
		for pager := c.NewListByResourceGroupPager(id.GroupName(), nil); pager.More(); {
			page, err := pager.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, r := range page.Value {
				contents = append(contents, inspect.Candidate{ID: of(r.ID), Tags: texts(r.Tags)})
			}
		}
		return contents, nil
	})
	return of(found), err
}

func (s *subscription) Occupants(ctx context.Context, subnetIDs []string) (occupants []inspect.Occupant, _ error) {
	for _, text := range subnetIDs {
		id := arm.ID(text)
		subnet, err := with(s, id, armnetwork.NewSubnetsClient, func(c *armnetwork.SubnetsClient) (armnetwork.SubnetsClientGetResponse, error) {
			return c.Get(ctx, id.GroupName(), id.Parent().Name(), id.Name(), nil)
		})
		if err != nil {
			return nil, err
		}
		for _, address := range of(of(subnet).Properties).IPConfigurations {
			holder, err := s.holder(ctx, arm.ID(of(address.ID)).Parent())
			if err != nil {
				return nil, err
			}
			occupants = append(occupants, inspect.Occupant{ID: string(holder), Noun: "resource", SubnetID: text})
		}
		for _, injected := range injectedInto(of(of(subnet).Properties)) {
			occupants = append(occupants, inspect.Occupant{ID: injected, Noun: "resource", SubnetID: text})
		}
	}
	return occupants, nil
}

// injectedInto lists the services that keep a subnet from being deleted without having an IP configuration
// in it, such as an App Service plan or an application gateway.
func injectedInto(subnet armnetwork.SubnetPropertiesFormat) (ids []string) {
	for _, link := range subnet.ServiceAssociationLinks {
		ids = append(ids, cmp.Or(of(of(link.Properties).Link), of(link.ID)))
	}
	for _, link := range subnet.ResourceNavigationLinks {
		ids = append(ids, cmp.Or(of(of(link.Properties).Link), of(link.ID)))
	}
	for _, gateway := range subnet.ApplicationGatewayIPConfigurations {
		ids = append(ids, string(arm.ID(of(gateway.ID)).Parent()))
	}
	for _, profile := range subnet.IPConfigurationProfiles {
		ids = append(ids, of(profile.ID))
	}
	return ids
}

// holder is the endpoint or service that a network interface belongs to, or else the resource itself.
// Azure puts .nic. in the names of endpoints' and services' interfaces, which spares a call for each of a
// cluster's machines.
func (s *subscription) holder(ctx context.Context, id arm.ID) (arm.ID, error) {
	if !strings.Contains(strings.ToLower(id.Name()), ".nic.") {
		return id, nil
	}
	found, err := with(s, id, armnetwork.NewInterfacesClient,
		func(c *armnetwork.InterfacesClient) (armnetwork.InterfacesClientGetResponse, error) {
			return c.Get(ctx, id.GroupName(), id.Name(), nil)
		})
	properties := of(of(found).Properties)
	return arm.ID(cmp.Or(of(of(properties.PrivateEndpoint).ID), of(of(properties.PrivateLinkService).ID), string(id))), err
}

func (s *subscription) EndpointState(ctx context.Context, text string) (string, error) {
	id := arm.ID(text)
	found, err := with(s, id, armnetwork.NewPrivateEndpointsClient,
		func(c *armnetwork.PrivateEndpointsClient) (armnetwork.PrivateEndpointsClientGetResponse, error) {
			return c.Get(ctx, id.GroupName(), id.Name(), nil)
		})
	properties := of(of(found).Properties)
	if err != nil || len(properties.ManualPrivateLinkServiceConnections) == 0 {
		return "", err
	}
	if of(properties.ProvisioningState) == armnetwork.ProvisioningStateFailed {
		return "failed", nil
	}
	connection := of(properties.ManualPrivateLinkServiceConnections[0].Properties)
	state := of(of(connection.PrivateLinkServiceConnectionState).Status)
	return strings.Replace(strings.ToLower(state), "approved", inspect.EndpointAvailable, 1), nil
}

func (s *subscription) RejectConnections(ctx context.Context, text string) (rejected []string, _ error) {
	id := arm.ID(text)
	connections, err := s.connections(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, connection := range connections {
		if err := s.reject(ctx, id, connection, "The service is being deleted."); err != nil {
			return rejected, err
		}
		rejected = append(rejected, cmp.Or(connection.endpoint, connection.name))
	}
	return rejected, nil
}
