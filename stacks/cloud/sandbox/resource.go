package sandbox

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Resource is one thing in the cloud. Properties have Pulumi's names.
type Resource struct {
	Type       string     `json:"type"`
	ID         string     `json:"id"`
	Account    string     `json:"account"`
	Region     string     `json:"region"`
	CreatedBy  string     `json:"createdBy"`
	SharedWith []string   `json:"sharedWith,omitempty"`
	Properties Properties `json:"properties"`
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// Placeholders lists the names that a template has in braces, in order.
func Placeholders(template string) []string {
	var names []string
	for _, match := range placeholder.FindAllString(template, -1) {
		names = append(names, strings.Trim(match, "{}"))
	}
	return names
}

// Expand fills in a template. {id}, {account} and {region} are the resource's own, and {hex}, {HEX}, {byte}
// and {guid} are random. Any other name is looked up in extra, and then among the resource's properties.
func (r *Resource) Expand(template string, extra map[string]string) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		random := make([]byte, 9)
		_, _ = rand.Read(random) // Read never fails.
		known := map[string]string{
			"id":      r.ID,
			"account": r.Account,
			"region":  r.Region,
			"hex":     hex.EncodeToString(random)[:17],
			"HEX":     strings.ToUpper(hex.EncodeToString(random)),
			"byte":    fmt.Sprint(random[0]),
			"guid":    uuid.NewString(),
		}
		maps.Copy(known, extra)
		name := strings.Trim(match, "{}")
		if value, ok := known[name]; ok {
			return value
		}
		return r.Properties.Text(name)
	})
}

// First returns the first resource that matches, or nil.
func First(list []*Resource, match func(*Resource) bool) *Resource {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// Keep returns the resources that match. It reuses the list's memory.
func Keep(list []*Resource, match func(*Resource) bool) []*Resource {
	return slices.DeleteFunc(list, func(r *Resource) bool { return !match(r) })
}
