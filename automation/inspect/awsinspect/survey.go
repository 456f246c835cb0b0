package awsinspect

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// attachmentLister lists one sort of attachment of the host with an ID. A host that is gone has none.
type attachmentLister func(a *account, ctx context.Context, hostID string) ([]inspect.Attachment, error)

// grantListers and dependentListers go by the kind of the host.
var (
	grantListers = map[string][]attachmentLister{
		spec.TypeRole:            {(*account).managedPolicies, (*account).inlinePolicies},
		spec.TypeAccessEntry:     {(*account).accessPolicies},
		spec.TypeLoadBalancer:    {(*account).listeners},
		spec.TypeEndpointService: {(*account).connections},
		spec.TypeRouteTable:      {(*account).internetRoutes},
	}
	dependentListers = map[string][]attachmentLister{
		spec.TypeVPC: {
			filtered(spec.TypeSubnet, "vpc-id", (*account).taggedSubnets), (*account).addedGroups, (*account).addedRouteTables,
			(*account).addedACLs, (*account).gatewayEndpoints, filtered(spec.TypeGateway, "attachment.vpc-id", (*account).gateways),
			(*account).egressGateways, (*account).vpnGateways, (*account).peerings,
		},
		spec.TypeZone:          {(*account).zoneContents},
		spec.TypeRouteTable:    {(*account).subnetAssociations},
		spec.TypeNAT:           {routesThrough("route.nat-gateway-id")},
		spec.TypeGateway:       {routesThrough("route.gateway-id")},
		spec.TypeSecurityGroup: {(*account).groupMembers, (*account).referringGroups},
		spec.TypeLoadBalancer:  {(*account).servicesOver},
		spec.TypeRole:          {(*account).profilesOf},
		spec.TypeOIDCProvider:  {(*account).rolesTrusting},
	}
)

func (a *account) Grants(ctx context.Context, host spec.Standing) ([]inspect.Attachment, error) {
	return a.attachments(ctx, grantListers[host.Type], host.ID)
}

func (a *account) Dependents(ctx context.Context, host spec.Standing) ([]inspect.Attachment, error) {
	return a.attachments(ctx, dependentListers[host.Type], host.ID)
}

func (a *account) attachments(ctx context.Context, listers []attachmentLister, hostID string) ([]inspect.Attachment, error) {
	var list []inspect.Attachment
	for _, lister := range listers {
		found, err := lister(a, ctx, hostID)
		if err != nil {
			return nil, fmt.Errorf("listing what is attached to %s: %w", hostID, err)
		}
		list = append(list, found...)
	}
	return list, nil
}

// detachers go by the kind of the host and the kind of the grant.
var detachers = map[[2]string]func(a *account, ctx context.Context, hostID, grantID string) error{
	{spec.TypeRole, spec.TypeRoleAttachment}:         (*account).detachPolicy,
	{spec.TypeRole, spec.TypeRolePolicy}:             (*account).deleteInlinePolicy,
	{spec.TypeAccessEntry, inspect.TypeAccessPolicy}: (*account).disassociateAccessPolicy,
	{spec.TypeLoadBalancer, spec.TypeListener}:       (*account).deleteListener,
	{spec.TypeEndpointService, spec.TypeEndpoint}:    (*account).rejectConnection,
	{spec.TypeRouteTable, spec.TypeRoute}:            (*account).deleteRoute,
}

func (a *account) Detach(ctx context.Context, host spec.Standing, grant inspect.Attachment) error {
	detach, ok := detachers[[2]string{host.Type, grant.Type}]
	if !ok {
		return fmt.Errorf("no way to detach a %s from a %s", grant.Type, host.Type)
	}
	err := detach(a, ctx, host.ID, grant.ID)
	if err != nil {
		return fmt.Errorf("detaching %s from %s: %w", grant.ID, host.ID, err)
	}
	return nil
}
