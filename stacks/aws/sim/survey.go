package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// markedTypes are the kinds that AWS can be searched for a mark on.
var markedTypes = []string{
	typeVPC, typeSubnet, typeGateway, typeAddress, typeNAT, typeRouteTable, typeTransit, typeFlowLog, typeEndpoint, typeGroup, typeService,
	typeLoadBalancer, typeTargetGroup, typeHostedZone, typeOIDCProvider, typeRole, typeInstanceProfile, typePodIdentity,
}

// grantTypes and dependentTypes list, for each kind of host, the kinds whose references to it are surveyed.
var (
	grantTypes = map[string][]string{
		typeRole: {typeRoleAttachment, typeRolePolicy}, typeAccessEntry: {aws.TypeAccessPolicy},
		typeLoadBalancer: {typeListener}, typeService: {typeEndpoint}, typeRouteTable: {typeRoute},
	}
	dependentTypes = map[string][]string{
		typeVPC: {
			typeSubnet, typeGroup, typeRouteTable, aws.TypeNetworkACL, typeEndpoint,
			typeGateway, aws.TypeEgressGateway, aws.TypeVPNGateway, aws.TypePeering,
		},
		typeHostedZone: {typeRecord}, typeRouteTable: {typeRouteAssociation}, typeNAT: {typeRoute}, typeGateway: {typeRoute},
		typeGroup: {typeEndpoint, typeInstance, typeInterface, typeGroup}, typeLoadBalancer: {typeService}, typeRole: {typeInstanceProfile},
	}
)

// retryThrottled tries a throttled call again, as often as berth's SDK client does.
func retryThrottled(call func() error) error {
	const (
		attempts = 10
		pause    = 10 * time.Millisecond
	)
	for attempt := 1; ; attempt++ {
		err := call()
		refusal, refused := errors.AsType[*inspect.Error](err)
		if !refused || attempt == attempts || !slices.Contains([]string{"Throttling", "ThrottlingException", "RequestLimitExceeded"}, refusal.Code) {
			return err
		}
		time.Sleep(pause)
	}
}

// survey is one call that lists resources of a type, subject to that type's read faults.
func (a *account) survey(ctx context.Context, typ string, list func(*tx) []*sandbox.Resource) (found []*sandbox.Resource, err error) {
	query := func(t *tx) error { //nolint:unparam // A transaction's work has this form.
		found = list(t)
		return nil
	}
	if err := a.pace(ctx, typ, 1); err != nil {
		return nil, err
	}
	if err := a.cloud.atomically(ctx, query); err != nil {
		return nil, err
	}
	about := append([]*sandbox.Resource{{Type: typ}}, found...)
	err = retryThrottled(func() error { return a.cloud.call(ctx, sandbox.OpRead, about, query) })
	return found, err
}

func (a *account) Marked(ctx context.Context, sought inspect.Mark) ([]inspect.Marked, error) {
	mark := aws.Mark{Mark: sought}
	var list []inspect.Marked
	for _, typ := range markedTypes {
		if !mark.Covers(typ) {
			continue
		}
		found, err := a.searchFor(ctx, typ, mark)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			marked, _ := mark.On(typ, candidateOf(r))
			list = append(list, marked)
		}
	}
	return list, nil
}

func (a *account) searchFor(ctx context.Context, typ string, mark aws.Mark) ([]*sandbox.Resource, error) {
	if inspect.BatchOf(ctx) == nil {
		return a.survey(ctx, typ, func(t *tx) []*sandbox.Resource { return a.withMark(t.OfTypeIn(typ, a.account), typ, mark) })
	}
	owned, err := a.ownedOfType(ctx, typ)
	return a.withMark(slices.Clone(owned), typ, mark), err
}

func (a *account) withMark(resources []*sandbox.Resource, typ string, mark aws.Mark) []*sandbox.Resource {
	own := slices.DeleteFunc(resources, func(r *sandbox.Resource) bool {
		elsewhere := typ == typePodIdentity && r.Properties.Text("clusterName") != mark.EKSCluster()
		return !a.owns(r) || elsewhere || aws.AmazonsPath(pathOf(r.Properties))
	})
	count := len(own)
	return slices.DeleteFunc(own, func(r *sandbox.Resource) bool {
		_, marked := mark.On(typ, candidateOf(r))
		if typ == typeHostedZone && !mark.Exhaustive {
			// Route 53 lists zones with their comments, and without their tags.
			_, commented := mark.On(typ, inspect.Candidate{Comment: r.Properties.Text("comment")})
			marked = marked && commented
		}
		name := cmp.Or(r.Properties.Text("name"), strings.Join(r.Properties.TextsOf("namespace serviceAccount"), "/"), r.ID)
		return !marked || going(r) || failedGateway(r) || endedAttachment(r) || !mark.Examines(typ, name, count)
	})
}

// going is true of a resource that is being deleted, or that EC2 still lists after its end.
func going(r *sandbox.Resource) bool {
	return slices.Contains([]string{"deleting", "deleted"}, strings.ToLower(r.Properties.Text("state")))
}

