package sim

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// put makes a PUT, subject to faults and latency, and returns a GET that follows it. It returns both a
// body and an error if Azure accepted the PUT, and it then failed or the caller stopped waiting.
func (c *backend) put(ctx context.Context, who caller, op string, api versionedKind, id string, inputs sandbox.Properties) (sandbox.Properties, error) {
	about := []*sandbox.Resource{{Type: api.typ, ID: id, Properties: inputs}}
	if op == sandbox.OpUpdate {
		stored, err := c.about(ctx, api.typ, id)
		if err != nil {
			return nil, err
		}
		about = stored
	}
	var body sandbox.Properties
	write := func(t *tx, state string) error {
		r, err := t.put(who, op, api, id, inputs)
		if err != nil {
			return err
		}
		if api.polled || r.Properties[provisioningState] != nil {
			r.Properties[provisioningState] = state
			t.Save(r)
		}
		t.Log(op, r, who.principal)
		body = t.show(api, r)
		return nil
	}
	// abandoned is true if the caller gave up while it polled. Under a fault that hangs, not even the acceptance arrives.
	abandoned := false
	err := c.call(ctx, op, about, func(t *tx) error {
		abandoned = ctx.Err() != nil
		return write(t, stateSucceeded)
	})
	refusal, refused := errors.AsType[*armError](err)
	switch {
	case err == nil, abandoned && api.polled:
		return body, err
	case refused && refusal.late:
		if err := c.atomically(context.WithoutCancel(ctx), func(t *tx) error { return write(t, stateFailed) }); err != nil {
			return nil, err
		}
		return body, err
	}
	return nil, err
}

// put stores a resource as its inputs describe it, and drops every writable property that they leave out.
// A maintained list that they lack stays as it is, because the provider's
// MaintainSubResourcePropertiesIfNotSet sends it back. A PUT does not ask whether the resource exists, so
// an update brings back one that is gone.
func (t *tx) put(who caller, op string, api versionedKind, id string, inputs sandbox.Properties) (*sandbox.Resource, error) {
	c := &change{tx: t, Resource: t.findOfType(api.typ, id)}
	shown := sandbox.Properties{}
	if c.Resource == nil || op == sandbox.OpCreate {
		c.Resource = &sandbox.Resource{Type: api.typ, ID: id, Account: who.account, Region: who.region, CreatedBy: who.principal, Properties: sandbox.Properties{}}
		for _, name := range api.pathInputs() {
			c.Properties[name] = inputs[name]
		}
	} else {
		c.old = c.Properties.Clone()
		shown = api.writable(t.show(api, c.Resource))
	}
	body := api.writable(inputs)
	subnets := takeSubnets(body, c.old)
	if subnets != nil {
		if err := t.deleteSubnetsBut(id, subnets); err != nil {
			return nil, err
		}
	}
	untouched := slices.Concat([]string{"id", "name", "type"}, api.newer, api.absentLists(body))
	for _, name := range api.bodyInputs() {
		if api.derived[name] == "" && !slices.Contains(untouched, name) {
			c.Properties.Put(name, toStore(body[name], shown[name], c.old[name]))
		}
	}
	if api.typ == typeEndpoint {
		// It is for the service's owner to decide. The state that a PUT carries changes nothing.
		dropFields(c.Properties["manualPrivateLinkServiceConnections"], []string{connectionState})
	}
	if err := c.apply(api.kind); err != nil {
		return nil, err
	}
	return c.Resource, t.putSubnets(who, c.Resource, subnets)
}

// toStore is what to store of a property that was sent. What a GET showed and the PUT sent back unchanged
// stays as it was stored, and an element that changes keeps its read-only fields.
func toStore(sent, shown, stored any) any {
	if reflect.DeepEqual(sent, shown) {
		return stored
	}
	list, isList := sent.([]any)
	if !isList {
		return sent
	}
	shownList, _ := shown.([]any)
	storedList, _ := stored.([]any)
	result := make([]any, len(list))
	for i, element := range list {
		at := slices.IndexFunc(shownList, func(other any) bool { return reflect.DeepEqual(element, other) })
		if at >= 0 && at < len(storedList) {
			result[i] = storedList[at]
			continue
		}
		if object, ok := element.(map[string]any); ok {
			before := named(stored, sandbox.Properties(object).Text("name"))
			for _, field := range readOnly {
				sandbox.Properties(object).Put(field, before[field])
			}
		}
		result[i] = element
	}
	return result
}

// changedPart is a value without all that an earlier value had too. Elements of lists are paired by name.
func changedPart(value, before any) any {
	if reflect.DeepEqual(value, before) {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		was, _ := before.(map[string]any)
		changed := map[string]any{}
		for name, inner := range value {
			if part := changedPart(inner, was[name]); part != nil {
				changed[name] = part
			}
		}
		return changed
	case []any:
		was, _ := before.([]any)
		changed := []any{}
		for _, element := range value {
			if !slices.ContainsFunc(was, func(other any) bool { return reflect.DeepEqual(element, other) }) {
				object, _ := element.(map[string]any)
				changed = append(changed, changedPart(element, map[string]any(named(was, sandbox.Properties(object).Text("name")))))
			}
		}
		return slices.DeleteFunc(changed, func(part any) bool { return part == nil })
	}
	return value
}

// takeSubnets takes from a network's body the subnets that the sandbox keeps as resources of their own,
// which are all but those that `sandbox set` wrote into the network. It returns nil if the body has no list.
func takeSubnets(body, stored sandbox.Properties) []any {
	list, present := body["subnets"].([]any)
	if !present {
		return nil
	}
	taken := []any{}
	inline := []any{}
	for _, subnet := range objects(list) {
		if named(stored["subnets"], subnet.Text("name")) == nil {
			taken = append(taken, map[string]any(subnet))
		} else {
			inline = append(inline, map[string]any(subnet))
		}
	}
	body["subnets"] = inline
	return taken
}

// deleteSubnetsBut deletes the subnets that a network's PUT leaves out, or fails if one is in use.
func (t *tx) deleteSubnetsBut(network string, listed []any) error {
	for _, subnet := range t.subnetsOf(network) {
		if named(listed, arm.ID(subnet.ID).Name()) != nil {
			continue
		}
		if err := t.delete(subnet); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) putSubnets(who caller, network *sandbox.Resource, listed []any) error {
	id := arm.ID(network.ID)
	for _, inputs := range objects(listed) {
		inputs["resourceGroupName"] = id.GroupName()
		inputs["virtualNetworkName"] = id.Name()
		inputs["subnetName"] = inputs.Text("name")
		if _, err := t.put(who, sandbox.OpUpdate, inlineSubnets(), string(id.Child("subnets", inputs.Text("name"))), inputs); err != nil {
			return err
		}
	}
	return nil
}
