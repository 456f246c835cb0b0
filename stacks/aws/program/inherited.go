package program

import (
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
	"github.com/berth-infra/berth/stacks/spec"
)

// inheriting declares for each adopted resource the settings that it has and that a spec has no field for. The provider
// would otherwise set them back to its defaults, or replace the resource.
func inheriting(r *spec.Resolved) pulumi.ResourceTransformation {
	return func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		existing, exists := r.Existing[args.Name]
		if !exists || !r.IsAdopted(args.Name) {
			return nil
		}
		inputs := program.InputsOf(args.Props)
		for _, name := range cloud.KindOf(args.Type).Inherited {
			held := existing.Properties[name]
			switch {
			case args.Type == aws.TypeVPC && r.AWS.NeedsDNS && strings.HasPrefix(name, "enableDns") && held == false:
				// The component turns it on again.
			case held == nil:
				delete(inputs, name)
			case inputs[name] == nil && isEmpty(held):
				// The provider reads an unset setting as empty, and refuses some of them when they are declared so.
			default:
				inputs[name] = pulumi.Any(held)
			}
		}
		return &pulumi.ResourceTransformationResult{Props: inputs, Opts: args.Opts}
	}
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	return reflect.ValueOf(value).IsZero() || isList && len(list) == 0
}
