package program

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/mapper"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
	"github.com/berth-infra/berth/stacks/spec"
)

// overExisting lays what the components declare over what each existing resource holds, for the kinds
// whose updates replace the whole resource. An update then sends others' values back as they are.
func overExisting(r *spec.Resolved) pulumi.ResourceTransformation {
	return func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		writers := cloud.KindOf(cloud.TypeOf(args.Type)).Writers
		existing, exists := r.Existing[args.Name]
		if writers == nil || !exists {
			return nil
		}
		existing.Properties = azure.Retained(r, args.Name)
		inputs := program.InputsOf(args.Props)
		// Azure lists a subnet's blocks once others have added a block, and would drop that list for a single block.
		listsBlocks := existing.Properties["addressPrefix"] == nil && existing.Properties["addressPrefixes"] != nil
		if block := inputs["addressPrefix"]; block != nil && listsBlocks {
			inputs["addressPrefixes"] = pulumi.Array{block}
			delete(inputs, "addressPrefix")
		}
		for _, name := range writers.Inputs() {
			held := existing.Properties[name]
			declared := inputs[name]
			switch {
			case declared != nil && !slices.Contains(writers.Theirs, name):
				inputs[name] = pulumi.ToOutput(declared).ApplyT(func(value any) (any, error) {
					plain, err := mapper.New(&mapper.Opts{IgnoreMissing: true}).EncodeValue(value)
					if err != nil {
						return nil, fmt.Errorf("encoding %s of %s: %w", name, args.Name, err)
					}
					return azure.Merge(writers, name, plain, held), nil
				})
			case azure.Merge(writers, name, nil, held) == nil, slices.Contains(writers.Shared, name) && azure.Detaches(r, held):
				delete(inputs, name)
			default:
				inputs[name] = pulumi.Any(held)
			}
		}
		// What a component ignores comes from the state, which may be older than what was just read.
		options := slices.DeleteFunc(slices.Clone(args.Opts), ignoresChanges)
		return &pulumi.ResourceTransformationResult{Props: inputs, Opts: options}
	}
}

func ignoresChanges(option pulumi.ResourceOption) bool {
	options, err := pulumi.NewResourceOptions(option)
	return err == nil && len(options.IgnoreChanges) > 0
}
