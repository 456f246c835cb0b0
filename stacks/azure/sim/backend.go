package sim

import (
	"context"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

// backend is the sandbox's API with transactions that know this cloud's rules.
type backend struct{ api *sandbox.API }

// tx is a transaction with the queries that this cloud's rules need.
type tx struct{ *sandbox.Tx }

func (c *backend) atomically(ctx context.Context, work func(*tx) error) error {
	return c.api.Atomically(ctx, func(t *sandbox.Tx) error { return work(&tx{t}) })
}

func (c *backend) call(ctx context.Context, op string, about []*sandbox.Resource, effect func(*tx) error) error {
	if err := inspect.Pace(ctx, azure.Allowances(spec.Access{}, about[0].ID)...); err != nil {
		return err
	}
	return c.api.Call(ctx, op, about, func(t *sandbox.Tx) error { return effect(&tx{t}) })
}

// about is the resource for faults to match: as stored if it exists, else just its type and ID.
func (c *backend) about(ctx context.Context, typ, id string) ([]*sandbox.Resource, error) {
	about := []*sandbox.Resource{{Type: typ, ID: id}}
	err := c.atomically(ctx, func(t *tx) error {
		if r := t.findOfType(typ, id); r != nil {
			about[0] = r
		}
		return nil
	})
	return about, err
}

// onStored makes a call about one resource. effect gets nil if there is no such resource.
func (c *backend) onStored(ctx context.Context, op, typ, id string, effect func(*tx, *sandbox.Resource) error) error {
	about, err := c.about(ctx, typ, id)
	if err != nil {
		return err
	}
	return c.call(ctx, op, about, func(t *tx) error { return effect(t, t.findOfType(typ, id)) })
}
