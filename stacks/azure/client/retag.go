package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// A change of tags gets retagTimeout to finish, and is checked every pollInterval.
const (
	retagTimeout = 5 * time.Minute
	pollInterval = 2 * time.Second
)

// Retag goes through Azure's tags API, which leaves the rest of a resource alone. It removes first, so
// that a resource at its limit of tags has room.
func (s *subscription) Retag(ctx context.Context, resource cloud.Resource, change inspect.TagChange) error {
	bounded, cancel := context.WithTimeout(ctx, retagTimeout)
	defer cancel()
	err := s.patchTags(bounded, resource, armresources.TagsPatchOperationDelete, change.Remove)
	if err == nil {
		err = s.patchTags(bounded, resource, armresources.TagsPatchOperationMerge, change.Set)
	}
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return &inspect.Error{
			Code: status.CodeTimedOut,
			Err:  fmt.Errorf("the tags of %s did not change within %s: %w", resource.ID, retagTimeout, err),
		}
	}
	return err
}

func (s *subscription) patchTags(ctx context.Context, resource cloud.Resource, operation armresources.TagsPatchOperation, tags map[string]string) error {
	if len(tags) == 0 {
		return nil
	}
	patch := armresources.TagsPatchResource{Operation: &operation, Properties: &armresources.Tags{Tags: map[string]*string{}}}
	for key, value := range tags {
		patch.Properties.Tags[key] = &value
	}
	finished, err := with(s, arm.ID(resource.ID), armresources.NewTagsClient, func(c *armresources.TagsClient) (bool, error) {
		poller, err := c.BeginUpdateAtScope(ctx, strings.TrimPrefix(resource.ID, "/"), patch, nil)
		if err != nil {
			return false, err
		}
		_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: pollInterval})
		// Private DNS accepts the change, but answers 404 at the address that it gives for polling
		// (Azure/azure-powershell, "Update-AzTag on privateDNS uses unavailable API version").
		if refusal, refused := errors.AsType[*azcore.ResponseError](err); refused && refusal.StatusCode == http.StatusNotFound {
			return false, nil
		}
		return true, err
	})
	switch {
	case err != nil:
		return err
	case finished == nil:
		return notFound(resource)
	case *finished:
		return nil
	}
	return s.awaitTags(ctx, resource, tags, operation == armresources.TagsPatchOperationMerge)
}

// awaitTags reads a resource until it is at rest, and has all of some tags, or none of them.
func (s *subscription) awaitTags(ctx context.Context, resource cloud.Resource, tags map[string]string, present bool) error {
	for {
		now, err := s.Describe(ctx, resource)
		if err != nil {
			return err
		}
		if now == nil {
			return notFound(resource)
		}
		done := now.Health != inspect.Busy
		for key, value := range tags {
			done = done && hasTag(now.Tags, key, value) == present
		}
		if done {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// hasTag ignores letter case in a tag's name, as Azure does.
func hasTag(tags map[string]string, key, value string) bool {
	for name, held := range tags {
		if strings.EqualFold(name, key) && held == value {
			return true
		}
	}
	return false
}

func notFound(resource cloud.Resource) error {
	return &inspect.Error{Code: "ResourceNotFound", Err: fmt.Errorf("%s was not found", resource.ID)}
}
