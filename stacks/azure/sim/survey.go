package sim

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// list makes a listing of some types. The read faults of those types strike it, and those of what it finds.
func (s subscription) list(ctx context.Context, find func(*tx) []*sandbox.Resource, types ...string) ([]*sandbox.Resource, error) {
	var found []*sandbox.Resource
	query := func(t *tx) error {
		found = find(t)
		return nil
	}
	if err := s.cloud.atomically(ctx, query); err != nil {
		return nil, err
	}
	var about []*sandbox.Resource
	for _, typ := range types {
		about = append(about, &sandbox.Resource{Type: typ})
	}
	if err := s.cloud.call(ctx, sandbox.OpRead, append(about, found...), query); err != nil {
		return nil, unlessGone(err)
	}
	return found, nil
}

// unlessGone drops the error of a fault that answers 404.
func unlessGone(err error) error {
	refusal, refused := errors.AsType[*armError](err)
	if refused && refusal.status == http.StatusNotFound {
		return nil
	}
	return err
}

func deleting(r *sandbox.Resource) bool { return r.Properties.Text(provisioningState) == "Deleting" }

func (s subscription) Marked(ctx context.Context, mark inspect.Mark) ([]inspect.Marked, error) {
	found, err := s.list(ctx, func(t *tx) []*sandbox.Resource {
		candidates := t.Mentioning(mark.UID)
		if mark.UID == "" {
			candidates = t.within("/subscriptions/" + s.ID())
		}
		return sandbox.Keep(candidates, func(r *sandbox.Resource) bool {
			_, marked := azure.MarkOn(arm.ID(r.ID), r.Properties.Tags(), mark)
			return marked && strings.EqualFold(r.Account, s.ID()) && !deleting(r)
		})
	}, typeGroup)
	var list []inspect.Marked
	for _, r := range found {
		marked, _ := azure.MarkOn(arm.ID(r.ID), r.Properties.Tags(), mark)
		list = append(list, marked)
	}
	return list, err
}

func (s subscription) Grants(ctx context.Context, host cloud.Resource) ([]inspect.Attachment, error) {
	var grants []inspect.Attachment
	switch host.Type {
	case typeIdentity:
		found, err := s.list(ctx, func(t *tx) []*sandbox.Resource {
			return sandbox.Keep(t.grantsOf(host), func(r *sandbox.Resource) bool { return t.clusterBehind(host.ID, r) == nil })
		}, typeCredential, typeAssignment)
		for _, r := range found {
			if r.Type == typeCredential {
				grants = append(grants, azure.Credential(r.ID, r.Properties.Text("issuer"), r.Properties.Text("subject")))
			} else {
				grants = append(grants, azure.RoleAssignment(r.ID, r.Properties.Text("roleDefinitionId")))
			}
		}
		return grants, err
	case typeService:
		err := s.get(ctx, typeService, host.ID, func(t *tx, _ *sandbox.Resource) {
			for _, endpoint := range t.connectedTo(host.ID) {
				grants = append(grants, azure.Connection(arm.ID(endpoint.ID)))
			}
		})
		return grants, unlessGone(err)
	}
	return nil, nil
}

// grantsOf lists an identity's credentials, and then its role assignments in every subscription.
func (t *tx) grantsOf(host cloud.Resource) []*sandbox.Resource {
	identity := t.find(host.ID)
	if identity == nil {
		return nil
	}
	principal := host.PrincipalID
	if principal == "" {
		principal = identity.Properties.Text("principalId")
	}
	credentials := sandbox.Keep(t.within(host.ID), func(r *sandbox.Resource) bool { return r.Type == typeCredential })
	assignments := sandbox.Keep(t.OfType(typeAssignment), func(r *sandbox.Resource) bool { return strings.EqualFold(r.Properties.Text("principalId"), principal) })
	return append(credentials, assignments...)
}

