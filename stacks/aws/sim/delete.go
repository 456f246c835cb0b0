package sim

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func (c *backend) delete(ctx context.Context, who caller, typ, id string) error {
	return c.onStored(ctx, who, sandbox.OpDelete, typ, id, func(t *tx, r *sandbox.Resource) error {
		if r == nil {
			// The real provider takes "not found" for success, except where it is the tagged resource that is gone.
			if subnet, _, _ := strings.Cut(id, ","); typ == typeTag && len(t.WithID(subnet)) == 0 {
				return refuse(kinds[typeSubnet].notFound, "%s does not exist", subnet)
			}
			return nil
		}
		if user := cmp.Or(t.blockers(r)...); user != nil {
			return refuse(kinds[typ].inUse, "%s is in use by %s", id, user.ID)
		}
		if check := kinds[typ].checkDelete; check != nil {
			if err := check(t, r); err != nil {
				return err
			}
		}
		t.Log(sandbox.OpDelete, r, who.principal)
		t.remove(r)
		return nil
	})
}

// blockers are the resources that keep r from being deleted.
func (t *tx) blockers(r *sandbox.Resource) []*sandbox.Resource {
	return slices.DeleteFunc(t.dependents(r, func(to ref) bool { return to.blocks }), func(other *sandbox.Resource) bool {
		return endedAttachment(other) || isMainTable(other, r)
	})
}

// dependents are the resources that name r by a chosen kind of reference.
func (t *tx) dependents(r *sandbox.Resource, chosen func(ref) bool) []*sandbox.Resource {
	return slices.DeleteFunc(t.Mentioning(r.ID), func(other *sandbox.Resource) bool {
		itself := other.Type == r.Type && other.ID == r.ID // A security group may name itself.
		return itself || !slices.ContainsFunc(kinds[other.Type].refs, func(to ref) bool {
			// Only roles and EKS clusters have IDs that repeat between accounts.
			elsewhere := (r.Type == typeRole || r.Type == typeEKSCluster) && other.Account != r.Account
			return to.typ == r.Type && chosen(to) && slices.Contains(other.Properties.Texts(to.path), r.ID) && !elsewhere
		})
	})
}

// remove drops a resource with all that cannot exist without it.
func (t *tx) remove(r *sandbox.Resource) {
	t.Drop(r)
	for _, dependent := range t.dependents(r, func(to ref) bool { return to.dies }) {
		t.remove(dependent)
	}
	for _, table := range sandbox.Keep(t.Mentioning(r.ID), func(other *sandbox.Resource) bool { return isMainTable(other, r) }) {
		t.remove(table)
	}
	if r.Type == aws.TypeZoneAssociation {
		t.dissociate(r)
	}
	if subnet := t.taggedSubnet(r); subnet != nil {
		subnet.Properties.Put("tags."+r.Properties.Text("key"), nil)
		t.Save(subnet)
	}
}

// taggedSubnet is the subnet on which a tag resource shows. Another account's tag does not show to the owner.
func (t *tx) taggedSubnet(tag *sandbox.Resource) *sandbox.Resource {
	if tag.Type != typeTag {
		return nil
	}
	return sandbox.First(t.WithID(tag.Properties.Text("resourceId")), func(subnet *sandbox.Resource) bool { return subnet.Account == tag.Account })
}
