package sim

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// services go by the module in a type's token.
var services = map[string]string{
	"ec2": aws.ServiceEC2, "ec2transitgateway": aws.ServiceEC2, "lb": aws.ServiceBalancing, "route53": aws.ServiceRoute53, "iam": aws.ServiceIAM, "eks": aws.ServiceEKS,
}

// pace waits as the SDK client would before some calls about a type.
func (a *account) pace(ctx context.Context, typ string, calls int) error {
	module, _, _ := strings.Cut(strings.TrimPrefix(typ, "aws:"), "/")
	for range calls {
		if err := inspect.Pace(ctx, aws.Allowance(services[module], typ, a.account, a.region)); err != nil {
			return err
		}
	}
	return nil
}

// ownCalls counts the calls that the SDK client makes for one resource's snapshot, beside the lists that a batch shares
// and the calls that the rest of the survey makes anyway.
var ownCalls = map[string]int{
	typeVPC: 2, typeService: 1, typeLoadBalancer: 1, typeTargetGroup: 1, typeHostedZone: 3, typeOIDCProvider: 1, typeRole: 1, typeRolePolicy: 1,
	typeInstanceProfile: 1, typePodIdentity: 1, typeAccessEntry: 1,
}

// ownedOfType lists the caller's resources of a type, once in a batch.
func (a *account) ownedOfType(ctx context.Context, typ string) ([]*sandbox.Resource, error) {
	return inspect.Shared(ctx, strings.Join([]string{a.account, a.region, typ}, " "), func() ([]*sandbox.Resource, error) {
		return a.survey(ctx, typ, func(t *tx) []*sandbox.Resource { return sandbox.Keep(t.OfTypeIn(typ, a.account), a.owns) })
	})
}

func (a *account) Snapshot(ctx context.Context, resources []inspect.Stored) ([]string, error) {
	return inspect.Digests(resources, func(inspect.Stored) []string { return nil }, func(resource inspect.Stored) (any, error) {
		owned, err := a.ownedOfType(ctx, resource.Type)
		i := slices.IndexFunc(owned, func(r *sandbox.Resource) bool { return r.ID == resource.ID })
		if i < 0 {
			return nil, err
		}
		return owned[i].Properties, a.pace(ctx, resource.Type, ownCalls[resource.Type])
	})
}
