package sim

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// storedID turns the ID by which the provider imports a resource into the one that it is stored under.
func (c *backend) storedID(ctx context.Context, who caller, typ, id string) (string, error) {
	if typ != typeRoute && typ != typeRouteAssociation {
		return id, nil
	}
	err := c.atomically(ctx, func(t *tx) error {
		if found := sandbox.First(t.OfTypeIn(typ, who.account), func(r *sandbox.Resource) bool { return who.owns(r) && importID(r) == id }); found != nil {
			id = found.ID
		}
		return nil
	})
	return id, err
}

// providerID is the ID that the provider gives the engine.
func providerID(r *sandbox.Resource) string {
	if r.Type == typePodIdentity {
		return r.Properties.Text("associationId")
	}
	return r.ID
}

// idInState undoes providerID, given a resource's outputs. An import has none, and must bring the whole ID.
func idInState(typ, id string, outputs *structpb.Struct) string {
	if typ == typePodIdentity && len(outputs.GetFields()) > 0 {
		return aws.PodIdentityID(sandbox.PropertiesOf(outputs).Text("clusterName"), id)
	}
	return id
}

// importID is the ID by which the provider imports a resource.
func importID(r *sandbox.Resource) string {
	if r.Type == typeRoute || r.Type == typeRouteAssociation {
		return attachmentOf(r).ID
	}
	return r.ID
}

func candidateOf(r *sandbox.Resource) inspect.Candidate {
	p := r.Properties
	return inspect.Candidate{ID: importID(r), Tags: p.Tags(), Comment: p.Text("comment"), Value: p.Text("value") + strings.Join(p.Texts("records"), " ")}
}

func attachmentOf(r *sandbox.Resource) inspect.Attachment {
	p := r.Properties
	switch r.Type {
	case typeRoleAttachment:
		return aws.ManagedPolicy(p.Text("role"), p.Text("policyArn"))
	case typeRolePolicy:
		return aws.InlinePolicy(p.Text("role"), p.Text("name"))
	case aws.TypeAccessPolicy:
		return aws.AccessPolicy(p.Text("clusterName"), p.Text("principalArn"), p.Text("policyArn"))
	case typeInstanceProfile:
		return aws.InstanceProfile(r.ID, p.Text("arn"))
	case typeListener:
		port, _ := p["port"].(float64)
		return aws.Listener(r.ID, int32(port))
	case typeRoute:
		return routeOf(r).Attachment()
	case typeRouteAssociation:
		return aws.SubnetAssociation(p.Text("subnetId"), p.Text("routeTableId"))
	}
	return aws.ByID(r.Type, r.ID)
}

func routeOf(r *sandbox.Resource) aws.Route {
	p := r.Properties
	return aws.Route{
		TableID: p.Text("routeTableId"), Created: cmp.Or(p.Text("origin"), "CreateRoute") == "CreateRoute",
		Destination: cmp.Or(p.TextsOf(routeDestinations)...), Target: cmp.Or(p.TextsOf(routeTargets)...),
	}
}

func recordOf(r *sandbox.Resource) aws.Record {
	p := r.Properties
	return aws.Record{ZoneID: p.Text("zoneId"), Name: strings.TrimSuffix(p.Text("name"), "."), Type: p.Text("type"), SetID: p.Text("setIdentifier")}
}
