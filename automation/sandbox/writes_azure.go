package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-infra/berth/components/plan/arm"
)

// Where someone else's resource on Azure is, unless it says.
const defaultSubscription, defaultLocation = "00000000-0000-0000-0000-000000000001", "eastus"

func onAzure(typ string) bool { return kinds[typ] != nil && kinds[typ].arm != nil }

// pathInputs are the inputs that make up the ID, the resource's own name last.
func (k *kind) pathInputs() (inputs []string) {
	for _, match := range placeholder.FindAllString(k.id, -1) {
		if k.arm != nil && match != "{account}" {
			inputs = append(inputs, strings.Trim(match, "{}"))
		}
	}
	return inputs
}

func (t *tx) azure(id string) *Resource {
	return first(t.withID(id), func(*Resource) bool { return true })
}

// within lists a resource and all whose IDs lie beneath its own.
func (t *tx) within(id string) []*Resource {
	return documents[*Resource](t, `SELECT doc FROM resources WHERE instr(lower(id) || '/', lower(?) || '/') = 1 ORDER BY seq`, id)
}

// users are the resources outside an ID that refer to it or to something beneath it.
func (t *tx) users(id string) []*Resource {
	return slices.DeleteFunc(documents[*Resource](t, `SELECT doc FROM resources WHERE instr(lower(doc), lower(?)) > 0 ORDER BY seq`, id), func(r *Resource) bool {
		return !onAzure(r.Type) || arm.ID(r.ID).Within(arm.ID(id)) || !slices.ContainsFunc(r.uses(), func(used string) bool { return arm.ID(used).Within(arm.ID(id)) })
	})
}

func (r *Resource) uses() (ids []string) {
	for _, path := range kinds[r.Type].arm.uses {
		ids = append(ids, r.Properties.Texts(path)...)
	}
	return ids
}

func (c *change) applyAzure(k *kind) error {
	if c.old == nil {
		if err := c.placeOnAzure(k); err != nil {
			return err
		}
	}
	if err := c.checkAzureTags(k); err != nil {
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
	c.save(c.Resource)
	return nil
}

func (c *change) placeOnAzure(k *kind) error {
	path := k.pathInputs()
	if own := path[len(path)-1]; c.lenient && c.Properties[own] == nil {
		c.Properties[own] = cmp.Or(c.Properties.Text("name"), strings.Trim(arm.ID(c.ID).Name(), "."), c.expand("other-{hex}"))
	}
	if c.ID == "" {
		if i := slices.IndexFunc(path, func(name string) bool { return c.Properties.Text(name) == "" }); i >= 0 {
			return fmt.Errorf("a %s needs the property %s", c.Type, path[i])
		}
		c.ID = c.expand(k.id)
	}
	if c.azure(c.ID) != nil {
		return alreadyExists(c.ID)
	}
	c.Account, c.Region = arm.ID(c.ID).Subscription(), cmp.Or(c.Properties.Text("location"), c.Region)
	if parent := c.azure(string(arm.ID(c.ID).Parent())); k.arm.child && parent != nil && c.Properties["location"] == nil {
		c.Region = parent.Region
	}
	c.Properties["name"] = arm.ID(c.ID).Name()
	c.derive(k)
	return nil
}

// dnsTagKey is what private DNS keeps. It drops any other key without a word.
var dnsTagKey = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// checkAzureTags judges the tags that a write adds or changes.
func (c *change) checkAzureTags(k *kind) error {
	tags, before := c.Properties.Tags(), c.old.Tags()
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
		if k.maxTags == azureDNSTags && !dnsTagKey.MatchString(key) {
			c.Properties.put("tags."+key, nil)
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
	switch group := string(arm.Group(id.Subscription(), id.GroupName())); {
	case k.arm.model == nil:
		return fmt.Errorf("the sandbox has %s only for others' resources", c.Type)
	case !regexp.MustCompile("^(" + k.arm.name + ")$").MatchString(id.Name()):
		return reject("InvalidResourceName", "%s is not a valid name for a %s", id.Name(), c.Type)
	case c.Type != azureGroup && id.GroupName() != "" && len(c.within(group)) == 0:
		return reject("ResourceGroupNotFound", "%s could not be found", group)
	case k.arm.child && c.azure(string(id.Parent())) == nil:
		return reject("ParentResourceNotFound", "%s could not be found", id.Parent())
	case k.maxTags == azureDNSTags && c.Region != "global":
		return reject("LocationNotAvailableForResourceType", "private DNS is in the location global")
	}
	body, _ := changedPart(map[string]any(k.writable(c.Properties)), map[string]any(c.old)).(map[string]any)
	if err := conform(k.arm.model, body); err != nil {
		return reject("InvalidRequestFormat", "%v", err)
	}
	for _, path := range k.arm.uses {
		for _, used := range c.added(path) {
			if target := c.holder(used); target == nil || target.Region != c.Region && target.Type != azureService {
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
	for path, code := range k.arm.immutable {
		if len(c.added(path)) > 0 {
			return reject(code, "%s of %s cannot be changed", path, c.ID)
		}
	}
	return nil
}

func plainLocation(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

// holder is the resource with an ID or, for a frontend's, its load balancer.
func (t *tx) holder(id string) *Resource {
	if balancer, frontend := t.frontend(id); frontend != nil {
		return balancer
	}
	return t.azure(id)
}

func (t *tx) frontend(id string) (balancer *Resource, frontend Properties) {
	if balancer = t.azure(string(arm.ID(id).Parent())); balancer != nil && balancer.Type == azureLoadBalancer {
		frontend = balancer.part(id)
	}
	return balancer, frontend
}

// part is the element of one of a resource's lists that an ID names, or nil.
func (r *Resource) part(id string) Properties {
	for list := range r.Properties {
		for _, value := range r.Properties.values(list) {
			if part, _ := value.(map[string]any); arm.ID(r.ID).Child(list, Properties(part).Text("name")).Is(arm.ID(id)) {
				return part
			}
		}
	}
	return nil
}

// deleteOnAzure drops a resource with all that lies beneath it, unless it is in use.
func (t *tx) deleteOnAzure(r *Resource) error {
	if user := t.blockerOnAzure(r); user != nil {
		return reject(cmp.Or(kinds[r.Type].inUse, "ResourceGroupDeletionBlocked"), "%s is in use by %s", r.ID, user.ID)
	}
	t.remove(r)
	return nil
}

// blockerOnAzure is what keeps a resource from being deleted. Nothing inside a group does: it all goes with it.
func (t *tx) blockerOnAzure(r *Resource) *Resource {
	if r.Type == azureZone {
		return first(t.within(r.ID), func(child *Resource) bool { return child.Type == azureLink })
	}
	return first(t.users(r.ID), func(*Resource) bool { return true })
}
