package sim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

func isSystemTag(key string) bool { return strings.HasPrefix(key, "aws:") }

func (c *change) checkTags(k *kind) error {
	// Only AWS's services set tags under aws:. Those count against no limit, and outlast every change of the others.
	tags := c.Properties.Tags()
	maps.DeleteFunc(tags, func(key, _ string) bool {
		_, had := c.old.Tags()[key]
		return isSystemTag(key) && (c.lenient || had)
	})
	for key := range c.old.Tags() {
		if _, stays := c.Properties.Tags()[key]; isSystemTag(key) && !stays && !c.lenient {
			return refuse("InvalidParameterValue", "the tag %q cannot be removed", key)
		}
	}
	folded := map[string]bool{}
	if len(tags) > k.maxTags {
		return refuse("TagLimitExceeded", "%d tags given, and %s takes %d", len(tags), c.Type, k.maxTags)
	}
	if err := c.checkTagsPerCall(k); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		lower := strings.ToLower(key)
		if key == "" || isSystemTag(lower) || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(tags[key]) > 256 ||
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
