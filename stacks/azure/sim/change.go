package sim

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// change is one create or update while its rules are applied.
type change struct {
	*tx
	*sandbox.Resource
	// old is nil on a create.
	old sandbox.Properties
	// lenient is for someone else's resources, which need not be complete or permitted.
	lenient bool
}

func (c *change) apply(k *kind) error {
	if c.old == nil {
		if err := c.place(k); err != nil {
			return err
		}
	}
	if err := c.checkTags(k); err != nil {
		return err
	}
	if !c.lenient {
		if err := c.checkRequest(k); err != nil {
			return err
		}
	}
	if k.check != nil {
		if err := k.check(c); err != nil && !c.lenient {
			return err
		}
	}
	c.Save(c.Resource)
	return nil
}

func (c *change) place(k *kind) error {
	path := k.pathInputs()
	if own := path[len(path)-1]; c.lenient && c.Properties[own] == nil {
		c.Properties[own] = cmp.Or(c.Properties.Text("name"), strings.Trim(arm.ID(c.ID).Name(), "."), c.Expand("other-{hex}", nil))
	}
	if c.ID == "" {
		if i := slices.IndexFunc(path, func(name string) bool { return c.Properties.Text(name) == "" }); i >= 0 {
			return fmt.Errorf("a %s needs the property %s", c.Type, path[i])
		}
		c.ID = c.Expand(k.id, nil)
	}
	if c.find(c.ID) != nil {
		return alreadyExists(c.ID)
	}
	c.Account = arm.ID(c.ID).Subscription()
	c.Region = cmp.Or(c.Properties.Text("location"), c.Region)
	if parent := c.find(string(arm.ID(c.ID).Parent())); k.child && parent != nil && c.Properties["location"] == nil {
		c.Region = parent.Region
	}
	c.Properties["name"] = arm.ID(c.ID).Name()
	for name, template := range k.derived {
		if c.Properties[name] == nil {
			c.Properties[name] = c.Expand(template, nil)
		}
	}
	return nil
}

// dnsTagKey is what private DNS keeps. It drops any other key without a word.
var dnsTagKey = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// checkTags judges the tags that a write adds or changes.
func (c *change) checkTags(k *kind) error {
	tags := c.Properties.Tags()
	before := c.old.Tags()
	if len(tags) > max(k.maxTags, len(before)) {
		return reject("InvalidTagCount", "%d tags given, and %s takes %d", len(tags), c.Type, k.maxTags)
	}
	spellings := map[string]int{}
	for key := range tags {
		spellings[strings.ToLower(key)]++
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if was, had := before[key]; had && was == tags[key] {
			continue
		}
		tooLong := utf8.RuneCountInString(key) > 512 || utf8.RuneCountInString(tags[key]) > 256
		if key == "" || strings.ContainsAny(key, `<>%&\?/`) || spellings[strings.ToLower(key)] > 1 || tooLong {
			return reject("InvalidTagNameCharacters", "the tag %s is not valid", key)
		}
		if k.maxTags == maxDNSTags && !dnsTagKey.MatchString(key) {
			c.Properties.Put("tags."+key, nil)
		}
	}
	return nil
}

// added lists the IDs at a path that the resource did not have before this write. Only those are judged:
// Azure holds nothing invalid, so what is stored counts as valid, however sketchily `sandbox set` wrote it.
func (c *change) added(path string) []string {
	return slices.DeleteFunc(c.Properties.Texts(path), func(id string) bool {
		return slices.ContainsFunc(c.old.Texts(path), func(was string) bool { return strings.EqualFold(was, id) })
	})
}

// checkRequest applies the rules that all kinds share.
func (c *change) checkRequest(k *kind) error {
	id := arm.ID(c.ID)
	group := string(arm.Group(id.Subscription(), id.GroupName()))
	switch {
	case k.model == nil:
		return fmt.Errorf("the sandbox has %s only for others' resources", c.Type)
	case !regexp.MustCompile("^(" + k.name + ")$").MatchString(id.Name()):
		return reject("InvalidResourceName", "%s is not a valid name for a %s", id.Name(), c.Type)
	case c.Type != typeGroup && id.GroupName() != "" && len(c.within(group)) == 0:
		return reject("ResourceGroupNotFound", "%s could not be found", group)
	case k.child && c.find(string(id.Parent())) == nil:
		return reject("ParentResourceNotFound", "%s could not be found", id.Parent())
	case k.maxTags == maxDNSTags && c.Region != "global":
		return reject("LocationNotAvailableForResourceType", "private DNS is in the location global")
	}
	body, _ := changedPart(map[string]any(k.writable(c.Properties)), map[string]any(c.old)).(map[string]any)
	if err := conform(k.model, body); err != nil {
		return reject("InvalidRequestFormat", "%v", err)
	}
	for _, path := range k.uses {
		for _, used := range c.added(path) {
			if target := c.holder(used); target == nil || target.Region != c.Region && target.Type != typeService {
				return reject("InvalidResourceReference", "%s was not found in %s", used, c.Region)
			}
		}
	}
	return c.checkImmutable(k)
}

func (c *change) checkImmutable(k *kind) error {
	if c.old == nil {
		return nil
	}
	if location := c.Properties.Text("location"); location != "" && plainLocation(location) != plainLocation(c.Region) {
		return reject("InvalidResourceLocation", "%s already exists in %s", c.ID, c.Region)
	}
	for path, code := range k.immutable {
		if len(c.added(path)) > 0 {
			return reject(code, "%s of %s cannot be changed", path, c.ID)
		}
	}
	return nil
}

func plainLocation(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}
