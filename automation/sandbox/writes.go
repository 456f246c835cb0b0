package sandbox

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec"
)

// caller is who makes a call, and where.
type caller struct {
	account, region, principal string
}

// assume returns the caller that an access leads to. Any role can be assumed unless a fault says otherwise.
func (c *Cloud) assume(ctx context.Context, access spec.Access) (caller, error) {
	ambient := policy.Account{Partition: policy.Partition(access.Region), ID: AmbientAccount}
	if access.RoleARN == "" {
		return caller{account: AmbientAccount, region: access.Region, principal: ambient.Role("sandbox")}, nil
	}
	err := c.call(ctx, OpAssume, []*Resource{{ID: access.RoleARN}}, func(*tx) error { return nil })
	return caller{account: policy.AccountOf(access.RoleARN).ID, region: access.Region, principal: access.RoleARN}, err
}

func (who caller) inRegion(r *Resource) bool { return kinds[r.Type].global || r.Region == who.region }

func (who caller) owns(r *Resource) bool {
	return onAzure(r.Type) || r.Account == who.account && who.inRegion(r)
}

// sees adds what is shared with the caller: a subnet, and with it its VPC.
func (who caller) sees(t *tx, r *Resource) bool {
	shared := func(r *Resource) bool { return slices.Contains(r.SharedWith, who.account) }
	return who.owns(r) || who.inRegion(r) && (shared(r) || r.Type == typeVPC && slices.ContainsFunc(t.mentioning(r.ID), shared))
}

func first(list []*Resource, match func(*Resource) bool) *Resource {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

func (t *tx) own(who caller, typ, id string) *Resource {
	return first(t.withID(id), func(r *Resource) bool { return r.Type == typ && who.owns(r) })
}

// change is one create or update while its rules are applied.
type change struct {
	*tx
	*Resource
	who caller
	// old is nil on a create.
	old Properties
	// targets are the resources that each ref's path names.
	targets map[string][]*Resource
	// lenient is for someone else's resources, which need not be complete or permitted.
	lenient bool
}

func (c *change) target(path string) *Resource {
	return first(c.targets[path], func(*Resource) bool { return true })
}

// others are the resources of a type, apart from this one, that mention a value.
func (c *change) others(typ, value string) []*Resource {
	return slices.DeleteFunc(c.mentioning(value), func(r *Resource) bool { return r.Type != typ || r.ID == c.ID && r.Account == c.Account })
}

func (c *change) apply() error {
	k := kinds[c.Type]
	if k.arm != nil {
		return c.applyAzure(k)
	}
	for name, value := range k.defaults {
		if c.Properties[name] == nil {
			c.Properties[name] = value
		}
	}
	if c.old == nil {
		if c.ID == "" {
			c.ID = c.expand(k.id)
		}
		c.derive(k)
	}
	for _, rule := range []func(*kind) error{c.checkTags, c.resolveRefs, c.checkUnique} {
		if err := rule(k); err != nil {
			return err
		}
	}
	if k.check != nil {
		if err := k.check(c); err != nil {
			return err
		}
	}
	c.save(c.Resource)
	return nil
}

func (c *change) derive(k *kind) {
	for name, template := range k.derived {
		if c.Properties[name] == nil {
			c.Properties[name] = c.expand(template)
		}
	}
}

var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

func (c *change) checkTags(k *kind) error {
	tags, folded := c.Properties.Tags(), map[string]bool{}
	if len(tags) > k.maxTags {
		return refuse("TagLimitExceeded", "%d tags given, and %s takes %d", len(tags), c.Type, k.maxTags)
	}
	if err := c.checkTagsPerCall(k); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		lower := strings.ToLower(key)
		if key == "" || strings.HasPrefix(lower, "aws:") || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(tags[key]) > 256 ||
			!k.anyTagText && !tagText.MatchString(key+tags[key]) || c.Type == typeRole && folded[lower] {
			return refuse("InvalidParameterValue", "the tag %q is not valid", key)
		}
		folded[lower] = true
	}
	return nil
}

