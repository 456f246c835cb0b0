package sim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

func (c *change) checkTags(k *kind) error {
	tags := c.Properties.Tags()
	folded := map[string]bool{}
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
	set := c.Properties.Tags()
	removed := c.old.Tags()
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
