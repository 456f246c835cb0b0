package stacks

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks/spec"
)

// onlyTags has the engine ignore every other input of a cloud resource, so that a rollout neither
// repairs drift nor undoes what a later, unfinished change did.
func onlyTags(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	if _, cloud := spec.Kinds[args.Type]; !cloud {
		return nil
	}
	var ignored []string
	for _, field := range reflect.VisibleFields(args.Props.ElementType()) {
		if name := field.Tag.Get("pulumi"); name != "" && name != "tags" && name != "tagsAll" {
			ignored = append(ignored, name)
		}
	}
	return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clone(args.Opts), pulumi.IgnoreChanges(ignored))}
}
