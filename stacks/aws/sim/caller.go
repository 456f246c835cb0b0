package sim

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

// caller is who makes a call, and where.
type caller struct {
	account, region, principal string
}

// assume returns the caller that an access leads to. Any role can be assumed unless a fault says otherwise.
func (c *backend) assume(ctx context.Context, access spec.Access) (caller, error) {
	ambient := policy.Account{Partition: policy.Partition(access.Region), ID: AmbientAccount}
	if access.RoleARN == "" {
		return caller{account: AmbientAccount, region: access.Region, principal: ambient.Role("sandbox")}, nil
	}
	err := c.call(ctx, sandbox.OpAssume, []*sandbox.Resource{{ID: access.RoleARN}}, func(*tx) error { return nil })
	return caller{account: policy.AccountOf(access.RoleARN).ID, region: access.Region, principal: access.RoleARN}, err
}

func (who caller) inRegion(r *sandbox.Resource) bool {
	return kinds[r.Type].global || r.Region == who.region
}

func (who caller) owns(r *sandbox.Resource) bool {
	return r.Account == who.account && who.inRegion(r)
}

// sees adds what is shared with the caller: a subnet, and with it its VPC.
func (who caller) sees(t *tx, r *sandbox.Resource) bool {
	shared := func(r *sandbox.Resource) bool { return slices.Contains(r.SharedWith, who.account) }
	return who.owns(r) || who.inRegion(r) && (shared(r) || r.Type == typeVPC && slices.ContainsFunc(t.Mentioning(r.ID), shared))
}

func (t *tx) own(who caller, typ, id string) *sandbox.Resource {
	return sandbox.First(t.WithID(id), func(r *sandbox.Resource) bool { return r.Type == typ && who.owns(r) })
}