// connectedTo lists the endpoints whose connections to a service are approved or pending.
func (t *tx) connectedTo(service string) []*sandbox.Resource {
	return sandbox.Keep(t.users(service), func(r *sandbox.Resource) bool {
		return r.Type == typeEndpoint && azure.Connected(r.Properties.Text("state"))
	})
}

func (s subscription) Dependents(ctx context.Context, host cloud.Resource) ([]inspect.Attachment, error) {
	switch host.Type {
	case typeZone:
		return s.zoneDependents(ctx, host.ID)
	case typeGroup, typeNetwork, typeSecurityGroup, typeNAT, typeLoadBalancer:
		var found []inspect.Attachment
		err := s.get(ctx, host.Type, host.ID, func(t *tx, r *sandbox.Resource) { found = t.dependents(r) })
		return found, unlessGone(err)
	}
	if azure.IsControlPlane(host) {
		return s.clustersOf(ctx, host)
	}
	return nil, nil
}

func (s subscription) zoneDependents(ctx context.Context, id string) ([]inspect.Attachment, error) {
	children, err := s.list(ctx, func(t *tx) []*sandbox.Resource { return t.within(id) }, typeRecord, typeLink)
	var records, links []inspect.Attachment
	for _, r := range children {
		switch {
		case r.Type == typeLink:
			links = append(links, azure.User(arm.ID(r.ID)))
		case r.Type == typeRecord && !arm.ID(r.ID).Is(arm.ID(id).Child("SOA", "@")):
			records = append(records, azure.Content(arm.ID(r.ID)))
		}
	}
	return append(records, links...), err
}

func (t *tx) dependents(host *sandbox.Resource) []inspect.Attachment {
	var found []inspect.Attachment
	if host.Type == typeGroup {
		for _, r := range t.within(host.ID) {
			belongsToLink := r.Properties["privateEndpoint"] != nil || r.Properties["privateLinkService"] != nil
			if !kinds[r.Type].unlisted && !belongsToLink && !deleting(r) {
				found = append(found, azure.Content(arm.ID(r.ID)))
			}
		}
		return found
	}
	body := t.show(versionedKind{kind: kinds[host.Type], typ: host.Type}, host)
	for _, list := range []string{"subnets", "virtualNetworkPeerings", "securityRules"} {
		for _, element := range objects(body[list]) {
			found = append(found, azure.Content(arm.ID(host.ID).Child(list, element.Text("name"))))
		}
	}
	if host.Type == typeNetwork {
		return found // What uses a network is in one of its subnets, and so among the Occupants.
	}
	for _, user := range t.users(host.ID) {
		found = append(found, azure.User(arm.ID(user.ID)))
	}
	return found
}

func (s subscription) Detach(ctx context.Context, host cloud.Resource, grant inspect.Attachment) error {
	switch grant.Type {
	case typeCredential, typeAssignment:
		return unlessGone(s.cloud.onStored(ctx, sandbox.OpDelete, grant.Type, grant.ID, func(t *tx, r *sandbox.Resource) error {
			if r != nil {
				t.Log(sandbox.OpDelete, r, s.principal)
				t.remove(r)
			}
			return nil
		}))
	case typeEndpoint:
		return unlessGone(s.cloud.onStored(ctx, sandbox.OpUpdate, typeService, host.ID, func(t *tx, _ *sandbox.Resource) error {
			for _, endpoint := range t.connectedTo(host.ID) {
				if arm.ID(endpoint.ID).Is(arm.ID(grant.ID)) {
					t.rejectConnection(endpoint, s.caller)
				}
			}
			return nil
		}))
	}
	return fmt.Errorf("there is no way to detach a %s", grant.Type)
}

func (t *tx) rejectConnection(endpoint *sandbox.Resource, who caller) {
	endpoint.Properties.Put("connectedTo", nil)
	endpoint.Properties["state"] = "Rejected"
	t.Save(endpoint)
	t.Log("reject", endpoint, who.principal)
}
