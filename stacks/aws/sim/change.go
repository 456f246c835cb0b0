package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// change is one create or update while its rules are applied.
type change struct {
	*tx
	*sandbox.Resource
	who caller
	// old is nil on a create.
	old sandbox.Properties
	// targets are the resources that each ref's path names.
	targets map[string][]*sandbox.Resource
	// lenient is for someone else's resources, which need not be complete or permitted.
	lenient bool
}

func (c *change) target(path string) *sandbox.Resource {
	return cmp.Or(c.targets[path]...)
}

// others are the resources of a type, apart from the changed resource, that mention a value.
func (c *change) others(typ, value string) []*sandbox.Resource {
	return slices.DeleteFunc(c.Mentioning(value), func(r *sandbox.Resource) bool { return r.Type != typ || r.ID == c.ID && r.Account == c.Account })
}

func (c *change) apply() error {
	k := kinds[c.Type]
	for name, value := range k.defaults {
		if c.Properties[name] == nil {
			c.Properties[name] = value
		}
	}
	if c.old == nil {
		if c.ID == "" {
			c.ID = expand(c.Resource, k.id)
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
	c.Save(c.Resource)
	return nil
}

func (c *change) derive(k *kind) {
	for name, template := range k.derived {
		if c.Properties[name] == nil {
			c.Properties[name] = expand(c.Resource, template)
		}
	}
}

func (c *change) resolveRefs(k *kind) error {
	c.targets = map[string][]*sandbox.Resource{}
	for _, r := range k.refs {
		for _, id := range c.Properties.Texts(r.path) {
			if r.unlessPrefix != "" && strings.HasPrefix(id, r.unlessPrefix) {
				continue
			}
			target := sandbox.First(c.WithID(id), func(t *sandbox.Resource) bool {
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
	if failedGateway(c.Resource) || endedAttachment(c.Resource) {
		return nil
	}
	if twin := twinOf(c.tx, c.who, c.Type, c.Properties); twin != nil && (c.old == nil || twin.ID != c.ID) {
		return refuse(k.duplicate, "%s already exists with the same %s", twin.ID, k.unique)
	}
	return nil
}

// twinOf is the resource that holds the unique properties that p wants.
func twinOf(t *tx, who caller, typ string, p sandbox.Properties) *sandbox.Resource {
	names := strings.Fields(kinds[typ].unique)
	if len(names) == 0 {
		return nil
	}
	return sandbox.First(t.OfTypeIn(typ, who.account), func(other *sandbox.Resource) bool {
		return who.owns(other) && !failedGateway(other) && !endedAttachment(other) && !slices.ContainsFunc(names, func(name string) bool {
			return p[name] == nil || !strings.EqualFold(sandbox.Canonical(p[name]), sandbox.Canonical(other.Properties[name]))
		})
	})
}