// checkTagsPerCall limits the tags that one write sets, and those that it removes.
func (c *change) checkTagsPerCall(k *kind) error {
	if k.tagsPerCall == 0 || c.lenient {
		return nil
	}
	set, removed := c.Properties.Tags(), c.old.Tags()
	for key, value := range c.Properties.Tags() {
		if old, had := removed[key]; had && old == value {
			delete(set, key)
		}
		delete(removed, key)
	}
	if count := max(len(set), len(removed)); count > k.tagsPerCall {
		return refuse("InvalidInput", "%d tags given in one call, and %s takes %d", count, c.Type, k.tagsPerCall)
	}
	return nil
}

func (c *change) resolveRefs(k *kind) error {
	c.targets = map[string][]*Resource{}
	for _, r := range k.refs {
		for _, id := range c.Properties.Texts(r.path) {
			if r.unlessPrefix != "" && strings.HasPrefix(id, r.unlessPrefix) {
				continue
			}
			target := first(c.withID(id), func(t *Resource) bool {
				return t.Type == r.typ && (c.who.owns(t) || r.shared && c.who.sees(c.tx, t) || (r.anyAccount || c.lenient) && c.who.inRegion(t))
			})
			switch {
			case target != nil:
				c.targets[r.path] = append(c.targets[r.path], target)
			case !slices.Contains(c.old.Texts(r.path), id):
				return refuse(kinds[r.typ].notFound, "%s does not exist in account %s and %s", id, c.who.account, c.who.region)
			}
		}
	}
	return nil
}

func (c *change) checkUnique(k *kind) error {
	if c.failedGateway() {
		return nil
	}
	if twin := twinOf(c.tx, c.who, c.Type, c.Properties); twin != nil && (c.old == nil || twin.ID != c.ID) {
		return refuse(k.duplicate, "%s already exists with the same %s", twin.ID, k.unique)
	}
	return nil
}

// twinOf is the resource that holds the unique properties that p wants.
func twinOf(t *tx, who caller, typ string, p Properties) *Resource {
	names := strings.Fields(kinds[typ].unique)
	if len(names) == 0 {
		return nil
	}
	return first(t.ofType(typ), func(other *Resource) bool {
		return who.owns(other) && !other.failedGateway() && !slices.ContainsFunc(names, func(name string) bool {
			return p[name] == nil || !strings.EqualFold(encode(normal(p[name])), encode(normal(other.Properties[name])))
		})
	})
}

// about is the resource for faults to match: as stored if it exists, else just its type and ID.
func (c *Cloud) about(ctx context.Context, who caller, typ, id string) ([]*Resource, error) {
	about := []*Resource{{Type: typ, ID: id}}
	err := c.atomically(ctx, func(t *tx) error {
		if r := t.own(who, typ, id); r != nil {
			about[0] = r
		}
		return nil
	})
	return about, err
}

// onStored makes a call about one resource. effect gets nil if the caller has no such resource.
func (c *Cloud) onStored(ctx context.Context, who caller, op, typ, id string, effect func(*tx, *Resource) error) error {
	about, err := c.about(ctx, who, typ, id)
	if err != nil {
		return err
	}
	return c.call(ctx, op, about, func(t *tx) error { return effect(t, t.own(who, typ, id)) })
}

// update sends only what differs between olds and news, as the real provider does, so that it leaves
// alone a change that the state has not seen.
func (c *Cloud) update(ctx context.Context, who caller, typ, id string, olds, news Properties) (updated *Resource, err error) {
	var refused error
	err = c.onStored(ctx, who, OpUpdate, typ, id, func(t *tx, r *Resource) error {
		if r == nil {
			return refuse(kinds[typ].notFound, "%s does not exist", id)
		}
		updated = r
		t.log(OpUpdate, r, who)
		paths := kinds[typ].differences(olds, news)
		firstTag := slices.IndexFunc(paths, func(path string) bool { return strings.HasPrefix(path, "tags.") })
		if firstTag <= 0 {
			return t.write(who, r, paths, news)
		}
		// The AWS provider writes the tags first, in a call of their own, so they stay if the rest is refused.
		if err := t.write(who, r, paths[firstTag:], news); err != nil {
			return err
		}
		refused = t.write(who, r, paths[:firstTag], news)
		return nil
	})
	return updated, cmp.Or(err, refused)
}

