// Package stacks is the Pulumi program of a cluster: providers and components composed from a resolved
// spec. The same input always declares the same resources.
package stacks

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
	"github.com/berth-infra/berth/stacks/spec"
)

// Program returns the program of a cluster.
func Program(r *spec.Resolved) pulumi.RunFunc {
	return func(ctx *pulumi.Context) (err error) {
		p := &common{Resolved: r, ctx: ctx, tagging: tagging.Policy{Tags: r.Tags, Owner: r.UID, Keep: keptTags(r)}, outputs: baseOutputs(r)}
		if p.marked, err = stamp(ctx, r.UID, r.Generation); err != nil {
			return err
		}
		if err := ctx.RegisterStackTransformation(overExisting(r)); err != nil {
			return err
		}
		steps := (&awsProgram{common: p, providers: map[spec.Purpose]*aws.Provider{}}).steps()
		if r.Azure != nil {
			steps = (&azureProgram{common: p}).steps()
		}
		for _, step := range steps {
			if !r.Declares(step.part) {
				continue
			}
			if err := step.declare(); err != nil {
				return err
			}
		}
		for key, value := range p.outputs {
			ctx.Export(key, value)
		}
		return nil
	}
}

// common is what the programs of both clouds share.
type common struct {
	*spec.Resolved
	ctx     *pulumi.Context
	tagging tagging.Policy
	outputs pulumi.Map
	// marked is the stamp. It is every provider's parent, so no state holds a cloud resource without it.
	marked  pulumi.Resource
	zoneIDs map[string]pulumi.StringOutput
}

type step struct {
	part    spec.Part
	declare func() error
}

// stamp records in the state itself whose stack this is, and which generation last ran on it.
func stamp(ctx *pulumi.Context, uid string, generation int64) (pulumi.Resource, error) {
	var mark struct{ pulumi.ResourceState }
	inputs := pulumi.Map{"uid": pulumi.String(uid), "generation": pulumi.Int(generation)}
	if err := ctx.RegisterComponentResourceV2(names.TypeCluster, "cluster", inputs, &mark); err != nil {
		return nil, err
	}
	return &mark, ctx.RegisterResourceOutputs(&mark, pulumi.Map{})
}

func (p *common) dnsNames(s spec.ResolvedService) (list []string) {
	for _, record := range s.Records {
		list = append(list, record+"."+p.Zones[0].Name) // A cluster with services has a local zone, and it is first.
	}
	return list
}
