package sim

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// Diff compares the old inputs with the new, and never looks at Azure, as diff.go in the provider does. An
// empty list differs from none. Every replacement deletes first, since berth gives each resource its name.
func (p *provider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	api, err := apiOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	outputs := sandbox.PropertiesOf(req.GetOlds())
	news := sandbox.PropertiesOf(req.GetNews())
	olds := oldInputs(req.GetOldInputs(), outputs)
	found := inputChanges{}
	found.compareObjects("", olds, news)
	if plainLocation(olds.Text("location")) == plainLocation(news.Text("location")) {
		delete(found, "location")
	}
	if strings.EqualFold(olds.Text("resourceGroupName"), news.Text("resourceGroupName")) {
		delete(found, "resourceGroupName")
	}
	response := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*rpc.PropertyDiff{}}
	for _, path := range slices.Sorted(maps.Keys(found)) {
		change := found[path]
		name, _, nested := strings.Cut(path, ".")
		// Inside a fixed input only a changed value replaces. Nor does a new input that repeats an output.
		harmless := nested && change != rpc.PropertyDiff_UPDATE || change == rpc.PropertyDiff_ADD && reflect.DeepEqual(news[path], outputs[path])
		if api.isFixed(name) && !harmless {
			change = replacing[change]
			response.Replaces = append(response.Replaces, path)
			response.DeleteBeforeReplace = true
		}
		response.Changes = rpc.DiffResponse_DIFF_SOME
		response.Diffs = append(response.Diffs, name)
		response.DetailedDiff[path] = &rpc.PropertyDiff{Kind: change, InputDiff: true}
	}
	return response, nil
}

var replacing = map[rpc.PropertyDiff_Kind]rpc.PropertyDiff_Kind{
	rpc.PropertyDiff_ADD: rpc.PropertyDiff_ADD_REPLACE, rpc.PropertyDiff_UPDATE: rpc.PropertyDiff_UPDATE_REPLACE, rpc.PropertyDiff_DELETE: rpc.PropertyDiff_DELETE_REPLACE,
}

// inputChanges holds each difference under its path. Like the provider, it quotes no key that has a dot.
type inputChanges map[string]rpc.PropertyDiff_Kind

func (found inputChanges) compareObjects(prefix string, olds, news map[string]any) {
	for _, object := range []map[string]any{olds, news} {
		for name := range object {
			if !strings.HasPrefix(name, "__") {
				found.compare(prefix+name, olds[name], news[name])
			}
		}
	}
}

func (found inputChanges) compare(path string, was, now any) {
	oldObject, wasObject := was.(map[string]any)
	newObject, isObject := now.(map[string]any)
	oldList, wasList := was.([]any)
	newList, isList := now.([]any)
	switch {
	case reflect.DeepEqual(was, now):
	case was == nil:
		found[path] = rpc.PropertyDiff_ADD
	case now == nil:
		found[path] = rpc.PropertyDiff_DELETE
	case wasObject && isObject:
		found.compareObjects(path+".", oldObject, newObject)
	case wasList && isList:
		for i := range max(len(oldList), len(newList)) {
			found.compare(fmt.Sprintf("%s[%d]", path, i), elementAt(oldList, i), elementAt(newList, i))
		}
	default:
		found[path] = rpc.PropertyDiff_UPDATE
	}
}

func elementAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

// applyObjectChanges copies into inputs each difference between two reads, also under keys that the
// inputs never had, as the provider's applyDiff does.
func applyObjectChanges(inputs, was, now map[string]any) map[string]any {
	result := maps.Clone(inputs)
	for name := range was {
		if now[name] == nil {
			delete(result, name)
		}
	}
	for name, value := range now {
		if !reflect.DeepEqual(was[name], value) {
			result[name] = applyChanges(inputs[name], was[name], value)
		}
	}
	return result
}

// applyChanges pairs the elements of lists by position, as the provider's applyValueDiff does.
func applyChanges(input, was, now any) any {
	switch now := now.(type) {
	case map[string]any:
		inputObject, isObject := input.(map[string]any)
		oldObject, wasObject := was.(map[string]any)
		if isObject && wasObject {
			return applyObjectChanges(inputObject, oldObject, now)
		}
	case []any:
		inputList, _ := input.([]any)
		oldList, _ := was.([]any)
		result := make([]any, len(now))
		for i, element := range now {
			result[i] = applyChanges(elementAt(inputList, i), elementAt(oldList, i), element)
		}
		return result
	}
	return now
}
