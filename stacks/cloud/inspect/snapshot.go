package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
)

// Stored is a resource as its stack has it.
type Stored struct {
	cloud.Resource
	// Inputs are as in a Create. They identify the kinds that the cloud knows only within a parent.
	Inputs any
}

// Snapshotter reads what a provider would, without starting one.
type Snapshotter interface {
	// Snapshot returns a digest for each resource, or "" for one that does not exist. A digest must change with every
	// property that berth manages, since the provider is not asked while it stays the same. It should not change with
	// what comes and goes by itself, such as a subnet's count of free addresses.
	Snapshot(ctx context.Context, resources []Stored) ([]string, error)
}

// Digests makes a Snapshot from a function that reads one resource, and returns nil if it does not exist. What that returns
// counts whole, so that a property is noticed although nobody thought of it. Only the fields that are named restless are
// left out, at any depth but within tags. The order of a list does not count.
func Digests(resources []Stored, restless func(Stored) []string, read func(Stored) (any, error)) ([]string, error) {
	digests := make([]string, len(resources))
	for i, resource := range resources {
		value, err := read(resource)
		if err != nil {
			return nil, Failed(err, resource.Part, resource.Name, "read "+resource.Kind().Noun+" "+resource.Name)
		}
		var plain any
		if err := json.Unmarshal(cloud.Encode(value), &plain); err != nil {
			return nil, fmt.Errorf("decoding what was read of %s: %w", resource.Name, err)
		}
		if plain != nil {
			digests[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(canonical(plain, restless(resource)))))
		}
	}
	return digests, nil
}

// canonical writes decoded JSON with the entries of its lists and objects in order.
func canonical(value any, restless []string) string {
	var entries []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			entries = append(entries, canonical(item, restless))
		}
	case map[string]any:
		for key, item := range value {
			if strings.EqualFold(key, "tags") {
				entries = append(entries, key+":"+canonical(item, nil)) // Users choose those keys.
			} else if !slices.Contains(restless, key) {
				entries = append(entries, strconv.Quote(key)+":"+canonical(item, restless))
			}
		}
	default:
		return fmt.Sprintf("%#v", value)
	}
	slices.Sort(entries)
	return "(" + strings.Join(entries, ",") + ")"
}
