package azure

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// CheckApplied implements inspect.Inspector. berth links its own network to a borrowed zone, so nothing is left to check.
func (Cloud) CheckApplied(context.Context, *inspect.Accounts, *spec.Resolved, string) error {
	return nil
}

// CheckDeletable implements inspect.Inspector. A resource group must be empty, since deleting the group also deletes
// everything in it.
func (Cloud) CheckDeletable(ctx context.Context, account inspect.Account, group cloud.Resource, uid string) *cloud.Failure {
	if group.Type != TypeGroup {
		return nil
	}
	contents, err := account.(Account).Contents(ctx, group.ID) //nolint:forcetypeassert // A resource is in an account of its own cloud.
	if err != nil {
		return inspect.Failed(err, group.Part, group.Name, "list what is in "+group.Name)
	}
	if len(contents) == 0 {
		return nil
	}
	code := status.CodeBlocked
	var ids []string
	for _, content := range contents {
		ids = append(ids, content.ID)
		// For a while Azure goes on listing what was just deleted, and the network interfaces that went with it.
		if content.Tags[tags.KeyUID] != uid && !strings.Contains(content.ID, ".nic.") {
			code = status.ReasonInUse
		}
	}
	return &cloud.Failure{
		Code:     code,
		Part:     group.Part,
		Resource: group.Name,
		Message: fmt.Sprintf(
			"resource group %s is deleted only once it is empty, and it holds %s", group.ID, strings.Join(cloud.Abridged(ids), ", ")),
	}
}
