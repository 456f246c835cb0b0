package run

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// directCalls is how many resources are read or retagged at once.
const directCalls = 8

// Described is one of the cluster's resources with what a direct read found.
type Described struct {
	lifecycle.Node
	inspect.Description
	account inspect.Account
}

func (d Described) kind() cloud.Kind { return cloud.KindOf(d.Type) }

// Describe reads resources straight from the cloud. It leaves out the resources that are gone or replaced, and
// gives a failure for each that it could not read.
func Describe(ctx context.Context, accounts *inspect.Accounts, accesses spec.Accesses, nodes []lifecycle.Node) ([]Described, Failures) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	var list []Described
	var failed Failures
	for _, n := range nodes {
		account, failure := openFor(ctx, accounts, accesses, n)
		switch {
		case failure != nil:
			failed = failed.with(*failure)
		case !n.Replaced:
			list = append(list, Described{Node: n, account: account})
		}
	}
	found := make([]*inspect.Description, len(list))
	errs := concurrently(len(list), func(i int) (err error) {
		found[i], err = list[i].account.Describe(ctx, list[i].Resource)
		return err
	})
	var present []Described
	for i, d := range list {
		if errs[i] != nil {
			failed = append(failed, *inspect.Failed(errs[i], d.Part, d.Name, "read "+d.kind().Noun+" "+d.Name))
		} else if found[i] != nil {
			d.Description = *found[i]
			present = append(present, d)
		}
	}
	return present, failed
}

// concurrently makes count calls, directCalls at a time, and returns the error of each.
func concurrently(count int, call func(i int) error) []error {
	errs := make([]error, count)
	var group errgroup.Group
	group.SetLimit(directCalls)
	for i := range count {
		group.Go(func() error {
			errs[i] = call(i)
			return nil
		})
	}
	_ = group.Wait() // The errors are kept apart, so that one call's failure stops no other.
	return errs
}

// asStored describes every resource by the state, with no call to the cloud.
func asStored(stored *state.State) (list []Described) {
	for _, n := range stored.Nodes() {
		if !n.Replaced {
			d := Described{Node: n}
			d.Tags, d.Properties = stored.Compared(n)
			if n.Kind().Associates {
				cloud.Reshape(d.Properties, &d.Zone)
			}
			list = append(list, d)
		}
	}
	return list
}
