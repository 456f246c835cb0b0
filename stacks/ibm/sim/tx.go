package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/ibm"
)

// tx is a transaction as one caller sees the cloud.
type tx struct {
	*sandbox.Tx
	caller
}

func (t tx) sees(r *sandbox.Resource) bool {
	return r.Account == t.account && (kinds[r.Type].global || t.region == "" || r.Region == t.region)
}

func (t tx) all(typ string) []*sandbox.Resource { return sandbox.Keep(t.OfType(typ), t.sees) }

func (t tx) find(typ, id string) (*sandbox.Resource, error) {
	r := sandbox.First(t.WithID(id), func(r *sandbox.Resource) bool { return r.Type == typ && t.sees(r) })
	if r == nil {
		return nil, refuse("not_found", "there is no %s with the ID %q", typ, id)
	}
	return r, nil
}

// having lists the resources whose property holds an ID. If types are given, it lists only resources of those.
func having(t *sandbox.Tx, property, id string, types ...string) []*sandbox.Resource {
	return sandbox.Keep(t.Mentioning(id), func(r *sandbox.Resource) bool {
		return r.Properties.Text(property) == id && (len(types) == 0 || slices.Contains(types, r.Type))
	})
}

// available is find for a resource that another is to rely on.
func (t tx) available(typ, id string) (*sandbox.Resource, error) {
	r, err := t.find(typ, id)
	if err == nil && r.Properties.Text("status") != "available" {
		return nil, refuse("invalid_state", "%s has the status %s", id, r.Properties.Text("status"))
	}
	return r, err
}

// create checks a new resource, fills in what IBM would, and saves it.
func (t tx) create(r *sandbox.Resource) error {
	k := kinds[r.Type]
	p := r.Properties
	r.Account = t.account
	r.Region = t.region
	r.CreatedBy = t.principal
	if err := t.place(r); err != nil {
		return err
	}
	r.ID = cmp.Or(r.ID, r.Expand(k.id, nil))
	p["name"] = cmp.Or(p.Text("name"), r.Expand("made-up-{hex}", nil))
	if err := t.checkName(r); err != nil {
		return err
	}
	if k.check != nil {
		if err := k.check(t, r); err != nil {
			return err
		}
	}
	if k.noun != "" {
		p["crn"] = fmt.Sprintf("crn:v1:bluemix:public:is:%s:a/%s::%s:%s", cmp.Or(p.Text("zone"), r.Region), r.Account, k.noun, r.ID)
		p["status"] = cmp.Or(p.Text("status"), "available")
		p.SetTagList(p.TagList())
	}
	t.Save(r)
	if r.Type == ibm.TypeVPC {
		return t.addAutomaticPrefixes(r)
	}
	return nil
}

// place checks a new resource's parent and group.
func (t tx) place(r *sandbox.Resource) error {
	k := kinds[r.Type]
	p := r.Properties
	if k.parent != "" {
		if p.Text(k.parent) == "" {
			return refuse("validation_required_field", "%s is required", k.parent)
		}
		parentType := map[string]string{"vpc": ibm.TypeVPC, "subnet": ibm.TypeSubnet}[k.parent]
		if _, err := t.available(parentType, p.Text(k.parent)); err != nil {
			return err
		}
	}
	if k.noun == "" {
		return nil
	}
	groups := t.groups()
	p["resourceGroup"] = cmp.Or(p.Text("resourceGroup"), groups[0].ID)
	if !slices.ContainsFunc(groups, func(group *sandbox.Resource) bool { return group.ID == p.Text("resourceGroup") }) {
		return refuse("not_found", "there is no resource group with the ID %q", p.Text("resourceGroup"))
	}
	return nil
}

var nameForm = regexp.MustCompile(`^([a-z]|[a-z][-a-z0-9]*[a-z0-9])$`)

// checkName holds a VPC's name to be unique in its region, and any other name in its parent.
func (t tx) checkName(r *sandbox.Resource) error {
	k := kinds[r.Type]
	name := r.Properties.Text("name")
	if k.global {
		return nil
	}
	if len(name) > 63 || !nameForm.MatchString(name) {
		return refuse("validation_invalid_name", "%q is not a valid name", name)
	}
	for _, other := range having(t.Tx, "name", name, r.Type) {
		if other.ID != r.ID && t.sees(other) && other.Properties.Text(k.parent) == r.Properties.Text(k.parent) {
			return refuse("validation_unique_failed", "the name %s is not unique", name)
		}
	}
	return nil
}

// remove drops a resource with all that is in it. A subnet outlives its gateway, and an endpoint gateway its subnet.
func remove(t *sandbox.Tx, r *sandbox.Resource) {
	t.Drop(r)
	inside := slices.Concat(having(t, "vpc", r.ID), having(t, "target", r.ID, ibm.TypeFlowLog))
	if r.Type == ibm.TypePrefix {
		inside = subnetsIn(t, r)
	}
	for _, property := range []string{"subnet", "publicGateway"} {
		for _, other := range having(t, property, r.ID) {
			if kinds[other.Type].parent == property {
				inside = append(inside, other)
				continue
			}
			delete(other.Properties, property)
			t.Save(other)
		}
	}
	for _, other := range inside {
		remove(t, other)
	}
}

// The cloud has no process of its own. Work that goes on after an answer is a property with the time at which it
// ends, and each request first ends the work that has come due.
const (
	// pendingProperty holds the status that a resource is to get, or none if the resource is to go.
	pendingProperty = "pending"
	// lagProperty holds the tags that reads still show.
	lagProperty = "lag"
	until       = "until"
	// shortestWait lets a caller's first read see the work under way, even with no latency.
	shortestWait = 30 * time.Millisecond
)

// deadline is when work ends that takes some time in the real cloud, or as long as a fault says.
func (t tx) deadline(realistic time.Duration, fault sandbox.Fault) string {
	wait := max(shortestWait, time.Duration(t.LatencyScale()*float64(realistic)), fault.Delay)
	return time.Now().Add(wait).UTC().Format(time.RFC3339Nano)
}

// begin starts a create or a delete, which a partway fault may prolong or make fail.
func (t tx) begin(op string, r *sandbox.Resource) {
	fault := t.SpendPartwayFault(op, r)
	during, after := "pending", "available"
	if op == sandbox.OpDelete {
		during, after = "deleting", ""
	}
	if fault.Error != "" {
		after = "failed"
	}
	r.Properties["status"] = during
	r.Properties[pendingProperty] = map[string]any{"status": after, until: t.deadline(kinds[r.Type].transition, fault)}
	t.Save(r)
}

func finishDue(t *sandbox.Tx) error {
	for _, r := range t.ContainingFold(until) {
		p := r.Properties
		due := func(property string) bool {
			end, err := time.Parse(time.RFC3339Nano, p.Joined(property+"."+until))
			return err == nil && !time.Now().Before(end)
		}
		if due(lagProperty) {
			delete(p, lagProperty)
			t.Save(r)
		}
		if !due(pendingProperty) {
			continue
		}
		p["status"] = p.Joined(pendingProperty + ".status")
		delete(p, pendingProperty)
		t.Save(r)
		if p.Text("status") == "" {
			remove(t, r)
		}
	}
	return nil
}
