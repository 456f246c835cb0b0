package sim

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// Diff compares the old outputs, not the old inputs, with the plan.
func (p *provider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	olds := k.withTagsAll(sandbox.PropertiesOf(req.GetOlds()))
	planned := k.plan(olds, sandbox.PropertiesOf(req.GetNews()), req.GetIgnoreChanges())
	response := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*rpc.PropertyDiff{}}
	note := func(name string, path resource.PropertyPath, change rpc.PropertyDiff_Kind) {
		response.Changes = rpc.DiffResponse_DIFF_SOME
		response.Diffs = append(response.Diffs, name)
		response.DetailedDiff[path.String()] = &rpc.PropertyDiff{Kind: change}
	}
	for _, name := range k.differences(olds, planned) {
		shrinks := typ == typeLoadBalancer && name == "subnets" && !slices.Contains(planned.Texts(name), unknown) &&
			slices.ContainsFunc(olds.Texts(name), func(id string) bool { return !slices.Contains(planned.Texts(name), id) })
		switch {
		case k.isFixed(name) || shrinks:
			response.Replaces = append(response.Replaces, name)
			note(name, resource.PropertyPath{name}, rpc.PropertyDiff_UPDATE_REPLACE)
		case !strings.HasPrefix(name, "tags."):
			note(name, resource.PropertyPath{name}, rpc.PropertyDiff_UPDATE)
		}
	}
	for _, name := range []string{"tags", tagsAll} {
		for key, change := range keyChanges(olds.Object(name), planned.Object(name)) {
			note(name, resource.PropertyPath{name, key}, change)
		}
	}
	slices.Sort(response.Diffs)
	response.Diffs = slices.Compact(response.Diffs)
	return response, nil
}

func keyChanges(olds, news map[string]any) map[string]rpc.PropertyDiff_Kind {
	changes := map[string]rpc.PropertyDiff_Kind{}
	for key := range olds {
		if news[key] == nil {
			changes[key] = rpc.PropertyDiff_DELETE
		}
	}
	for key, value := range news {
		if olds[key] == nil {
			changes[key] = rpc.PropertyDiff_ADD
		} else if sandbox.Encode(olds[key]) != sandbox.Encode(value) {
			changes[key] = rpc.PropertyDiff_UPDATE
		}
	}
	return changes
}

// differences lists the inputs that differ, and after them the tags, one by one, as tags.KEY.
func (k *kind) differences(olds, news sandbox.Properties) []string {
	var paths []string
	for _, name := range k.inputs() {
		if name != "tags" && !sandbox.Same(olds[name], news[name]) && (news[name] != nil || k.defaults[name] == nil) {
			paths = append(paths, name)
		}
	}
	oldTags := olds.Tags()
	newTags := news.Tags()
	allTags := maps.Clone(oldTags)
	maps.Copy(allTags, newTags)
	for _, key := range slices.Sorted(maps.Keys(allTags)) {
		was, had := oldTags[key]
		if now, has := newTags[key]; had != has || was != now {
			paths = append(paths, "tags."+key)
		}
	}
	return paths
}
