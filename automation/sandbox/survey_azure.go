package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

// list makes a listing of some types. The read faults of those types strike it, and those of what it finds.
func (s subscription) list(ctx context.Context, find func(*tx) []*Resource, types ...string) ([]*Resource, error) {
	var found []*Resource
	query := func(t *tx) error {
		found = find(t)
		return nil
	}
	if err := s.cloud.atomically(ctx, query); err != nil {
		return nil, err
	}
	var about []*Resource
	for _, typ := range types {
		about = append(about, &Resource{Type: typ})
	}
	if err := s.cloud.call(ctx, OpRead, append(about, found...), query); err != nil {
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

func keep(list []*Resource, match func(*Resource) bool) []*Resource {
	return slices.DeleteFunc(list, func(r *Resource) bool { return !match(r) })
}

func (r *Resource) deleting() bool { return r.Properties.Text(provisioningState) == "Deleting" }

func (s subscription) Marked(ctx context.Context, mark inspect.Mark) ([]inspect.Marked, error) {
	found, err := s.list(ctx, func(t *tx) []*Resource {
		return keep(t.mentioning(mark.UID), func(r *Resource) bool {
			_, marked := inspect.AzureMarked(arm.ID(r.ID), r.Properties.Tags(), mark)
			return marked && strings.EqualFold(r.Account, s.ID()) && !r.deleting()
		})
	}, azureGroup)
	var list []inspect.Marked
	for _, r := range found {
		marked, _ := inspect.AzureMarked(arm.ID(r.ID), r.Properties.Tags(), mark)
		list = append(list, marked)
	}
	return list, err
}

func (s subscription) Grants(ctx context.Context, host spec.Standing) ([]inspect.Attachment, error) {
	var grants []inspect.Attachment
	switch host.Type {
	case azureIdentity:
		found, err := s.list(ctx, func(t *tx) []*Resource { return t.grantsOf(host) }, azureCredential, azureAssignment)
		for _, r := range found {
			if r.Type == azureCredential {
				grants = append(grants, inspect.AzureCredential(r.ID, r.Properties.Text("issuer"), r.Properties.Text("subject")))
			} else {
				grants = append(grants, inspect.AzureAssignment(r.ID, r.Properties.Text("roleDefinitionId")))
			}
		}
		return grants, err
	case azureService:
		err := s.get(ctx, azureService, host.ID, func(t *tx, _ *Resource) {
			for _, endpoint := range t.connectedTo(host.ID) {
				grants = append(grants, inspect.AzureConnection(arm.ID(endpoint.ID)))
			}
		})
		return grants, unlessGone(err)
	}
	return nil, nil
}

// grantsOf lists an identity's credentials, and then its role assignments in every subscription.
func (t *tx) grantsOf(host spec.Standing) []*Resource {
	identity := t.azure(host.ID)
	if identity == nil {
		return nil
	}
	principal := host.PrincipalID
	if principal == "" {
		principal = identity.Properties.Text("principalId")
	}
	credentials := keep(t.within(host.ID), func(r *Resource) bool { return r.Type == azureCredential })
	assignments := keep(t.ofType(azureAssignment), func(r *Resource) bool { return strings.EqualFold(r.Properties.Text("principalId"), principal) })
	return append(credentials, assignments...)
}

// connectedTo lists the endpoints whose connections to a service are approved or pending.
func (t *tx) connectedTo(service string) []*Resource {
	return keep(t.users(service), func(r *Resource) bool {
		return r.Type == azureEndpoint && inspect.AzureConnected(r.Properties.Text("state"))
	})
}

func (s subscription) Dependents(ctx context.Context, host spec.Standing) ([]inspect.Attachment, error) {
	switch host.Type {
	case azureZone:
		return s.zoneDependents(ctx, host.ID)
	case azureGroup, azureNetwork, azureGuard, azureNAT, azureLoadBalancer:
		var found []inspect.Attachment
		err := s.get(ctx, host.Type, host.ID, func(t *tx, r *Resource) { found = t.dependentsOnAzure(r) })
		return found, unlessGone(err)
	}
	return nil, nil
}

func (s subscription) zoneDependents(ctx context.Context, id string) ([]inspect.Attachment, error) {
	children, err := s.list(ctx, func(t *tx) []*Resource { return t.within(id) }, azureRecord, azureLink)
	var records, links []inspect.Attachment
	for _, r := range children {
		switch {
		case r.Type == azureLink:
			links = append(links, inspect.AzureUser(arm.ID(r.ID)))
		case r.Type == azureRecord && !arm.ID(r.ID).Is(arm.ID(id).Child("SOA", "@")):
			records = append(records, inspect.AzureContent(arm.ID(r.ID)))
		}
	}
	return append(records, links...), err
}

func (t *tx) dependentsOnAzure(host *Resource) []inspect.Attachment {
	var found []inspect.Attachment
	if host.Type == azureGroup {
		for _, r := range t.within(host.ID) {
			belongsToLink := r.Properties["privateEndpoint"] != nil || r.Properties["privateLinkService"] != nil
			if !kinds[r.Type].arm.unlisted && !belongsToLink && !r.deleting() {
				found = append(found, inspect.AzureContent(arm.ID(r.ID)))
			}
		}
		return found
	}
	body := t.show(azureAPI{kind: kinds[host.Type], typ: host.Type}, host)
	for _, list := range []string{"subnets", "virtualNetworkPeerings", "securityRules"} {
		for _, element := range objects(body[list]) {
			found = append(found, inspect.AzureContent(arm.ID(host.ID).Child(list, element.Text("name"))))
		}
	}
	if host.Type == azureNetwork {
		return found // What uses a network is in one of its subnets, and so among the Occupants.
	}
	for _, user := range t.users(host.ID) {
		found = append(found, inspect.AzureUser(arm.ID(user.ID)))
	}
	return found
}

func (s subscription) Detach(ctx context.Context, host spec.Standing, grant inspect.Attachment) error {
	switch grant.Type {
	case azureCredential, azureAssignment:
		return unlessGone(s.cloud.onStored(ctx, s.caller, OpDelete, grant.Type, grant.ID, func(t *tx, r *Resource) error {
			if r != nil {
				t.log(OpDelete, r, s.caller)
				t.remove(r)
			}
			return nil
		}))
	case azureEndpoint:
		return unlessGone(s.cloud.onStored(ctx, s.caller, OpUpdate, azureService, host.ID, func(t *tx, _ *Resource) error {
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

func (t *tx) rejectConnection(endpoint *Resource, who caller) {
	endpoint.Properties.put("connectedTo", nil)
	endpoint.Properties["state"] = "Rejected"
	t.save(endpoint)
	t.log("reject", endpoint, who)
}
