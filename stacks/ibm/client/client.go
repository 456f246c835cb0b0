// Package client makes berth's direct calls to IBM Cloud.
package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/ibm/api"
	"github.com/berth-infra/berth/stacks/spec"
)

// Cloud is IBM Cloud as an inspect.Cloud.
type Cloud struct {
	// Getenv gives the credentials and the endpoints.
	Getenv func(string) string
}

// Open implements inspect.Cloud.
func (c Cloud) Open(_ context.Context, access spec.Access) (inspect.Account, error) {
	session, err := api.Connect(c.Getenv, access)
	if err != nil {
		return nil, err
	}
	return account{Session: session, access: access}, nil
}

// ConsistencyDelay implements inspect.Cloud. IBM gives no bound. Its lists are expected to show a create at once.
func (Cloud) ConsistencyDelay() time.Duration { return 5 * time.Second }

type account struct {
	*api.Session
	access spec.Access
}

// shared makes a read once in a batch for each identity, since each sees other resources.
func shared[T any](ctx context.Context, a account, what string, read func() (T, error)) (T, error) {
	return inspect.Shared(ctx, fmt.Sprint(a.access, what), read)
}

var _ ibm.Account = account{}

func (a account) ID() string { return a.Account }

func (a account) Zones(ctx context.Context) ([]cloud.Zone, error) {
	listed, err := shared(ctx, a, "zones", func() ([]api.Object, error) { return a.Session.Zones(ctx) })
	var zones []cloud.Zone
	for _, zone := range listed {
		zones = append(zones, cloud.Zone{Name: zone.Name, ID: zone.Name, Unavailable: zone.Status != api.StatusAvailable})
	}
	return zones, err
}

func (a account) VPC(ctx context.Context, id string) (*ibm.VPC, error) {
	found, err := a.Get(ctx, api.PathOf(ibm.TypeVPC, id))
	if found == nil {
		return nil, err
	}
	var vpc ibm.VPC
	for _, typ := range []string{ibm.TypePrefix, ibm.TypeSubnet, ibm.TypeGateway} {
		objects, err := a.ListIn(ctx, api.Collection(typ, id), id)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			entry := topology.Entry{ID: api.ResourceID(typ, id, object), Name: object.Name, Zone: object.Zone.Name}
			if object.Busy() || object.Status == api.StatusFailed {
				vpc.Unavailable = append(vpc.Unavailable, entry.ID)
			}
			switch typ {
			case ibm.TypePrefix:
				entry.CIDR = object.PrefixBlock
				vpc.Prefixes = append(vpc.Prefixes, entry)
			case ibm.TypeSubnet:
				entry.CIDR = object.SubnetBlock
				vpc.Subnets = append(vpc.Subnets, entry)
			default:
				gateway := topology.Gateway{Zone: entry.Zone, ID: entry.ID, Address: object.FloatingIP.Address}
				vpc.Gateways = append(vpc.Gateways, ibm.Gateway{Gateway: gateway, Name: object.Name})
			}
		}
	}
	return &vpc, nil
}

func (a account) Describe(ctx context.Context, resource cloud.Resource) (*inspect.Description, error) {
	object, err := a.Get(ctx, api.PathOf(resource.Type, resource.ID))
	if object == nil {
		return nil, err
	}
	var description inspect.Description
	if object.Busy() {
		description.Health = inspect.Busy
	} else if object.Status == api.StatusFailed {
		description.Health = inspect.Broken
	}
	description.Tags, err = a.Tags(ctx, object.CRN)
	return &description, err
}

// Snapshot reads what the provider does: the object, and its tags.
func (a account) Snapshot(ctx context.Context, resources []inspect.Stored) ([]string, error) {
	return inspect.Digests(resources, func(inspect.Stored) []string { return nil }, func(resource inspect.Stored) (any, error) {
		object, err := a.Get(ctx, api.PathOf(resource.Type, resource.ID))
		if object == nil || object.CRN == "" {
			return object, err
		}
		tags, err := a.Tags(ctx, object.CRN)
		return struct {
			Object *api.Object
			Tags   map[string]string
		}{object, tags}, err
	})
}

func (a account) Retag(ctx context.Context, resource cloud.Resource, change inspect.TagChange) error {
	object, err := a.Get(ctx, api.PathOf(resource.Type, resource.ID))
	if err != nil {
		return err
	}
	if object == nil {
		return api.Failure(ibm.CodeNotFound, "%s no longer exists", resource.ID)
	}
	return a.Session.Retag(ctx, object.CRN, change)
}

// The rest of inspect.Account concerns the kinds that berth does not make on IBM Cloud.

func (account) HostedZone(context.Context, string) (*cloud.HostedZone, error) {
	return nil, errors.ErrUnsupported
}

func (account) EndpointState(context.Context, string) (string, error) {
	return "", errors.ErrUnsupported
}

func (account) RejectConnections(context.Context, string) ([]string, error) {
	return nil, errors.ErrUnsupported
}

func (account) Grants(context.Context, cloud.Resource) ([]inspect.Attachment, error) { return nil, nil }

func (account) Detach(context.Context, cloud.Resource, inspect.Attachment) error {
	return errors.ErrUnsupported
}
