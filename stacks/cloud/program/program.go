// Package program is the frame of a cluster's Pulumi program, which each cloud fills with its own steps.
package program

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Stack is what the programs of all clouds share during one run.
type Stack struct {
	*spec.Resolved
	Context *pulumi.Context
	Tagging tagging.Policy
	// Outputs are exported when the last step has run.
	Outputs pulumi.Map
	// Stamp is every provider's parent, so that no state holds a cloud resource without it.
	Stamp pulumi.Resource
	// ZoneIDs holds the IDs of the private DNS zones by their keys, once the zones are declared.
	ZoneIDs map[string]pulumi.StringOutput
}

// Step declares the resources of one part.
type Step struct {
	Part    spec.Part
	Declare func() error
}

// Steps is one cloud's program. It returns the steps in the order in which they must run.
type Steps func(stack *Stack) ([]Step, error)

// Run declares the resources of a resolved spec, apart from the parts that the spec holds back.
func Run(ctx *pulumi.Context, r *spec.Resolved, cloudSteps Steps) error {
	mark, err := Stamp(ctx, r.UID, r.Generation)
	if err != nil {
		return err
	}
	stack := &Stack{
		Resolved: r,
		Context:  ctx,
		Stamp:    mark,
		Outputs:  baseOutputs(r),
		Tagging:  tagging.Policy{Tags: r.Tags, Owner: r.UID, Keep: keptTags(r), Own: adoptedTags(r)},
	}
	steps, err := cloudSteps(stack)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if !r.Declares(step.Part) {
			continue
		}
		if err := step.Declare(); err != nil {
			return fmt.Errorf("declaring the %s resources: %w", step.Part, err)
		}
	}
	for key, value := range stack.Outputs {
		ctx.Export(key, value)
	}
	return nil
}

// Stamp records in the state itself whose stack this is, and which generation last ran on it.
func Stamp(ctx *pulumi.Context, uid string, generation int64) (pulumi.Resource, error) {
	var mark struct{ pulumi.ResourceState }
	inputs := pulumi.Map{"uid": pulumi.String(uid), "generation": pulumi.Int(generation)}
	if err := ctx.RegisterComponentResourceV2(names.TypeCluster, "cluster", inputs, &mark); err != nil {
		return nil, fmt.Errorf("registering the cluster's stamp: %w", err)
	}
	return &mark, ctx.RegisterResourceOutputs(&mark, pulumi.Map{})
}

// keptTags are others' tags, by logical name.
func keptTags(r *spec.Resolved) map[string]map[string]string {
	kept := map[string]map[string]string{}
	for name, existing := range r.Existing {
		kept[name] = existing.Tags
	}
	return kept
}

// adoptedTags are the few tags that the spec places on adopted resources, by logical name.
func adoptedTags(r *spec.Resolved) map[string]map[string]string {
	placed := cloud.PlacedTags(r)
	own := map[string]map[string]string{}
	for _, name := range r.Adopted {
		own[name] = placed[name]
	}
	return own
}