// write gives some paths of a stored resource the values that they have in news, if the rules allow it.
func (t *tx) write(who caller, r *Resource, paths []string, news Properties) error {
	before := r.Properties.clone()
	for _, path := range paths {
		if key, ok := strings.CutPrefix(path, "tags."); ok {
			r.Properties.put(path, news.object("tags")[key])
		} else {
			r.Properties.put(path, news[path])
		}
	}
	return (&change{tx: t, Resource: r, who: who, old: before}).apply()
}

// differences lists the inputs that differ, and after them the tags, one by one, as tags.KEY.
func (k *kind) differences(olds, news Properties) []string {
	var paths []string
	for _, name := range k.inputs() {
		if name != "tags" && !same(olds[name], news[name]) && (news[name] != nil || k.defaults[name] == nil) {
			paths = append(paths, name)
		}
	}
	oldTags, newTags := olds.Tags(), news.Tags()
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(oldTags)), slices.Collect(maps.Keys(newTags)))))) {
		was, had := oldTags[key]
		if now, has := newTags[key]; had != has || was != now {
			paths = append(paths, "tags."+key)
		}
	}
	return paths
}

func (c *Cloud) delete(ctx context.Context, who caller, typ, id string) error {
	return c.onStored(ctx, who, OpDelete, typ, id, func(t *tx, r *Resource) error {
		if r == nil {
			// The real provider takes "not found" for success, except where it is the tagged resource that is gone.
			if subnet, _, _ := strings.Cut(id, ","); typ == typeTag && len(t.withID(subnet)) == 0 {
				return refuse(kinds[typeSubnet].notFound, "%s does not exist", subnet)
			}
			return nil
		}
		if user := first(t.dependents(r, func(to ref) bool { return to.blocks }), func(*Resource) bool { return true }); user != nil {
			return refuse(kinds[typ].inUse, "%s is in use by %s", id, user.ID)
		}
		t.log(OpDelete, r, who)
		t.remove(r)
		return nil
	})
}

// dependents are the resources that name r by a chosen kind of reference.
func (t *tx) dependents(r *Resource, chosen func(ref) bool) []*Resource {
	return slices.DeleteFunc(t.mentioning(r.ID), func(other *Resource) bool {
		itself := other.Type == r.Type && other.ID == r.ID // A security group may name itself.
		return itself || !slices.ContainsFunc(kinds[other.Type].refs, func(to ref) bool {
			// Only roles have IDs that repeat between accounts.
			return to.typ == r.Type && chosen(to) && slices.Contains(other.Properties.Texts(to.path), r.ID) && (r.Type != typeRole || other.Account == r.Account)
		})
	})
}

// remove drops a resource with all that cannot exist without it.
func (t *tx) remove(r *Resource) {
	if onAzure(r.Type) {
		for _, inside := range t.within(r.ID) {
			t.drop(inside)
		}
		return
	}
	t.drop(r)
	for _, dependent := range t.dependents(r, func(to ref) bool { return to.dies }) {
		t.remove(dependent)
	}
	if r.Type == inspect.TypeZoneAssociation {
		t.dissociate(r)
	}
	if subnet := t.taggedSubnet(r); subnet != nil {
		subnet.Properties.put("tags."+r.Properties.Text("key"), nil)
		t.save(subnet)
	}
}

// taggedSubnet is the subnet on which a tag resource shows. Another account's tag does not show to the owner.
func (t *tx) taggedSubnet(tag *Resource) *Resource {
	if tag.Type != typeTag {
		return nil
	}
	return first(t.withID(tag.Properties.Text("resourceId")), func(subnet *Resource) bool { return subnet.Account == tag.Account })
}
