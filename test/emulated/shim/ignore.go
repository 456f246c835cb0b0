package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// The dynamic bridge honours ignoreChanges by copying old values into the inputs before the provider plans, so
// an ignored tag stays. The official plugin's pkg/tfbridge drops ignored paths from the finished plan, in which
// the provider has already derived tagsAll from the new tags. The provider writes tagsAll, so the tag goes.

func isTags(path string) bool {
	return path == "tags" || strings.HasPrefix(path, "tags.") || strings.HasPrefix(path, "tags[")
}

// withoutTags is the ignored paths that have an effect on what the official plugin writes.
func withoutTags(ignored []string) []string {
	return slices.DeleteFunc(slices.Clone(ignored), isTags)
}

// diff reports tags apart from those that pkg/tfbridge ignores, and all of tagsAll. That bridge compares paths
// as text, and its own spelling has a dot after the map's name, so it never ignores tags["key"].
func (s *shim) diff(ctx context.Context, r *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	matched := slices.DeleteFunc(slices.Clone(r.GetIgnoreChanges()), func(path string) bool { return strings.HasPrefix(path, "tags[") })
	r.IgnoreChanges = withoutTags(matched)
	response, err := forward(ctx, s, rpc.ResourceProviderClient.Diff, r)
	if err != nil || len(r.GetIgnoreChanges()) == len(matched) {
		return response, err
	}
	maps.DeleteFunc(response.GetDetailedDiff(), func(path string, _ *rpc.PropertyDiff) bool {
		return isTags(path) && (slices.Contains(matched, "tags") || slices.Contains(matched, strings.Replace(path, "tags[", "tags.[", 1)))
	})
	if !slices.ContainsFunc(slices.Collect(maps.Keys(response.GetDetailedDiff())), isTags) {
		response.Diffs = slices.DeleteFunc(response.GetDiffs(), isTags)
	}
	return response, nil
}