// referring lists the resources of some types that refer to a host. It lists none if the host is gone.
func (a *account) referring(ctx context.Context, host cloud.Resource, types []string) ([]*sandbox.Resource, error) {
	var list []*sandbox.Resource
	for _, typ := range types {
		found, err := a.survey(ctx, typ, func(t *tx) []*sandbox.Resource {
			stored := t.own(a.caller, host.Type, host.ID)
			if stored == nil {
				return nil
			}
			return slices.DeleteFunc(t.dependents(stored, func(ref) bool { return true }), func(r *sandbox.Resource) bool { return r.Type != typ || going(r) || isMainTable(r, stored) })
		})
		if err != nil {
			return nil, err
		}
		list = append(list, found...)
	}
	return list, nil
}

func (a *account) Grants(ctx context.Context, host cloud.Resource) ([]inspect.Attachment, error) {
	found, err := a.referring(ctx, host, grantTypes[host.Type])
	if err != nil {
		return nil, err
	}
	var grants []inspect.Attachment
	for _, r := range found {
		switch {
		case r.Type == typeEndpoint && aws.Connected(r.Properties.Text("state")):
			grants = append(grants, aws.Connection(r.ID, r.Account))
		case r.Type == typeEndpoint:
		case r.Type != typeRoute || routeOf(r).ToInternet():
			grants = append(grants, attachmentOf(r))
		}
	}
	return grants, nil
}

func (a *account) Dependents(ctx context.Context, host cloud.Resource) ([]inspect.Attachment, error) {
	switch host.Type {
	case typeOIDCProvider:
		return a.rolesTrusting(ctx, host.ID)
	case typeVPCRange:
		return a.relying(ctx, host, typeSubnet, (*tx).subnetsIn)
	case typeTransit:
		return a.relying(ctx, host, typeRoute, (*tx).routesThrough)
	}
	found, err := a.referring(ctx, host, dependentTypes[host.Type])
	if err != nil {
		return nil, err
	}
	if host.Type == typeHostedZone {
		return a.zoneDependents(ctx, host.ID, found)
	}
	var dependents []inspect.Attachment
	for _, r := range found {
		occupant := host.Type == typeVPC && len(r.Properties.Texts("subnetIds")) > 0 && r.Type == typeEndpoint
		if !occupant {
			dependents = append(dependents, attachmentOf(r))
		}
	}
	return dependents, nil
}

// relying lists the dependents, all of one type, that do not name their host.
func (a *account) relying(
	ctx context.Context, host cloud.Resource, typ string, list func(*tx, *sandbox.Resource) []*sandbox.Resource,
) ([]inspect.Attachment, error) {
	found, err := a.survey(ctx, typ, func(t *tx) []*sandbox.Resource {
		if stored := t.own(a.caller, host.Type, host.ID); stored != nil && !endedAttachment(stored) {
			return list(t, stored)
		}
		return nil
	})
	var dependents []inspect.Attachment
	for _, r := range found {
		dependents = append(dependents, attachmentOf(r))
	}
	return dependents, err
}

func (a *account) rolesTrusting(ctx context.Context, providerARN string) ([]inspect.Attachment, error) {
	roles, err := a.survey(ctx, typeRole, func(t *tx) []*sandbox.Resource {
		return sandbox.Keep(t.OfTypeIn(typeRole, a.account), func(r *sandbox.Resource) bool {
			return a.owns(r) && aws.NamesProvider(r.Properties.Text("assumeRolePolicy"), providerARN)
		})
	})
	var dependents []inspect.Attachment
	for _, role := range roles {
		dependents = append(dependents, attachmentOf(role))
	}
	return dependents, err
}

func (a *account) zoneDependents(ctx context.Context, id string, records []*sandbox.Resource) ([]inspect.Attachment, error) {
	zones, err := a.survey(ctx, typeHostedZone, func(t *tx) []*sandbox.Resource {
		return slices.DeleteFunc(t.WithID(id), func(r *sandbox.Resource) bool { return !a.owns(r) })
	})
	if err != nil || len(zones) == 0 {
		return nil, err
	}
	var dependents []inspect.Attachment
	for _, r := range records {
		if record := recordOf(r); !record.MadeWith(zones[0].Properties.Text("name")) {
			dependents = append(dependents, record.Attachment())
		}
	}
	for _, vpcID := range zones[0].Properties.Texts("vpcs.vpcId") {
		dependents = append(dependents, aws.ByID(aws.TypeZoneAssociation, vpcID))
	}
	return dependents, nil
}

// Detach counts, for faults and the log, as a delete of the grant. Rejecting a connection is an update of the service.
func (a *account) Detach(ctx context.Context, host cloud.Resource, grant inspect.Attachment) error {
	if !slices.Contains(grantTypes[host.Type], grant.Type) {
		return fmt.Errorf("no way to detach a %s from a %s", grant.Type, host.Type)
	}
	if grant.Type == typeEndpoint {
		return retryThrottled(func() error {
			_, err := a.reject(ctx, host.ID, func(endpoint *sandbox.Resource) bool { return endpoint.ID == grant.ID })
			return err
		})
	}
	id, err := a.cloud.storedID(ctx, a.caller, grant.Type, grant.ID)
	if err != nil {
		return err
	}
	return retryThrottled(func() error { return a.cloud.delete(ctx, a.caller, grant.Type, id) })
}
